"""The usual measures of predictions, each with the influence of every row on it.

A row's influence is the derivative of the measure by the row's weight. The squares of the
influences add up to the measure's variance, and so do those of their sums over groups of rows.
This is the infinitesimal jackknife.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.stats import rankdata

from eca_core.numerics import Floats, Indices

NAMES = {
    "accuracy": "accuracy",
    "balanced_accuracy": "balanced accuracy",
    "roc_auc": "AUC",
    "average_precision": "average precision",
    "brier_score": "Brier score",
    "sensitivity": "sensitivity",
    "specificity": "specificity",
    "ppv": "positive predictive value",
    "npv": "negative predictive value",
    "rmse": "RMSE",
    "r2": "R²",
    "bias": "bias",
    "slope": "slope",
    "rpd": "RPD",
}
# What is given for each of two classes if neither is the positive one. The other two would repeat
# these: one class's specificity is the other's sensitivity.
BY_CLASS = {
    "sensitivity": "sensitivity",
    "ppv": "predictive value",
    "average_precision": "average precision",
}
# Errors that vary by less than this share of the amounts' spread vary by rounding alone.
EXACT = 1e-7


class Measure(NamedTuple):
    """The `value` of a measure, which is NaN if it is undefined, and each row's `influence`.

    A share has the `weights` with which the rows count in it. For any other measure, value and
    influence are on a scale on which its error is about symmetric, from which `shown` leads back.

    Rows without a mistake cannot show how much the measure varies. Then `unlucky` is the measure
    with one mistake added, and an interval must hold that one's too.
    """

    value: float
    influence: Floats
    weights: Floats | None = None
    shown: Callable[[Floats], Floats] = np.asarray
    unlucky: "Measure | None" = None


UNDEFINED = Measure(math.nan, np.empty(0))


def metric_name(metric: str) -> str:
    """A row of the metrics in words, such as "sensitivity for sick" for `sensitivity_sick`."""
    for kind, words in BY_CLASS.items():
        if metric.startswith(f"{kind}_"):
            return f"{words} for {metric.removeprefix(f'{kind}_')}"
    return NAMES[metric]


def class_measures(
    truth: Indices, predicted: Indices, probabilities: Floats, positive: int | None
) -> dict[str, Measure]:
    """The measures of a classifier. Classes are given as columns of the `probabilities`.

    Without a `positive` class, each class in `truth` is positive in turn, and the mean is taken.
    """
    present = np.unique(truth)
    is_class = truth[:, None] == np.arange(probabilities.shape[1])
    squares = (probabilities - is_class) ** 2
    losses = squares.sum(axis=1) if positive is None else squares[:, positive]
    tests = [
        binary_measures(is_class[:, code], predicted == code, probabilities[:, code])
        for code in (present if positive is None else [positive])
    ]
    measures = {name: _mean_of([own[name] for own in tests]) for name in tests[0]} | {
        "accuracy": share(truth == predicted),
        "balanced_accuracy": balanced_share(truth == predicted, truth),
        "brier_score": _brier_score(losses, worst=2 if positive is None else 1),
    }
    return {name: measures[name] for name in NAMES if name in measures}


def pair_measures(
    truth: Indices, predicted: Indices, probabilities: Floats, labels: Sequence[Any]
) -> dict[str, Measure]:
    """The measures for two `labels` of which neither is positive, named by class if it matters."""
    sides = [class_measures(truth, predicted, probabilities, code) for code in range(2)]
    # The two sides differ in these only if some rows have a label that the model does not know.
    return {
        "accuracy": sides[0]["accuracy"],
        "balanced_accuracy": sides[0]["balanced_accuracy"],
        "roc_auc": _mean_of([side["roc_auc"] for side in sides]),
        "brier_score": max((side["brier_score"] for side in sides), key=lambda own: own.value),
    } | {
        f"{kind}_{label}": side[kind]
        for kind in BY_CLASS
        for label, side in zip(labels, sides, strict=True)
    }


def binary_measures(actual: np.ndarray, called: np.ndarray, scores: Floats) -> dict[str, Measure]:
    """The measures of one class against the rest."""
    has_both = 0 < actual.sum() < len(actual)
    return {
        "roc_auc": _auc(actual, scores) if has_both else UNDEFINED,
        "average_precision": _average_precision(actual, scores) if has_both else UNDEFINED,
        "sensitivity": share(called, actual),
        "specificity": share(~called, ~actual),
        "ppv": share(actual, called),
        "npv": share(~actual, ~called),
    }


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
    error = _log_mean(errors**2)
    measures = dict.fromkeys(("rmse", "r2", "bias", "slope", "rpd"), UNDEFINED) | {
        "rmse": error._replace(shown=lambda v: np.exp(v / 2)),
        "bias": Measure(errors.mean(), (errors - errors.mean()) / count),
    }
    if not np.ptp(measured):
        return measures
    spread, squares = _log_mean(centred**2), centred @ centred
    unexplained = Measure(error.value - spread.value, error.influence - spread.influence)
    slope = centred @ (predicted - predicted.mean()) / squares
    off_line = predicted - predicted.mean() - slope * centred
    return measures | {
        "r2": unexplained._replace(shown=lambda v: -np.expm1(v)),
        "slope": Measure(slope, centred * off_line / squares),
        "rpd": unexplained._replace(shown=lambda v: np.exp(-v / 2) / math.sqrt(1 - 1 / count)),
    }


def share(hits: np.ndarray, among: np.ndarray | None = None) -> Measure:
    """The share of `hits` in all rows, or in those marked by `among`."""
    among = np.ones(len(hits), bool) if among is None else among
    if not among.any():
        return UNDEFINED
    value, weights = hits[among].mean(), among / among.sum()
    return Measure(value, weights * (hits - value), weights)


def balanced_share(hits: np.ndarray, classes: np.ndarray) -> Measure:
    """The mean of the classes' shares of hits. One class alone would make a guess look perfect."""
    shares = [share(hits, classes == label) for label in np.unique(classes)]
    return _mean_of(shares) if len(shares) > 1 else UNDEFINED


def _mean_of(shares: Sequence[Measure]) -> Measure:
    if not (defined := [own[:3] for own in shares if own is not UNDEFINED]):
        return UNDEFINED
    return Measure(*(np.mean(part, axis=0) for part in zip(*defined, strict=True)))


def _brier_score(losses: Floats, worst: float) -> Measure:
    def measure_of(own: Floats) -> Measure:
        return _log_mean(own)._replace(shown=lambda v: np.minimum(np.exp(v), worst))

    # A plain mistake costs about half of the worst loss. Equal losses hide one just as well.
    if losses.max() >= worst / 2 and np.ptp(losses):
        return measure_of(losses)
    unlucky = losses.copy()
    unlucky[losses.argmax()] = worst / 2 if losses.max() < worst / 2 else 0
    return measure_of(losses)._replace(unlucky=measure_of(unlucky))


def _log_mean(losses: Floats) -> Measure:
    if not (mean := losses.mean()):
        return Measure(-math.inf, np.zeros(len(losses)))
    return Measure(math.log(mean), (losses / mean - 1) / len(losses))


def _auc(actual: np.ndarray, scores: Floats) -> Measure:
    """The influences are the components of DeLong, DeLong and Clarke-Pearson (1988)."""
    below = rankdata(scores)
    for side in (actual, ~actual):
        below[side] = (below[side] - rankdata(scores[side])) / np.count_nonzero(~side)
    value = below[actual].mean()
    sizes = np.where(actual, actual.sum(), np.count_nonzero(~actual))
    return Measure(value, (np.where(actual, below, 1 - below) - value) / sizes, 0.5 / sizes)


def _average_precision(actual: np.ndarray, scores: Floats) -> Measure:
    level = np.unique(-scores, return_inverse=True)[1]
    gains, called = np.bincount(level, actual), np.bincount(level).cumsum()
    precision = gains.cumsum() / called
    value = min(1.0, gains @ precision / actual.sum())

    # A row also changes the precision at every positive row that scores no higher.
    def from_there_down(terms: Floats) -> Floats:
        return (gains * terms / called)[::-1].cumsum()[::-1][level]

    own = precision[level] - value + from_there_down(np.ones(len(gains)))
    influence = (actual * own - from_there_down(precision)) / actual.sum()
    return Measure(value, influence, actual / actual.sum())
