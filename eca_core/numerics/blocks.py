"""Row-wise work in bounded memory."""

from collections.abc import Callable

import numpy as np

from eca_core.numerics.arrays import Floats

BLOCK_CELLS = 2**22


def in_blocks(function: Callable[[Floats], Floats], X: Floats, width: int) -> Floats:
    """Apply a row-wise `function` that needs `width` cells for each row, in bounded memory."""
    step = max(1, BLOCK_CELLS // width)
    if len(X) <= step:
        return function(X)
    # Copies are writeable, which keeps results that will never be asked for again unshared.
    first = function(X[:step].copy())
    result = np.empty((len(X), *first.shape[1:]))
    result[:step] = first
    for start in range(step, len(X), step):
        result[start : start + step] = function(X[start : start + step].copy())
    return result
