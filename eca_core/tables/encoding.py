"""Imputing and one-hot encoding, learned from the training rows of a fold."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np

from eca_core.numerics import Floats, Indices
from eca_core.tables.limits import MAX_CATEGORIES


@dataclass(frozen=True, eq=False)
class Encoding:
    """Makes the matrix that `TypeColumns` gives finite, column by column and in column order.

    A missing number becomes the median of the training rows. A column of categories becomes one
    indicator for each of its 32 commonest; a rarer, unseen or missing category sets none of them.

    Parameters
    ----------
    source : ndarray of shape (outputs,)
        The input column of each output column. Every input column occurs.
    indicator : ndarray of bool, of shape (outputs,)
        Whether the output column indicates a category.
    value : ndarray of shape (outputs,)
        The code of that category, or else the number that stands in for a missing one.
    """

    source: Indices
    indicator: np.ndarray
    value: Floats

    @classmethod
    def learn(cls, matrix: Floats, categorical: Iterable[int] = ()) -> Self:
        """Learn from training rows, in which the columns at `categorical` hold codes."""
        kept = {position: _commonest(matrix[:, position]) for position in sorted(categorical)}
        widths = np.ones(matrix.shape[1], dtype=np.intp)
        widths[list(kept)] = [len(codes) for codes in kept.values()]
        source = np.repeat(np.arange(matrix.shape[1]), widths)
        indicator = np.isin(source, list(kept))
        value = _medians(matrix)[source]
        if kept:
            value[indicator] = np.concatenate(list(kept.values()))
        return cls(source, indicator, value)

    def __call__(self, matrix: Floats) -> Floats:
        """The encoded rows: `matrix` itself, if it has no categories and nothing is missing."""
        if not self.indicator.any():
            missing = np.isnan(matrix)
            return np.where(missing, self.value, matrix) if missing.any() else matrix
        encoded = matrix.take(self.source, axis=1)
        np.copyto(encoded, encoded == self.value, where=self.indicator)
        np.copyto(encoded, self.value, where=np.isnan(encoded))
        return encoded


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
