"""The templates' filters, which format numbers and names."""

import math
from collections.abc import Callable
from typing import Any

from eca_core.analysis.plots.style import time_unit
from eca_core.analysis.plots.text import percent, shorten
from eca_core.search.configuration import params_in_words

STOP_REASONS = {
    "converged": "the best fitness had stopped rising",
    "exhausted": "no new pipeline was left to try",
    "failures": "too many candidates failed",
    "interrupted": "it was interrupted",
    "max_evaluations": "it reached its limit on candidates",
    "time_budget": "its time was up",
}


def score(value: float, sign: str = "") -> str:
    return "–" if math.isnan(value) else f"{value:{sign}z.3f}".replace("-", "−")


def duration(seconds: float) -> str:
    if seconds < 0.1:
        return f"{1000 * seconds:.0f}\N{NO-BREAK SPACE}ms"
    unit, length = time_unit(seconds)
    symbol = "min" if unit == "minutes" else unit[0]
    return f"{seconds / length:.1f}\N{NO-BREAK SPACE}{symbol}"


def counted(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


FILTERS: dict[str, Callable[..., Any]] = {
    "counted": counted,
    "duration": duration,
    "number": "{:,}".format,
    "params": params_in_words,
    "percent": percent,
    "pipeline": lambda words: words.replace(" > ", " › ").replace("(", " ("),
    "score": score,
    "scoring": lambda name: shorten(name, 60).replace("_", " "),
    "shorten": shorten,
    "stop_reason": lambda reason: STOP_REASONS.get(reason, reason),
}
