"""What stands for a missing value: marks such as "NA", and codes such as -9999."""

from collections.abc import Collection, Iterable
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd

from eca_core.numerics import Floats
from eca_core.tables.cells.values import as_either_number
from eca_core.tracing import is_traced

_SPREADSHEET_ERRORS = (
    *("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!"),
    *("#NV", "#WERT!", "#BEZUG!", "#ZAHL!", "#VALEUR!", "#NOMBRE!", "#N/D", "#¡DIV/0!", "#¡VALOR!"),
)
MISSING_MARKS = (
    *("NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "<NA>", "?"),
    *_SPREADSHEET_ERRORS,
)
NINES = [float("9" * digits + end) for digits in range(2, 10) for end in ("", ".9", ".99")]
_FEWEST_VALUES = 3
# A positive code that does not repeat must lie this many times further out.
_TIMES_FURTHER = 10


def missing_numbers(marks: Iterable[str]) -> list[float]:
    """The marks that are numbers, which a file may spell in another way: -999 as -999.0."""
    numbers = map(as_either_number, marks)
    return [number for number in numbers if number is not None and not np.isnan(number)]


def without_marked(table: pd.DataFrame, marks: Collection[str]) -> pd.DataFrame:
    """The table in which the cells that hold one of the user's marks are missing."""
    return table.mask(table.isin([*marks, *missing_numbers(marks)])) if marks else table


def are_codes(values: Floats) -> np.ndarray:
    """For each value, whether it is all nines, and lies well outside the range of the others."""
    is_nines = np.isin(np.abs(values), NINES)
    if (others := values[~is_nines & ~np.isnan(values)]).size < _FEWEST_VALUES:
        return np.zeros(len(values), bool)
    below, above = _well_outside(others.min(), others.max())
    return is_nines & ((values < below) | (values > above))


def code_limits(matrix: Floats) -> Floats:
    """For each column, the highest negative and the lowest positive number that is a code there.

    A count may well be 99 where most are 0. So a positive code must repeat in some column, or lie
    much further out in a column that does not start at 0.
    """
    low, high = np.fmin.reduce(matrix, axis=0), np.fmax.reduce(matrix, axis=0)
    repeated = np.inf
    for at in np.flatnonzero(np.isin(-low, NINES) | np.isin(high, NINES)):
        column = matrix[:, at]
        others = column[~np.isin(np.abs(column), NINES) & ~np.isnan(column)]
        if len(others) >= _FEWEST_VALUES:
            low[at], high[at] = others.min(), others.max()
            codes, counts = np.unique(column[are_codes(column)], return_counts=True)
            repeated = codes[(codes > 0) & (counts >= _FEWEST_VALUES)].min(initial=repeated)
    below, above = _well_outside(low, high)
    # Where -99 is a real value of other columns, its sign alone does not make it a code.
    cells = matrix[(matrix <= -NINES[0]) & (matrix >= below)]
    real = cells[np.isin(-cells, NINES)].min(initial=0)
    below = np.minimum(below, np.maximum(real, low - (high - low)))
    surely = np.where(low == 0, np.inf, _TIMES_FURTHER * np.maximum(above, -below))
    above = np.maximum(above, np.minimum(surely, np.nextafter(repeated, 0)))
    nines = np.array([*NINES, np.inf])
    first = nines[np.searchsorted(NINES, [-below, above], side="right")]
    return first * [[-1], [1]]


def without_codes(matrix: Any, limits: Floats) -> Any:
    """A matrix, which may be traced, with NaN for its codes: itself, if it has none."""
    is_code = (matrix <= limits[0]) | (matrix >= limits[1])
    if is_traced(matrix):
        sizes = np.abs(matrix)
        is_nines = reduce(np.logical_or, (sizes == nines for nines in NINES))
        return np.where(is_code & is_nines, np.nan, matrix)
    is_code[is_code] = np.isin(np.abs(matrix[is_code]), NINES)
    return np.where(is_code, np.nan, matrix) if is_code.any() else matrix


def _well_outside(low: Any, high: Any) -> tuple[Any, Any]:
    """Where the values start that are far below and far above a range."""
    return np.where(low >= 0, 0, low - (high - low)), 2 * high + (high - low)
