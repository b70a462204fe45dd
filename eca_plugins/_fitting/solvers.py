"""The fitting routines that several classifiers have in common."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from sklearn import config_context
from sklearn.exceptions import ConvergenceWarning

from eca_core.numerics import Floats

# Lower logits lead to subnormal numbers in single precision, on which some processors crawl.
LEAST_LOGIT = -40


def solve_shifted(matrix: Floats, shift: Floats | float, targets: Floats) -> Floats:
    """Solve ``(matrix + diag(shift)) @ x = targets``, overwriting the semi-definite `matrix`."""
    matrix.flat[:: len(matrix) + 1] += shift
    factor = cho_factor(matrix.T, lower=True, overwrite_a=True, check_finite=False)
    return cho_solve(factor, targets, check_finite=False)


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


def ridge(X: Floats, targets: Floats, weights: Floats, alpha: float) -> tuple[Floats, Floats]:
    """Each column's coefficients in weighted ridge regression, and its free intercept."""
    if X.shape[1] > len(X):
        coefficients, intercept = dual_ridge(X @ X.T, targets, weights, alpha)
        return X.T @ coefficients, intercept
    shares, roots = weights / weights.sum(), np.sqrt(weights)[:, None]
    mean = shares @ X
    centered = X - mean
    centered *= roots
    coefficients = solve_shifted(centered.T @ centered, alpha, centered.T @ (roots * targets))
    return coefficients, shares @ targets - mean @ coefficients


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


@contextmanager
def unchecked() -> Iterator[None]:
    """Run scikit-learn's solvers on input that is already checked, to a deliberate limit."""
    with (
        config_context(assume_finite=True, skip_parameter_validation=True),
        warnings.catch_warnings(),
    ):
        warnings.simplefilter("ignore", ConvergenceWarning)
        warnings.filterwarnings("ignore", "The number of unique classes")
        yield
