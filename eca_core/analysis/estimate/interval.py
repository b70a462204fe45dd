"""The interval of a nested estimate's score."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from eca_core.analysis.results.intervals import Design
from eca_core.analysis.statistics import wilson_interval
from eca_core.numerics import Floats
from eca_core.targets.measures import UNDEFINED, balanced_share, share
from eca_core.targets.scorers import SHARE, range_of

STUDENT = "Student's t over the outer folds, with Nadeau and Bengio's correction for their overlap"
JACKKNIFE = ", from a jackknife of the pooled score"
WILSON = ", widened where needed to hold Wilson's interval for the rows"
UNSEEN = ", widened for the mistakes that so few rows may hide"
OF_METRIC = STUDENT + JACKKNIFE + ", widened where needed to hold the interval for the rows"
OF_SITES = "Student's t over the sites, widened where needed to hold the interval for the rows"


def pseudo_values(score_of: Callable[[list[Any]], float], folds: Sequence[Any]) -> Floats:
    """Each fold's part in a pooled score, by the jackknife.

    For a mean over the rows of equally large folds, these are the folds' own scores. Unlike
    those, they are also meaningful for a fold that lacks a class.
    """
    without = [score_of([*folds[:i], *folds[i + 1 :]]) for i in range(len(folds))]
    return len(folds) * score_of(list(folds)) - (len(folds) - 1) * np.array(without)


def interval_of(
    score: float, margin: float, scoring: Any, trials: float, confidence: float
) -> tuple[float, float]:
    """The bounds around a nested estimate, from the `margin` that its folds give.

    `scoring` is the user's argument. Nothing is assumed about a callable, whatever its name.
    `trials` is the effective number of tested rows.
    """
    low, high = (-math.inf, math.inf) if math.isnan(margin) else (score - margin, score + margin)
    least, most = range_of(scoring)
    if (least, most) == SHARE:
        # A few folds can agree by chance, which would make the interval shrink to a point.
        narrowest = wilson_interval(score, trials, confidence)
        low, high = min(low, narrowest[0]), max(high, narrowest[1])
    return max(low, least), min(high, most)


def interval_method(scoring: Any, is_pooled: bool) -> str:
    """How a nested estimate's bounds were made, in words."""
    return STUDENT + JACKKNIFE * is_pooled + WILSON * (range_of(scoring) == SHARE)


def effective_trials(out_of_fold: pd.DataFrame, scoring: Any, confidence: float) -> float:
    """The effective number of tested rows. For any score but accuracy, rare classes limit it."""
    labels = pd.factorize(out_of_fold["label"])[0]
    hits = (out_of_fold["label"] == out_of_fold["prediction"]).to_numpy()
    measure = UNDEFINED if scoring == "accuracy" else balanced_share(hits, labels)
    return Design.of(out_of_fold).trials(
        share(hits) if measure is UNDEFINED else measure, confidence
    )
