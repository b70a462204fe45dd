"""Imputing and one-hot encoding, learned from the training rows of a fold."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import chdtrc
from scipy.stats import false_discovery_control

from eca_core.numerics import Floats, Indices
from eca_core.tables.limits import MAX_CATEGORIES

_FALSE_DISCOVERY_RATE = 0.05
_FEWEST_MISSING = 3
# A float target with more distinct values than this is taken for amounts.
_MOST_LEVELS = 10


@dataclass(frozen=True, eq=False)
class Encoding:
    """Makes the matrix that `TypeColumns` gives finite, column by column and in column order.

    A missing number becomes the median of the training rows. A column of categories becomes one
    indicator for each of its 32 commonest; a rarer, unseen or missing category sets none of them.
    Where it depends on the target whether a column's cell is missing, one more indicator says so.

    Parameters
    ----------
    source : ndarray of shape (outputs,)
        The input column of each output column. Every input column occurs.
    indicator : ndarray of bool, of shape (outputs,)
        Whether the output column indicates a category, or that the cell is missing.
    value : ndarray of shape (outputs,)
        The code of that category, or NaN for the indicator of a missing cell. For any other output
        column, the number that stands in for a missing one.
    """

    source: Indices
    indicator: np.ndarray
    value: Floats

    @classmethod
    def learn(
        cls, matrix: Floats, categorical: Iterable[int] = (), y: ArrayLike | None = None
    ) -> Self:
        """Learn from training rows, in which the columns at `categorical` hold codes.

        Without their labels or amounts `y`, no column gets an indicator of missing cells.
        """
        kept = {position: _commonest(matrix[:, position]) for position in sorted(categorical)}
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
        return cls(source, indicator, value)

    def __call__(self, matrix: Floats) -> Floats:
        """The encoded rows: `matrix` itself, if it needs no indicators and nothing is missing."""
        if not self.indicator.any():
            missing = np.isnan(matrix)
            return np.where(missing, self.value, matrix) if missing.any() else matrix
        encoded = matrix.take(self.source, axis=1)
        missing = np.isnan(encoded)
        is_set = (encoded == self.value) | (missing & np.isnan(self.value))
        np.copyto(encoded, self.value, where=missing)
        np.copyto(encoded, is_set, where=self.indicator)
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


def _strata(y: np.ndarray) -> list[Indices]:
    """The rows of each class or, for amounts, of each quartile."""
    values, codes = np.unique(y, return_inverse=True)
    if y.dtype.kind == "f" and len(values) > _MOST_LEVELS:
        codes = np.searchsorted(np.quantile(y, [0.25, 0.5, 0.75]), y)
    return [np.flatnonzero(codes == code) for code in np.unique(codes)]


def _commonest(column: Floats) -> Floats:
    codes, counts = np.unique(column[~np.isnan(column)], return_counts=True)
    if not len(codes):
        return np.array([-1.0])  # No cell has this code, so the indicator is all zeros.
    return codes[np.sort(np.argsort(-counts, kind="stable")[:MAX_CATEGORIES])]


def _medians(matrix: Floats) -> Floats:
    """`np.nanmedian` of each column, several times as fast, and 0 for an empty one."""
    ordered = np.sort(matrix, axis=0)
    counts = len(matrix) - np.isnan(ordered).sum(axis=0)
    columns = np.arange(matrix.shape[1])
    middle = ordered[(counts - 1) // 2, columns] / 2 + ordered[counts // 2, columns] / 2
    return np.where(counts > 0, middle, 0.0)
