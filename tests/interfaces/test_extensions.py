import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.special import softmax
from scipy.stats import multivariate_normal
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics.pairwise import polynomial_kernel
from sklearn.neighbors import KNeighborsRegressor
from sklearn.neural_network import MLPRegressor

from eca_core.interfaces import (
    Analyzers,
    Encoder,
    GaussianKernel,
    KernelExpansion,
    MixtureModel,
    NeighborWeights,
    Nystrom,
    PolynomialKernel,
    Projection,
    Triangulation,
)
from eca_core.numerics import kernel_axes


def normal(*shape):
    return np.random.default_rng(shape).normal(size=shape)


X, NEW, VALUES = normal(30, 3), normal(7, 3), normal(30, 2)
ANALYZERS = Analyzers(np.array([0.1, 0.2, 0.3, 0.4]), normal(4, 3), normal(4, 2, 3), noise=0.5)


def test_a_projection_centers_and_then_multiplies():
    projection = Projection(np.array([1.0, 2]), np.array([[1.0], [10]]))
    assert projection(np.array([[2.0, 5]])).tolist() == [[31]]


def test_a_kernel_expansion_predicts_as_kernel_ridge_does():
    ridge = KernelRidge(kernel="rbf", gamma=0.25).fit(X, VALUES)
    expansion = KernelExpansion(X, GaussianKernel(4.0), ridge.dual_coef_, np.array([1.0, 2]))
    np.testing.assert_allclose(expansion(NEW) - [1, 2], ridge.predict(NEW))


@pytest.mark.parametrize("degree", [1, 2, 5])
def test_the_polynomial_kernel_is_about_the_mean_of_the_reference(degree):
    mean = X.mean(axis=0)
    expected = polynomial_kernel(NEW - mean, X - mean, degree=degree, gamma=0.5, coef0=3)
    np.testing.assert_allclose(PolynomialKernel(2.0, degree, 3.0)(NEW, X), expected)


@pytest.mark.parametrize(
    ("kernel", "settings"), [(GaussianKernel, (2,)), (PolynomialKernel, (3, 1))]
)
def test_a_scaled_kernel_ignores_units_and_origin(kernel, settings):
    moved, moved_new = 1e6 * (X + 9), 1e6 * (NEW + 9)
    np.testing.assert_allclose(
        kernel.scaled_to(moved, *settings)(moved_new, moved), kernel.scaled_to(X, *settings)(NEW, X)
    )


@pytest.mark.parametrize(
    ("kernel", "settings", "name"),
    [
        *[(GaussianKernel, (gamma,), "gamma") for gamma in (0, np.nan, np.inf, "scale")],
        *[(PolynomialKernel, (degree, 1), "degree") for degree in (0, 2.5)],
        *[(PolynomialKernel, (2, offset), "offset") for offset in (-1, np.nan)],
    ],
)
def test_a_bad_kernel_setting_is_named(kernel, settings, name):
    with pytest.raises(ValueError, match=name):
        kernel.scaled_to(X, *settings)


def test_neighbor_weights_extend_an_affine_map_exactly():
    slopes = normal(3, 2)
    extension = NeighborWeights(X, X @ slopes + 4, n_neighbors=6, regularization=1e-10)
    np.testing.assert_allclose(extension(NEW), NEW @ slopes + 4, atol=1e-6)


def test_triangulation_measures_around_a_bend():
    along = np.arange(11.0)[:, None]
    corner = np.hstack([along.clip(max=5), (along - 5).clip(min=0)])
    landmarks = [0, 4, 10]
    geodesics = cdist(along, along[landmarks])
    axes = kernel_axes(geodesics[landmarks] ** 2 / -2, 1)
    placed = Triangulation(corner, geodesics, 2, *axes)(np.array([[0, 0], [1.5, 0], [5, 3.25]]))
    np.testing.assert_allclose(np.abs(placed - placed[0]).ravel(), [0, 1.5, 8.25])


@pytest.mark.parametrize("k", [None, 4])
def test_nystrom_is_a_gaussian_weighted_mean(k):
    smoother = KNeighborsRegressor(k or 30, weights=lambda d: np.exp(-(d**2) / 2))
    weights = np.linspace(1, 3, 30)
    sums = smoother.fit(X, np.column_stack([VALUES * weights[:, None], weights])).predict(NEW)
    np.testing.assert_allclose(Nystrom(X, VALUES, weights, 2.0, k)(NEW), sums[:, :2] / sums[:, 2:])


def test_nystrom_gives_a_far_outlier_the_value_of_its_nearest_row():
    placed = Nystrom(X, VALUES, np.ones(30), 1.0)(1e6 * NEW)
    np.testing.assert_allclose(placed, VALUES[cdist(1e6 * NEW, X).argmin(axis=1)])


def test_an_encoder_predicts_as_the_network_does():
    network = MLPRegressor(hidden_layer_sizes=(8, 5), random_state=0).partial_fit(X, VALUES)
    encoder = Encoder(np.ones(3), tuple(network.coefs_), tuple(network.intercepts_))
    np.testing.assert_allclose(encoder(NEW + 1), network.predict(NEW))


def test_analyzers_infer_what_their_full_covariances_would():
    log_joint, factors, uncertainty = ANALYZERS.infer(NEW)
    for k, (mean, loadings) in enumerate(zip(ANALYZERS.means, ANALYZERS.loadings, strict=True)):
        covariance = loadings.T @ loadings + ANALYZERS.noise * np.eye(3)
        density = multivariate_normal(mean, covariance).pdf(NEW)
        gain = np.linalg.solve(covariance, loadings.T)
        np.testing.assert_allclose(np.exp(log_joint[k]), ANALYZERS.weights[k] * density)
        np.testing.assert_allclose(factors[k], (NEW - mean) @ gain)
        np.testing.assert_allclose(uncertainty[k], np.eye(2) - loadings @ gain)


@pytest.mark.parametrize("distance", [1, 1e4])
def test_a_mixture_model_averages_by_responsibility(distance):
    maps, offsets, rows = normal(4, 2, 2), normal(4, 2), distance * NEW
    model = MixtureModel(Projection(np.ones(3), np.eye(3)), ANALYZERS, maps, offsets)
    log_joint, factors, _ = ANALYZERS.infer(rows - 1)
    shares = softmax(log_joint, axis=0)
    expected = sum(shares[k][:, None] * (factors[k] @ maps[k] + offsets[k]) for k in range(4))
    np.testing.assert_allclose(model(rows), expected)
