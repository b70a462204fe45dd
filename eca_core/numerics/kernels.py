"""What kernels are built from."""

import numpy as np

from eca_core.numerics.arrays import Floats
from eca_core.numerics.eigen import RANK_TOLERANCE, largest_eigenpairs
from eca_core.numerics.products import centered
from eca_core.numerics.sharing import shared


@shared
def mean_squared_distance(X: Floats) -> float:
    """The mean squared distance over all pairs of rows, or 1 if they are all equal.

    Kernel widths relative to this mean the same on data of any scale.
    """
    return 2 * float(centered(X)[2].mean()) or 1.0


@shared
def inner_products(X: Floats, reference: Floats) -> Floats:
    """The linear kernel between the rows of `X` and those of `reference`."""
    return X @ reference.T


def center_kernel(kernel: Floats) -> tuple[Floats, Floats]:
    """A symmetric kernel matrix with its feature space centred, and the column means it had."""
    means = kernel.mean(axis=0)
    shifts = means - means.mean() / 2
    centered = kernel - shifts
    centered -= shifts[:, None]
    return centered, means


def kernel_axes(kernel: Floats, count: int) -> tuple[Floats, Floats]:
    """The first `count` principal axes in the feature space of a symmetric kernel matrix.

    A row's coordinates are ``its kernel values @ coefficients + intercept``. Along axes without
    variance they are zero. With minus half the squared distances it is classical scaling.

    Returns
    -------
    coefficients : ndarray of shape (rows, count)
    intercept : ndarray of shape (count,)
    """
    centered, means = center_kernel(kernel)
    values, vectors = largest_eigenpairs(centered, count)
    real = values > RANK_TOLERANCE * max(values[0], np.abs(means).sum())
    coefficients = (vectors - vectors.mean(axis=0)) / np.sqrt(np.where(real, values, np.inf))
    return coefficients, -means @ coefficients
