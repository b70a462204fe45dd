"""Targets that are classes. Predictions are the probabilities of the sorted classes."""

import warnings
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

import numpy as np

from eca_core.numerics import Floats, Indices
from eca_core.tables import name_some
from eca_core.targets.base import Blend, Loss, Target
from eca_core.targets.calibration import EXPONENTS, brier_by_exponent, combine, sharpen
from eca_core.targets.folds import DEFAULT_FOLDS, Fold
from eca_core.targets.scorers import Recorded, RecordedClassifier, scorer_for

# The share of the Brier term in the fitness.
BRIER_SHARE = 0.75
# Added to a member's probabilities, in total, so that no member can rule out a class by itself.
FLOOR = 0.02
# So many probabilities are calibrated at once, which keeps them in the processor's cache.
BLOCK_CELLS = 4096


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

    task = "classification"
    learner = "classifier"
    exponents = EXPONENTS

    def __init__(self, y: np.ndarray, groups: Indices | None = None, scoring: Any = None) -> None:
        scoring = "accuracy" if scoring is None else scoring
        super().__init__(y, groups, scoring)
        self.classes, self.strata, sizes = np.unique(y, return_inverse=True, return_counts=True)
        self.outputs = len(self.classes)
        self._balanced = scoring == "balanced_accuracy"
        self.scorer = None if self._balanced or scoring == "accuracy" else self._scorer(scoring)
        self._weights = (sizes.mean() / sizes if self._balanced else np.ones(len(sizes)))[
            self.strata
        ]
        self._smoothing = 1 / (len(y) + 2)

    @property
    def constant_guess(self) -> Floats:
        return np.bincount(self.strata) / len(self.y)

    def check_scorer(self, folds: Sequence[Fold], noun: str = "fold", table: Any = None) -> None:
        super().check_scorer(folds, noun, table)
        rows = np.concatenate([validation for _, validation in folds])
        if self.scoring != "accuracy" and self._absent(rows):
            warnings.warn(f"{self.scoring} may be too high. {self._advice(rows)}", stacklevel=2)
        elif self.needs_model and any(self._absent(validation) for _, validation in folds):
            warnings.warn(
                f"Some {noun}s lack a class, and {self.scoring} cannot be computed from pooled "
                "predictions. Its mean over the folds may be too high; take fewer folds.",
                stacklevel=2,
            )

    def predict(self, model: Any, X: Any) -> Floats:
        probabilities = np.asarray(model.predict_proba(X))
        if probabilities.shape[1:] != (len(model.classes_),):
            raise ValueError("The classifier did not give one column for each class.")
        return self._widened(probabilities, model.classes_)

    def from_path(self, outputs: Floats, y: np.ndarray) -> Floats:
        return (
            outputs if outputs.shape[-1] == self.outputs else self._widened(outputs, np.unique(y))
        )

    def labels(self, predictions: Floats) -> np.ndarray:
        return self.classes[predictions.argmax(axis=1)]

    def losses(self, predictions: Floats, rows: Indices) -> tuple[Floats, float]:
        codes, weights = self.strata[rows], self._weights[rows]
        step = max(1, BLOCK_CELLS // (len(predictions) * self.outputs))
        blocks = (slice(start, start + step) for start in range(0, len(rows), step))
        parts = [
            brier_by_exponent(predictions[:, b], codes[b], weights[b], self._smoothing)
            for b in blocks
        ]
        return sum(parts[1:], parts[0]), weights.sum()

    def fitness(self, scores: Floats, losses: Floats, refined: bool) -> Floats:
        if self.scorer or not refined:
            return scores
        return (1 - BRIER_SHARE) * scores + BRIER_SHARE * (1 - losses)

    def calibrated(self, predictions: Floats, exponent: float) -> Floats:
        return sharpen(predictions, exponent).astype(np.float32)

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
        losses, _ = self.losses(self.mean(predictions, blend.weights)[None], rows)
        return blend._replace(floor=FLOOR, exponent=float(EXPONENTS[np.argmin(losses)]))

    @staticmethod
    def blend(blend: Blend, members: Iterable[tuple[Any, Any]]) -> Floats:
        calibrated = map(sharpen, (model.predict_proba(X) for model, X in members), blend.exponents)
        return sharpen(combine(calibrated, blend.weights, blend.floor), blend.exponent)

    def _fold_count(self, wanted: int | None) -> int:
        sizes = np.bincount(self.strata)
        count = min(DEFAULT_FOLDS, max(2, int(sizes.max()))) if wanted is None else wanted
        if sizes.max() < count:
            raise ValueError(
                f"The largest class has {sizes.max()} row(s), too few for {count} folds. "
                "Lower cv, or check that y holds classes."
            )
        unit = "rows"
        if self.groups is not None:
            unit, sizes = "groups", np.bincount(np.unique([self.strata, self.groups], axis=1)[0])
        if (rare := sizes < count).any():
            few = ", ".join(map(str, sizes[rare][:5]))
            warnings.warn(
                f"Some classes have fewer {unit} than the {count} folds, so the score says little "
                f"about them: {name_some(self.classes[rare].tolist())}, with only {few} {unit}.",
                stacklevel=2,
            )
        return count

    def _own_scores(self, predictions: Floats, rows: Indices) -> Floats:
        codes = self.strata[rows]
        hits = predictions.argmax(axis=2) == codes
        if not self._balanced:
            return hits.mean(axis=1)
        sizes = np.bincount(codes)
        return hits @ (1 / sizes[codes]) / np.count_nonzero(sizes)

    def _recorded(self, X: Any, predictions: Floats) -> Recorded:
        return RecordedClassifier(X, predictions, self.classes)

    def _advice(self, rows: Indices) -> str:
        if absent := self._absent(rows):
            return f"No validation row has the class {name_some(absent)}; choose other folds."
        return (
            "Choose a scorer that suits these labels, such as f1_macro or balanced_accuracy; "
            "make_scorer(..., pos_label=...) names a positive class."
        )

    def _absent(self, rows: Indices) -> list[Any]:
        return np.delete(self.classes, self.strata[rows]).tolist()

    def _widened(self, probabilities: Floats, known: np.ndarray) -> Floats:
        """With zeros for the classes that the model has not seen."""
        if len(known) == self.outputs:
            return probabilities
        widened = np.zeros((*probabilities.shape[:-1], self.outputs))
        widened[..., np.searchsorted(self.classes, known)] = probabilities
        return widened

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
