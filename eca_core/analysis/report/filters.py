"""The templates' filters, which format numbers and names."""

import math
from collections.abc import Callable
from typing import Any

from jinja2 import pass_context
from jinja2.runtime import Context

from eca_core.analysis.plots.style import time_unit
from eca_core.analysis.plots.text import percent, shorten
from eca_core.pipeline import params_in_words
from eca_core.targets.naming import amount, resolved

STOP_REASONS = {
    "converged": "the best fitness had stopped rising",
    "exhausted": "no new pipeline was left to try",
    "failures": "too many candidates failed",
    "interrupted": "it was interrupted",
    "max_evaluations": "it reached its limit on candidates",
    "settled": "its gains had become too small to tell from chance",
    "time_budget": "it reached its time budget",
}


@pass_context
def score(context: Context, value: float, plus: str = "") -> str:
    """A score, or a difference of scores, in the format of the page's scorer."""
    return "–" if math.isnan(value) else _with_minus(context["score_format"].text(value, plus))


@pass_context
def metric_name(context: Context, metric: str) -> str:
    return context["output"].metric_name(metric)


@pass_context
def metric_value(context: Context, value: float, metric: str) -> str:
    return _with_minus(context["output"].metric_value(metric, value))


@pass_context
def metric_text(context: Context, figures: Any, metric: str) -> str:
    return _with_minus(context["output"].metric_text(metric, *figures))


def duration(seconds: float) -> str:
    if seconds < 0.1:
        return f"{1000 * seconds:.0f}\N{NO-BREAK SPACE}ms"
    unit, length = time_unit(seconds)
    symbol = "min" if unit == "minutes" else unit[0]
    return f"{seconds / length:.1f}\N{NO-BREAK SPACE}{symbol}"


def counted(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def _with_minus(text: str) -> str:
    return text.replace("-", "−")


FILTERS: dict[str, Callable[..., Any]] = {
    "amount": lambda value: _with_minus(amount(value)),
    "counted": counted,
    "duration": duration,
    "metric_name": metric_name,
    "metric_text": metric_text,
    "metric_value": metric_value,
    "minus": _with_minus,
    "number": "{:,}".format,
    "params": params_in_words,
    "percent": percent,
    "pipeline": lambda words: words.replace(" > ", " › ").replace("(", " ("),
    "resolved": lambda *figures: _with_minus(resolved(*figures)),
    "score": score,
    "shorten": shorten,
    "stop_reason": lambda reason: STOP_REASONS.get(reason, reason),
}
