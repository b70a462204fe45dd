"""How regressors present their amounts to the fitting routines."""

import numpy as np

from eca_core.interfaces import Regressor, Weighted
from eca_core.numerics import Floats
from eca_plugins._fitting.least_squares import LeastSquares


class AmountLeastSquares(Weighted, Regressor, LeastSquares):
    """Least squares on the amounts themselves."""

    exportable = True

    def _problem(self, y: Floats) -> tuple[Floats, Floats]:
        return y[:, None], self._row_weights(len(y))

    def _output(self, estimates: Floats) -> Floats:
        return estimates[..., 0]

    def _predict(self, X: Floats) -> Floats:
        return self._output(self._estimates(X))


class Standardizing(Regressor):
    """Fits standardised amounts, so that hyperparameters mean the same in any unit."""

    def _standardized(self, y: Floats) -> Floats:
        # By way of the first amount, so that a constant is centred to exactly zero.
        self.mean_ = float(y[0] + (y - y[0]).mean())
        self.deviation_ = float(np.sqrt(np.mean((y - self.mean_) ** 2)))
        return (y - self.mean_) / (self.deviation_ or 1.0)

    def _amounts(self, standardized: Floats) -> Floats:
        return self.mean_ + self.deviation_ * standardized
