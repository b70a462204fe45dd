"""Least-squares classification with a kernel."""

from eca_core import Categorical, Real, argument
from eca_plugins._fitting.kernel_ridge import BaseKernelRidge
from eca_plugins.classifiers._classes import CLASS_WEIGHT, ClassWeight, IndicatorLeastSquares


class KernelRidge(BaseKernelRidge, IndicatorLeastSquares):
    """Kernel ridge regression on class indicators, with a free intercept.

    Parameters
    ----------
    alpha : float, default=0.1
        The ridge penalty. The kernel's diagonal is scaled to a mean of 1.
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
    path = "alpha"

    alpha: float = argument(0.1, Real(1e-7, 1e1, log=True), above=0)
    kernel: str = argument("rbf", Categorical(["rbf", "laplacian", "linear"], weights=[2, 1, 1]))
    gamma: float = argument(1.0, Real(1e-2, 3e1, log=True), above=0)
    class_weight: ClassWeight = argument(None, CLASS_WEIGHT)
