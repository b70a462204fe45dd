"""What a search maximises: the user's score, and a fitness that is finer where it can be."""

import difflib
import math
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from eca_core.numerics import Floats, Indices
from eca_core.search.folds import Fold

# The share of the Brier term in a fine fitness.
BRIER_SHARE = 0.75

LACKS_A_CLASS = ", which lacks the class {!r}. Take fewer folds, or another scorer."
OTHER_LABELS = (
    ". Choose a scorer that suits these labels, such as f1_macro or balanced_accuracy; "
    "make_scorer(..., pos_label=...) names a positive class."
)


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

    def __init__(self, scoring: Any, y: np.ndarray, fine: bool) -> None:
        classes, sizes = np.unique(y, return_counts=True)
        scoring = "accuracy" if scoring is None else scoring
        self.name = scoring if isinstance(scoring, str) else _name_of(scoring)
        self.balanced = scoring == "balanced_accuracy"
        self.scorer = None if self.balanced or scoring == "accuracy" else _scorer(scoring, classes)
        self.fine = fine and self.scorer is None
        self._named = isinstance(scoring, str)
        self.class_weights = sizes.mean() / sizes if self.balanced else np.ones(len(sizes))
        self.doubt = 1 / (len(y) + 2)

    def check(self, y: np.ndarray, folds: list[Fold], kind: str = "fold") -> None:
        """Find out before a search whether a named score exists on each fold, as an AUC may not."""
        if self.scorer is None or not self._named:
            return
        from sklearn.dummy import DummyClassifier

        for number, (train, test) in enumerate(folds):
            absent = np.setdiff1d(y, np.intersect1d(y[train], y[test])).tolist()
            guess = DummyClassifier().fit(train[:, None], y[train])
            try:
                with warnings.catch_warnings(action="ignore"):
                    score = self.scorer(guess, test[:, None], y[test])
                if absent and math.isnan(score):
                    raise ValueError("it is undefined")
            except (TypeError, ValueError) as error:
                mend = LACKS_A_CLASS.format(absent[0]) if absent else OTHER_LABELS
                raise ValueError(
                    f"{self.name} cannot score {kind} {number}{mend} ({error})"
                ) from error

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


def _scorer(scoring: Any, classes: np.ndarray) -> Callable[..., float]:
    from sklearn.metrics import brier_score_loss, check_scoring, get_scorer_names, log_loss

    losses = {"neg_log_loss": log_loss, "neg_brier_score": brier_score_loss}
    if isinstance(scoring, str) and scoring in losses:
        return partial(_negative_loss, losses[scoring], classes)
    if isinstance(scoring, str) and scoring not in get_scorer_names():
        nearest = difflib.get_close_matches(scoring, get_scorer_names(), 1, cutoff=0)[0]
        raise ValueError(f"scoring={scoring!r} is not a scorer's name. Did you mean {nearest!r}?")
    if not (isinstance(scoring, str) or callable(scoring)):
        raise TypeError(f"scoring takes one scorer, by name or as a callable, not {scoring!r}.")
    return check_scoring(scoring=scoring)


def over_all_classes(probabilities: Floats, known: np.ndarray, classes: np.ndarray) -> Floats:
    """Widen the probabilities of the `known` classes, with zeros for the rest."""
    if len(known) == len(classes):
        return probabilities
    widened = np.zeros((len(probabilities), len(classes)))
    widened[:, np.searchsorted(classes, known)] = probabilities
    return widened


def _negative_loss(
    loss: Callable[..., float], classes: np.ndarray, model: Any, X: Any, y: np.ndarray
) -> float:
    """Unlike scikit-learn's scorer, this holds on a fold that lacks a rare class."""
    probabilities = over_all_classes(model.predict_proba(X), model.classes_, classes)
    return -loss(np.searchsorted(classes, y), probabilities, labels=np.arange(len(classes)))
