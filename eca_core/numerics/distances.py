"""Euclidean distances and nearest neighbours, by matrix products."""

import numpy as np

from eca_core.numerics.arrays import Floats, Indices
from eca_core.numerics.sharing import shared

# Below this share of the squared norms, a squared distance is rounding error.
ROUNDING = 1e-13
BLOCK_CELLS = 2**22


def squared_distances(X: Floats, reference: Floats | None = None) -> Floats:
    """Squared distances from each row of `X` to each row of `reference` (`X` itself by default).

    Equal rows are at exactly zero.
    """
    return _squared_distances(X, X if reference is None else reference)


@shared
def _squared_distances(X: Floats, reference: Floats) -> Floats:
    # Centring keeps the digits that a large common offset would cancel.
    center = reference.mean(axis=0)
    left = X - center
    right = left if reference is X else reference - center
    norms = np.einsum("ij,ij->i", left, left)[:, None]
    squared = left @ right.T
    squared *= -2
    squared += norms
    squared += np.einsum("ij,ij->i", right, right)
    squared[squared <= ROUNDING * norms] = 0
    return squared


@shared
def nearest_neighbors(X: Floats, k: int, reference: Floats | None = None) -> tuple[Indices, Floats]:
    """The indices and squared distances of each row's `k` nearest rows of `reference`.

    Without `reference` they are the row's neighbours in `X`, itself left out. The nearest comes
    first, and ties go to the lower index. `k` is lowered to the number of rows available.
    """
    others = X if reference is None else reference
    k = min(k, len(others) - (reference is None))
    step = max(1, BLOCK_CELLS // len(others))
    indices, distances = np.empty((len(X), k), dtype=np.intp), np.empty((len(X), k))
    for start in range(0, len(X), step):
        block = slice(start, start + step)
        squared = (
            squared_distances(X, reference)
            if len(X) <= step
            else squared_distances(X[block], others)
        )
        # One integer holds the distance in single precision and the index. Rounding errors differ
        # from batch to batch, and must not decide between neighbours that are equally far.
        keys = squared.astype(np.float32).view(np.int32).astype(np.int64) << 32
        keys |= np.arange(len(others))
        if reference is None:
            np.fill_diagonal(keys[:, start:], np.iinfo(np.int64).max)
        keys.partition(max(k - 1, 0), axis=1)
        indices[block] = np.sort(keys[:, :k], axis=1) & 0xFFFFFFFF
        distances[block] = np.take_along_axis(squared, indices[block], axis=1)
    return indices, distances
