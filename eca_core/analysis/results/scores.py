"""How scores are shown to a reader."""

from typing import Any, NamedTuple

from eca_core.targets.naming import amount
from eca_core.targets.scorers import shown


class ScoreFormat(NamedTuple):
    """The `name` under which a scorer's values are shown, and the `sign` that they are given."""

    name: str
    sign: int = 1

    @classmethod
    def of(cls, run_info: dict[str, Any]) -> "ScoreFormat":
        """The format for the scorer of a model, a study or an estimate."""
        name, sign = shown(run_info["scoring"], 1.0)
        return cls("weighted " * run_info.get("weighted", False) + name, int(sign))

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
