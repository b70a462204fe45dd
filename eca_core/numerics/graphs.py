"""The neighbour graph, and distances along it."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components, dijkstra

from eca_core.numerics.arrays import Floats, Indices
from eca_core.numerics.distances import nearest_neighbors, squared_distances
from eca_core.numerics.sharing import shared


@shared
def neighbor_graph(X: Floats, k: int) -> tuple[Indices, Indices, Floats]:
    """The edges between each row and its `k` nearest, each listed in both directions.

    The graph is always connected: separate parts are joined by the shortest edges that do so.

    Returns
    -------
    starts, ends : ndarray of shape (edges,)
        The rows that each edge joins, sorted by `starts`.
    squared : ndarray of shape (edges,)
        Its squared length.
    """
    rows = len(X)
    neighbors, distances = nearest_neighbors(X, k)
    starts = np.repeat(np.arange(rows), neighbors.shape[1])
    edges = starts, neighbors.ravel(), distances.ravel()
    count, parts = connected_components(_matrix(rows, *edges), directed=False)
    bridges = _bridges(squared_distances(X), parts) if count > 1 else []
    starts, ends, squared = (np.hstack(column) for column in zip(edges, *bridges, strict=True))
    keys, kept = np.unique([starts * rows + ends, ends * rows + starts], return_index=True)
    return keys // rows, keys % rows, squared[kept % len(squared)]


@shared
def geodesic_distances(X: Floats, k: int, landmarks: tuple[int, ...] | None = None) -> Floats:
    """The length of the shortest path along `neighbor_graph` from each row to each landmark.

    `landmarks` are positions of rows; all rows by default.
    """
    starts, ends, squared = neighbor_graph(X, k)
    paths = dijkstra(_matrix(len(X), starts, ends, np.sqrt(squared)), indices=landmarks)
    return np.ascontiguousarray(paths.T)


def _matrix(rows: int, starts: Indices, ends: Indices, lengths: Floats) -> csr_array:
    """The graph in SciPy's form, where a stored zero is an edge: one between equal rows."""
    offsets = np.searchsorted(starts, np.arange(rows + 1))
    return csr_array(
        (lengths.copy(), ends.astype(np.int32), offsets.astype(np.int32)), shape=(rows, rows)
    )


def _bridges(squared: Floats, parts: Indices) -> list[tuple[int, int, float]]:
    """The edges of a minimum spanning tree over the parts, by Prim's algorithm."""
    bridges = []
    gaps = np.full(len(parts), np.inf)
    newest = joined = parts == 0
    while not joined.all():
        gaps = np.where(joined, np.inf, np.minimum(gaps, squared[newest].min(axis=0)))
        end = int(gaps.argmin())
        start = int(np.where(joined, squared[:, end], np.inf).argmin())
        bridges.append((start, end, float(gaps[end])))
        newest = parts == parts[end]
        joined = joined | newest
    return bridges
