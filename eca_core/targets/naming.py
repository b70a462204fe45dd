"""The target and its scores, as people read them."""

import math
import re
from collections.abc import Iterable
from typing import Any

import pandas as pd

from eca_core.targets.scorers import shown


def target_name(y: Any) -> str | None:
    """The header of a Series or of a table's one column. A bare number is no name."""
    name = y.columns[0] if isinstance(y, pd.DataFrame) and y.shape[1] else getattr(y, "name", None)
    return name if isinstance(name, str) and name else None


def score_text(scoring: str, score: float) -> str:
    """Three decimals, or three digits for an error in small units. An error is positive."""
    _, value = shown(scoring, score)
    return f"{value:.3g}" if 0 < abs(value) < 0.1 else f"{value:z.3f}"


def amount(value: float, plus: str = "") -> str:
    """A number in the target's unit, whatever its size, with at least three significant digits."""
    is_whole = math.isfinite(value) and 99.95 <= abs(value) < 1e9
    return f"{value:{plus}z{'.0f' if is_whole else '#.3g'}}"


def resolved(value: float, difference: float, least: int = 6) -> str:
    """The `least` significant digits, or as many as show a `difference` from it to three."""
    ratio = abs(value / difference) if difference else 1.0
    digits = 3 + math.ceil(math.log10(ratio)) if 1 < ratio < math.inf else 0
    return f"{value:z.{min(max(digits, least), 16)}g}"


def natural_sort(labels: Iterable[Any]) -> list[Any]:
    """Sorted, with "class 2" before "class 10"."""

    def key(label: Any) -> Any:
        is_text = isinstance(label, str)
        return re.sub(r"\d+", lambda digits: digits[0].zfill(20), label) if is_text else label

    return sorted(labels, key=key)
