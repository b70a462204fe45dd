"""Gaussian affinities, with a width for each row that gives it a chosen number of neighbours."""

import numpy as np

from eca_core.numerics.arrays import Floats
from eca_core.numerics.sharing import shared

ENTROPY_TOLERANCE = 1e-6
MAX_STEPS = 60
# Weights further below the largest change no sum, and subnormal numbers are slow to multiply.
LOWEST_EXPONENT = -60.0


@shared
def conditional_affinities(squared_distances: Floats, perplexity: float) -> Floats:
    """The chance that each row picks each other row as its neighbour, at a given perplexity.

    A row that cannot reach the perplexity comes as near as it can: it spreads evenly over all
    other rows, or over those that tie for nearest.

    Parameters
    ----------
    squared_distances : ndarray of shape (rows, rows)
        Of at least two rows.
    perplexity : float
        The effective number of neighbours, at least 1.

    Returns
    -------
    ndarray of shape (rows, rows)
        Each row sums to 1, and the diagonal is zero.

    References
    ----------
    Hinton and Roweis (2002). Stochastic neighbor embedding. NIPS 15.
    """
    if not perplexity >= 1:
        raise ValueError(f"perplexity must be at least 1, not {perplexity!r}.")
    rows = len(squared_distances)
    others = ~np.eye(rows, dtype=bool)
    gaps = np.asarray(squared_distances, dtype=np.float64)[others].reshape(rows, rows - 1)
    gaps -= gaps.min(axis=1, keepdims=True)
    affinities = np.zeros((rows, rows))
    affinities[others] = _calibrate(gaps, perplexity).ravel()
    return affinities


def _calibrate(gaps: Floats, perplexity: float) -> Floats:
    """Newton's method on each row's log precision, kept inside a shrinking bracket."""
    if perplexity >= gaps.shape[1]:
        return np.full(gaps.shape, 1 / gaps.shape[1])
    reach = np.partition(gaps, int(perplexity), axis=1)[:, int(perplexity)]
    ties = (gaps == 0).sum(axis=1, keepdims=True)
    chances = (gaps == 0) / ties
    unsettled = np.flatnonzero(ties < perplexity)
    log_precision = 1 - np.log(reach[unsettled])
    low, high = log_precision - 40, log_precision + 40
    for _ in range(MAX_STEPS):
        exponents = np.maximum(gaps[unsettled] * -np.exp(log_precision)[:, None], LOWEST_EXPONENT)
        weights = np.exp(exponents)
        total = weights.sum(axis=1)
        weights /= total[:, None]
        chances[unsettled] = weights
        weights *= exponents
        mean = weights.sum(axis=1)
        excess = np.log(total / perplexity) - mean
        keep = np.abs(excess) > ENTROPY_TOLERANCE
        if not keep.any():
            break
        low, high = (
            np.where(excess > 0, log_precision, low),
            np.where(excess > 0, high, log_precision),
        )
        slope = np.maximum(np.vecdot(weights, exponents) - mean**2, 1e-12)
        guess = log_precision + np.clip(excess / slope, -3, 3)
        guess = np.where((low < guess) & (guess < high), guess, (low + high) / 2)
        unsettled, log_precision, low, high = unsettled[keep], guess[keep], low[keep], high[keep]
    return chances
