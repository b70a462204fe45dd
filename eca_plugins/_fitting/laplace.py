"""Laplace's approximation for a Gaussian process with a logistic likelihood.

The algorithms are 3.1 and 5.1 of Rasmussen and Williams (2006).
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_solve, cholesky
from scipy.special import expit, log_expit

from eca_core.numerics import Floats, Indices
from eca_plugins._fitting.gaussian_process import inverse_of

# The variance of the log-odds is this many times the kernel's.
AMPLITUDE = 6.0
# Newton's method ends when no log-odds change by more than this.
TOLERANCE, MAX_STEPS, MAX_HALVINGS = 0.01, 30, 10


class Mode(NamedTuple):
    """The most probable log-odds of one class, which are ``covariance @ duals + intercept``."""

    duals: Floats
    intercept: float
    odds: Floats
    loss: float
    curvatures: Floats
    # The Cholesky factor of the covariance plus the inverse curvatures.
    factor: Floats


def mode(covariance: Floats, members: Floats, weights: Floats) -> Mode:
    """Newton's method on the posterior, given which rows are `members` of the class."""
    intercept = math.log((weights @ members + 0.5) / (weights @ (1 - members) + 0.5))
    duals, odds = np.zeros(len(members)), np.full(len(members), intercept)
    loss = -weights @ log_expit((2 * members - 1) * odds)
    for _ in range(MAX_STEPS):
        shares = expit(odds)
        curvatures = np.maximum(weights * shares * (1 - shares), 1e-10)
        shifted = covariance.copy()
        shifted.flat[:: len(members) + 1] += 1 / curvatures
        # The transpose is the same matrix in the order that LAPACK takes without a copy.
        factor = cholesky(shifted.T, lower=True, overwrite_a=True, check_finite=False)
        working = odds - intercept + weights * (members - shares) / curvatures
        step = cho_solve((factor, True), working, check_finite=False) - duals
        change = covariance @ step
        for _ in range(MAX_HALVINGS):
            fit = weights @ log_expit((2 * members - 1) * (odds + change))
            if (next_loss := (duals + step) @ (odds + change - intercept) / 2 - fit) <= loss:
                break
            step, change = step / 2, change / 2
        duals, odds, loss = duals + step, odds + change, next_loss
        if np.abs(change).max() < TOLERANCE:
            break
    return Mode(duals, intercept, odds, loss, curvatures, factor)


def memberships(y: Indices) -> Floats:
    """For each class that occurs, which rows are in it. Of two, only the second needs a process."""
    classes = np.unique(y)
    return (y == classes[1 if len(classes) == 2 else 0 :, None]).astype(np.float64)


def logistic_likelihood(covariance: Floats, y: Indices) -> tuple[float, Floats]:
    """The `Likelihood` of independent processes, for each class against the rest."""
    covariance = AMPLITUDE * covariance
    loss, excess = 0.0, np.zeros_like(covariance)
    for members in memberships(y):
        found = mode(covariance, members, np.ones(len(y)))
        loss += found.loss + np.log(found.factor.diagonal() * found.curvatures**0.5).sum()
        inverse = inverse_of(found.factor)
        # The covariance also moves the mode, and with it the curvatures.
        by_odds = (1 - inverse.diagonal() / found.curvatures) * (expit(found.odds) - 0.5)
        half = np.outer(found.duals, found.duals / 2 + by_odds - inverse @ (covariance @ by_odds))
        excess += inverse - half - half.T
    return loss, AMPLITUDE * excess
