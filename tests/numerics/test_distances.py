import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree, shortest_path
from scipy.spatial.distance import cdist
from sklearn.manifold._locally_linear import barycenter_weights
from sklearn.neighbors import NearestNeighbors, kneighbors_graph

from eca_core.numerics import (
    distances,
    geodesic_distances,
    local_grams,
    nearest_neighbors,
    neighbor_graph,
    patches,
    reconstruction_weights,
    squared_distances,
)

X, NEW = np.split(np.random.default_rng(0).normal(size=(50, 4)), [40])
# Small whole numbers give many equal rows and equal distances.
GRIDS = arrays(
    float,
    st.tuples(st.integers(2, 20), st.integers(1, 3)),
    elements=st.integers(0, 3),
    fill=st.nothing(),
)


@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (1e-8, 0), (1e8, 0), (1, 1e8)])
def test_squared_distances_agree_with_scipy(scale, offset):
    rows, new = X * scale + offset, NEW * scale + offset
    np.testing.assert_allclose(squared_distances(rows), cdist(rows, rows, "sqeuclidean"))
    np.testing.assert_allclose(squared_distances(new, rows), cdist(new, rows, "sqeuclidean"))


def test_equal_rows_are_at_exactly_zero():
    rows = np.random.default_rng(0).normal(size=(10, 5000))
    assert not squared_distances(rows[::-1].copy(), rows)[::-1].diagonal().any()


@pytest.mark.parametrize("block_cells", [distances.BLOCK_CELLS, 120])
@pytest.mark.parametrize("new", [None, NEW], ids=["own", "new"])
def test_neighbors_agree_with_scikit_learn(new, block_cells, monkeypatch):
    monkeypatch.setattr(distances, "BLOCK_CELLS", block_cells)
    lengths, expected = NearestNeighbors(n_neighbors=5).fit(X).kneighbors(new)
    indices, squared = nearest_neighbors(X, 5) if new is None else nearest_neighbors(new, 5, X)
    np.testing.assert_array_equal(indices, expected)
    np.testing.assert_allclose(squared, lengths**2)


@given(GRIDS, st.integers(1, 25))
def test_ties_go_to_the_lower_index_and_no_row_is_its_own_neighbor(grid, k):
    exact = cdist(grid, grid, "sqeuclidean") + np.diag(np.full(len(grid), np.inf))
    expected = exact.argsort(axis=1, kind="stable")[:, : min(k, len(grid) - 1)]
    np.testing.assert_array_equal(nearest_neighbors(grid / 10, k)[0], expected)


@given(GRIDS, st.integers(1, 4))
def test_the_graph_is_connected_and_symmetric(grid, k):
    starts, ends, squared = neighbor_graph(grid, k)
    edges = csr_array((np.ones(len(starts)), (starts, ends))).toarray()
    assert connected_components(edges)[0] == 1
    assert (edges == edges.T).all() and edges.max() == 1 and not edges.trace()
    np.testing.assert_allclose(squared, cdist(grid, grid, "sqeuclidean")[starts, ends])


def test_one_neighbor_and_the_bridges_make_the_minimum_spanning_tree():
    tree = minimum_spanning_tree(cdist(X, X))
    starts, ends, _ = neighbor_graph(X, 1)
    np.testing.assert_array_equal([starts, ends], (tree + tree.T).toarray().nonzero())


def test_geodesics_are_the_shortest_paths():
    expected = shortest_path(kneighbors_graph(X, 4, mode="distance"), "FW", directed=False)
    np.testing.assert_allclose(geodesic_distances(X, 4), expected)
    np.testing.assert_allclose(geodesic_distances(X, 4, (7, 2)), expected[:, [7, 2]])


def test_a_path_leads_through_equal_rows():
    line = np.repeat([0.0, 1, 3], 3)[:, None]
    np.testing.assert_allclose(geodesic_distances(line, 1), cdist(line, line))


def test_local_grams_cover_every_row_in_blocks(monkeypatch):
    monkeypatch.setattr(patches, "BLOCK_CELLS", 40)
    neighbors = nearest_neighbors(NEW, 3, X)[0]
    blocks = [grams for _, grams in local_grams(NEW, neighbors, X)]
    offsets = X[neighbors] - NEW[:, None]
    assert len(blocks) == 4
    np.testing.assert_allclose(np.concatenate(blocks), np.einsum("nif,njf->nij", offsets, offsets))


def test_reconstruction_weights_agree_with_scikit_learn():
    neighbors, weights = reconstruction_weights(NEW, 6, X, regularization=0.01)
    np.testing.assert_allclose(weights, barycenter_weights(NEW, X, neighbors, reg=0.01))


def test_equal_neighbors_weigh_the_same():
    np.testing.assert_allclose(reconstruction_weights(np.ones((5, 2)), 4)[1], 0.25)
