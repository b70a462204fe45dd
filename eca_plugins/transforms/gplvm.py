"""The Gaussian-process latent variable model."""

from functools import partial

import numpy as np
from scipy.linalg import lapack

from eca_core import Cost, FeatureTransform, Real, Shape, argument
from eca_core.interfaces import NeighborWeights
from eca_core.numerics import Floats, Indices, squared_distances
from eca_plugins._fitting.lbfgs import minimize
from eca_plugins.transforms._costs import product_seconds
from eca_plugins.transforms._pairwise import (
    LOWEST_EXPONENT,
    PLACING_NEIGHBORS,
    Seed,
    embedding_cost,
    principal_coordinates,
    starting_points,
)

# Shares of the signal's variance. The floor keeps the covariance well conditioned.
FIRST_NOISE = 0.1
NOISE_FLOOR = 1e-4
TOLERANCE = 2e-3
MAX_STEPS = 100


class GPLVM(FeatureTransform):
    """Gaussian-process latent variable model.

    Finds the most probable latent points from which a Gaussian process with a Gaussian kernel
    would have generated the rows. The points have a standard normal prior, and start from the
    principal components. The variances of signal and noise are fitted with them.

    Parameters
    ----------
    n_components : int, default=2
        The dimension of the latent space.
    width : float, default=1.0
        The kernel is exp(-d² / (width × m)), where m is the prior's mean squared distance.
    random_state : int, RandomState or None, default=None
        Seeds the noise in the starting points.

    Attributes
    ----------
    noise_ : float
        The variance of the noise, as a share of the signal's.

    Notes
    -----
    The width is relative, so that it means the same in any dimension and on data of any scale.

    References
    ----------
    Lawrence (2005). Probabilistic non-linear principal component analysis with Gaussian process
    latent variable models. JMLR 6.
    """

    family = "iterative"
    out_of_sample = "approximate"

    width: float = argument(1.0, Real(0.1, 10, log=True), above=0)
    random_state: Seed = argument(None)

    def cost(self, shape: Shape) -> Cost:
        rows, features, _ = shape
        products = 2 * product_seconds(rows, min(rows, features) + self.n_components, rows)
        step = 2e-4 + 1.5e-8 * rows**2 + 3e-11 * rows**3 + products
        return embedding_cost(shape, 70 * step, bytes_per_pair=64)

    def _fit(self, X: Floats, y: Indices | None) -> Floats:
        points = starting_points(X, self.n_components_, self.random_state)
        # The likelihood depends on the rows only through their inner products.
        rows = principal_coordinates(X)
        objective = partial(_negative_log_posterior, rows, X.shape[1], self.width)
        found = minimize(objective, np.append(points, np.log(FIRST_NOISE)), TOLERANCE, MAX_STEPS)
        self.noise_ = NOISE_FLOOR + float(np.exp(found[-1]))
        embedding = found[:-1].reshape(points.shape) * np.sqrt(2 * self.n_components_)
        self.extension_ = NeighborWeights(X, embedding, PLACING_NEIGHBORS)
        return embedding


def _negative_log_posterior(
    rows: Floats, features: int, width: float, unknowns: Floats
) -> tuple[float, Floats]:
    """Twice the negative log posterior for each cell of the table, up to a constant.

    The parameters are the latent points, in units of the prior's root mean squared distance,
    followed by the logarithm of the noise. The signal's variance is set to its closed-form optimum.
    """
    points, noise = unknowns[:-1].reshape(len(rows), -1), np.exp(unknowns[-1])
    kernel = np.exp(np.maximum(squared_distances(points) * (-1 / width), LOWEST_EXPONENT))
    value, slopes = _marginal_loss(rows, kernel, NOISE_FLOOR + noise)
    noise_slope = noise * np.trace(slopes)
    slopes *= kernel
    gradient = 4 / width * (slopes @ points - slopes.sum(axis=1, keepdims=True) * points)
    prior = 2 * points.shape[1] / (len(rows) * features)
    value += prior * float(np.vdot(points, points))
    return value, np.append(gradient + 2 * prior * points, noise_slope)


def _marginal_loss(rows: Floats, kernel: Floats, noise: float) -> tuple[float, Floats]:
    """log|K| / n + log tr(Yᵀ K⁻¹ Y) for K = kernel + noise I, and its gradient in K."""
    count = len(rows)
    factor, _ = lapack.dpotrf((kernel + noise * np.eye(count)).T, lower=True, overwrite_a=True)
    log_determinant = 2 * np.log(factor.diagonal()).sum()
    lower, _ = lapack.dpotri(factor, lower=True, overwrite_c=True)
    inverse = lower.T + lower
    np.fill_diagonal(inverse, lower.diagonal())
    solved = inverse @ rows
    # The trace is zero if all rows are equal.
    misfit = np.vdot(rows, solved) or 1.0
    inverse *= 1 / count
    inverse -= solved @ (solved.T / misfit)
    return log_determinant / count + np.log(misfit), inverse
