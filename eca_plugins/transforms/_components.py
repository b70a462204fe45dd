"""Helpers for methods whose first components do not depend on how many more are asked for."""

import numpy as np

from eca_core.interfaces import Projection
from eca_core.numerics import Floats, principal_axes

BATCH = 8


def batch_of(count: int) -> int:
    """`count` rounded up, so that candidates of similar dimension share one solution."""
    return -(-count // BATCH) * BATCH


def first(columns: Floats, count: int) -> Floats:
    """A copy of the first `count` columns, with zeros for those that the data could not supply."""
    chosen = np.zeros((*columns.shape[:-1], count))
    chosen[..., : columns.shape[-1]] = columns[..., :count]
    return chosen


def principal_projection(X: Floats, least: int) -> Projection:
    """The map to all principal axes, at a mean variance of 1, padded with zeros to `least`."""
    mean, variances, axes = principal_axes(X)
    axes = np.pad(axes, ((0, 0), (0, max(0, least - len(variances)))))
    return Projection(mean, axes / np.sqrt(variances.sum() / axes.shape[1] or 1.0))
