"""The base of models that fit class indicators or amounts by weighted least squares."""

from abc import abstractmethod

import numpy as np

from eca_core.interfaces import Learner
from eca_core.numerics import Floats


class LeastSquares(Learner):
    """A model gives `_fit` and `_estimates`. A kind of label gives `_problem` and `_output`."""

    @abstractmethod
    def _estimates(self, X: Floats) -> Floats:
        """The fitted model's estimate of each target, for each row."""

    @abstractmethod
    def _problem(self, y: np.ndarray) -> tuple[Floats, Floats]:
        """The matrix of targets, and the weight of each row. The weights have a mean of 1."""

    @abstractmethod
    def _output(self, estimates: Floats) -> Floats:
        """Class scores or amounts, from estimates that have the targets on their last axis."""


def target_columns(y: np.ndarray) -> Floats:
    """One column of float amounts, or one indicator column for each integer class index."""
    if y.dtype.kind == "f":
        return (y - y[0])[:, None]
    return (y[:, None] == np.arange(y.max() + 1)).astype(np.float64)
