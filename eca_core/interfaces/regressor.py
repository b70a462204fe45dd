"""The kind of plugin that turns rows into amounts."""

from abc import abstractmethod
from collections.abc import Callable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import validate_data

from eca_core.interfaces.learner import Learner
from eca_core.numerics import Floats
from eca_core.tracing import as_floats


class Regressor(RegressorMixin, Learner):
    """Base class of regressors, which predict one number for each row.

    Write `_fit` and `_predict`. This class checks the input.
    """

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn from the rows of `X` and their amounts `y`."""
        rows = self._training_rows(X)
        self._fit(rows, self._targets(y, len(rows)))
        return self

    def predict(self, X: ArrayLike) -> Floats:
        """The predicted amount for each row of `X`."""
        rows = self._new_rows(X)
        return self._predictions(lambda: self._predict(rows), (len(rows),))

    @abstractmethod
    def _fit(self, X: Floats, y: Floats) -> None:
        """Learn from a finite float matrix and a finite float vector, changing neither."""

    @abstractmethod
    def _predict(self, X: Floats) -> Floats:
        """A vector with one amount for each row."""

    def _targets(self, y: ArrayLike, rows: int) -> Floats:
        return check_amounts(self, y, rows)

    def _predictions(self, outputs: Callable[[], Floats], shape: tuple[int, ...]) -> Floats:
        amounts = as_floats(outputs())
        if amounts.shape not in (shape, (*shape, 1)):
            name = type(self).__name__
            raise ValueError(f"{name} predicted an array of shape {amounts.shape}, not {shape}.")
        return amounts.reshape(shape)


def check_amounts(plugin: BaseEstimator, y: Any, rows: int) -> Floats:
    """`y` as a vector of `rows` finite floats. One that is already so is returned itself."""
    name = type(plugin).__name__
    if y is None:
        raise ValueError(f"{name} requires y to be passed, but the target y is None.")
    if not (type(y) is np.ndarray and y.ndim == 1 and y.dtype == np.float64):
        y = validate_data(BaseEstimator(), y=y)
        try:
            y = y.astype(np.float64)
        except (TypeError, ValueError) as error:
            raise ValueError(f"{name} needs a number for each row in y: {error}.") from error
    if not np.isfinite(y).all():
        raise ValueError("y contains NaN or infinity. Drop those rows, or give them an amount.")
    if len(y) != rows:
        raise ValueError(f"X has {rows} rows and y has {len(y)}; give one amount for each row.")
    return y
