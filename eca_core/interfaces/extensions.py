"""Out-of-sample extensions: maps from rows to an embedding, held as plain arrays."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from eca_core.numerics import Floats, nearest_neighbors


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


@dataclass(frozen=True, eq=False)
class KernelExpansion:
    """A weighted sum of a row's kernel values with the training rows.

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

    def __call__(self, X: Floats) -> Floats:
        return self.kernel(X, self.rows) @ self.coefficients + self.intercept


@dataclass(frozen=True, eq=False)
class NeighborWeights:
    """Rebuilds a row from its nearest training rows, and applies those weights in the embedding.

    Parameters
    ----------
    rows : ndarray of shape (rows, features)
        The training rows.
    embedding : ndarray of shape (rows, components)
        Their coordinates.
    n_neighbors : int
        How many of them rebuild a row.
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
        neighbors, _ = nearest_neighbors(X, self.n_neighbors, self.rows)
        offsets = self.rows[neighbors] - X[:, None]
        gram = offsets @ offsets.transpose(0, 2, 1)
        trace = np.trace(gram, axis1=1, axis2=2)
        ridge = np.where(trace > 0, self.regularization * trace, 1.0)
        gram += ridge[:, None, None] * np.eye(neighbors.shape[1])
        weights = np.linalg.solve(gram, np.ones((*neighbors.shape, 1)))[..., 0]
        weights /= weights.sum(axis=1, keepdims=True)
        return np.einsum("nk,nkd->nd", weights, self.embedding[neighbors])
