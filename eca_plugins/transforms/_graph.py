"""What the learners on a neighbour graph share."""

import numpy as np

from eca_core import Integer
from eca_core.numerics import Floats, principal_axes
from eca_plugins._fitting.geometry import standardized

NEIGHBORS = Integer(3, 30, log=True)
# The share of the variance that a linear variant's principal component step keeps.
KEPT_VARIANCE = 0.98


def usable_neighbors(wanted: int, rows: int, minimum: int = 1) -> int:
    """`wanted`, but at least the method's `minimum` and at most the number of other rows."""
    return int(min(max(wanted, minimum), rows - 1))


def whitening(X: Floats, count: int) -> tuple[Floats, Floats]:
    """The mean, and the map to the whitened principal components that a linear variant combines.

    Those of least variance are left out: after whitening, they would let a projection fit any
    embedding of the training rows, and it would not generalise to new rows. The columns are
    standardised first, so that their units do not decide which those are. At least twice `count`
    remain, if the rank allows: among only `count` of them, every method would return the subspace
    of PCA.
    """
    rows, mean, deviation = standardized(X)
    _, variances, axes = principal_axes(rows)
    enough = int(np.searchsorted(variances.cumsum(), KEPT_VARIANCE * variances.sum())) + 1
    kept = max(enough, 2 * count)
    return mean, axes[:, :kept] / np.sqrt(variances[:kept]) / deviation[:, None]
