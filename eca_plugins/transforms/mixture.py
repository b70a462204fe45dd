"""Learners that cover the data with local linear models, and align those in one embedding."""

from abc import abstractmethod
from dataclasses import replace
from functools import partial
from typing import cast

import numpy as np
from scipy.linalg import block_diag

from eca_core import Cost, FeatureTransform, Integer, Shape, argument
from eca_core.interfaces import Analyzers, MixtureModel
from eca_core.numerics import Floats, Indices, reconstruction_weights
from eca_plugins.transforms._alignment import weights_seconds
from eca_plugins.transforms._analyzers import (
    fit_analyzers,
    has_converged,
    maximize,
    responsibilities,
)
from eca_plugins.transforms._components import principal_projection
from eca_plugins.transforms._coordination import align
from eca_plugins.transforms._costs import axes_seconds, product_seconds

# The initial posterior variance of each row's coordinates in coordinated factor analysis.
FIRST_UNCERTAINTY = 1e-3
# Charting aims at these log-odds between the two likeliest charts of a typical row.
OVERLAP = 0.5
# The typical number of iterations until EM converges.
USUAL_ITERATIONS = 15
ANALYZERS, ITERATIONS = Integer(2, 100, log=True), Integer(5, 50)


class _AlignedMixture(FeatureTransform):
    """Fits the analysers, then the affine maps that minimise a subclass's quadratic cost."""

    family = "mixture"
    out_of_sample = "mixture model"

    n_analyzers: int
    max_iter: int
    random_state: int | None = argument(None)

    def cost(self, shape: Shape) -> Cost:
        """The cost of the principal axes, of EM in them, and of the alignment's eigenproblem."""
        rows, rank, count, dimension = self._sizes(shape)
        columns = count * (dimension + 1)
        iteration = 2e-4 + rows * columns * (1e-8 + 1.5e-10 * (rank + 2 * dimension))
        seconds = 1e-3 + axes_seconds(shape) + 2 * product_seconds(rows, shape.features, rank)
        seconds += (3 + min(self.max_iter, USUAL_ITERATIONS)) * iteration
        seconds += columns**2 * (1e-7 + 1e-10 * rows + 5e-10 * columns)
        return Cost(seconds, 32 * rows * shape.features + 64 * rows * columns + 48 * columns**2)

    def _sizes(self, shape: Shape) -> tuple[int, int, int, int]:
        """The rows, their rank, the number of analysers, and the dimension of each."""
        rank = max(1, self.max_components(shape))
        dimension = min(self.n_components, rank)
        # An analyser with no more rows than dimensions fits them exactly, and learns nothing.
        count = min(self.n_analyzers, max(2, shape.rows // (2 * (dimension + 1))))
        return shape.rows, rank, count, dimension

    def _fit(self, X: Floats, y: Indices | None) -> Floats | None:
        _, _, self.n_analyzers_, dimension = self._sizes(Shape(*X.shape))
        projection = principal_projection(X, dimension)
        analyzers = self._analyzers(projection(X), dimension)
        self.extension_ = align(X, projection, analyzers, partial(self._misfit, X))
        return None

    def _analyzers(self, rows: Floats, dimension: int) -> Analyzers:
        rng = np.random.default_rng(self.random_state)
        analyzers, self.objective_curve_ = fit_analyzers(
            rows, self.n_analyzers_, dimension, self.max_iter, rng
        )
        return analyzers

    @abstractmethod
    def _misfit(self, X: Floats, basis: Floats, local: Floats) -> Floats:
        """The matrix of the cost that the alignment minimises."""


class ManifoldCharting(_AlignedMixture):
    """Manifold charting.

    Covers the data with local linear charts, and maps each into the embedding so that charts which
    share a row agree on its coordinates.

    Parameters
    ----------
    n_components : int, default=2
        The dimension of the embedding, and of each chart.
    n_analyzers : int, default=40
        The number of charts.
    max_iter : int, default=30
        The maximum number of EM iterations.
    random_state : int, optional
        Seeds the initial clustering.

    Attributes
    ----------
    n_analyzers_ : int
        The number of charts used.
    objective_curve_ : list of float
        The mean log-likelihood of a row after each iteration.

    Notes
    -----
    The charts are a mixture of probabilistic PCA, whose noise is then raised so that they overlap.
    Unlike in Bürger and Pauli's implementation, `n_analyzers` is lowered, though not below 2, until
    there are ``2 * (n_components + 1)`` rows for each chart. EM is accelerated and stops on
    convergence, so a search tries 5 to 50 iterations instead of 50 to 500.

    References
    ----------
    Brand (2002). Charting a manifold. NIPS 15.
    """

    n_analyzers: int = argument(40, ANALYZERS, least=1)
    max_iter: int = argument(30, ITERATIONS, least=1)

    def _analyzers(self, rows: Floats, dimension: int) -> Analyzers:
        # Charts are aligned by the rows that they share, and with many features they share none.
        # More noise makes them overlap without extending their planes, so a chart does not reach a
        # distant part of the manifold.
        charts = super()._analyzers(rows, dimension)
        likeliest = np.sort(charts.infer(rows)[0], axis=0)[-2:]
        lead = float(np.median(likeliest[-1] - likeliest[0]))
        return replace(charts, noise=charts.noise * max(1.0, lead / OVERLAP))

    def _misfit(self, X: Floats, basis: Floats, local: Floats) -> Floats:
        # The variance of a row's coordinates among the charts, summed over the rows.
        weighted = np.stack(np.hsplit(basis, len(local)))
        return block_diag(*(weighted.mT @ local)) - basis.T @ basis


class LLC(_AlignedMixture):
    """Locally linear coordination.

    Maps the factors of local linear models into the embedding so that the weights which reconstruct
    a row from its neighbours still do so there.

    Parameters
    ----------
    n_components : int, default=2
        The dimension of the embedding, and of each analyser.
    n_neighbors : int, default=12
        The number of neighbours that reconstruct a row.
    n_analyzers : int, default=20
        The number of local models.
    max_iter : int, default=30
        The maximum number of EM iterations.
    random_state : int, optional
        Seeds the initial clustering.

    Attributes
    ----------
    n_analyzers_, n_neighbors_ : int
        The numbers used.
    objective_curve_ : list of float
        The mean log-likelihood of a row after each iteration.

    Notes
    -----
    The local models are a mixture of probabilistic PCA. Unlike in Bürger and Pauli's
    implementation, a search tries at least 3 neighbours, and `n_analyzers` is lowered, though not
    below 2, until there are ``2 * (n_components + 1)`` rows for each. EM is accelerated and stops
    on convergence, so a search tries 5 to 50 iterations instead of 50 to 500.

    References
    ----------
    Teh and Roweis (2002). Automatic alignment of local representations. NIPS 15.
    """

    n_neighbors: int = argument(12, Integer(3, 20), least=1)
    n_analyzers: int = argument(20, ANALYZERS, least=1)
    max_iter: int = argument(30, ITERATIONS, least=1)

    def cost(self, shape: Shape) -> Cost:
        """The cost of the aligned mixture, and of finding and weighting the neighbours."""
        seconds, memory, _ = super().cost(shape)
        seconds += weights_seconds(shape, min(self.n_neighbors, shape.rows))
        return Cost(seconds, memory + 32 * min(shape.rows**2, 2**22))

    def _misfit(self, X: Floats, basis: Floats, local: Floats) -> Floats:
        self.n_neighbors_ = min(self.n_neighbors, len(X) - 1)
        neighbors, weights = reconstruction_weights(X, self.n_neighbors_)
        residuals = basis.copy()
        for neighbor, weight in zip(neighbors.T, weights.T, strict=True):
            residuals -= weight[:, None] * basis[neighbor]
        return residuals.T @ residuals


class CFA(LLC):
    """Coordinated factor analysis.

    Fits local linear models and their maps into the embedding together. It maximises the
    likelihood, less a penalty on models that share a row and disagree on its coordinates.

    Parameters
    ----------
    n_components : int, default=2
        The dimension of the embedding, and of each analyser.
    n_neighbors : int, default=12
        The number of neighbours that reconstruct a row in the initial embedding.
    n_analyzers : int, default=40
        The number of local models.
    max_iter : int, default=10
        The maximum number of EM iterations, for the initial embedding and again for the
        coordination.
    random_state : int, optional
        Seeds the initial clustering.

    Attributes
    ----------
    n_analyzers_, n_neighbors_ : int
        The numbers used.
    objective_curve_ : list of float
        The penalised log-likelihood of a row after each iteration of the coordination.

    Notes
    -----
    The noise is isotropic, and the initial embedding is that of locally linear coordination. Unlike
    in Bürger and Pauli's implementation, `n_analyzers` is lowered, though not below 2, until there
    are ``2 * (n_components + 1)`` rows for each, and a search tries 1 to 15 iterations of the
    coordination instead of 1 to 500.

    References
    ----------
    Roweis, Saul and Hinton (2001). Global coordination of local linear models. NIPS 14.

    Verbeek (2006). Learning nonlinear image manifolds by global alignment of local linear models.
    IEEE Transactions on Pattern Analysis and Machine Intelligence 28.
    """

    n_neighbors: int = argument(12, least=1)
    n_analyzers: int = argument(40, ANALYZERS, least=1)
    max_iter: int = argument(10, Integer(1, 15), least=1)

    def cost(self, shape: Shape) -> Cost:
        """The cost of the initial embedding, and of EM with a covariance matrix for each row."""
        seconds, memory, _ = super().cost(shape)
        rows, rank, count, dimension = self._sizes(shape)
        iteration = 3e-4 + rows * (
            3e-8 * dimension**2 + count * (dimension + 1) * (2e-8 + 1.5e-10 * rank)
        )
        seconds += min(self.max_iter, USUAL_ITERATIONS) * iteration
        return Cost(seconds, memory + 24 * rows * dimension**2)

    def _fit(self, X: Floats, y: Indices | None) -> Floats:
        super()._fit(X, y)
        first = cast(MixtureModel, self.extension_)
        rows, places = first.projection(X), first(X)
        shares, _ = responsibilities(first.analyzers.infer(rows)[0])
        uncertainty: Floats = FIRST_UNCERTAINTY * np.eye(self.n_components_)
        self.objective_curve_ = []
        for _ in range(self.max_iter):
            model = maximize(rows, shares, places, uncertainty)
            shares, places, uncertainty, bound = _coordinate(rows, shares, *model)
            self.objective_curve_.append(bound)
            if has_converged(self.objective_curve_, rows.shape[1]):
                break
        self.extension_ = MixtureModel(first.projection, *model)
        return places


def _coordinate(
    X: Floats, shares: Floats, analyzers: Analyzers, maps: Floats, offsets: Floats
) -> tuple[Floats, Floats, Floats, float]:
    """The E-step of coordinated factor analysis: one Gaussian per row, for all analysers.

    Returns the new responsibilities, the Gaussians' means, their covariance averaged over each
    analyser's rows, and the penalised log-likelihood of a row.
    """
    log_joint, factors, uncertainty = analyzers.infer(X)
    proposals = factors @ maps + offsets[:, None]
    precisions = np.linalg.inv(maps.mT @ uncertainty @ maps)
    covariances = np.linalg.inv(np.tensordot(shares.T, precisions, 1))
    pulls = np.einsum("kn,knd->nd", shares, proposals @ precisions)
    places = np.vecdot(covariances, pulls[:, None])

    gaps = proposals - places
    divergences = (
        np.tensordot(precisions, covariances, ((1, 2), (1, 2)))
        + np.vecdot(gaps @ precisions, gaps)
        - np.linalg.slogdet(precisions)[1][:, None]
        - np.linalg.slogdet(covariances)[1]
        - places.shape[1]
    ) / 2
    shares, bound = responsibilities(log_joint - divergences)
    within = shares / shares.sum(axis=1, keepdims=True)
    return shares, places, np.tensordot(within, covariances, 1), bound
