"""Numbers such as -9999, which instruments and databases write where a value is missing."""

import numpy as np

from eca_core.numerics import Floats

NINES = [float("9" * digits + end) for digits in range(2, 10) for end in ("", ".9", ".99")]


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
