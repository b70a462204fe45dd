"""Symmetric eigenproblems, with repeatable signs."""

import numpy as np

from eca_core.numerics.arrays import Floats
from eca_core.numerics.sharing import shared

# Variances below this share of the largest are rounding error.
RANK_TOLERANCE = 1e-12


def fix_signs(vectors: Floats) -> Floats:
    """Flip each column so that its entry of largest magnitude is positive."""
    peaks = vectors[np.abs(vectors).argmax(axis=0), np.arange(vectors.shape[1])]
    return vectors * np.where(peaks < 0, -1.0, 1.0)


def largest_eigenpairs(matrix: Floats, count: int) -> tuple[Floats, Floats]:
    """The `count` largest eigenvalues of a symmetric matrix, descending, and their vectors."""
    values, vectors = np.linalg.eigh(matrix)
    return values[::-1][:count], fix_signs(vectors[:, ::-1][:, :count])


@shared
def principal_axes(X: Floats) -> tuple[Floats, Floats, Floats]:
    """The mean of `X`, and its variances along its principal axes, descending, with those axes.

    Axes without variance are left out, so there may be none. With more features than rows, no
    features-by-features matrix is formed.

    Returns
    -------
    mean : ndarray of shape (features,)
    variances : ndarray of shape (rank,)
    axes : ndarray of shape (features, rank)
    """
    mean = X[0] + (X - X[0]).mean(axis=0)
    centred = X - mean
    wide = X.shape[1] > len(X)
    scatter = centred @ centred.T if wide else centred.T @ centred
    values, vectors = largest_eigenpairs(scatter, len(scatter))
    rank = np.count_nonzero(values > RANK_TOLERANCE * values[0])
    values, axes = values[:rank], vectors[:, :rank]
    if wide:
        axes = fix_signs(centred.T @ (axes / np.sqrt(values)))
    return mean, values / max(len(X) - 1, 1), axes
