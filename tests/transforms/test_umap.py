import pickle

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.datasets import load_digits
from sklearn.decomposition import PCA
from sklearn.manifold import trustworthiness
from sklearn.neighbors import NearestNeighbors

from eca_plugins.transforms._pairwise import starting_points
from eca_plugins.transforms.umap import EPOCHS, UMAP, _neighborhoods

umap = pytest.importorskip("umap")


@pytest.fixture(scope="module")
def digits():
    """With a little noise, so that no two neighbours are equally far."""
    X = load_digits().data[:300]
    return X + np.random.default_rng(0).normal(0, 0.01, X.shape)


@pytest.fixture(scope="module")
def fitted(digits):
    return UMAP(random_state=0).fit(digits[:200])


def test_the_neighborhoods_are_the_exact_ones_up_to_a_scale(digits):
    distances, neighbors = NearestNeighbors(n_neighbors=15).fit(digits).kneighbors(digits)
    found, scaled = _neighborhoods(digits, 15)
    np.testing.assert_array_equal(found, neighbors)
    np.testing.assert_allclose(scaled / scaled.max(), distances / distances.max(), atol=1e-6)


@pytest.mark.filterwarnings("ignore:precomputed_knn")
def test_the_layout_is_that_of_the_library(digits):
    X, random = digits[:100], np.random.RandomState(3)
    library = umap.UMAP(
        n_components=3,
        n_neighbors=7,
        min_dist=0.4,
        precomputed_knn=_neighborhoods(X, 7),
        init=starting_points(X, 3, random),
        n_epochs=EPOCHS,
        optimizer="adam",
        random_state=random,
        n_jobs=1,
    )
    ours = UMAP(3, n_neighbors=7, min_dist=0.4, random_state=3).fit(X)
    np.testing.assert_array_equal(ours.embedding_, library.fit_transform(X))


def test_neighbors_are_kept_better_than_by_a_projection(fitted, digits):
    known, unseen = digits[:200], digits[200:]
    linear = PCA(2).fit(known)
    assert trustworthiness(known, fitted.embedding_) > 0.97
    gain = trustworthiness(unseen, fitted.transform(unseen))
    assert gain > trustworthiness(unseen, linear.transform(unseen)) + 0.05


def test_min_dist_keeps_points_apart(digits):
    def gap(min_dist):
        points = UMAP(min_dist=min_dist, random_state=0).fit(digits[:100]).embedding_
        return np.median(np.sort(cdist(points, points))[:, 1])

    assert gap(0.9) > 2 * gap(0)


def test_a_row_is_placed_regardless_of_its_batch_even_if_that_is_the_training_set(fitted, digits):
    alone = np.vstack([fitted.transform(row[None]) for row in digits])
    np.testing.assert_allclose(fitted.transform(digits[:200]), alone[:200], atol=1e-9)
    np.testing.assert_allclose(fitted.transform(digits[::-1]), alone[::-1], atol=1e-9)


def test_a_fitted_model_holds_nothing_of_the_library(fitted):
    assert b"umap.umap_" not in pickle.dumps(fitted)


@pytest.mark.parametrize(
    "name, value", [("n_neighbors", 0), ("n_neighbors", 1), ("n_neighbors", 2.5), ("min_dist", 2)]
)
def test_a_bad_setting_is_refused_by_name(name, value, digits):
    with pytest.raises((TypeError, ValueError), match=name):
        UMAP(**{name: value}).fit(digits)
