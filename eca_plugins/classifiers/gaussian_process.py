"""Classification with a Gaussian process."""

import numpy as np

from eca_core import Integer, Real, argument
from eca_core.interfaces import Cost, KernelExpansion, Shape
from eca_core.numerics import Floats, Indices
from eca_plugins._fitting.gaussian_process import BaseGaussianProcess
from eca_plugins._fitting.laplace import AMPLITUDE, logistic_likelihood, memberships, mode
from eca_plugins.classifiers._classes import CLASS_WEIGHT, ClassWeight, WeightedClassifier


class GaussianProcess(BaseGaussianProcess, WeightedClassifier):
    """A logistic Gaussian process that learns a length scale for each feature, and for its ranks.

    The kernel is the sum of two Matérn kernels, of orders 3/2 and 1/2, each with its own length
    scales. Those maximise Laplace's approximation to the marginal likelihood of up to 1,000
    training rows, in independent groups of up to 250. Each class is set against the rest with that
    one kernel, and its log-odds are the posterior mode given all rows.

    Parameters
    ----------
    penalty : float, default=1
        The precision of a Gaussian prior that draws the length scales' logarithms to their mean.
    n_steps : int, default=10
        The most steps of L-BFGS on the marginal likelihood.
    class_weight : {None, "balanced"} or dict, default=None
        Multiplies each row's loss in the posterior; "balanced" gives every class the same total.

    References
    ----------
    Rasmussen and Williams (2006). Gaussian Processes for Machine Learning, chapters 3 to 5. MIT
    Press.
    """

    exportable = True

    penalty: float = argument(1.0, Real(0.3, 10, log=True), least=0)
    n_steps: int = argument(10, Integer(4, 25, log=True), least=1)
    class_weight: ClassWeight = argument(None, CLASS_WEIGHT)

    def cost(self, shape: Shape) -> Cost:
        cost = self._cost(shape, solves=5 * (shape.classes if shape.classes > 2 else 1))
        return cost._replace(memory=cost.memory + 8 * shape.rows**2)

    def _fit(self, X: Floats, y: Indices) -> None:
        weights = self._loss_weights(y)
        rows, kernel, matrix = self._prior(X, y, logistic_likelihood)
        matrix.flat[:: len(rows) + 1] += self.noise_
        matrix *= AMPLITUDE
        modes = [mode(matrix, members, weights)[:2] for members in memberships(y)]
        duals, intercepts = map(np.array, zip(*modes, strict=True))
        self.model_ = KernelExpansion(rows, kernel, AMPLITUDE * duals.T, intercepts)

    def _scores(self, X: Floats) -> Floats:
        odds = self._posterior(X)
        if len(self.classes_) == 2:
            return odds[:, 0]
        return np.minimum(odds, 0) - np.log(1 + np.exp(-np.abs(odds)))
