"""Classes, as a search learns them. Predictions are the probabilities of the sorted classes."""

import math
import warnings
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import betaincinv, softmax

from eca_core.global_state import ignoring_warnings
from eca_core.numerics import Floats, Indices
from eca_core.tables import check_labels, name_some, take_rows
from eca_core.targets.base import Target
from eca_core.targets.classes.calibration import (
    EXPONENTS,
    RESAMPLED_EXPONENTS,
    best_exponent,
    blended,
    brier_by_exponent,
    sharpen,
)
from eca_core.targets.classes.correction import Recalibration
from eca_core.targets.classes.decisions import OperatingPoint, positive_of
from eca_core.targets.classes.output import ClassOutput
from eca_core.targets.folds import DEFAULT_FOLDS, Fold
from eca_core.targets.output import Blend, Output
from eca_core.targets.scorers import ONE_SIDED, ROW_MEANS, RecordedClassifier, scorer_for

# The share of the Brier term in the fitness.
BRIER_SHARE = 0.75
# Added to a member's probabilities, in total, so that no member can rule out a class by itself.
# It is the share of so many rows, up to a limit.
FLOOR_ROWS, FLOOR = 3, 0.02
# So many probabilities are calibrated at once, which keeps them in the processor's cache.
BLOCK_CELLS = 4096
# On few rows, a model's temperature betrays how it did on those that a bootstrap sample leaves out.
# So up to this many rows, each sample calibrates the models again.
MOST_RECALIBRATED = 300
CLASSES_SHOWN = 10


class Classes(Target):
    """Class labels.

    The commonest scores are computed here, since scikit-learn's checks take longer than many a fit.
    The Brier loss is a smooth counterpart of accuracy and balanced accuracy, with the same best
    classifier, so it refines their fitness. Any other score is the fitness itself.
    """

    name = task = "classification"
    learner = "classifier"
    noun = "class"
    is_continuous = False
    precision = "<f4"
    output_type = ClassOutput
    corrector_type = Recalibration
    exponents = EXPONENTS
    noise = 0.3
    _errs_in_steps = True
    _recorded = RecordedClassifier

    def __init__(
        self,
        y: np.ndarray,
        groups: Indices | None = None,
        scoring: Any = None,
        positive: Any = None,
    ) -> None:
        scoring = "accuracy" if scoring is None else scoring
        super().__init__(y, groups, scoring)
        self.classes, self.strata = np.unique(y, return_inverse=True)
        self.outputs = len(self.classes)
        self.class_codes = self.strata
        self.positive = positive_of(self.classes, positive)
        self._balanced = scoring == "balanced_accuracy"
        if self._named and scoring in ONE_SIDED:
            self.require_positive(f"scoring={scoring!r}")
        if callable(scoring) and self.positive not in (None, 1) and 1 in self.classes.tolist():
            warnings.warn(
                "Your own scorer gets the labels as they are, and may take 1 to be positive. Give "
                f"it pos_label={self.positive!r}, or give scoring by name.",
                stacklevel=2,
            )
        self.scorer = None if self._balanced or scoring == "accuracy" else self._scorer(scoring)
        self._smoothing, self._floor = 1 / (len(y) + 2), min(FLOOR_ROWS / len(y), FLOOR)

    @cached_property
    def _weights(self) -> Floats:
        """What each row counts in the losses."""
        own, sizes = self.weights_of(np.arange(len(self.y))), np.bincount(self.strata, self.weights)
        return own * (sizes.mean() / sizes)[self.strata] if self._balanced else own

    @staticmethod
    def checked(y: Any, rows: int) -> np.ndarray:
        return check_labels(y, rows)

    @staticmethod
    def in_words(y: pd.Series) -> str:
        counts = y.value_counts().sort_index()
        sizes = [f"{label} ({rows:,})" for label, rows in counts.iloc[:CLASSES_SHOWN].items()]
        more = " and more" if len(counts) > CLASSES_SHOWN else ""
        return f"{len(counts):,} classes: {', '.join(sizes)}{more}"

    @property
    def design(self) -> Floats:
        return np.eye(self.outputs)[self.strata]

    @property
    def parts(self) -> Indices:
        return self.strata

    @property
    def constant_guess(self) -> Floats:
        return np.bincount(self.strata, self.weights) / len(self.y)

    def require_positive(self, subject: str) -> None:
        """Refuse what `subject` names, if it would have to guess which of two classes is meant."""
        if self.outputs == 2 and self.positive is None:
            raise ValueError(
                f"{subject} depends on which class is the positive one, and the labels do not say. "
                "Give the class to detect as positive_label (--positive): "
                f"{' or '.join(map(repr, self.classes.tolist()))}."
            )

    def check_scorer(self, folds: Sequence[Fold], noun: str = "fold", table: Any = None) -> None:
        super().check_scorer(folds, noun, table)
        if self.needs_model and self.scorer and self.outputs == 2:
            # It may only have failed because it takes the label 1 to be the positive one.
            given, self.needs_model = self.scorer, False
            self.scorer = partial(self._binary_score, given)
            super().check_scorer(folds, noun, table)
            if self.needs_model:
                self.scorer = given
            else:
                self.require_positive("Your scorer")
        rows = np.concatenate([validation for _, validation in folds])
        if self.scoring != "accuracy" and self.absent(rows):
            warnings.warn(f"{self.scoring} may be too high. {self._advice(rows)}", stacklevel=2)
        elif self.needs_model and any(self.absent(validation) for _, validation in folds):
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

    def absent(self, rows: Indices) -> list[Any]:
        return np.delete(self.classes, self.strata[rows]).tolist()

    def class_sizes(self, by_group: bool = True) -> pd.Series:
        codes = self.strata
        if by_group and self.groups is not None:
            codes = np.unique([self.strata, self.groups], axis=1)[0]
        return pd.Series(np.bincount(codes), self.classes)

    def operating_at(
        self, point: OperatingPoint, held_out: Floats, rows: Indices
    ) -> tuple[Output, dict[str, float]]:
        """The output that reaches `point` on these rows' predictions, and its two rates."""
        is_positive = self.y[rows] == self.positive
        probabilities = held_out[:, self.classes.tolist().index(self.positive)]
        units = rows if self.groups is None else self.groups[rows]
        output = replace(self.output, threshold=point.threshold(probabilities, is_positive, units))
        called = output.labels(held_out) == self.positive
        return output, {
            "sensitivity": float(called[is_positive].mean()),
            "specificity": float(1 - called[~is_positive].mean()),
        }

    def score_at(self, threshold: Any, predictions: Floats, rows: Indices, table: Any) -> float:
        if threshold is None or self._given_scoring in ("neg_brier_score", "neg_log_loss"):
            return self.score(predictions, rows, table)
        output = replace(self.output, threshold=threshold)
        if self.scorer is None:
            return self.score(output.labels(predictions)[:, None] == self.classes, rows)
        X, y, scorer = take_rows(table, rows), self.y[rows], scorer_for(self._given_scoring)
        model = RecordedClassifier(X, predictions, output)
        weights = {} if self.weights is None else {"sample_weight": self.weights[rows]}
        with ignoring_warnings():
            if not self._named:
                with suppress(ValueError):
                    return float(scorer(model, X, y, **weights))
            return float(self._binary_score(scorer, model, X, y, threshold, **weights))

    def scores(self, predictions: Floats, rows: Indices, table: Any = None) -> Floats:
        name, codes = self._given_scoring if self.weights is None else None, self.strata[rows]
        if name == "neg_log_loss":
            least = np.finfo(predictions.dtype).eps
            right = predictions[:, np.arange(len(rows)), codes].clip(least, 1 - least)
            return np.log(right).mean(axis=1, dtype=np.float64)
        if name == "roc_auc" and self.outputs == 2 and np.ptp(codes):
            code = 1 if self.positive is None else self.classes.tolist().index(self.positive)
            return np.array([_area_under_roc(own[:, code], codes == code) for own in predictions])
        return super().scores(predictions, rows, table)

    def residuals(self, predictions: Floats, rows: Indices) -> Floats:
        scale = np.sqrt(self._weights[rows, None], dtype=np.float32)
        return (predictions - self.design[rows].astype(np.float32)) * scale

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

    def resampled(
        self, predictions: Floats, rows: Indices, counts: Floats, refined: bool
    ) -> tuple[Floats, Floats]:
        codes, weights = self.strata[rows], counts * self._weights[rows].astype(np.float32)
        shares = (weights / weights.sum(axis=1, keepdims=True)).T
        exponents = RESAMPLED_EXPONENTS[: None if len(self.y) <= MOST_RECALIBRATED else 1]
        losses = brier_by_exponent(predictions, codes, shares, self._smoothing, exponents)
        losses[:, 1:, 0] = np.inf
        scores = (predictions.argmax(axis=2) == codes) @ shares
        return self.fitness(scores, losses.min(axis=1), refined).T, exponents[losses.argmin(1)].T

    def means(self, predictions: Floats, weights: Floats) -> Floats:
        """Geometric means, as `blend` gives them."""
        logs = np.log(predictions + np.float32(self._floor / self.outputs))
        return softmax(np.tensordot(weights.astype(logs.dtype), logs, axes=1), axis=-1)

    def fit_blend(self, blend: Blend, predictions: Floats, rows: Indices) -> Blend:
        exponent = best_exponent(predictions, self.strata[rows], self._weights[rows])
        return blend._replace(floor=self._floor, exponent=exponent)

    def is_fair_sample(self, rows: Indices) -> bool:
        return not self.absent(rows)

    def widened(
        self, score: float, bounds: Sequence[float], rows: Indices, confidence: float, table: Any
    ) -> tuple[float, float]:
        """For a score with two ends, to Jeffreys' interval for a share of so many rows."""
        least, most = self._range
        if math.isinf(most - least):
            return super().widened(score, bounds, rows, confidence, table)
        count, share = self.independent(rows), np.clip((score - least) / (most - least), 0, 1)
        tails = (1 + confidence * np.array([-1, 1])) / 2
        shares = betaincinv(count * share + 0.5, count * (1 - share) + 0.5, tails)
        ends = [score, *bounds, *(least + (most - least) * shares).tolist()]
        return max(min(ends), least), min(max(ends), most)

    @staticmethod
    def blend(blend: Blend, members: Iterable[tuple[Any, Any]]) -> Floats:
        return blended(blend, (model.predict_proba(X) for model, X in members))

    def independent(self, rows: Indices) -> float:
        """For any score but accuracy, rare classes make fewer rows count."""
        if self._named and self.scoring in ONE_SIDED and self.outputs == 2:
            return super().independent(rows[self.y[rows] == self.positive])
        if self._named and self.scoring in ROW_MEANS:
            return super().independent(rows)
        weights = 1 / np.bincount(self.strata)[self.strata[rows]]
        return super().independent(rows) * weights.mean() ** 2 / np.mean(weights**2)

    def _constant_guesses(self) -> Iterable[Floats]:
        shares = self.constant_guess
        return shares, np.eye(self.outputs)[np.argsort(-shares, kind="stable")[-1]]

    def _fold_count(self, wanted: int | None) -> int:
        sizes = np.bincount(self.strata)
        count = min(DEFAULT_FOLDS, max(2, int(sizes.max()))) if wanted is None else wanted
        if sizes.max() < count:
            raise ValueError(
                f"The largest class has {sizes.max()} row(s), too few for {count} folds. "
                "Lower cv, or check that y holds classes."
            )
        return count

    def _warn_of_rare_labels(self, folds: int) -> None:
        unit, sizes = "rows" if self.groups is None else "groups", self.class_sizes().to_numpy()
        if (rare := sizes < folds).any():
            few = ", ".join(map(str, sizes[rare][:5]))
            warnings.warn(
                f"Some classes have fewer {unit} than the {folds} folds, so the score says little "
                f"about them: {name_some(self.classes[rare].tolist())}, with only {few} {unit}.",
                stacklevel=2,
            )

    def _own_scores(self, predictions: Floats, rows: Indices) -> Floats:
        codes = self.strata[rows]
        hits = predictions.argmax(axis=2) == codes
        weights = self.weights_of(rows)
        if not self._balanced:
            return hits @ weights / weights.sum()
        sizes = np.bincount(codes, weights)
        return hits @ (weights / sizes[codes]) / np.count_nonzero(sizes)

    def _advice(self, rows: Indices) -> str:
        if absent := self.absent(rows):
            return f"No validation row has the class {name_some(absent)}; choose other folds."
        return "Choose a scorer that suits these labels, such as f1_macro or balanced_accuracy."

    def _widened(self, probabilities: Floats, known: np.ndarray) -> Floats:
        """With zeros for the classes that the model has not seen."""
        if len(known) == self.outputs:
            return probabilities
        widened = np.zeros((*probabilities.shape[:-1], self.outputs))
        widened[..., np.searchsorted(self.classes, known)] = probabilities
        return widened

    def _scorer(self, scoring: Any) -> Callable[..., float]:
        from sklearn.metrics import log_loss

        losses = {"neg_log_loss": log_loss, "neg_brier_score": _brier_score}
        if isinstance(scoring, str) and scoring in losses:
            return partial(self._negative_loss, losses[scoring])
        if isinstance(scoring, str) and self.outputs == 2:
            return partial(self._binary_score, scorer_for(scoring))
        return scorer_for(scoring)

    def _binary_score(
        self,
        scorer: Callable[..., float],
        model: Any,
        X: Any,
        y: Any,
        threshold: Any = None,
        **weights: Any,
    ) -> float:
        """Show the scorer the positive class as 1. If there is none, the score is symmetric."""
        one = self.classes[1] if self.positive is None else self.positive
        probabilities = self.predict(model, X)[:, np.argsort(self.classes == one)]
        recorded = RecordedClassifier(X, probabilities, ClassOutput(np.arange(2), 1, threshold))
        return scorer(recorded, X, (np.asarray(y) == one).astype(int), **weights)

    def _negative_loss(
        self, loss: Callable[..., float], model: Any, X: Any, y: Any, **weights: Any
    ) -> float:
        """Unlike scikit-learn's scorer, this is defined on a fold that lacks a rare class."""
        codes = np.searchsorted(self.classes, y)
        return -loss(codes, self.predict(model, X), labels=np.arange(self.outputs), **weights)


def _area_under_roc(scores: Floats, is_positive: np.ndarray) -> float:
    """The share of pairs in which the positive row has the higher score; a tie is half of one."""
    negatives, positives = np.sort(scores[~is_positive]), scores[is_positive]
    below = negatives.searchsorted(positives, "left") + negatives.searchsorted(positives, "right")
    return float(below.mean() / 2 / len(negatives))


def _brier_score(
    codes: Indices, probabilities: Floats, labels: Indices, sample_weight: Floats | None = None
) -> float:
    """As in scikit-learn from 1.7: summed over the classes, and halved if there are two."""
    squares = np.sum((probabilities - (codes[:, None] == labels)) ** 2, axis=1)
    return float(np.average(squares, weights=sample_weight) / (2 if len(labels) == 2 else 1))
