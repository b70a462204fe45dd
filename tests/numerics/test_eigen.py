import numpy as np
import pytest
from scipy.linalg import eigh
from scipy.spatial.distance import cdist, pdist
from sklearn.decomposition import PCA
from sklearn.preprocessing import KernelCenterer

from eca_core.numerics import (
    center_kernel,
    centered_inner_products,
    fix_signs,
    inner_products,
    kernel_axes,
    largest_eigenpairs,
    mean_squared_distance,
    principal_axes,
    smallest_eigenpairs,
)


def normal(*shape):
    return np.random.default_rng(shape).normal(size=shape)


def with_spectrum(values):
    rotation = np.linalg.qr(normal(len(values), len(values))).Q
    return rotation * values @ rotation.T


def test_signs_do_not_depend_on_those_given():
    fixed = fix_signs(np.array([[1.0, 3], [-2, -1]]))
    assert fixed.tolist() == fix_signs(-fixed).tolist() == [[-1, 3], [2, -1]]


@pytest.mark.parametrize("count", [0, 3, 20, 99])
@pytest.mark.parametrize("spectrum", [np.arange(40.0) - 9, np.ones(40), np.arange(40) // 39])
def test_eigenpairs_come_in_order_from_either_end(spectrum, count):
    matrix = with_spectrum(spectrum)
    for solve, order in [(smallest_eigenpairs, spectrum), (largest_eigenpairs, spectrum[::-1])]:
        values, vectors = solve(matrix, count)
        np.testing.assert_allclose(values, order[:count], atol=1e-10)
        np.testing.assert_allclose(matrix @ vectors, vectors * values, atol=1e-10)
        np.testing.assert_allclose(vectors.T @ vectors, np.eye(len(values)), atol=1e-10)
        np.testing.assert_array_equal(vectors, fix_signs(vectors))


def test_the_generalized_problem_agrees_with_scipy():
    matrix, metric = np.cov(normal(6, 20)), np.cov(normal(6, 30))
    expected = eigh(matrix, metric, subset_by_index=(0, 2))
    values, vectors = smallest_eigenpairs(matrix, 3, metric)
    np.testing.assert_allclose(values, expected[0])
    np.testing.assert_allclose(vectors, fix_signs(expected[1]))


def test_directions_without_length_in_the_metric_are_left_out():
    values, vectors = smallest_eigenpairs(np.diag([8.0, 0, 3]), 3, np.diag([4.0, 0, 1]))
    np.testing.assert_allclose(values, [2, 3])
    np.testing.assert_allclose(vectors, [[0.5, 0], [0, 0], [0, 1]])


@pytest.mark.parametrize("shape", [(30, 5), (6, 30), (6, 6)])
def test_principal_axes_agree_with_scikit_learn(shape):
    X = normal(*shape) + 100
    theirs = PCA(5, svd_solver="full").fit(X)
    mean, variances, axes = principal_axes(X)
    np.testing.assert_allclose(mean, theirs.mean_)
    np.testing.assert_allclose(variances, theirs.explained_variance_)
    np.testing.assert_allclose(axes, theirs.components_.T, atol=1e-9)


@pytest.mark.parametrize("shape", [(7, 3), (3, 7)])
def test_equal_rows_have_no_axes_and_a_unit_scale(shape):
    X = np.full(shape, 0.1)
    assert principal_axes(X)[2].shape == (shape[1], 0)
    assert mean_squared_distance(X) == 1


def test_the_mean_squared_distance_is_over_all_pairs():
    X = normal(9, 3)
    assert mean_squared_distance(X) == pytest.approx(cdist(X, X, "sqeuclidean").mean())


def test_centering_a_kernel_centers_its_features():
    X, new = normal(9, 3) + 2, normal(4, 3)
    centerer = KernelCenterer().fit(X @ X.T)
    centered, means = center_kernel(inner_products(X, X))
    np.testing.assert_allclose(centered, centerer.transform(X @ X.T))
    np.testing.assert_allclose(means, centerer.K_fit_rows_)
    np.testing.assert_allclose(centered_inner_products(new, X), centerer.transform(new @ X.T))


def test_classical_scaling_keeps_distances_and_leaves_spare_axes_zero():
    X = normal(14, 3)
    kernel = cdist(X, X[:9], "sqeuclidean") / -2
    coefficients, intercept = kernel_axes(kernel[:9], 5)
    placed = kernel @ coefficients + intercept
    np.testing.assert_allclose(pdist(placed), pdist(X))
    assert not placed[:, 3:].any()
