"""Regressors with a kernel."""

import numpy as np
from sklearn import svm

from eca_core import Categorical, Real, argument
from eca_core.interfaces import Cost, GaussianKernel, KernelExpansion, Shape, Weighted
from eca_core.numerics import Floats, in_blocks
from eca_plugins._fitting.geometry import kernel_cost
from eca_plugins._fitting.kernel_ridge import BaseKernelRidge
from eca_plugins._fitting.libsvm import fit_libsvm, step_limit
from eca_plugins.regressors._amounts import AmountLeastSquares, Standardizing


class KernelRidgeRegressor(BaseKernelRidge, AmountLeastSquares):
    """Kernel ridge regression with a free intercept, which is the mean of a Gaussian process.

    Parameters
    ----------
    alpha : float, default=0.1
        The ridge penalty. The kernel's diagonal is scaled to a mean of 1. A small `gamma` needs a
        small penalty.
    kernel : {"rbf", "laplacian", "linear"}, default="rbf"
        With r the Euclidean distance over its root mean square on the training rows, "rbf" is
        ``exp(-gamma * r**2)`` and "laplacian" is ``exp(-gamma * r)``.
    gamma : float, default=1
        How quickly the kernel falls; the linear one ignores it.

    References
    ----------
    Saunders, Gammerman and Vovk (1998). Ridge regression learning algorithm in dual variables.
    ICML.
    """

    family = "kernel"
    path = "alpha"

    alpha: float = argument(0.1, Real(1e-9, 1e1, log=True), above=0)
    kernel: str = argument("rbf", Categorical(["rbf", "laplacian", "linear"], weights=[3, 2, 1]))
    gamma: float = argument(1.0, Real(1e-3, 1e1, log=True), above=0)


class SVR(Weighted, Standardizing):
    """Support vector regression with a Gaussian kernel, on standardised amounts.

    Parameters
    ----------
    C : float, default=3
        The cost of each unit of error beyond `epsilon`.
    gamma : float, default=1
        The kernel is ``exp(-gamma * d**2 / mean(d**2))``, for distances d between rows.
    epsilon : float, default=0.1
        The error that is ignored, in standard deviations of the amounts.

    References
    ----------
    Smola and Schölkopf (2004). A tutorial on support vector regression. Statistics and Computing
    14(3).
    """

    family = "svm"
    exportable = True

    C: float = argument(3.0, Real(1e-1, 1e3, log=True), above=0)
    gamma: float = argument(1.0, Real(1e-2, 1e1, log=True), above=0)
    epsilon: float = argument(0.1, Real(1e-2, 0.5, log=True), least=0)

    def cost(self, shape: Shape) -> Cost:
        kernel, unknowns = kernel_cost(shape), 2 * shape.rows
        steps = min(unknowns * (1 + self.C) ** 0.6 / 2, step_limit(unknowns))
        memory = min(kernel.memory, 3e8 + 32 * shape.rows * shape.features)
        return Cost(1.2e-3 + 2 * kernel.seconds + 8e-9 * steps * unknowns, memory)

    def _fit(self, X: Floats, y: Floats) -> None:
        kernel = GaussianKernel.scaled_to(X, self.gamma)
        machine = svm.SVR(C=self.C, epsilon=self.epsilon, max_iter=int(step_limit(2 * len(X))))
        fit_libsvm(machine, kernel, X, self._standardized(y), self._row_weights(len(y)))
        # Where every error is within epsilon there is no support vector, so one row stands in.
        support = machine.support_ if len(machine.support_) else [0]
        multipliers = machine.dual_coef_.T if len(machine.support_) else np.zeros((1, 1))
        self.model_ = KernelExpansion(X[support], kernel, multipliers, machine.intercept_)

    def _predict(self, X: Floats) -> Floats:
        return self._amounts(in_blocks(self.model_, X, len(self.model_.rows))[:, 0])
