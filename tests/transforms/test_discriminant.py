import numpy as np
import pytest
from scipy.linalg import eigh
from sklearn.cross_decomposition import PLSRegression
from sklearn.datasets import make_circles
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics.pairwise import polynomial_kernel, rbf_kernel

from eca_plugins.transforms.discriminant import LDA, PLS, KernelLDAPoly, KernelLDARBF
from tests.transforms.truths import assert_equal_but_for_signs, labelled_rows, mean_squared_distance

SHAPES = [(60, 6), (20, 40)]


def scatters(X, y):
    """Between the classes, and within them."""
    means = np.array([X[y == label].mean(axis=0) for label in y])
    between, within = means - X.mean(axis=0), X - means
    return between.T @ between, within.T @ within


def fisher_coordinates(X, new, between, within, count=3):
    axes = eigh(between, within / len(X))[1][:, ::-1]
    return (new - X.mean(axis=0)) @ axes[:, :count]


def kernel_fisher_coordinates(gram, y, regularization):
    """Of the rows beyond the labelled ones, through explicit features that have this kernel."""
    values, vectors = eigh(gram)
    X, new = np.split(vectors * np.sqrt(values.clip(0)), [len(y)])
    between, within = scatters(X, y)
    ridge = regularization * X.var(axis=0).sum()
    return fisher_coordinates(X, new, between, within + ridge * np.eye(len(gram)))


def test_lda_without_shrinkage_agrees_with_scikit_learn():
    X, y, new = labelled_rows()
    theirs = LinearDiscriminantAnalysis(solver="eigen").fit(X, y)
    expected = theirs.transform(new) - theirs.transform(X).mean(axis=0)
    assert_equal_but_for_signs(LDA(3, shrinkage=0).fit(X, y).transform(new), expected)


@pytest.mark.parametrize("shrinkage", [0.01, 0.5, 1])
@pytest.mark.parametrize("shape", SHAPES)
def test_lda_solves_the_shrunk_eigenproblem(shape, shrinkage):
    X, y, new = labelled_rows(*shape)
    between, within = scatters(X, y)
    sphere = np.eye(len(within)) * np.trace(within) / np.linalg.matrix_rank(within)
    expected = fisher_coordinates(X, new, between, (1 - shrinkage) * within + shrinkage * sphere)
    assert_equal_but_for_signs(LDA(3, shrinkage).fit(X, y).transform(new), expected)


@pytest.mark.parametrize("shape", SHAPES)
def test_pls_agrees_with_scikit_learn(shape):
    X, y, new = labelled_rows(*shape)
    theirs = PLSRegression(5, scale=False, tol=1e-20, max_iter=5000).fit(X, np.eye(4)[y])
    assert_equal_but_for_signs(PLS(5).fit(X, y).transform(new), theirs.transform(new))


def test_gaussian_kernel_lda_is_lda_in_the_feature_space():
    X, y, new = labelled_rows()
    gram = rbf_kernel(np.vstack([X, new]), gamma=2 / mean_squared_distance(X))
    placed = KernelLDARBF(3, gamma=2, regularization=0.3).fit(X, y).transform(new)
    assert_equal_but_for_signs(placed, kernel_fisher_coordinates(gram, y, 0.3))


@pytest.mark.parametrize("degree", [1, 2, 3])
def test_polynomial_kernel_lda_is_lda_in_the_feature_space(degree):
    X, y, new = labelled_rows()
    rows = np.vstack([X, new]) - X.mean(axis=0)
    gram = polynomial_kernel(rows, degree=degree, gamma=1 / X.var(axis=0).sum(), coef0=2)
    placed = KernelLDAPoly(3, degree, offset=2, regularization=0.3).fit(X, y).transform(new)
    assert_equal_but_for_signs(placed, kernel_fisher_coordinates(gram, y, 0.3))


@pytest.mark.parametrize("learner", [KernelLDARBF, KernelLDAPoly])
def test_one_kernel_discriminant_parts_unseen_rows_of_two_rings(learner):
    X, y = make_circles(120, factor=0.4, noise=0.05, random_state=0)
    placed = learner().fit(X[:80], y[:80]).transform(X[80:])
    assert abs(np.corrcoef(placed[:, 0], y[80:])[0, 1]) > 0.95


@pytest.mark.parametrize("learner", [LDA, KernelLDARBF, KernelLDAPoly])
def test_there_is_one_discriminant_fewer_than_classes(learner):
    X, y, _ = labelled_rows()
    assert learner(10).fit_transform(X, y).shape == (60, 3)


@pytest.mark.parametrize("ridge", [0, 1e-4, 0.1])
@pytest.mark.parametrize("features", [1, 3, 80])
@pytest.mark.parametrize(
    "learner",
    [lambda ridge: LDA(3, ridge), lambda ridge: KernelLDAPoly(3, 1, 10, ridge)],
    ids=["linear", "kernel"],
)
def test_rounding_error_is_not_taken_for_a_discriminant(learner, features, ridge):
    line, y, _ = labelled_rows(features=1)
    placed = learner(ridge).fit_transform(line * np.linspace(1, 2, features), y)
    assert abs(np.corrcoef(placed[:, 0], line[:, 0])[0, 1]) == pytest.approx(1)
    assert not placed[:, 1:].any()


@pytest.mark.parametrize("learner", [LDA(shrinkage=0), KernelLDARBF(regularization=0)], ids=repr)
def test_classes_of_equal_rows_stay_apart_without_regularization(learner):
    y = np.arange(12) % 3
    placed = learner.fit_transform(np.eye(3)[y], y)
    assert np.isfinite(placed).all()
    assert np.linalg.matrix_rank(placed) == 2


@pytest.mark.parametrize(
    ("learner", "name"),
    [(LDA(shrinkage=1.5), "shrinkage"), (KernelLDARBF(regularization=np.nan), "regularization")],
)
def test_a_bad_hyperparameter_is_named(learner, name):
    with pytest.raises(ValueError, match=name):
        learner.fit(*labelled_rows()[:2])


def test_pls_on_amounts_gives_scikit_learns_scores():
    rng = np.random.default_rng(0)
    rows, amounts = rng.normal(size=(20, 30)), rng.normal(size=20)
    expected = PLSRegression(4, scale=False).fit(rows, amounts).transform(rows)
    found = PLS(4, task="regression").fit_transform(rows, amounts)
    np.testing.assert_allclose(np.abs(found), np.abs(expected), atol=1e-9)
