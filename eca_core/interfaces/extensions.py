"""Out-of-sample extensions: maps from rows to an embedding, held as plain arrays."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from eca_core.interfaces.encoder import Encoder
from eca_core.interfaces.kernels import PolynomialKernel
from eca_core.numerics import Floats, nearest_neighbors, reconstruction_weights, squared_distances
from eca_core.tracing import lookup


@dataclass(frozen=True, eq=False)
class Projection:
    """A linear map.

    Parameters
    ----------
    mean : ndarray of shape (features,)
        Subtracted from each row.
    axes : ndarray of shape (features, components)
        What the centred row is multiplied by.
    """

    mean: Floats
    axes: Floats

    def __call__(self, X: Floats) -> Floats:
        return (X - self.mean) @ self.axes

    def inverse(self, embedded: Floats) -> Floats:
        """The rows nearest to `mean` that are mapped to these points, or as near as can be."""
        return embedded @ np.linalg.pinv(self.axes) + self.mean


@dataclass(frozen=True, eq=False)
class KernelExpansion:
    """A weighted sum of a row's kernel values with the training rows.

    Build one with `of`, which keeps no rows where the kernel needs none.

    Parameters
    ----------
    rows : ndarray of shape (rows, features)
        The training rows.
    kernel : GaussianKernel, PolynomialKernel or another frozen dataclass
        Called with new rows and `rows`, it gives the matrix of their kernel values.
    coefficients : ndarray of shape (rows, components)
        The weights.
    intercept : ndarray of shape (components,)
        Added to the sum.
    """

    rows: Floats
    kernel: Callable[[Floats, Floats], Floats]
    coefficients: Floats
    intercept: Floats

    @classmethod
    def of(
        cls,
        rows: Floats,
        kernel: Callable[[Floats, Floats], Floats],
        coefficients: Floats,
        intercept: Floats,
    ) -> Self | Encoder:
        """The expansion or, if the kernel is linear, the same map as one layer of weights."""
        if not (type(kernel) is PolynomialKernel and kernel.degree == 1):
            return cls(rows, kernel, coefficients, intercept)
        # About the same mean as the kernel, in which a constant column has no rounding error.
        mean = rows[0] + (rows - rows[0]).mean(axis=0)
        weights = (rows - mean).T @ coefficients / kernel.scale
        return Encoder(mean, (weights,), (intercept + kernel.offset * coefficients.sum(axis=0),))

    def __call__(self, X: Floats) -> Floats:
        return self.kernel(X, self.rows) @ self.coefficients + self.intercept


@dataclass(frozen=True, eq=False)
class NeighborWeights:
    """Reconstructs a row from its nearest training rows, and uses the weights in the embedding.

    Parameters
    ----------
    rows : ndarray of shape (rows, features)
        The training rows.
    embedding : ndarray of shape (rows, components)
        Their coordinates.
    n_neighbors : int
        How many of them reconstruct a row.
    regularization : float, default=1e-3
        Added to the diagonal of each local Gram matrix, as a share of its trace.

    References
    ----------
    Saul and Roweis (2003). Think globally, fit locally: unsupervised learning of low dimensional
    manifolds. JMLR 4.
    """

    rows: Floats
    embedding: Floats
    n_neighbors: int
    regularization: float = 1e-3

    def __call__(self, X: Floats) -> Floats:
        neighbors, weights = reconstruction_weights(
            X, self.n_neighbors, self.rows, self.regularization
        )
        return np.einsum("nk,nkd->nd", weights, lookup(self.embedding, neighbors))


@dataclass(frozen=True, eq=False)
class Triangulation:
    """Embeds a row by its geodesic distances to landmarks, reached through its nearest rows.

    With every training row a landmark, this is the Nyström extension of Isomap.

    Parameters
    ----------
    rows : ndarray of shape (rows, features)
        The training rows.
    geodesics : ndarray of shape (rows, landmarks)
        Their geodesic distances to the landmarks.
    n_neighbors : int
        Through how many of them a path may enter the graph.
    coefficients : ndarray of shape (landmarks, components)
    intercept : ndarray of shape (components,)
        The `kernel_axes` of minus half the squared geodesic distances between the landmarks.

    References
    ----------
    de Silva and Tenenbaum (2002). Global versus local methods in nonlinear dimensionality
    reduction. NIPS 15.
    """

    rows: Floats
    geodesics: Floats
    n_neighbors: int
    coefficients: Floats
    intercept: Floats

    def __call__(self, X: Floats) -> Floats:
        neighbors, squared = nearest_neighbors(X, self.n_neighbors, self.rows)
        steps, shortest = np.sqrt(squared), np.array(np.inf)
        for rank in range(neighbors.shape[1]):
            paths = lookup(self.geodesics, neighbors[:, rank])
            paths += steps[:, rank, None]
            shortest = np.minimum(shortest, paths, out=paths)
        return self.intercept - shortest**2 @ self.coefficients / 2


@dataclass(frozen=True, eq=False)
class Nystrom:
    """The expected value after one step of a random walk from a row to the training rows.

    If `values` are the walk's eigenvectors, each divided by its eigenvalue, this extends them.

    Parameters
    ----------
    rows : ndarray of shape (rows, features)
        The training rows.
    values : ndarray of shape (rows, components)
        What is averaged.
    weights : ndarray of shape (rows,)
    width : float
        The odds of a step to a row at distance d are ``its weight * exp(-d² / width)``.
    n_neighbors : int, optional
        Confines the step to this many nearest rows.

    References
    ----------
    Bengio, Paiement, Vincent, Delalleau, Le Roux and Ouimet (2003). Out-of-sample extensions for
    LLE, Isomap, MDS, eigenmaps, and spectral clustering. NIPS 16.
    """

    rows: Floats
    values: Floats
    weights: Floats
    width: float
    n_neighbors: int | None = None

    def __call__(self, X: Floats) -> Floats:
        if self.n_neighbors is None:
            return self._chances(squared_distances(X, self.rows), self.weights) @ self.values
        neighbors, squared = nearest_neighbors(X, self.n_neighbors, self.rows)
        chances = self._chances(squared, lookup(self.weights, neighbors))
        return np.einsum("nk,nkd->nd", chances, lookup(self.values, neighbors))

    def _chances(self, squared: Floats, weights: Floats) -> Floats:
        # Measured from the nearest row, the odds of a far outlier do not all vanish.
        odds = np.exp((squared.min(axis=1, keepdims=True) - squared) / self.width) * weights
        return odds / odds.sum(axis=1, keepdims=True)
