"""Targets that are classes. Predictions are the probabilities of the sorted classes."""

import math
import warnings
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin

from eca_core.numerics import Floats, Indices
from eca_core.tables import take_rows
from eca_core.targets.base import Blend, Loss, Target
from eca_core.targets.calibration import EXPONENTS, brier_by_exponent, combine, sharpen
from eca_core.targets.folds import Fold, FoldPlan, make_folds
from eca_core.targets.scorers import name_of, scorer_for

# The share of the Brier term in the fitness.
BRIER_SHARE = 0.75
# Added to a member's probabilities, in total, so that no member can rule out a class by itself.
FLOOR = 0.02
CALIBRATION_BLOCK = 1024

LACKS_A_CLASS = ", which lacks the class {!r}. Take fewer folds, or another scorer."
OTHER_LABELS = (
    ". Choose a scorer that suits these labels, such as f1_macro or balanced_accuracy; "
    "make_scorer(..., pos_label=...) names a positive class."
)


class Classes(Target):
    """Class labels.

    Accuracy and balanced accuracy are computed here, since scikit-learn's checks take longer than
    many a fit. The Brier loss is a smooth counterpart of those two, with the same best classifier,
    so it refines their fitness. Any other score is the fitness itself.

    Attributes
    ----------
    classes : ndarray
        The distinct labels, sorted. `strata` are positions among them.
    """

    learner = "classifier"
    exponents = EXPONENTS

    def __init__(self, y: np.ndarray, groups: Indices | None = None, scoring: Any = None) -> None:
        super().__init__(y, groups)
        self.classes, self.strata, sizes = np.unique(y, return_inverse=True, return_counts=True)
        self.outputs = len(self.classes)
        scoring = "accuracy" if scoring is None else scoring
        self.scoring, self._named = name_of(scoring), isinstance(scoring, str)
        self._balanced = scoring == "balanced_accuracy"
        self.scorer = None if self._balanced or scoring == "accuracy" else self._scorer(scoring)
        self._weights = (sizes.mean() / sizes if self._balanced else np.ones(len(sizes)))[
            self.strata
        ]
        self._smoothing = 1 / (len(y) + 2)

    def draw_folds(self, cv: Any, table: Any, plan: FoldPlan, seed: int) -> list[Fold]:
        return make_folds(cv, table, self.y, self.groups, plan, seed)

    def check_scorer(self, folds: Sequence[Fold], noun: str = "fold") -> None:
        if self.scorer is None or not self._named:
            return
        from sklearn.dummy import DummyClassifier

        for number, (train, test) in enumerate(folds):
            absent = np.setdiff1d(self.y, np.intersect1d(self.y[train], self.y[test])).tolist()
            guess = DummyClassifier().fit(train[:, None], self.y[train])
            try:
                with warnings.catch_warnings(action="ignore"):
                    score = self.scorer(guess, test[:, None], self.y[test])
                if absent and math.isnan(score):
                    raise ValueError("it is undefined")
            except (TypeError, ValueError) as error:
                advice = LACKS_A_CLASS.format(absent[0]) if absent else OTHER_LABELS
                raise ValueError(
                    f"{self.scoring} cannot score {noun} {number}{advice} ({error})"
                ) from error

    def predict(self, model: Any, X: Any) -> Floats:
        probabilities = np.asarray(model.predict_proba(X))
        if probabilities.shape[1:] != (len(model.classes_),):
            raise ValueError("The classifier did not give one column for each class.")
        if len(model.classes_) == self.outputs:
            return probabilities
        widened = np.zeros((len(probabilities), self.outputs))
        widened[:, np.searchsorted(self.classes, model.classes_)] = probabilities
        return widened

    def labels(self, predictions: Floats) -> np.ndarray:
        return self.classes[predictions.argmax(axis=1)]

    def score(self, predictions: Floats, rows: Indices, table: Any = None) -> float:
        if self.scorer is not None:
            recorded = _Recorded(self.classes, predictions)
            return self.scorer(recorded, take_rows(table, rows), self.y[rows])
        codes = self.strata[rows]
        hits = predictions.argmax(axis=1) == codes
        if not self._balanced:
            return float(hits.mean())
        sizes = np.bincount(codes)
        return float(np.mean(np.bincount(codes, hits)[sizes > 0] / sizes[sizes > 0]))

    def losses(self, predictions: Floats, rows: Indices) -> tuple[Floats, float]:
        weights = self._weights[rows]
        losses = brier_by_exponent(predictions, self.strata[rows], weights, self._smoothing)
        return losses, weights.sum()

    def fitness(self, score: float, loss: float) -> float:
        return score if self.scorer else (1 - BRIER_SHARE) * score + BRIER_SHARE * (1 - loss)

    def calibrated(self, predictions: Floats, exponent: float) -> Floats:
        return sharpen(predictions, exponent)

    def stacking_loss(self, predictions: Floats, rows: Indices) -> Loss:
        """The log loss of a product of experts.

        References
        ----------
        Heskes (1998). Selecting weighting factors in logarithmic opinion pools. NIPS.
        """
        # A row that repeated folds predict several times is still one row's worth of evidence.
        evidence = self._weights[rows] * len(set(rows.tolist())) / len(rows)
        targets = np.eye(self.outputs)[:, self.strata[rows]] * evidence
        flat = predictions.transpose(0, 2, 1).reshape(len(predictions), -1)
        logs = np.log(flat + np.float32(FLOOR / self.outputs))

        def loss(weights: Floats) -> tuple[float, Floats]:
            scores = (weights.astype(logs.dtype) @ logs).reshape(targets.shape).astype(np.float64)
            scores -= scores.max(axis=0)
            odds = np.exp(scores)
            totals = odds.sum(axis=0)
            errors = (odds * (evidence / totals) - targets).astype(logs.dtype)
            return evidence @ np.log(totals) - np.vdot(targets, scores), logs @ errors.ravel()

        return loss

    def mean(self, predictions: Iterable[Floats], weights: Iterable[float]) -> Floats:
        return combine(predictions, weights, FLOOR)

    def fit_blend(self, blend: Blend, predictions: Sequence[Floats], rows: Indices) -> Blend:
        mean = self.mean(predictions, blend.weights)
        blocks = np.array_split(np.arange(len(rows)), 1 + len(rows) // CALIBRATION_BLOCK)
        losses = sum(self.losses(mean[block], rows[block])[0] for block in blocks)
        return blend._replace(floor=FLOOR, exponent=float(EXPONENTS[np.argmin(losses)]))

    @staticmethod
    def blend(blend: Blend, members: Iterable[tuple[Any, Any]]) -> Floats:
        calibrated = map(sharpen, (model.predict_proba(X) for model, X in members), blend.exponents)
        return sharpen(combine(calibrated, blend.weights, blend.floor), blend.exponent)

    def _scorer(self, scoring: Any) -> Callable[..., float]:
        from sklearn.metrics import brier_score_loss, log_loss

        losses = {"neg_log_loss": log_loss, "neg_brier_score": brier_score_loss}
        if isinstance(scoring, str) and scoring in losses:
            return partial(self._negative_loss, losses[scoring])
        return scorer_for(scoring)

    def _negative_loss(self, loss: Callable[..., float], model: Any, X: Any, y: Any) -> float:
        """Unlike scikit-learn's scorer, this is defined on a fold that lacks a rare class."""
        codes = np.searchsorted(self.classes, y)
        return -loss(codes, self.predict(model, X), labels=np.arange(self.outputs))


class _Recorded(ClassifierMixin, BaseEstimator):
    """Shows a scorer the predictions that were made for its rows."""

    def __init__(self, classes: np.ndarray, probabilities: Floats) -> None:
        self.classes_, self.probabilities_ = classes, probabilities

    def predict_proba(self, X: Any) -> Floats:
        return self.probabilities_

    def predict(self, X: Any) -> np.ndarray:
        return self.classes_[self.probabilities_.argmax(axis=1)]
