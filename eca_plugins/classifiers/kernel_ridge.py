"""Least-squares classification with a kernel."""

import numpy as np

from eca_core import Categorical, Real
from eca_core.interfaces import Classifier, Cost, KernelExpansion, Projection, Shape
from eca_core.numerics import Floats, Indices
from eca_plugins._arguments import check_choice, check_positive
from eca_plugins._fitting.geometry import (
    center_and_radius,
    in_blocks,
    kernel_cost,
    kernel_matrix,
    scaled_kernel,
    unit_rows,
)
from eca_plugins._fitting.solvers import dual_ridge, ridge
from eca_plugins.classifiers._classes import (
    CLASS_WEIGHT,
    ClassWeight,
    class_weights,
    indicator_scores,
    indicators,
)

__all__ = ["KernelRidge"]


class KernelRidge(Classifier):
    """Kernel ridge regression on class indicators, with a free intercept.

    Parameters
    ----------
    alpha : float, default=0.1
        The ridge, beside a kernel whose diagonal averages 1.
    kernel : {"rbf", "laplacian", "linear"}, default="rbf"
        With r the Euclidean distance over its root mean square on the training rows, "rbf" is
        ``exp(-gamma * r**2)`` and "laplacian" is ``exp(-gamma * r)``.
    gamma : float, default=1
        How quickly the kernel falls; the linear one ignores it.
    class_weight : {None, "balanced"} or dict, default=None
        Multiplies the squared errors; "balanced" gives every class the same total.

    References
    ----------
    Suykens and Vandewalle (1999). Least squares support vector machine classifiers. Neural
    Processing Letters 9(3).
    """

    family = "kernel"
    space = {
        "alpha": Real(1e-4, 1e1, log=True),
        "kernel": Categorical(["rbf", "laplacian", "linear"], weights=[2, 1, 1]),
        "gamma": Real(1e-2, 3e1, log=True),
        "class_weight": CLASS_WEIGHT,
    }

    def __init__(
        self,
        alpha: float = 0.1,
        kernel: str = "rbf",
        gamma: float = 1.0,
        class_weight: ClassWeight = None,
    ) -> None:
        self.alpha = alpha
        self.kernel = kernel
        self.gamma = gamma
        self.class_weight = class_weight

    def cost(self, shape: Shape) -> Cost:
        if self._is_primal(shape.rows, shape.features):
            cells = shape.rows * shape.features
            seconds = cells * (8e-9 + 2e-11 * shape.features) + 2e-8 * shape.rows * shape.classes
            return Cost(2e-4 + seconds, 40 * cells)
        kernel = kernel_cost(shape)
        return Cost(1e-4 + 2 * kernel.seconds + 5e-12 * shape.rows**3, kernel.memory)

    def _fit(self, X: Floats, y: Indices) -> None:
        check_positive(self, "alpha", "gamma")
        check_choice(self, "kernel")
        problem = indicators(y), class_weights(self.class_weight, self.classes_, y)[y], self.alpha
        self.model_: Projection | KernelExpansion
        if self._is_primal(*X.shape):
            center, radius = center_and_radius(X)
            slopes, self.intercept_ = ridge(unit_rows(X, X), *problem)
            self.model_ = Projection(center, slopes / radius)
        else:
            kernel = scaled_kernel(self.kernel, X, self.gamma)
            coefficients, self.intercept_ = dual_ridge(kernel_matrix(kernel, X), *problem)
            self.model_ = KernelExpansion(X, kernel, coefficients, np.zeros_like(self.intercept_))

    def _scores(self, X: Floats) -> Floats:
        width = len(self.model_.rows) if isinstance(self.model_, KernelExpansion) else 1
        return indicator_scores(in_blocks(self.model_, X, width) + self.intercept_)

    def _is_primal(self, rows: int, features: int) -> bool:
        return self.kernel == "linear" and features < rows
