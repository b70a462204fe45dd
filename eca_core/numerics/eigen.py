"""Symmetric eigenproblems, with repeatable signs."""

from contextlib import suppress

import numpy as np
from scipy.linalg import LinAlgError, eigh

from eca_core.numerics.arrays import Floats
from eca_core.numerics.sharing import shared

# Variances below this share of the largest are rounding error.
RANK_TOLERANCE = 1e-12
# Above this share of the spectrum, finding all of it is quicker than finding a part.
PARTIAL_SHARE = 0.15


def fix_signs(vectors: Floats) -> Floats:
    """Flip each column so that its entry of largest magnitude is positive."""
    if vectors.size == 0:
        return vectors
    peaks = vectors[np.abs(vectors).argmax(axis=0), np.arange(vectors.shape[1])]
    return vectors * np.where(peaks < 0, -1.0, 1.0)


def largest_eigenpairs(matrix: Floats, count: int) -> tuple[Floats, Floats]:
    """The `count` largest eigenvalues of a symmetric matrix, descending, and their vectors."""
    values, vectors = _eigenpairs(matrix, max(len(matrix) - count, 0), len(matrix))
    return values[::-1], fix_signs(vectors[:, ::-1])


def smallest_eigenpairs(
    matrix: Floats, count: int, metric: Floats | None = None
) -> tuple[Floats, Floats]:
    """The `count` smallest eigenvalues of a symmetric matrix, ascending, and their vectors.

    With a positive semi-definite `metric`, they solve ``matrix @ v = value * metric @ v`` and have
    unit length in it. Directions that it gives no length are left out, so there may be fewer.
    """
    if metric is None:
        values, vectors = _eigenpairs(matrix, 0, min(count, len(matrix)))
        return values, fix_signs(vectors)
    lengths, basis = _range_of(metric)
    basis = basis / np.sqrt(lengths)
    values, vectors = smallest_eigenpairs(basis.T @ matrix @ basis, count)
    return values, fix_signs(basis @ vectors)


@shared
def scatter_matrix(X: Floats) -> tuple[Floats, Floats]:
    """The mean of `X`, and the smaller of the two products of the centred `X` with its transpose.

    That is rows by rows if there are more features than rows, and features by features otherwise.
    """
    # By way of the first row, so that a constant column is centred to exactly zero.
    mean = X[0] + (X - X[0]).mean(axis=0)
    centered = X - mean
    return mean, centered @ centered.T if X.shape[1] > len(X) else centered.T @ centered


@shared
def principal_axes(X: Floats) -> tuple[Floats, Floats, Floats]:
    """The mean of `X`, and its variances along its principal axes, descending, with those axes.

    Axes with under 1e-12 of the largest variance are left out, so there may be none. With more
    features than rows, no features-by-features matrix is formed.

    Returns
    -------
    mean : ndarray of shape (features,)
    variances : ndarray of shape (rank,)
    axes : ndarray of shape (features, rank)
    """
    mean, scatter = scatter_matrix(X)
    values, axes = _range_of(scatter)
    if X.shape[1] > len(X):
        axes = fix_signs(((axes / np.sqrt(values)).T @ (X - mean)).T)
    return mean, values / max(len(X) - 1, 1), axes


def _range_of(matrix: Floats) -> tuple[Floats, Floats]:
    """The eigenpairs of a positive semi-definite matrix that are not rounding error."""
    values, vectors = largest_eigenpairs(matrix, len(matrix))
    rank = np.count_nonzero(values > RANK_TOLERANCE * values.max(initial=0))
    return values[:rank], vectors[:, :rank]


def _eigenpairs(matrix: Floats, start: int, stop: int) -> tuple[Floats, Floats]:
    if 0 < stop - start <= PARTIAL_SHARE * len(matrix):
        # Where many eigenvalues are equal, LAPACK's partial solver may fail or return too few.
        with suppress(LinAlgError):
            values, vectors = eigh(matrix, subset_by_index=(start, stop - 1), check_finite=False)
            if len(values) == stop - start:
                return values, vectors
    values, vectors = np.linalg.eigh(matrix)
    return values[start:stop], vectors[:, start:stop]
