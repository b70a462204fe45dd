"""How scores and metrics are shown to a reader."""

import math
from typing import Any, NamedTuple

from eca_core.targets.scorers import shown


class ScoreFormat(NamedTuple):
    """The `name` under which a scorer's values are shown, and the `sign` that they are given."""

    name: str
    sign: int = 1

    @classmethod
    def of(cls, run_info: dict[str, Any]) -> "ScoreFormat":
        """The format for the scorer of a model, a study or an estimate."""
        name, sign = shown(run_info["scoring"], 1.0)
        return cls(name, int(sign))

    @property
    def is_error(self) -> bool:
        return self.sign < 0

    def text(self, score: float, plus: str = "") -> str:
        """A score, or with `plus` as "+", a difference of scores."""
        return self.magnitude(self.sign * score, plus)

    def magnitude(self, value: float, plus: str = "") -> str:
        """A value whose sign stays as it is, such as a standard deviation."""
        return amount(value, plus) if self.is_error else f"{value:{plus}z.3f}"

    def bounds(self, interval: tuple[float, float]) -> str:
        """An interval in words, with the smaller of the shown values first."""
        return " to ".join(map(self.text, interval[:: self.sign]))


def guess_in_words(name: str, guess: str, is_better: bool) -> str:
    """What a constant guess scores, and whether the model beats that."""
    verdict = "clearly better" if is_better else "not clearly better than that"
    return f"The {name} of a constant guess is {guess}. The model is {verdict}."


def of_target(run_info: dict[str, Any]) -> str:
    """The words that name the target after a score, if the target had a name."""
    return f" for {name!r}" if (name := run_info.get("target")) else ""


def amount(value: float, plus: str = "") -> str:
    """A number in the target's unit, whatever its size, with at least three significant digits."""
    is_whole = math.isfinite(value) and 99.95 <= abs(value) < 1e9
    return f"{value:{plus}z{'.0f' if is_whole else '#.3g'}}"


def metric_value(name: str, value: float) -> str:
    """The value of one of a validation's metrics."""
    if math.isnan(value):
        return "undefined"
    return amount(value) if name in ("rmse", "bias", "rpd") else f"{value:z.3f}"


def metric_text(name: str, value: float, low: float, high: float) -> str:
    """A metric's value, with its interval if it has one."""
    bounds = (
        "" if math.isnan(low) else f" ({metric_value(name, low)} to {metric_value(name, high)})"
    )
    return metric_value(name, value) + bounds
