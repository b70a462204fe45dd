"""The identity, and the linear projections that need neither labels nor neighbours."""

import numpy as np

from eca_core import Cost, FeatureTransform, Shape, argument
from eca_core.interfaces import Projection
from eca_core.numerics import (
    Floats,
    Indices,
    fix_signs,
    largest_eigenpairs,
    principal_axes,
    shared,
)
from eca_plugins.transforms._components import first
from eca_plugins.transforms._costs import axes_seconds, eigen_seconds, product_seconds

MAX_ITERATIONS = 200
# FastICA stops when every direction's cosine with its previous value is within this of 1.
TURN_TOLERANCE = 1e-4
# Factor analysis stops when a step adds less than this to the log-likelihood of a cell.
GAIN_TOLERANCE = 1e-6
# At least this share of a feature's variance is noise, as the likelihood may be unbounded at 0.
NOISE_FLOOR = 5e-3


class IdentityTransform(FeatureTransform):
    """No transform: the features pass through as they are."""

    family = "linear"
    out_of_sample = "identity"
    rescale = False
    stateless = keeps_columns = True
    exportable = True

    def __init__(self) -> None:
        pass

    def max_components(self, shape: Shape) -> int:
        return shape.features

    def cost(self, shape: Shape) -> Cost:
        cells = shape.rows * shape.features
        return Cost(2e-5 + 6e-10 * cells, cells)

    def _fit(self, X: Floats, y: Indices | None) -> Floats:
        return X

    def _transform(self, X: Floats) -> Floats:
        return X

    def _inverse_transform(self, X: Floats) -> Floats:
        return X


class PCA(FeatureTransform):
    """Principal component analysis.

    Parameters
    ----------
    n_components : int, default=2
        The dimension of the embedding. Components with under a millionth of the first one's spread
        are zero, so standardise features whose units differ that much.

    References
    ----------
    Pearson (1901). On lines and planes of closest fit to systems of points in space. Philosophical
    Magazine 2(11).
    """

    family = "linear"
    keeps_rows = False
    out_of_sample = "projection"

    def cost(self, shape: Shape) -> Cost:
        return Cost(axes_seconds(shape), 40 * shape.rows * shape.features)

    def _fit(self, X: Floats, y: Indices | None) -> None:
        mean, _, axes = principal_axes(X)
        self.extension_ = Projection(mean, first(axes, self.n_components_))


class ICA(FeatureTransform):
    """Independent component analysis, by symmetric FastICA with the log cosh contrast.

    Parameters
    ----------
    n_components : int, default=2
        The number of sources, each of unit variance. Those beyond the rank of the data are zero.
    random_state : int, optional
        Seeds the initial rotation.

    Notes
    -----
    As usual for FastICA, the sources are a rotation of the first `n_components` whitened principal
    components. Gaussian directions have no best rotation, so the iteration stops after 200 steps.

    References
    ----------
    Hyvärinen (1999). Fast and robust fixed-point algorithms for independent component analysis.
    IEEE Transactions on Neural Networks 10(3).
    """

    family = "linear"
    keeps_rows = False
    out_of_sample = "projection"

    random_state: int | None = argument(None)

    def cost(self, shape: Shape) -> Cost:
        count = min(self.n_components, self.max_components(shape))
        step = eigen_seconds(count, count) + 2 * product_seconds(shape.rows, count, count)
        seconds = axes_seconds(shape) + MAX_ITERATIONS / 2 * (3e-5 + step)
        return Cost(seconds, 40 * shape.rows * shape.features)

    def _fit(self, X: Floats, y: Indices | None) -> None:
        mean, variances, axes = principal_axes(X)
        whitening = axes[:, : self.n_components_] / np.sqrt(variances[: self.n_components_])
        rotation = _fast_ica((X - mean) @ whitening, np.random.default_rng(self.random_state))
        unmixing = fix_signs(whitening @ rotation)
        self.extension_ = Projection(mean, first(unmixing, self.n_components_))


class FactorAnalysis(FeatureTransform):
    """Factor analysis, by maximum likelihood.

    A row is embedded as the posterior mean of its factors, the best determined of them first.

    Parameters
    ----------
    n_components : int, default=2
        The number of factors. Those beyond the rank of the data are zero.

    Attributes
    ----------
    loadings_ : ndarray of shape (features, n_components_)
    noise_variances_ : ndarray of shape (features,)
        The model's covariance is ``loadings_ @ loadings_.T + diag(noise_variances_)``.

    References
    ----------
    Rubin and Thayer (1982). EM algorithms for ML factor analysis. Psychometrika 47(1).

    Liu, Rubin and Wu (1998). Parameter expansion to accelerate EM: the PX-EM algorithm.
    Biometrika 85(4).
    """

    family = "linear"
    keeps_rows = False
    out_of_sample = "projection"

    def cost(self, shape: Shape) -> Cost:
        count = min(self.n_components, self.max_components(shape))
        step = 2 * product_seconds(min(shape.rows, shape.features), shape.features, count)
        seconds = axes_seconds(shape) + 40 * (6e-5 + step + eigen_seconds(count, count))
        return Cost(seconds, 64 * shape.rows * shape.features)

    def _fit(self, X: Floats, y: Indices | None) -> None:
        mean, deviations, root = _correlation_root(X)
        loadings, noise = _maximize_likelihood(root, self.n_components_)
        # The likelihood leaves a rotation free; this one makes the posterior covariance diagonal.
        signal, rotation = largest_eigenpairs(loadings.T / noise @ loadings, self.n_components_)
        loadings = fix_signs(loadings @ rotation)
        axes = loadings / (noise * np.where(deviations > 0, deviations, 1))[:, None] / (1 + signal)
        self.loadings_ = first(loadings * deviations[:, None], self.n_components_)
        self.noise_variances_ = noise * deviations**2
        self.extension_ = Projection(mean, first(axes, self.n_components_))


def _fast_ica(white: Floats, random: np.random.Generator) -> Floats:
    """The rotation that makes uncorrelated columns of unit variance least Gaussian."""
    rows, count = white.shape
    rotation = _nearest_rotation(random.standard_normal((count, count)))
    for _ in range(MAX_ITERATIONS):
        slopes = np.tanh(white @ rotation)
        curvatures = rows - np.einsum("ij,ij->j", slopes, slopes)
        last, rotation = rotation, _nearest_rotation(white.T @ slopes - rotation * curvatures)
        if (np.abs(np.einsum("ij,ij->j", rotation, last)) > 1 - TURN_TOLERANCE).all():
            break
    return rotation


def _nearest_rotation(matrix: Floats) -> Floats:
    left, _, right = np.linalg.svd(matrix)
    return left @ right


@shared
def _correlation_root(X: Floats) -> tuple[Floats, Floats, Floats]:
    """The mean, the deviations, and orthogonal rows R, longest first, with R'R the correlations."""
    mean = X[0] + (X - X[0]).mean(axis=0)
    centered = X - mean
    deviations = centered.std(axis=0)
    _, variances, axes = principal_axes(centered / np.where(deviations > 0, deviations, np.inf))
    return mean, deviations, (axes * np.sqrt(variances * (1 - 1 / len(X)))).T


def _maximize_likelihood(root: Floats, count: int) -> tuple[Floats, Floats]:
    """The loadings and noise variances for the covariance R'R, starting from its principal axes."""
    variances = np.einsum("ij,ij->j", root, root)
    loadings = root[:count].T
    noise = np.maximum(variances - np.sum(loadings**2, axis=1), variances / 10 + NOISE_FLOOR)
    identity, last = np.eye(loadings.shape[1]), -np.inf
    for _ in range(MAX_ITERATIONS):
        weighted = loadings / noise[:, None]
        precision = identity + loadings.T @ weighted
        posterior = np.linalg.inv(precision)
        projected = root @ weighted
        factors = projected @ posterior
        misfit = np.sum(variances / noise) - np.vdot(projected, factors)
        likelihood = -(np.linalg.slogdet(precision)[1] + np.log(noise).sum() + misfit) / 2
        if likelihood - last < GAIN_TOLERANCE * len(noise):
            break
        last = likelihood
        # Plain EM divides by the factors' second moment; dividing by its root converges sooner.
        moment_root = np.linalg.cholesky(posterior + factors.T @ factors)
        loadings = root.T @ (factors @ np.linalg.inv(moment_root).T)
        noise = np.maximum(variances - np.einsum("ij,ij->i", loadings, loadings), NOISE_FLOOR)
    return loadings, noise
