"""Projections that separate the classes, in the input space or in that of a kernel."""

from abc import abstractmethod

import numpy as np

from eca_core import Cost, FeatureTransform, Integer, Real, Shape, argument
from eca_core.interfaces import GaussianKernel, KernelExpansion, PolynomialKernel, Projection
from eca_core.numerics import (
    Floats,
    Indices,
    center_kernel,
    fix_signs,
    largest_eigenpairs,
    scatter_matrix,
    shared,
)
from eca_plugins._fitting.least_squares import target_columns
from eca_plugins._fitting.pls import pls_factors
from eca_plugins._fitting.solvers import solve_shifted
from eca_plugins.transforms._components import batch_of, first
from eca_plugins.transforms._costs import pairs_seconds, product_seconds, scatter_seconds

# A scatter below this share of the whole is rounding error.
NEGLIGIBLE = 1e-12
# As shares of a kernel matrix's trace: its rounding error, and a ridge that is well above that.
KERNEL_ROUNDING = 1e-14
LEAST_KERNEL_RIDGE = 1e-10


class LDA(FeatureTransform):
    """Linear discriminant analysis, with the within-class covariance shrunk.

    Parameters
    ----------
    n_components : int, default=2
        The dimension of the embedding, at most one less than the number of classes.
    shrinkage : float, default=0.1
        How far, from 0 to 1, the within-class covariance moves towards the identity times its mean
        eigenvalue. With more features than rows, the zero eigenvalues are left out of that mean.

    Notes
    -----
    Bürger and Pauli's implementation has no shrinkage. Wide data needs it for a unique solution.

    References
    ----------
    Fisher (1936). The use of multiple measurements in taxonomic problems. Annals of Eugenics 7(2).

    Friedman (1989). Regularized discriminant analysis. JASA 84(405).
    """

    family = "linear"
    keeps_rows = False
    out_of_sample = "projection"
    supervised = True

    shrinkage: float = argument(0.1, Real(1e-4, 1, log=True), least=0, most=1)

    def max_components(self, shape: Shape) -> int:
        return min(shape.classes - 1, shape.features)

    def cost(self, shape: Shape) -> Cost:
        small = min(shape.rows, shape.features)
        seconds = 2e-4 + scatter_seconds(shape) + product_seconds(small, small, small) / 3
        return Cost(seconds + 2 * product_seconds(*shape), 32 * shape.rows * shape.features)

    def _fit(self, X: Floats, y: Indices) -> None:
        mean, axes = _linear_discriminants(X, y, self.shrinkage)
        self.extension_ = Projection(mean, first(axes, self.n_components_))


class PLS(FeatureTransform):
    """Partial least squares, against the class indicators or the amounts.

    Each component has the greatest covariance with the part of the labels that the earlier ones
    left unexplained. Unlike LDA, it can give more components than there are classes.

    Parameters
    ----------
    n_components : int, default=2
        The dimension of the embedding.
    task : {"classification", "regression"}, default="classification"
        Whether the labels are classes or amounts.

    References
    ----------
    Barker and Rayens (2003). Partial least squares for discrimination. Journal of Chemometrics
    17(3).

    Dayal and MacGregor (1997). Improved PLS algorithms. Journal of Chemometrics 11(1).
    """

    family = "linear"
    keeps_rows = False
    out_of_sample = "projection"
    supervised = True
    targets = ("classification", "regression")

    task: str = argument("classification")

    def cost(self, shape: Shape) -> Cost:
        cells = shape.rows * shape.features
        steps = min(batch_of(self.n_components), shape.rows, shape.features)
        step = 7e-5 + 8e-10 * cells + 5e-9 * shape.features * (shape.classes + steps / 4)
        return Cost(1e-4 + 5e-9 * cells + steps * step, 24 * cells + 32 * shape.features * steps)

    def _fit(self, X: Floats, y: Indices) -> None:
        mean, axes = _partial_least_squares(X, y, batch_of(self.n_components_))
        self.extension_ = Projection(mean, first(axes, self.n_components_))


class _KernelLDA(FeatureTransform):
    family = "kernel"
    out_of_sample = "kernel"
    supervised = True

    regularization: float

    def max_components(self, shape: Shape) -> int:
        return shape.classes - 1

    def cost(self, shape: Shape) -> Cost:
        rows = shape.rows
        seconds = 2e-4 + 2 * pairs_seconds(shape) + product_seconds(rows, rows, rows) / 3
        return Cost(seconds, 8 * rows * (4 * rows + 2 * shape.features))

    @abstractmethod
    def _kernel(self, X: Floats) -> GaussianKernel | PolynomialKernel:
        """The kernel, scaled to the training rows."""

    def _fit(self, X: Floats, y: Indices) -> None:
        kernel, count = self._kernel(X), self.n_components_
        coefficients, intercept = _kernel_discriminants(X, y, kernel, self.regularization)
        self.extension_ = KernelExpansion.of(
            X, kernel, first(coefficients, count), first(intercept, count)
        )


class KernelLDARBF(_KernelLDA):
    """Generalised discriminant analysis with a Gaussian kernel.

    Parameters
    ----------
    n_components : int, default=2
        The dimension of the embedding, at most one less than the number of classes.
    gamma : float, default=1.0
        The kernel is ``exp(-gamma * d² / mean d²)``, with d the distance between two rows.
    regularization : float, default=0.1
        The ridge on the within-class scatter, as a multiple of the mean eigenvalue of the centred
        kernel matrix.

    Notes
    -----
    Bürger and Pauli's implementation has no ridge to tune, and searches an absolute `gamma` from
    1e-5 to 100. Here it is relative to the mean squared distance, and runs from 0.01 to 30.

    References
    ----------
    Baudat and Anouar (2000). Generalized discriminant analysis using a kernel approach. Neural
    Computation 12(10).
    """

    gamma: float = argument(1.0, Real(1e-2, 3e1, log=True), above=0)
    regularization: float = argument(0.1, Real(1e-4, 1e1, log=True), least=0)

    def _kernel(self, X: Floats) -> GaussianKernel:
        return GaussianKernel.scaled_to(X, self.gamma)


class KernelLDAPoly(_KernelLDA):
    """Generalised discriminant analysis with a polynomial kernel.

    Parameters
    ----------
    n_components : int, default=2
        The dimension of the embedding, at most one less than the number of classes.
    degree : int, default=3
    offset : float, default=1.0
        The kernel is ``(x·y + offset) ** degree``.
    regularization : float, default=0.1
        The ridge on the within-class scatter, as a multiple of the mean eigenvalue of the centred
        kernel matrix.

    Notes
    -----
    Unlike in Bürger and Pauli's implementation, there is a ridge to tune, and the rows are first
    centred and scaled to a mean squared length of 1, so that `offset` means the same on any data.

    References
    ----------
    Baudat and Anouar (2000). Generalized discriminant analysis using a kernel approach. Neural
    Computation 12(10).
    """

    degree: int = argument(3, Integer(1, 3), least=1)
    offset: float = argument(1.0, Real(0, 10), least=0)
    regularization: float = argument(0.1, Real(1e-4, 1e1, log=True), least=0)

    def _kernel(self, X: Floats) -> PolynomialKernel:
        return PolynomialKernel.scaled_to(X, self.degree, self.offset)


# The discriminants lie in the span of the ridge regressions on the class indicators. So they cost
# one Cholesky factorisation and a classes-by-classes eigenproblem.


@shared
def _linear_discriminants(X: Floats, y: Indices, shrinkage: float) -> tuple[Floats, Floats]:
    mean, scatter = scatter_matrix(X)
    centered, contrasts = X - mean, _contrasts(y)
    between = centered.T @ contrasts
    total, kept = np.trace(scatter), 1 - shrinkage
    rank = max(1, min(X.shape[1], len(X) - contrasts.shape[1]))
    ridge = max(shrinkage * (total - np.sum(between**2)) / rank, NEGLIGIBLE * total)
    if X.shape[1] > len(X):
        regressions = centered.T @ solve_shifted(kept * scatter, ridge or 1.0, contrasts)
    else:
        regressions = solve_shifted(kept * scatter, ridge or 1.0, between)
    return mean, regressions @ _combinations(between.T @ regressions, len(X), kept)


@shared
def _kernel_discriminants(
    X: Floats, y: Indices, kernel: GaussianKernel | PolynomialKernel, regularization: float
) -> tuple[Floats, Floats]:
    gram, contrasts = kernel(X, X), _contrasts(y)
    centered, means = center_kernel(gram)
    between = centered @ contrasts
    total = np.trace(gram) or 1.0
    ridge = max(regularization * np.trace(centered) / len(X), LEAST_KERNEL_RIDGE * total)
    regressions = solve_shifted(centered, ridge, contrasts)
    regressions -= regressions.mean(axis=0)
    # In the null space of the kernel, a small ridge magnifies rounding error into a discriminant.
    noise = KERNEL_ROUNDING * total / ridge
    coefficients = regressions @ _combinations(between.T @ regressions, len(X), noise=noise)
    return coefficients, -means @ coefficients


def _contrasts(y: Indices) -> Floats:
    """Centred indicators C, scaled so that X'C C'X is the between-class scatter."""
    indicators = target_columns(y)
    sizes = indicators.sum(axis=0)
    return (indicators - sizes / len(y)) / np.sqrt(sizes)


def _combinations(explained: Floats, rows: int, kept: float = 1.0, noise: float = 0.0) -> Floats:
    """How the regressions combine into discriminants of unit regularised within-class variance."""
    # Reading one triangle only would turn the rounding errors of a solve into further eigenvalues.
    ratios, vectors = largest_eigenpairs((explained + explained.T) / 2, len(explained) - 1)
    within = ratios * np.maximum(1 - kept * ratios, NEGLIGIBLE)
    real = ratios > max(noise, NEGLIGIBLE * ratios.max(initial=1e-3))
    return vectors * np.sqrt(rows / np.where(real, within, np.inf))


@shared
def _partial_least_squares(X: Floats, y: np.ndarray, count: int) -> tuple[Floats, Floats]:
    mean = X[0] + (X - X[0]).mean(axis=0)
    targets = target_columns(y)
    return mean, fix_signs(pls_factors(X - mean, targets - targets.mean(axis=0), count)[0].T)
