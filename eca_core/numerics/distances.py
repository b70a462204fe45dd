"""Euclidean distances and nearest neighbours, by matrix products."""

import numpy as np

from eca_core.numerics.arrays import Floats, Indices
from eca_core.numerics.blocks import BLOCK_CELLS
from eca_core.numerics.products import products_and_norms
from eca_core.numerics.sharing import shared
from eca_core.tracing import is_traced, sorted_head

# Below this share of the squared norms, a squared distance is rounding error.
ROUNDING = 1e-13


def squared_distances(X: Floats, reference: Floats | None = None) -> Floats:
    """Squared distances from each row of `X` to each row of `reference` (`X` itself by default).

    Equal rows are at exactly zero.
    """
    return _squared_distances(X, X if reference is None else reference)


@shared
def _squared_distances(X: Floats, reference: Floats) -> Floats:
    products, norms, reference_norms = products_and_norms(X, reference)
    squared = products * -2
    squared += norms[:, None]
    squared += reference_norms
    squared[squared <= ROUNDING * norms[:, None]] = 0
    return squared


@shared
def nearest_neighbors(X: Floats, k: int, reference: Floats | None = None) -> tuple[Indices, Floats]:
    """The indices and squared distances of each row's `k` nearest rows of `reference`.

    Without `reference` they are the row's neighbours in `X`, itself left out. The nearest comes
    first, and ties go to the lower index. `k` is lowered to the number of rows available.
    """
    others = X if reference is None else reference
    k = min(k, len(others) - (reference is None))
    if is_traced(X):
        squared = squared_distances(X, others)
        nearest = smallest(squared, k)
        return nearest, np.take_along_axis(squared, nearest, axis=1)
    step = max(1, BLOCK_CELLS // len(others))
    indices, distances = np.empty((len(X), k), dtype=np.intp), np.empty((len(X), k))
    for start in range(0, len(X), step):
        block = slice(start, start + step)
        squared = (
            squared_distances(X, reference)
            if len(X) <= step
            else squared_distances(X[block], others)
        )
        indices[block] = smallest(squared, k, own=start if reference is None else None)
        distances[block] = np.take_along_axis(squared, indices[block], axis=1)
    return indices, distances


def smallest(distances: Floats, count: int, own: int | None = None) -> Indices:
    """The positions of each row's `count` least distances, in order. Ties go to the lower one.

    Distances are compared in single precision: rounding errors differ from batch to batch, and
    must not decide between equal ones. With `own`, row i leaves out the position ``own + i``.
    """
    rounded = distances.astype(np.float32)
    if is_traced(distances):
        return sorted_head(rounded, count, 1)[1]
    # One integer holds the distance and the position.
    keys = rounded.view(np.int32).astype(np.int64)
    keys <<= 32
    keys |= np.arange(distances.shape[1])
    if own is not None:
        np.fill_diagonal(keys[:, own:], np.iinfo(np.int64).max)
    keys.partition(max(count - 1, 0), axis=1)
    return np.sort(keys[:, :count], axis=1) & 0xFFFFFFFF
