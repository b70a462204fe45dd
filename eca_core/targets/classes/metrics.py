"""The measures of predicted classes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.stats import rankdata

from eca_core.numerics import Floats, Indices
from eca_core.targets.measures import UNDEFINED, Measure, balanced_share, log_mean, mean_of, share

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
}
# What is given for each of two classes if neither is the positive one. The other two would repeat
# these: one class's specificity is the other's sensitivity.
BY_CLASS = {
    "sensitivity": "sensitivity",
    "ppv": "predictive value",
    "average_precision": "average precision",
}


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
    measures = {name: mean_of([own[name] for own in tests]) for name in tests[0]} | {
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
        "roc_auc": mean_of([side["roc_auc"] for side in sides]),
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


def _brier_score(losses: Floats, worst: float) -> Measure:
    def measure_of(own: Floats) -> Measure:
        return log_mean(own)._replace(shown=lambda v: np.minimum(np.exp(v), worst))

    # A plain mistake costs about half of the worst loss. Equal losses hide one just as well.
    if losses.max() >= worst / 2 and np.ptp(losses):
        return measure_of(losses)
    unlucky = losses.copy()
    unlucky[losses.argmax()] = worst / 2 if losses.max() < worst / 2 else 0
    return measure_of(losses)._replace(unlucky=measure_of(unlucky))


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
