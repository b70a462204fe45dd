"""What a search maximises: the user's score, and a fitness that is finer where it can be."""

import difflib
from collections.abc import Callable
from typing import Any

import numpy as np

from eca_core.numerics import Floats, Indices

# The share of the Brier term in a fine fitness.
BRIER_SHARE = 0.75


class Objective:
    """A scorer on one set of labels.

    Accuracy and balanced accuracy are computed here, since scikit-learn's checks take longer than
    many a fit. They also have a smooth twin in the Brier loss, with the same best classifier; no
    other scorer is mixed with anything.

    Attributes
    ----------
    scorer : callable or None
        ``scorer(estimator, X, y)``, or None for the two that are computed here.
    class_weights : ndarray
        How much a row of each class counts.
    doubt : float
        See `brier_by_exponent`.
    """

    def __init__(self, scoring: Any, codes: Indices, fine: bool) -> None:
        scoring = "accuracy" if scoring is None else scoring
        self.name = scoring if isinstance(scoring, str) else _name_of(scoring)
        self.balanced = scoring == "balanced_accuracy"
        self.scorer = None if self.balanced or scoring == "accuracy" else _scorer(scoring)
        self.fine = fine and self.scorer is None
        sizes = np.bincount(codes)
        self.class_weights = sizes.mean() / sizes if self.balanced else np.ones(len(sizes))
        self.doubt = 1 / (len(codes) + 2)

    def hit_rate(self, probabilities: Floats, codes: Indices) -> float:
        """The accuracy, or the balanced accuracy."""
        hits = probabilities.argmax(axis=1) == codes
        if not self.balanced:
            return float(hits.mean())
        sizes = np.bincount(codes)
        return float(np.mean(np.bincount(codes, hits)[sizes > 0] / sizes[sizes > 0]))

    def fitness(self, score: float, brier: float) -> float:
        return (1 - BRIER_SHARE) * score + BRIER_SHARE * (1 - brier) if self.fine else score


def _name_of(scorer: Any) -> str:
    return getattr(scorer, "__name__", None) or repr(scorer)


def _scorer(scoring: Any) -> Callable[..., float]:
    from sklearn.metrics import check_scoring, get_scorer_names

    if isinstance(scoring, str) and scoring not in get_scorer_names():
        nearest = difflib.get_close_matches(scoring, get_scorer_names(), 1, cutoff=0)[0]
        raise ValueError(f"scoring={scoring!r} is not a scorer's name. Did you mean {nearest!r}?")
    if not (isinstance(scoring, str) or callable(scoring)):
        raise TypeError(f"scoring takes one scorer, by name or as a callable, not {scoring!r}.")
    return check_scoring(scoring=scoring)
