import numpy as np
import pytest
from scipy.linalg import eigh
from scipy.spatial.distance import pdist
from scipy.stats import spearmanr
from sklearn.manifold import spectral_embedding
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.neighbors import NearestNeighbors, kneighbors_graph

from eca_plugins.transforms.laplacian import LPP, DiffusionMaps, LaplacianEigenmaps
from tests.transforms.truths import (
    assert_equal_but_for_signs,
    labelled_rows,
    mean_squared_distance,
    swiss_roll,
)

K, GAMMA = 8, 2.0


def heat(rows, X):
    return rbf_kernel(rows, X, gamma=GAMMA / mean_squared_distance(X))


def heat_graph(X):
    edges = kneighbors_graph(X, K).toarray()
    return np.maximum(edges, edges.T) * heat(X, X)


def stochastic(odds):
    return odds / odds.sum(axis=1, keepdims=True)


def test_laplacian_eigenmaps_agrees_with_scikit_learn():
    X, _, _ = labelled_rows()
    weights = heat_graph(X)
    expected = spectral_embedding(weights, n_components=3, random_state=0) * np.sqrt(weights.sum())
    assert_equal_but_for_signs(LaplacianEigenmaps(3, K, GAMMA).fit(X).embedding_, expected)


def test_an_unseen_row_obeys_the_eigenvalue_equation_of_the_walk():
    X, _, new = labelled_rows()
    fitted = LaplacianEigenmaps(3, K, GAMMA).fit(X)
    values = np.sort(np.linalg.eigvals(stochastic(heat_graph(X))).real)[::-1][1:4]
    edges = NearestNeighbors(n_neighbors=K).fit(X).kneighbors_graph(new).toarray()
    after_a_step = stochastic(edges * heat(new, X)) @ fitted.embedding_
    np.testing.assert_allclose(fitted.transform(new) * values, after_a_step, atol=1e-9)


@pytest.mark.parametrize("steps", [1, 3])
def test_distances_in_a_full_diffusion_map_are_diffusion_distances(steps):
    X, _, new = labelled_rows(rows=25)
    everything = np.vstack([X, new])
    density = heat(X, X).sum(axis=1)
    first_step = stochastic(heat(everything, X) / density)
    degrees = (heat(X, X) / np.outer(density, density)).sum(axis=1)
    arrivals = first_step @ np.linalg.matrix_power(first_step[:25], steps - 1)
    expected = pdist(arrivals / np.sqrt(degrees / degrees.sum()))

    fitted = DiffusionMaps(24, steps, GAMMA).fit(X)
    np.testing.assert_allclose(pdist(fitted.transform(everything)), expected)
    np.testing.assert_allclose(fitted.transform(X), fitted.embedding_, atol=1e-10)


@pytest.mark.parametrize("units", [1, [1000, 1, 30, 1]], ids=["scaled", "unscaled"])
def test_lpp_solves_its_generalized_eigenproblem(units):
    X, _, new = labelled_rows(features=4)
    X, new = X * units, new * units
    weights = heat_graph(X)
    degrees = weights.sum(axis=1)
    mean = np.average(X, axis=0, weights=degrees)
    roughness = (X - mean).T @ (np.diag(degrees) - weights) @ (X - mean)
    axes = eigh(roughness, np.cov(X.T, aweights=degrees, ddof=0))[1][:, :2]
    assert_equal_but_for_signs(LPP(2, K, GAMMA).fit(X).transform(new), (new - mean) @ axes)


@pytest.mark.parametrize(
    "learner", [LaplacianEigenmaps(1, 8), DiffusionMaps(1, gamma=100)], ids=repr
)
def test_the_first_coordinate_follows_the_spiral_of_a_swiss_roll(learner):
    X, sheet = swiss_roll()
    placed = learner.fit(X[:550]).transform(X[550:])
    assert abs(spearmanr(placed[:, 0], sheet[550:, 0]).statistic) > 0.99


@pytest.mark.parametrize("learner", [LaplacianEigenmaps, DiffusionMaps])
def test_the_first_coordinate_tells_two_islands_apart(learner):
    X, _, _ = labelled_rows()
    island = np.arange(60) % 2
    placed = learner(1, gamma=30).fit_transform(X + 1e3 * island[:, None])
    assert_equal_but_for_signs(placed, 2.0 * island[:, None] - 1, tolerance=0.1)


@pytest.mark.parametrize(
    ("learner", "name"),
    [
        (LaplacianEigenmaps(n_neighbors=2.5), "n_neighbors"),
        (LPP(n_neighbors=0), "n_neighbors"),
        (DiffusionMaps(steps=0), "steps"),
    ],
)
def test_a_bad_hyperparameter_is_named(learner, name):
    with pytest.raises(ValueError, match=name):
        learner.fit(labelled_rows()[0])
