"""What stands for a missing value: marks such as "NA", and codes such as -9999."""

from collections.abc import Collection, Iterable

import numpy as np
import pandas as pd

from eca_core.numerics import Floats
from eca_core.tables.cells.values import as_either_number

_SPREADSHEET_ERRORS = (
    *("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!"),
    *("#NV", "#WERT!", "#BEZUG!", "#ZAHL!", "#VALEUR!", "#NOMBRE!", "#N/D", "#¡DIV/0!", "#¡VALOR!"),
)
MISSING_MARKS = (
    *("NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "<NA>", "?"),
    *_SPREADSHEET_ERRORS,
)
NINES = [float("9" * digits + end) for digits in range(2, 10) for end in ("", ".9", ".99")]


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
    if (others := values[~is_nines & ~np.isnan(values)]).size < 3:
        return np.zeros(len(values), bool)
    low, high = others.min(), others.max()
    is_below = (values < low - (high - low)) | ((values < 0) & (low >= 0))
    return is_nines & (is_below | (values > 2 * high + (high - low)))


def negative_codes(matrix: Floats) -> list[float]:
    """The negative numbers that are a code in every column that holds them.

    A positive one, such as 999, is too often a real value of some other column.
    """
    lowest = np.fmin.reduce(matrix, axis=0)
    suspects = np.unique(lowest[np.isin(-lowest, NINES)]).tolist()
    return [
        code
        for code in suspects
        if all(
            are_codes(column)[column == code].all()
            for column in matrix.T[lowest <= code]
            if code in column
        )
    ]
