"""The measures of predicted amounts."""

import math

import numpy as np

from eca_core.numerics import Floats
from eca_core.targets.measures import UNDEFINED, Measure, log_mean

NAMES = {"rmse": "RMSE", "r2": "R²", "bias": "bias", "slope": "slope", "rpd": "RPD"}
# Errors that vary by less than this share of the amounts' spread vary by rounding alone.
EXACT = 1e-7


def amount_measures(measured: Floats, predicted: Floats) -> dict[str, Measure]:
    """The measures of a regressor."""
    # No measure depends on where zero lies, and far from it sums of products lose their digits.
    measured, predicted = measured - measured[0], predicted - measured[0]
    measures, errors = _amount_measures(measured, predicted), predicted - measured
    scale = float(measured.std() or np.abs(errors).max())
    spreads = np.abs(errors).std() / (scale or 1), np.abs(measures["slope"].influence).sum()
    if spreads[0] > EXACT and (spreads[1] > EXACT or not np.ptp(measured)):
        return measures
    missed = predicted.copy()
    missed[measured.argmin()] += scale
    unlucky = _amount_measures(measured, missed)
    return {
        name: own if own is UNDEFINED else own._replace(unlucky=unlucky[name])
        for name, own in measures.items()
    }


def _amount_measures(measured: Floats, predicted: Floats) -> dict[str, Measure]:
    count, errors, centred = len(measured), predicted - measured, measured - measured.mean()
    error = log_mean(errors**2)
    measures = dict.fromkeys(NAMES, UNDEFINED) | {
        "rmse": error._replace(shown=lambda v: np.exp(v / 2)),
        "bias": Measure(errors.mean(), (errors - errors.mean()) / count),
    }
    if not np.ptp(measured):
        return measures
    spread, squares = log_mean(centred**2), centred @ centred
    unexplained = Measure(error.value - spread.value, error.influence - spread.influence)
    slope = centred @ (predicted - predicted.mean()) / squares
    off_line = predicted - predicted.mean() - slope * centred
    return measures | {
        "r2": unexplained._replace(shown=lambda v: -np.expm1(v)),
        "slope": Measure(slope, centred * off_line / squares),
        "rpd": unexplained._replace(shown=lambda v: np.exp(-v / 2) / math.sqrt(1 - 1 / count)),
    }
