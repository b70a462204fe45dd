"""Target encoding: how far the target's mean in each category lies from its overall mean.

The means are shrunk as by Micci-Barreca (2001), "A preprocessing scheme for high-cardinality
categorical attributes in classification and prediction problems", SIGKDD Explorations 3(1).
"""

import numpy as np
from scipy.special import fdtrc

from eca_core.numerics import Floats, Indices

FOLDS = 5
_SIGNIFICANCE = 0.05


def smoothing(column: Floats, target: Floats) -> float:
    """As how many rows the overall mean counts: the variance within categories over that between.

    These come from a one-way analysis of variance with random effects. If that finds no difference
    between the categories, the answer is infinite, so that noise is encoded as a constant.
    """
    known = ~np.isnan(column)
    codes, target = np.unique(column[known], return_inverse=True)[1], target[known]
    counts, target = np.bincount(codes), target - target.mean()
    rows, kinds, means = len(codes), len(counts), np.bincount(codes, target) / counts
    if not 1 < kinds < rows:
        return np.inf
    between = counts @ means**2 / (kinds - 1)
    within = np.square(target - means[codes]).sum() / (rows - kinds)
    if between <= within or (
        within and fdtrc(kinds - 1, rows - kinds, between / within) > _SIGNIFICANCE
    ):
        return np.inf
    usual_count = (rows - counts @ counts / rows) / (kinds - 1)
    return float(usual_count * within / (between - within))


def effects(column: Floats, target: Floats, size: int, smooth: float) -> Floats:
    """The shrunk effect of each of `size` codes, which is 0 for one that does not occur."""
    known = ~np.isnan(column)
    codes = column[known].astype(np.intp)
    counts = np.bincount(codes, minlength=size)
    sums = np.bincount(codes, target[known] - target.mean(), size)
    return sums / (np.maximum(counts, 1) + smooth)


def cross_fitted_effects(column: Floats, target: Floats) -> Floats:
    """Each row's effect as the other folds give it, so that its own target is not in it."""
    smooth, folds, size = smoothing(column, target), folds_of(len(column)), code_count(column)
    codes, encoded = np.nan_to_num(column, nan=size).astype(np.intp), np.zeros(len(column))
    for fold in range(FOLDS):
        own = folds == fold
        encoded[own] = effects(column[~own], target[~own], size + 1, smooth)[codes[own]]
    return encoded


def folds_of(rows: int) -> Indices:
    return np.random.default_rng(0).permutation(rows) % FOLDS


def code_count(cells: Floats) -> int:
    return int(np.nanmax(cells, initial=-1)) + 1
