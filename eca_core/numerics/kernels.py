"""What kernels are built from."""

from eca_core.numerics.arrays import Floats
from eca_core.numerics.sharing import shared


@shared
def mean_squared_distance(X: Floats) -> float:
    """The mean squared distance over all pairs of rows, or 1 if they are all equal.

    Kernel widths relative to this mean the same on data of any scale.
    """
    return 2 * float((X - X[0]).var(axis=0).sum()) or 1.0


@shared
def inner_products(X: Floats, reference: Floats) -> Floats:
    """The linear kernel between the rows of `X` and those of `reference`."""
    return X @ reference.T
