"""Measures of predictions, each with the influence of every row on it.

A row's influence is the derivative of the measure by the row's weight. The squares of the
influences add up to the measure's variance, and so do those of their sums over groups of rows.
This is the infinitesimal jackknife.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from eca_core.numerics import Floats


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
    return mean_of(shares) if len(shares) > 1 else UNDEFINED


def mean_of(shares: Sequence[Measure]) -> Measure:
    if not (defined := [own[:3] for own in shares if own is not UNDEFINED]):
        return UNDEFINED
    return Measure(*(np.mean(part, axis=0) for part in zip(*defined, strict=True)))


def log_mean(losses: Floats) -> Measure:
    if not (mean := losses.mean()):
        return Measure(-math.inf, np.zeros(len(losses)))
    return Measure(math.log(mean), (losses / mean - 1) / len(losses))
