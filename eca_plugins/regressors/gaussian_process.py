"""Regression with a Gaussian process."""

from functools import partial

import numpy as np

from eca_core import Real, argument
from eca_core.interfaces import Cost, KernelExpansion, Shape
from eca_core.numerics import BLOCK_CELLS, Floats, in_blocks
from eca_plugins._fitting.gaussian_process import grouping, most_probable
from eca_plugins._fitting.geometry import standardized
from eca_plugins._fitting.solvers import dual_ridge
from eca_plugins.preprocessors.values import Quantile
from eca_plugins.regressors._amounts import Standardizing


class GaussianProcessRegressor(Standardizing):
    """A Gaussian process that learns a length scale for each feature, and one for its ranks.

    The kernel is the sum of two Matérn kernels, of orders 3/2 and 1/2, each with its own length
    scales. Those and the noise maximise the marginal likelihood of up to 1,000 training rows, in
    independent groups of up to 250. The prediction is the posterior mean given all rows.

    Parameters
    ----------
    penalty : float, default=2
        The precision of a Gaussian prior that draws the length scales' logarithms to their mean.
    n_steps : int, default=15
        The most steps of L-BFGS on the marginal likelihood.

    References
    ----------
    Rasmussen and Williams (2006). Gaussian Processes for Machine Learning, chapters 2, 4 and 5.
    MIT Press.
    """

    family = "kernel"
    structures = ("table",)
    exportable = True

    penalty: float = argument(2.0, Real(0.3, 10, log=True), least=0)
    n_steps: int = argument(15, least=1)

    def cost(self, shape: Shape) -> Cost:
        rows, columns = shape.rows, 2 * shape.features
        groups, size = grouping(rows)
        group = 2e-4 + size**2 * (5e-8 + 2e-10 * columns) + 5e-11 * size**3 + 2e-8 * size * columns
        evidence = 1.2 * (self.n_steps + 1) * groups * group
        posterior = rows**2 * (3e-8 + 1e-10 * columns) + 1e-11 * rows**3 + 6e-8 * rows * columns
        memory = 16 * rows**2 + 48 * min(rows**2, BLOCK_CELLS) + (64 * rows + 400) * columns
        return Cost(1e-3 + evidence + posterior, memory)

    def _fit(self, X: Floats, y: Floats) -> None:
        self.ranks_ = Quantile(distribution="uniform").fit(X)
        rows, self.center_, self.spread_ = standardized(self._with_ranks(X))
        amounts = self._standardized(y)
        kernel, self.noise_ = most_probable(rows, amounts, self.penalty, self.n_steps)
        matrix = in_blocks(partial(kernel, reference=rows), rows, len(rows))
        duals, intercept = dual_ridge(matrix, amounts[:, None], np.ones(len(rows)), self.noise_)
        self.model_ = KernelExpansion(rows, kernel, duals, intercept)

    def _predict(self, X: Floats) -> Floats:
        rows = (self._with_ranks(X) - self.center_) / self.spread_
        return self._amounts(in_blocks(self.model_, rows, len(self.model_.rows))[:, 0])

    def _with_ranks(self, X: Floats) -> Floats:
        return np.concatenate([X, self.ranks_.transform(X)], axis=1)
