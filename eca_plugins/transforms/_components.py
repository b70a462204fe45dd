"""Helpers for methods whose first components do not depend on how many more are asked for."""

import numpy as np

from eca_core.numerics import Floats

BATCH = 8


def batch_of(count: int) -> int:
    """`count` rounded up, so that candidates of similar dimension share one solution."""
    return -(-count // BATCH) * BATCH


def first(columns: Floats, count: int) -> Floats:
    """A copy of the first `count` columns, with zeros for those that the data could not supply."""
    chosen = np.zeros((*columns.shape[:-1], count))
    chosen[..., : columns.shape[-1]] = columns[..., :count]
    return chosen
