"""Regression with a Gaussian process."""

from eca_core import Integer, Real, argument
from eca_core.interfaces import Cost, KernelExpansion, Shape
from eca_core.numerics import Floats
from eca_plugins._fitting.gaussian_process import BaseGaussianProcess, gaussian_likelihood
from eca_plugins._fitting.solvers import dual_ridge
from eca_plugins.regressors._amounts import Standardizing


class GaussianProcessRegressor(BaseGaussianProcess, Standardizing):
    """A Gaussian process that learns a length scale for each feature, and one for its ranks.

    The kernel is the sum of two Matérn kernels, of orders 3/2 and 1/2, each with its own length
    scales. Those and the noise maximise the marginal likelihood of up to 1,000 training rows, in
    independent groups of up to 250. The prediction is the posterior mean given all rows, each
    of whose noise is divided by its `sample_weight`.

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

    exportable = True

    penalty: float = argument(2.0, Real(0.3, 10, log=True), least=0)
    n_steps: int = argument(15, Integer(8, 40, log=True), least=1)

    def cost(self, shape: Shape) -> Cost:
        return self._cost(shape, solves=1)

    def _fit(self, X: Floats, y: Floats) -> None:
        amounts, weights = self._standardized(y), self._row_weights(len(y))
        rows, kernel, matrix = self._prior(X, amounts, gaussian_likelihood)
        duals, intercept = dual_ridge(matrix, amounts[:, None], weights, self.noise_)
        self.model_ = KernelExpansion(rows, kernel, duals, intercept)

    def _predict(self, X: Floats) -> Floats:
        return self._amounts(self._posterior(X)[:, 0])
