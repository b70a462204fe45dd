import numpy as np
import pytest
from scipy.spatial.distance import pdist
from sklearn import manifold
from sklearn.decomposition import KernelPCA

from eca_plugins.transforms.geodesic import Isomap, LandmarkIsomap
from eca_plugins.transforms.linear import PCA
from tests.transforms.truths import assert_equal_but_for_signs, labelled_rows, unrolled_share


def test_isomap_agrees_with_scikit_learn():
    X, _, new = labelled_rows()
    ours, theirs = Isomap(4, 6).fit(X), manifold.Isomap(n_components=4, n_neighbors=6).fit(X)
    assert_equal_but_for_signs(
        np.vstack([ours.embedding_, ours.transform(new)]),
        np.vstack([theirs.embedding_, theirs.transform(new)]),
    )


def test_landmark_isomap_scales_the_landmarks_and_triangulates_the_rest():
    X, _, _ = labelled_rows()
    fitted = LandmarkIsomap(3, 6, landmark_share=0.25, random_state=0).fit(X)
    kernel = manifold.Isomap(n_neighbors=6).fit(X).dist_matrix_[:, fitted.landmarks_] ** 2 / -2
    scaling = KernelPCA(3, kernel="precomputed").fit(kernel[fitted.landmarks_])
    assert len(fitted.landmarks_) == 15
    assert_equal_but_for_signs(fitted.embedding_, scaling.transform(kernel))
    np.testing.assert_allclose(fitted.transform(X), fitted.embedding_, atol=1e-9)


def test_the_fewest_landmarks_keep_all_distances_of_flat_data():
    X, _, _ = labelled_rows(features=3)
    fitted = LandmarkIsomap(3, n_neighbors=99, landmark_share=0, random_state=0).fit(X)
    assert (len(fitted.landmarks_), fitted.n_neighbors_) == (4, 59)
    np.testing.assert_allclose(pdist(fitted.embedding_), pdist(X))


def test_separate_stretches_of_a_line_keep_their_gaps():
    X = (np.array([0, 500, 100])[:, None] + np.arange(5.0)).reshape(-1, 1)
    np.testing.assert_allclose(pdist(Isomap(1, n_neighbors=2).fit_transform(X)), pdist(X))


@pytest.mark.parametrize("learner", [Isomap(2, 8), LandmarkIsomap(2, 8, random_state=0)], ids=repr)
def test_a_swiss_roll_is_unrolled(learner):
    assert unrolled_share(learner) > 0.95


def test_no_projection_would_pass_for_unrolling():
    assert unrolled_share(PCA(3)) < 0.5


@pytest.mark.parametrize("settings", [{"n_neighbors": 0}, {"landmark_share": 2}])
def test_a_bad_hyperparameter_is_named(settings):
    with pytest.raises(ValueError, match=next(iter(settings))):
        LandmarkIsomap(**settings).fit(labelled_rows()[0])
