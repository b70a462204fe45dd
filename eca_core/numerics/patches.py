"""The geometry of each row's neighbourhood."""

from collections.abc import Iterator

import numpy as np

from eca_core.numerics.arrays import Floats, Indices
from eca_core.numerics.distances import nearest_neighbors
from eca_core.numerics.sharing import shared
from eca_core.tracing import is_traced, lookup, solve_positive

# A block of this many cells stays in the processor's cache.
BLOCK_CELLS = 2**17


def local_grams(X: Floats, neighbors: Indices, reference: Floats) -> Iterator[tuple[slice, Floats]]:
    """The inner products of the offsets from each row of `X` to its `neighbors` in `reference`.

    Yields
    ------
    block : slice
        Some rows of `X`, so that memory stays bounded.
    grams : ndarray of shape (rows in the block, k, k)
    """
    k = neighbors.shape[1]
    step = max(1, BLOCK_CELLS // (k * max(k, X.shape[1])))
    for start in range(0, len(X), step):
        block = slice(start, start + step)
        offsets = reference[neighbors[block]]
        offsets -= X[block, None]
        yield block, offsets @ offsets.transpose(0, 2, 1)


@shared
def reconstruction_weights(
    X: Floats, k: int, reference: Floats | None = None, regularization: float = 1e-3
) -> tuple[Indices, Floats]:
    """Each row's `nearest_neighbors`, and the weights, summing to 1, that best reconstruct it.

    `regularization` is added to the diagonal of each local Gram matrix, as a share of its trace.
    """
    neighbors, _ = nearest_neighbors(X, k, reference)
    others = X if reference is None else reference
    if is_traced(X):
        offsets = lookup(others, neighbors) - X[:, None]
        grams = _regularized(offsets @ offsets.mT, (offsets**2).sum(2).sum(1), regularization)
        weights = solve_positive(grams, np.ones_like(grams[..., :1]))[..., 0]
    else:
        weights = np.empty(neighbors.shape)
        for block, grams in local_grams(X, neighbors, others):
            grams = _regularized(grams, np.trace(grams, axis1=1, axis2=2), regularization)
            weights[block] = np.linalg.solve(grams, np.ones(neighbors.shape[1]))
    return neighbors, weights / weights.sum(axis=1, keepdims=True)


def _regularized(grams: Floats, traces: Floats, share: float) -> Floats:
    grams += np.where(traces > 0, share * traces, 1.0)[:, None, None] * np.eye(grams.shape[1])
    return grams
