"""Embeddings that vary slowly under a random walk between similar rows."""

import numpy as np
from scipy.sparse import csr_array

from eca_core import Cost, FeatureTransform, Integer, Real, Shape, argument
from eca_core.interfaces import GaussianKernel, Nystrom, Projection
from eca_core.numerics import (
    Floats,
    Indices,
    largest_eigenpairs,
    neighbor_graph,
    shared,
    smallest_eigenpairs,
)
from eca_plugins.transforms._components import batch_of, first
from eca_plugins.transforms._costs import axes_seconds, eigen_seconds, pairs_seconds
from eca_plugins.transforms._graph import NEIGHBORS, usable_neighbors, whitening

GAMMA = Real(1e-2, 3e1, log=True)
# No edge has a weight below exp(-30), so that even a far outlier stays in the graph.
MAX_EXPONENT = 30
# An eigenvalue of the walk below this is zero, and its eigenvector has no extension.
NEGLIGIBLE = 1e-10


class _HeatGraph(FeatureTransform):
    n_neighbors: int = argument(12, NEIGHBORS, least=1)
    gamma: float = argument(1.0, GAMMA, above=0)


class _Walk(FeatureTransform):
    family = "spectral"
    out_of_sample = "Nyström"

    def max_components(self, shape: Shape) -> int:
        return shape.rows - 1

    def cost(self, shape: Shape) -> Cost:
        solving = eigen_seconds(shape.rows, batch_of(self.n_components))
        seconds = 4e-4 + 3 * pairs_seconds(shape) + solving
        return Cost(seconds, 8 * shape.rows * (5 * shape.rows + 2 * shape.features))


class LaplacianEigenmaps(_HeatGraph, _Walk):
    """Laplacian eigenmaps: the smoothest functions on the neighbour graph.

    Parameters
    ----------
    n_components : int, default=2
        The dimension of the embedding.
    n_neighbors : int, default=12
        The number of nearest neighbours to which each row is joined. Separate parts of the graph
        are joined by the shortest edges that connect them.
    gamma : float, default=1.0
        An edge of length d has the weight ``exp(-gamma * d² / mean d²)``, the mean being over all
        pairs.

    Attributes
    ----------
    n_neighbors_ : int
        The number used.

    Notes
    -----
    Unlike in Bürger and Pauli's implementation, the kernel width is relative to the mean squared
    distance, and a search tries 3 to 30 neighbours on a log scale instead of 1 to 20.

    References
    ----------
    Belkin and Niyogi (2003). Laplacian eigenmaps for dimensionality reduction and data
    representation. Neural Computation 15(6).
    """

    def _fit(self, X: Floats, y: Indices | None) -> Floats:
        k = self.n_neighbors_ = usable_neighbors(self.n_neighbors, len(X))
        width, count = GaussianKernel.scaled_to(X, self.gamma).width, self.n_components_
        values, vectors = _eigenmaps(X, k, width, batch_of(count))
        values, vectors = values[:count], first(vectors, count)
        divisors = np.where(np.abs(values) > NEGLIGIBLE, values, np.inf)
        self.extension_ = Nystrom(X, vectors / divisors, np.ones(len(X)), width, k)
        return vectors


class DiffusionMaps(_Walk):
    """Diffusion maps: coordinates whose distances compare random walks from two rows.

    The kernel is divided by the density at both ends, so that the embedding follows the shape of
    the manifold and not how it was sampled.

    Parameters
    ----------
    n_components : int, default=2
        The dimension of the embedding.
    steps : int, default=1
        The length of the walks. Longer ones shrink the later components.
    gamma : float, default=1.0
        The kernel is ``exp(-gamma * d² / mean d²)``, with d the distance between two rows.

    Notes
    -----
    Unlike in Bürger and Pauli's implementation, the kernel width is relative to the mean squared
    distance.

    References
    ----------
    Coifman and Lafon (2006). Diffusion maps. Applied and Computational Harmonic Analysis 21(1).
    """

    steps: int = argument(1, Integer(1, 5), least=1)
    gamma: float = argument(1.0, GAMMA, above=0)

    def _fit(self, X: Floats, y: Indices | None) -> Floats:
        kernel, count = GaussianKernel.scaled_to(X, self.gamma), self.n_components_
        values, vectors, weights = _diffusion(X, kernel, batch_of(count))
        values = np.where(values > NEGLIGIBLE, values, 0)[:count]
        one_step_short = vectors[:, :count] * (values > 0) * values ** (self.steps - 1)
        self.extension_ = Nystrom(X, one_step_short, weights, kernel.width)
        return one_step_short * values


class LPP(_HeatGraph):
    """Locality preserving projections: the linear map closest to Laplacian eigenmaps.

    It combines the principal components that hold 98% of the standardised features' variance, and
    at least twice `n_components` of them.

    Parameters
    ----------
    n_components : int, default=2
        The dimension of the embedding. Components beyond the rank of the data are zero.
    n_neighbors : int, default=12
        The number of nearest neighbours to which each row is joined.
    gamma : float, default=1.0
        An edge of length d has the weight ``exp(-gamma * d² / mean d²)``, the mean being over all
        pairs.

    Attributes
    ----------
    n_neighbors_ : int
        The number used.

    Notes
    -----
    Unlike in Bürger and Pauli's implementation, the kernel width is relative to the mean squared
    distance, and a search tries 3 to 30 neighbours on a log scale instead of 1 to 20.

    References
    ----------
    He and Niyogi (2003). Locality preserving projections. NIPS 16.
    """

    family = "linear"
    keeps_rows = False
    out_of_sample = "projection"

    def cost(self, shape: Shape) -> Cost:
        seconds = 7e-4 + pairs_seconds(shape) + 2.5 * axes_seconds(shape)
        return Cost(seconds, 8 * shape.rows * (3 * shape.rows + 6 * shape.features))

    def _fit(self, X: Floats, y: Indices | None) -> None:
        k = self.n_neighbors_ = usable_neighbors(self.n_neighbors, len(X))
        weights = _heat_weights(X, k, GaussianKernel.scaled_to(X, self.gamma).width)
        degrees = weights.sum(axis=1)
        mean, basis = whitening(X, self.n_components_)
        # Centring by degree excludes the trivial solution, which is a constant coordinate.
        mean = mean + degrees @ (X - mean) / degrees.sum()
        scores = (X - mean) @ basis
        spread = scores.T * degrees @ scores
        roughness = spread - scores.T @ (weights @ scores)
        _, axes = smallest_eigenpairs(roughness, self.n_components_, spread / degrees.sum())
        self.extension_ = Projection(mean, first(basis @ axes, self.n_components_))


def _heat_weights(X: Floats, k: int, width: float) -> csr_array:
    starts, ends, squared = neighbor_graph(X, k)
    weights = np.exp(-np.minimum(squared / width, MAX_EXPONENT))
    return csr_array((weights, (starts, ends)), shape=(len(X), len(X)))


@shared
def _eigenmaps(X: Floats, k: int, width: float, count: int) -> tuple[Floats, Floats]:
    return _walk_eigenpairs(_heat_weights(X, k, width).toarray(), count)


@shared
def _diffusion(X: Floats, kernel: GaussianKernel, count: int) -> tuple[Floats, Floats, Floats]:
    affinities = kernel(X, X)
    weights = 1 / affinities.sum(axis=1)
    return *_walk_eigenpairs(affinities * np.outer(weights, weights), count), weights


def _walk_eigenpairs(affinities: Floats, count: int) -> tuple[Floats, Floats]:
    """The random walk's leading non-trivial eigenpairs, of unit variance at equilibrium.

    Overwrites `affinities`.
    """
    degrees = affinities.sum(axis=1)
    roots = np.sqrt(degrees / degrees.sum())
    outer = np.outer(roots, roots)
    affinities /= outer
    affinities /= degrees.sum()
    # Move the constant eigenvector's eigenvalue from 1 to -2, below all others. Dropping the first
    # eigenvector would fail on a nearly disconnected graph, where several eigenvalues are 1.
    affinities -= 3 * outer
    values, vectors = largest_eigenpairs(affinities, min(count, len(roots) - 1))
    return values, vectors / roots[:, None]
