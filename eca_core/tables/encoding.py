"""Imputing and the encoding of categories, learned from the training rows of a fold."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import cycle
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import chdtrc
from scipy.stats import false_discovery_control

from eca_core.numerics import Floats, Indices
from eca_core.tables.effects import code_count, cross_fitted_effects, effects, smoothing
from eca_core.tables.limits import MAX_CATEGORIES
from eca_core.tracing import is_traced, lookup

_FALSE_DISCOVERY_RATE = 0.05
_FEWEST_MISSING = 3
# A float target with more distinct values than this is taken for amounts.
_MOST_LEVELS = 10
# Beside its effect, a category gets an indicator if it has this share of the rows, and so many.
_COMMON_SHARE, _COMMON_ROWS = 0.02, 10


@dataclass(frozen=True, eq=False)
class Encoding:
    """Makes the matrix that `TypeColumns` gives finite.

    A missing number becomes the median of the training rows. A column of categories becomes one
    indicator for each; an unseen or missing category sets none of them. Where it depends on the
    target whether a column's cell is missing, one more indicator says so. These outputs are in the
    order of the columns.

    Of more than 32 categories, only the common ones get an indicator. The last outputs then give
    every category's shrunk effect on the amount, or on the share of each class.

    Parameters
    ----------
    source : ndarray of shape (outputs,)
        The input column of each output column. Every input column occurs.
    indicator : ndarray of bool, of shape (outputs,)
        Whether the output column indicates a category, or that the cell is missing.
    value : ndarray of shape (outputs,)
        The code of that category, or NaN for the indicator of a missing cell. For any other output
        column, the number that stands in for a missing one.
    effects : ndarray of shape (codes + 1, last outputs)
        The value of each code in those outputs. The last row, of zeros, is for any other cell.
    """

    source: Indices
    indicator: np.ndarray
    value: Floats
    effects: Floats

    @classmethod
    def learn(
        cls, matrix: Floats, categorical: Iterable[int] = (), y: ArrayLike | None = None
    ) -> Self:
        """Learn from training rows, in which the columns at `categorical` hold codes.

        Without their labels or amounts `y`, there are no effects, and no indicators of missing
        cells. The 32 commonest categories then get an indicator.
        """
        counted = {position: _count(matrix[:, position]) for position in sorted(categorical)}
        many = [] if y is None else [at for at in counted if len(counted[at][0]) > MAX_CATEGORIES]
        fewest = max(_COMMON_ROWS, _COMMON_SHARE * len(matrix))
        kept = {at: _commonest(*own, fewest if at in many else 0) for at, own in counted.items()}
        widths = np.ones(matrix.shape[1], dtype=np.intp)
        widths[list(kept)] = [len(codes) for codes in kept.values()]
        source = np.repeat(np.arange(matrix.shape[1]), widths)
        indicator = np.isin(source, list(kept))
        value = _medians(matrix)[source]
        if kept:
            value[indicator] = np.concatenate(list(kept.values()))
        if y is not None and len(marked := _informatively_missing(matrix, np.asarray(y))):
            after = np.cumsum(widths)[marked]
            source = np.insert(source, after, marked)
            indicator, value = np.insert(indicator, after, True), np.insert(value, after, np.nan)
        if not many:
            return cls(source, indicator, value, np.zeros((1, 0)))
        size, targets = code_count(matrix[:, many]), _targets(np.asarray(y))
        table = [
            effects(column, target, size + 1, smoothing(column, target))
            for column in matrix[:, many].T
            for target in targets
        ]
        return cls(
            np.append(source, np.repeat(many, len(targets))),
            np.pad(indicator, (0, len(table))),
            np.pad(value, (0, len(table)), constant_values=size),
            np.column_stack(table),
        )

    def __call__(self, matrix: Floats) -> Floats:
        """The encoded rows: `matrix` itself, if it holds no categories and nothing is missing."""
        codes, last = self.effects.shape
        if not (last or self.indicator.any()):
            missing = np.isnan(matrix)
            may_lack = len(self.source) and (is_traced(matrix) or missing.any())
            return np.where(missing, self.value, matrix) if may_lack else matrix
        cells = matrix.take(self.source, axis=1)
        missing = np.isnan(cells)
        is_set = (cells == self.value) | (missing & np.isnan(self.value))
        encoded = np.where(self.indicator, is_set, np.where(missing, self.value, cells))
        if not last:
            return encoded
        cells = encoded[:, -last:]
        rows = np.where((cells >= 0) & (cells < codes), cells, codes - 1.0)
        found = lookup(self.effects.ravel(), (rows * last + np.arange(last)).astype(np.int64))
        return np.hstack([encoded[:, :-last], found])

    def of_training_rows(self, matrix: Floats, y: ArrayLike | None) -> Floats:
        """The encoded rows for a learner to fit on. No row's effects come from its own `y`."""
        encoded = self(matrix)
        if last := self.effects.shape[1]:
            for output, target in zip(range(-last, 0), cycle(_targets(np.asarray(y)))):
                encoded[:, output] = cross_fitted_effects(matrix[:, self.source[output]], target)
        return encoded


def _informatively_missing(matrix: Floats, y: np.ndarray) -> Indices:
    """The columns whose missing cells depend on the target, by a chi-squared test.

    An indicator for every column with gaps would double a wide table with noise. The false
    discovery rate is controlled as by Benjamini and Hochberg (1995).
    """
    missing = np.isnan(matrix)
    if not missing.any():
        return np.empty(0, dtype=np.intp)
    shares = missing.mean(axis=0)
    tested = np.flatnonzero((shares > 0) & (shares < 1))
    missing, shares, strata = missing[:, tested], shares[tested], _strata(y)
    deviation = sum(len(rows) * (missing[rows].mean(axis=0) - shares) ** 2 for rows in strata) / (
        shares * (1 - shares)
    )
    p_values = chdtrc(max(len(strata) - 1, 1), deviation)
    # With fewer missing cells, the chi-squared distribution is too poor an approximation.
    p_values[missing.sum(axis=0) < _FEWEST_MISSING] = 1
    return tested[false_discovery_control(p_values) <= _FALSE_DISCOVERY_RATE]


def _are_amounts(y: np.ndarray) -> bool:
    return y.dtype.kind == "f" and len(np.unique(y)) > _MOST_LEVELS


def _strata(y: np.ndarray) -> list[Indices]:
    """The rows of each class or, for amounts, of each quartile."""
    if _are_amounts(y):
        y = np.searchsorted(np.quantile(y, [0.25, 0.5, 0.75]), y)
    values, codes = np.unique(y, return_inverse=True)
    return [np.flatnonzero(codes == code) for code in range(len(values))]


def _targets(y: np.ndarray) -> list[Floats]:
    """The amounts, or an indicator of each of the commonest classes. Of two, one is enough."""
    if _are_amounts(y):
        return [y]
    codes = np.unique(y, return_inverse=True)[1]
    classes = _commonest(*_count(codes.astype(np.float64)))
    return [(codes == code).astype(np.float64) for code in classes[int(len(classes) == 2) :]]


def _count(column: Floats) -> tuple[Floats, Indices]:
    return np.unique(column[~np.isnan(column)], return_counts=True)


def _commonest(codes: Floats, counts: Indices, fewest: float = 0) -> Floats:
    if not len(codes):
        return np.array([-1.0])  # No cell has this code, so the indicator is all zeros.
    commonest = np.sort(np.argsort(-counts, kind="stable")[:MAX_CATEGORIES])
    return codes[commonest[counts[commonest] >= fewest]]


def _medians(matrix: Floats) -> Floats:
    """`np.nanmedian` of each column, several times as fast, and 0 for an empty one."""
    ordered = np.sort(matrix, axis=0)
    counts = len(matrix) - np.isnan(ordered).sum(axis=0)
    columns = np.arange(matrix.shape[1])
    middle = ordered[(counts - 1) // 2, columns] / 2 + ordered[counts // 2, columns] / 2
    return np.where(counts > 0, middle, 0.0)
