import numpy as np
import pytest
from scipy.linalg import eigh, orth, subspace_angles
from scipy.stats import spearmanr
from sklearn.decomposition import PCA
from sklearn.manifold import LocallyLinearEmbedding
from sklearn.manifold._locally_linear import barycenter_kneighbors_graph
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import PolynomialFeatures

from eca_plugins.transforms.local import LLE, LLTSA, LTSA, NPE, HessianLLE
from tests.transforms.truths import (
    assert_equal_but_for_signs,
    labelled_rows,
    swiss_roll,
    unrolled_share,
)

K = 10


def polynomial_projector(patch, degree):
    """Onto the polynomials in the two tangent coordinates of a patch."""
    basis = orth(PolynomialFeatures(degree).fit_transform(PCA(2).fit_transform(patch)))
    return basis @ basis.T


def summed_over_patches(X, penalty):
    form = np.zeros((len(X), len(X)))
    for rows in NearestNeighbors(n_neighbors=K + 1).fit(X).kneighbors(X)[1]:
        form[np.ix_(rows, rows)] += penalty(X[rows])
    return form


def alignment_form(X):
    return summed_over_patches(X, lambda patch: np.eye(K + 1) - polynomial_projector(patch, 1))


def hessian_form(X):
    return summed_over_patches(
        X, lambda patch: polynomial_projector(patch, 2) - polynomial_projector(patch, 1)
    )


def reconstruction_form(X):
    errors = np.eye(len(X)) - barycenter_kneighbors_graph(X, K).toarray()
    return errors.T @ errors


def test_lle_agrees_with_scikit_learn():
    X, _, new = labelled_rows()
    ours = LLE(3, K).fit(X)
    theirs = LocallyLinearEmbedding(n_components=3, n_neighbors=K).fit(X)
    assert_equal_but_for_signs(
        np.vstack([ours.embedding_, ours.transform(new)]),
        np.vstack([theirs.embedding_, theirs.transform(new)]) * np.sqrt(len(X)),
    )


@pytest.mark.parametrize(("learner", "form"), [(LTSA, alignment_form), (HessianLLE, hessian_form)])
@pytest.mark.parametrize("features", [4, 30])
def test_the_embedding_minimizes_the_form_of_its_paper(learner, form, features):
    X, _, _ = labelled_rows(40, features)
    expected = eigh(form(X))[1][:, 1:3] * np.sqrt(len(X))
    assert_equal_but_for_signs(learner(2, K).fit(X).embedding_, expected)


def test_ltsa_spans_the_sheet_that_scikit_learn_finds():
    # Only nearly, since that leaves each row out of its own patch.
    X = swiss_roll()[0]
    theirs = LocallyLinearEmbedding(n_neighbors=K, method="ltsa", eigen_solver="dense").fit(X)
    assert subspace_angles(LTSA(2, K).fit(X).embedding_, theirs.embedding_).max() < 0.02


@pytest.mark.parametrize(("learner", "form"), [(NPE, reconstruction_form), (LLTSA, alignment_form)])
@pytest.mark.parametrize("units", [1, [1000, 1, 30, 1]], ids=["scaled", "unscaled"])
def test_a_linear_variant_solves_its_generalized_eigenproblem(learner, form, units):
    X, _, new = labelled_rows(features=4)
    X, new = X * units, new * units
    axes = eigh(X.T @ form(X) @ X, np.cov(X.T))[1][:, :2]
    assert_equal_but_for_signs(learner(2, K).fit(X).transform(new), (new - X.mean(axis=0)) @ axes)


@pytest.mark.parametrize("learner", [NPE, LLTSA])
def test_a_linear_variant_leaves_out_the_faintest_directions(learner):
    X, _, _ = labelled_rows()
    X[:, 5] = X[:, 4] + 1e-3 * X[:, 5]
    axes = learner(2, K).fit(X).extension_.axes
    assert np.abs(axes[5] - axes[4]).max() < 1e-2 * np.abs(axes).max()


@pytest.mark.parametrize("learner", [LTSA, HessianLLE])
def test_a_swiss_roll_is_unrolled(learner):
    assert unrolled_share(learner(2, K)) > 0.99


def test_lle_follows_the_spiral_of_a_swiss_roll():
    # It promises no isometry: on a sheet this narrow, its second coordinate need not run across.
    X, sheet = swiss_roll()
    placed = LLE(1, K).fit(X[:550]).transform(X[550:])
    assert abs(spearmanr(placed[:, 0], sheet[550:, 0]).statistic) > 0.99


@pytest.mark.parametrize(
    ("learner", "rows", "components", "neighbors"),
    [
        (LLE, 30, 5, 3),
        (LTSA, 30, 5, 6),
        (LLTSA, 30, 5, 6),
        (HessianLLE, 22, 5, 21),
        (HessianLLE, 21, 4, 15),
        (LTSA, 6, 4, 5),
    ],
)
def test_neighbors_are_raised_before_components_are_lowered(learner, rows, components, neighbors):
    fitted = learner(5, n_neighbors=3).fit(labelled_rows(rows)[0])
    assert (fitted.n_components_, fitted.n_neighbors_) == (components, neighbors)


@pytest.mark.parametrize("learner", [LLE, LTSA, HessianLLE])
def test_no_coordinate_is_constant_on_a_disconnected_graph(learner):
    X, y, _ = labelled_rows()
    embedding = learner(3, 4).fit(X + 1e3 * y[:, None]).embedding_
    np.testing.assert_allclose(np.cov(embedding.T, ddof=0), np.eye(3), atol=1e-9)


def test_a_bad_number_of_neighbors_is_not_raised_to_the_minimum():
    with pytest.raises(ValueError, match="n_neighbors"):
        LTSA(n_neighbors=-1).fit(labelled_rows()[0])
