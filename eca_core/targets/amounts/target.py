"""Amounts, as a search learns them. Predictions have one column."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtr

from eca_core.numerics import Floats, Indices
from eca_core.tables import check_amounts
from eca_core.targets.amounts.correction import BiasAndSlope
from eca_core.targets.amounts.output import PARTS, RMSE, AmountOutput, blended, by_rank
from eca_core.targets.base import Target
from eca_core.targets.folds import DEFAULT_FOLDS
from eca_core.targets.naming import resolved
from eca_core.targets.output import Blend
from eca_core.targets.scorers import RecordedRegressor, scorer_for

# Folds are stratified by quantiles of the amounts: at most this many, of at least so many rows.
MOST_STRATA, STRATUM_ROWS = 10, 10
# A mean squared error below this share of the variance is as good as none.
LEAST_ERROR = 1e-16
# Zero is a limit if so many rows would lie beyond it, were the amounts normal, and yet none does.
ROWS_MISSED = 2
# Sound members of an ensemble lie within so many standard deviations of the target of their median.
REACH = 1.5


class Amounts(Target):
    """Real numbers.

    Under the default score, the fitness is the logarithm of the target's standard deviation over
    the RMSE. It ranks as the RMSE does, and its differences mean the same in any unit.
    """

    name = task = "regression"
    learner = "regressor"
    noun = "amount"
    is_continuous = True
    # Amounts may share many leading digits.
    precision = "<f8"
    output_type = AmountOutput
    corrector_type = BiasAndSlope
    exponents = np.ones(1)
    outputs = 1
    noise = 0.8
    _errs_in_steps = False
    _recorded = RecordedRegressor

    def __init__(
        self, y: Floats, groups: Indices | None = None, scoring: Any = None, positive: None = None
    ) -> None:
        scoring = RMSE if scoring is None else scoring
        super().__init__(y, groups, scoring)
        self.scorer = None if scoring == RMSE else scorer_for(scoring)
        self.strata = by_rank(y, _strata_for(len(y)))
        self._deviation = float(y.std()) or 1.0

    @staticmethod
    def checked(y: Any, rows: int) -> np.ndarray:
        return check_amounts(y, rows)

    @staticmethod
    def in_words(y: pd.Series) -> str:
        amounts = check_amounts(y, len(y))
        low, high = float(amounts.min()), float(amounts.max())
        return f"a target from {resolved(low, high - low)} to {resolved(high, high - low)}"

    @property
    def sign(self) -> int:
        """1 or -1 if the amounts show that none can have the other sign, and otherwise 0.

        They show it by stopping at zero. Summer temperatures are all positive too, but far from it.
        """
        sign = int(self.y.min() >= 0) - int(self.y.max() <= 0)
        missed = len(self.y) * ndtr(-abs(self.y.mean()) / self._deviation)
        return sign if missed >= ROWS_MISSED or not self.y.all() else 0

    @property
    def reach(self) -> float:
        """See `Blend.reach`."""
        return REACH * self._deviation

    @property
    def design(self) -> Floats:
        return self.y[:, None]

    @property
    def parts(self) -> Indices:
        return by_rank(self.y, len(PARTS))

    @property
    def constant_guess(self) -> Floats:
        return np.average(self.y, weights=self.weights, keepdims=True)

    @classmethod
    def can_stratify(cls, rows: int, folds: int) -> bool:
        count = _strata_for(rows)
        return count > 1 and math.ceil(rows / count) >= folds

    def predict(self, model: Any, X: Any) -> Floats:
        return np.reshape(model.predict(X), (-1, 1))

    def from_path(self, outputs: Floats, y: np.ndarray) -> Floats:
        return outputs[..., None]

    def residuals(self, predictions: Floats, rows: Indices) -> Floats:
        """In units of the target's standard deviation."""
        scale = np.sqrt(self.weights_of(rows))[:, None] / self._deviation
        return (predictions - self.y[rows, None]) * scale

    def losses(self, predictions: Floats, rows: Indices) -> tuple[Floats, float]:
        return np.sum(self.residuals(predictions, rows) ** 2, axis=1), self.weights_of(rows).sum()

    def fitness(self, scores: Floats, losses: Floats, refined: bool) -> Floats:
        return scores if self.scorer else -0.5 * np.log(losses + LEAST_ERROR)

    def calibrated(self, predictions: Floats, exponent: float) -> Floats:
        return predictions

    def resampled(
        self, predictions: Floats, rows: Indices, counts: Floats, refined: bool
    ) -> tuple[Floats, Floats]:
        squares = counts @ (self.residuals(predictions, rows)[..., 0] ** 2).T
        counts = counts * self.weights_of(rows)
        fitness = self.fitness(squares, squares / counts.sum(axis=1, keepdims=True), refined)
        return fitness, np.ones_like(fitness)

    def means(self, predictions: Floats, weights: Floats) -> Floats:
        return np.tensordot(weights, predictions, axes=1)

    def fit_blend(self, blend: Blend, predictions: Floats, rows: Indices) -> Blend:
        return blend

    @staticmethod
    def blend(blend: Blend, members: Iterable[tuple[Any, Any]]) -> Floats:
        return blended(blend, [model.predict(X) for model, X in members])[:, None]

    def _constant_guesses(self) -> Iterable[Floats]:
        return self.constant_guess, np.median(self.y, keepdims=True)

    def _fold_count(self, wanted: int | None) -> int:
        count = min(DEFAULT_FOLDS, len(self.y)) if wanted is None else wanted
        if count > len(self.y):
            raise ValueError(
                f"The table has {len(self.y)} rows, too few for {count} folds. Lower cv."
            )
        return count

    def _own_scores(self, predictions: Floats, rows: Indices) -> Floats:
        squares, weight = self.losses(predictions, rows)
        return -self._deviation * np.sqrt(squares[:, 0] / weight)

    def _advice(self, rows: Indices) -> str:
        return "Choose a scorer for regression, such as neg_mean_absolute_error or r2."


def _strata_for(rows: int) -> int:
    return min(MOST_STRATA, max(1, rows // STRATUM_ROWS))
