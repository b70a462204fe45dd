"""A regressor that is fitted on a less skewed form of its target."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin, clone

from eca_core.numerics import Floats

FUNCTIONS = ("sqrt", "log")
# The origin lies this share of the standard deviation beyond the target's short tail.
OFFSET = 0.25
# A transformed prediction may exceed the training range by this share of it, or it could explode.
EXTRAPOLATION = 0.25


class TransformedAmounts(RegressorMixin, BaseEstimator):
    """Fits a regressor to the root or the logarithm of the distance from the target's short tail.

    Parameters
    ----------
    regressor : Regressor
        A copy of it is fitted, as `regressor_`.
    function : {"sqrt", "log"}

    References
    ----------
    Box and Cox (1964). An analysis of transformations. Journal of the Royal Statistical Society B
    26(2).
    """

    def __init__(self, regressor: Any, function: str = "log") -> None:
        self.regressor = regressor
        self.function = function

    def fit(self, X: Floats, y: ArrayLike, **weights: Any) -> Self:
        self.regressor_ = clone(self.regressor).fit(X, self._learn(y), **weights)
        return self

    def predict(self, X: Floats) -> Floats:
        return self._invert(self.regressor_.predict(X))

    def predict_path(
        self, X: Floats, y: ArrayLike, X_new: Floats, values: Iterable[Any], **weights: Any
    ) -> Floats:
        """See `Learner.predict_path`."""
        return self._invert(
            self.regressor.predict_path(X, self._learn(y), X_new, values, **weights)
        )

    def _learn(self, y: ArrayLike) -> Floats:
        amounts = np.asarray(y, dtype=np.float64)
        self.unit_ = float(np.copysign(amounts.std() or 1.0, skewness(amounts)))
        self.origin_ = float((amounts / self.unit_).min() - OFFSET)
        distances = amounts / self.unit_ - self.origin_
        transformed = np.log(distances) if self.function == "log" else np.sqrt(distances)
        self.highest_ = float(transformed.max() + EXTRAPOLATION * np.ptp(transformed))
        return transformed

    def _invert(self, transformed: Floats) -> Floats:
        bounded = np.minimum(transformed, self.highest_)
        distances = np.exp(bounded) if self.function == "log" else np.maximum(bounded, 0) ** 2
        return (distances + self.origin_) * self.unit_


def skewness(amounts: Floats) -> float:
    return float(np.mean(((amounts - amounts.mean()) / (amounts.std() or 1.0)) ** 3))
