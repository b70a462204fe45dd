"""Ridge regression for one penalty or for many, soft thresholding, and the softmax loss."""

import numpy as np
from scipy.linalg import LinAlgError, lapack

from eca_core.numerics import Floats

# Lower logits give subnormal numbers in single precision, which are slow on some processors.
LEAST_LOGIT = -40
# LAPACK works on blocks of up to this many columns, if it is given the workspace for them.
LAPACK_BLOCK = 64


def solve_shifted(matrix: Floats, shift: Floats | float, targets: Floats) -> Floats:
    """Solve ``(matrix + diag(shift)) @ x = targets``, overwriting the semi-definite `matrix`."""
    matrix.flat[:: len(matrix) + 1] += shift
    # The transpose is the same matrix in the order that LAPACK takes without a copy.
    *_, solution, failed = lapack.dposv(matrix.T, targets, lower=True, overwrite_a=True)
    return _checked(solution, failed)


def solve_shifts(
    matrix: Floats, shifts: Floats, targets: Floats, readout: Floats, scales: Floats | float = 1.0
) -> Floats:
    """``readout @ solve(scale * matrix + shift * I, targets)``, for many shifts and their scales.

    One orthogonal reduction, a fraction of an eigendecomposition's work, makes the semi-definite
    `matrix` tridiagonal for every shift. Each system then takes linear time. `matrix` is
    overwritten.

    Returns
    -------
    ndarray of shape (columns of `targets`, shifts, rows of `readout`)
    """
    size, columns, count = len(matrix), targets.shape[1], len(shifts)
    scales = np.reshape(scales, (-1, 1))
    if size == 1:
        return targets.T[:, None] / (scales * matrix + shifts[:, None]) * readout.T
    reflectors, diagonal, beside, factors, _ = lapack.dsytrd(
        matrix.T, lower=True, lwork=LAPACK_BLOCK * size, overwrite_a=True
    )
    reflectors = np.asfortranarray(reflectors[1:, :-1])

    def rotated(vectors: Floats, direction: str) -> Floats:
        workspace = LAPACK_BLOCK * (vectors.shape[1] + LAPACK_BLOCK + 1)
        rest = lapack.dormqr("L", direction, reflectors, factors, vectors[1:], workspace)[0]
        return np.concatenate([vectors[:1], rest])

    # Either the readout is rotated forward, or all solutions are rotated back: whichever is less.
    forward = len(readout) < columns * count
    given = rotated(np.concatenate([targets.T, readout]).T if forward else targets, "T")
    # The systems are the blocks of one long tridiagonal system.
    couplings = np.zeros((count, size))
    couplings[:, :-1] = scales * beside
    *_, solved, failed = lapack.dptsv(
        (scales * diagonal + shifts[:, None]).ravel(),
        couplings.ravel()[:-1],
        np.tile(given[:, :columns].T, count).T,
    )
    solved = _checked(solved, failed).T.reshape(-1, size)
    outputs = solved @ given[:, columns:] if forward else rotated(solved.T, "N").T @ readout.T
    return outputs.reshape(columns, count, -1)


def dual_ridge(
    kernel: Floats, targets: Floats, weights: Floats, alpha: float
) -> tuple[Floats, Floats]:
    """Each row's coefficients in weighted kernel ridge regression, and its free intercept.

    `kernel` is overwritten.
    """
    solved = solve_shifted(
        kernel, alpha / weights, np.column_stack([targets, np.ones(len(kernel))])
    )
    totals = solved.sum(axis=0)
    intercept = totals[:-1] / totals[-1]
    return solved[:, :-1] - solved[:, -1:] * intercept, intercept


def dual_ridge_path(
    kernel: Floats, new_kernel: Floats, targets: Floats, weights: Floats, alphas: Floats
) -> Floats:
    """The predictions of `dual_ridge` from `new_kernel`, by alpha, new row and target."""
    roots = np.sqrt(weights)
    readout = np.concatenate([new_kernel, np.ones((1, len(kernel)))])
    if (weights != 1).any():
        kernel *= roots
        kernel *= roots[:, None]
        readout *= roots
    given = np.column_stack([targets * roots[:, None], roots])
    solved = solve_shifts(kernel, alphas, given, readout)
    intercepts = solved[:-1, :, -1:] / solved[-1, :, -1:]
    return (solved[:-1, :, :-1] + intercepts * (1 - solved[-1, :, :-1])).transpose(1, 2, 0)


def ridge(X: Floats, targets: Floats, weights: Floats, alpha: float) -> tuple[Floats, Floats]:
    """Each column's coefficients in weighted ridge regression, and its free intercept."""
    if X.shape[1] > len(X):
        coefficients, intercept = dual_ridge(X @ X.T, targets, weights, alpha)
        return X.T @ coefficients, intercept
    shares, mean, scatter, covariance = _normal_equations(X, targets, weights)
    coefficients = solve_shifted(scatter, alpha, covariance)
    return coefficients, shares @ targets - mean @ coefficients


def ridge_path(
    X: Floats, X_new: Floats, targets: Floats, weights: Floats, alphas: Floats
) -> Floats:
    """The predictions of `ridge` for `X_new`, by alpha, new row and target."""
    if X.shape[1] > len(X):
        return dual_ridge_path(X @ X.T, X_new @ X.T, targets, weights, alphas)
    shares, mean, scatter, covariance = _normal_equations(X, targets, weights)
    solved = solve_shifts(scatter, alphas, covariance, X_new - mean)
    return solved.transpose(1, 2, 0) + shares @ targets


def _normal_equations(X: Floats, targets: Floats, weights: Floats) -> tuple[Floats, ...]:
    shares, roots = weights / weights.sum(), np.sqrt(weights)[:, None]
    mean = shares @ X
    centered = X - mean
    centered *= roots
    return shares, mean, centered.T @ centered, centered.T @ (roots * targets)


def _checked(solution: Floats, failed: int) -> Floats:
    if failed:
        raise LinAlgError("The system is singular to rounding error. Use a larger penalty.")
    return solution


def soft_threshold(values: Floats, threshold: float) -> Floats:
    return values - np.minimum(np.maximum(values, -threshold), threshold)


def cross_entropy(logits: Floats, targets: Floats, weights: Floats) -> tuple[float, Floats]:
    """The weighted softmax loss and its gradient, which overwrites `logits`.

    There is one column for each row of data, as sums over a short last axis are slow. `targets`
    holds the class indicators times the `weights`.
    """
    logits -= logits.max(axis=0)
    matched = np.vdot(logits, targets)
    odds = np.exp(np.maximum(logits, LEAST_LOGIT, out=logits), out=logits)
    totals = odds.sum(axis=0)
    odds *= weights / totals
    odds -= targets
    return float(np.log(totals) @ weights - matched), odds
