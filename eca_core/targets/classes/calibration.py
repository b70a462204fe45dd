"""Temperature scaling: one exponent that makes a classifier's probabilities honest.

Guo, Pleiss, Sun and Weinberger (2017). On calibration of modern neural networks. ICML.
"""

from collections.abc import Iterable

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

from eca_core.numerics import Floats, Indices
from eca_core.targets.output import Blend

# Wide, because a softmax of decision values may be on any scale.
EXPONENTS = np.geomspace(2.0**-7, 2.0**11, 28).astype(np.float32)
# What a sample of the rows may do to a calibrated model. The first leaves it as it is.
RESAMPLED_EXPONENTS = np.exp2([0, -1, 1, -2, 2, -4, 4, 7], dtype=np.float32)
# The members of an ensemble are calibrated already, so their mean needs less.
BLEND_EXPONENTS = 1 / 16, 32


def sharpen(probabilities: Floats, exponent: float) -> Floats:
    """Raise probabilities to a power and normalise them; the most probable class stays so."""
    odds = np.exp(exponent * _log_odds(probabilities))
    return odds / odds.sum(axis=-1, keepdims=True)


def combine(predictions: Iterable[Floats], weights: Iterable[float], floor: float) -> Floats:
    """The weighted geometric mean of the members' probabilities, each raised by `floor`."""
    product = 1.0
    for probabilities, weight in zip(predictions, weights, strict=True):
        product = product * (probabilities + floor / probabilities.shape[1]) ** weight
    return product / np.sum(product, axis=1, keepdims=True)


def brier_by_exponent(
    probabilities: Floats,
    codes: Indices,
    weights: Floats,
    smoothing: float,
    exponents: Floats = EXPONENTS,
) -> Floats:
    """The weighted sum of the rows' Brier losses, from 0 to 1 each, at each exponent.

    `probabilities` has the shape (models, rows, classes), and the result (models, exponents). If
    `weights` has several columns, they give a third axis.

    `smoothing` is the share of each label that is spread over all classes. Without it, a classifier
    that made no mistake on a few rows would be made certain.
    """
    log_odds = np.ascontiguousarray(_log_odds(probabilities).mT, np.float32)
    odds = exponents[:, None, None] * log_odds[:, None]
    # The floor keeps clear of subnormal numbers, which are slow.
    np.exp(np.maximum(odds, -30, out=odds), out=odds)
    totals = odds.sum(axis=2)
    squares = np.einsum("mecr,mecr->mer", odds, odds) / totals**2
    right = odds[:, :, codes, np.arange(len(codes))] / totals
    return ((squares + 1) / 2 - (1 - smoothing) * right - smoothing / odds.shape[2]) @ weights


def best_exponent(probabilities: Floats, codes: Indices, weights: Floats) -> float:
    """The exponent with the least log loss, as if two more rows had labels drawn by chance."""
    log_odds, smoothing = _log_odds(probabilities), 2 / (len(codes) + 2)

    def loss(log_exponent: float) -> float:
        logs = log_softmax(np.exp(log_exponent) * log_odds, axis=1)
        right = logs[np.arange(len(codes)), codes]
        return -weights @ ((1 - smoothing) * right + smoothing * logs.mean(axis=1))

    return float(np.exp(minimize_scalar(loss, bounds=np.log(BLEND_EXPONENTS)).x))


def _log_odds(probabilities: Floats) -> Floats:
    logs = np.log(np.maximum(probabilities, 1e-300, dtype=np.float64))
    return logs - logs.max(axis=-1, keepdims=True)


def blended(blend: Blend, probabilities: Iterable[Floats]) -> Floats:
    """An ensemble's probabilities, from those of each member."""
    calibrated = map(sharpen, probabilities, blend.exponents)
    mean = sharpen(combine(calibrated, blend.weights, blend.floor), blend.exponent)
    if not blend.offsets:
        return mean
    logs = blend.slope * _log_odds(mean) + np.asarray(blend.offsets)
    odds = np.exp(logs - logs.max(axis=-1, keepdims=True))
    return odds / odds.sum(axis=-1, keepdims=True)
