"""Learners in which some rows count more than others."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from eca_core.interfaces.learner import Learner
from eca_core.numerics import Floats

# The attribute that holds the weights while a fit lasts.
LOAN = "_loan"


@dataclass
class _Loan:
    weights: Floats
    was_read: bool = False


class Weighted(Learner):
    """Gives `sample_weight` to a classifier or regressor, among whose bases it comes first.

    Call `_row_weights` in `_fit`, and in `_path` if there is one. Only the ratios of the weights
    count, so a penalty means the same with and without them. Rows of weight 0 are dropped first.
    """

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Learn from the rows of `X` and their labels or amounts `y`, each with its weight."""
        with self._weighing(X, y, sample_weight) as rows:
            return super().fit(*rows)

    def predict_path(
        self,
        X: ArrayLike,
        y: ArrayLike,
        X_new: ArrayLike,
        values: Iterable[Any],
        sample_weight: ArrayLike | None = None,
    ) -> Floats:
        """As in `Learner`, with a weight for each row of `X`."""
        learner = copy(self)
        with learner._weighing(X, y, sample_weight) as rows:
            return super(Weighted, learner).predict_path(*rows, X_new, values)

    def _row_weights(self, rows: int) -> Floats:
        """The weight of each of so many training rows: above 0, and with a mean of 1."""
        if (loan := self.__dict__.get(LOAN)) is None:
            return np.ones(rows)
        loan.was_read = True
        return loan.weights

    @contextmanager
    def _weighing(self, X: Any, y: Any, sample_weight: Any) -> Iterator[tuple[Any, Any]]:
        """The rows that count. A fitted learner keeps nothing of their weights."""
        if sample_weight is None:
            yield X, y
            return
        X, y = (own if hasattr(own, "iloc") else np.asarray(own) for own in (X, y))
        weights = check_weights(sample_weight, len(X))
        if not weights.all() and len(y) == len(X):
            X, y, weights = (own[weights > 0] for own in (X, y, weights))
        loan = self.__dict__[LOAN] = _Loan(weights / weights.mean())
        try:
            yield X, y
            if not loan.was_read and np.ptp(weights) and len(np.unique(y)) > 1:
                raise ValueError(f"{type(self).__name__} does not use sample_weight in `_fit`.")
        finally:
            del self.__dict__[LOAN]


def check_weights(sample_weight: Any, rows: int) -> Floats:
    """The weights as shares of the largest, if each of so many rows has one of at least 0."""
    try:
        weights = np.asarray(sample_weight, np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"sample_weight must hold a number for each row: {error}.") from error
    if weights.shape != (rows,):
        raise ValueError(
            f"X has {rows} rows, and sample_weight has the shape {weights.shape}. Give one weight "
            "for each row."
        )
    if len(bad := np.flatnonzero(~np.isfinite(weights) | (weights < 0))):
        raise ValueError(
            f"sample_weight is {weights[bad[0]]:g} at position {bad[0]}. Give finite weights of at "
            "least 0; a row of weight 0 is left out."
        )
    if not weights.any():
        raise ValueError("Every sample_weight is zero, which leaves no row to learn from.")
    return weights / weights.max()
