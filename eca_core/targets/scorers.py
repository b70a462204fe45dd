"""From the `scoring` argument to a scikit-learn scorer."""

from collections.abc import Callable
from typing import Any

from eca_core.arguments import suggest


def name_of(scoring: Any) -> str:
    return (
        scoring if isinstance(scoring, str) else getattr(scoring, "__name__", "") or repr(scoring)
    )


def scorer_for(scoring: Any) -> Callable[..., float]:
    from sklearn.metrics import check_scoring, get_scorer_names

    if isinstance(scoring, str) and scoring not in get_scorer_names():
        hint = suggest(scoring, get_scorer_names())
        raise ValueError(f"scoring={scoring!r} is not a scorer's name. {hint}")
    if not (isinstance(scoring, str) or callable(scoring)):
        raise TypeError(f"scoring takes one scorer, by name or as a callable, not {scoring!r}.")
    return check_scoring(scoring=scoring)
