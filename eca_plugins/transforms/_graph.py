"""What the learners on a neighbour graph share."""

import numpy as np

from eca_core import Integer
from eca_core.numerics import Floats, principal_axes

NEIGHBORS = Integer(3, 30, log=True)
# The share of the variance that a linear variant's principal component step keeps.
KEPT_VARIANCE = 0.98


def usable_neighbors(wanted: int, rows: int, minimum: int = 1) -> int:
    """`wanted`, raised to the method's `minimum` and lowered to the other rows that there are."""
    return int(min(max(wanted, minimum), rows - 1))


def whitening(X: Floats, count: int) -> tuple[Floats, Floats]:
    """The mean, and the map to the whitened principal components that a linear variant combines.

    These are at least `count`, if the rank allows. The faintest are left out: whitened, they would
    let a projection fit any embedding of the training rows, and scatter all other rows.
    """
    mean, variances, axes = principal_axes(X)
    kept = max(count, int(np.searchsorted(variances.cumsum(), KEPT_VARIANCE * variances.sum())) + 1)
    return mean, axes[:, :kept] / np.sqrt(variances[:kept])
