"""Takes the cells out of a table: plain numbers as one block, and other columns one by one."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from eca_core.numerics import Floats
from eca_core.tables.cells.values import is_blank
from eca_core.tables.raw import Table, column_dtypes, take_columns

_NUMBER_TYPES = {"boolean", "empty", "floating", "integer", "mixed-integer-float"}


class Column(NamedTuple):
    """A column as `values[codes]`, so that repeated text is read once. Missing cells have -1."""

    position: int
    values: list[Any]
    codes: np.ndarray

    def spread(self, numbers: Sequence[float | None]) -> Floats:
        """One number for each row, given one for each of `values`."""
        return np.array([*numbers, np.nan], dtype=np.float64)[self.codes]

    def first_row(self, index: int) -> int:
        """Where `values[index]` first occurs."""
        return int(np.argmax(self.codes == index))

    def has_text(self) -> bool:
        return any(isinstance(value, str) for value in self.values)


def are_numeric(table: Table) -> np.ndarray:
    """For each column, whether its cells can be cast to floats without a look at each."""
    dtypes = column_dtypes(table)
    numeric = np.array([dtype.kind in "biuf" for dtype in dtypes])
    objects = np.flatnonzero([dtype == np.object_ for dtype in dtypes])
    if not len(objects):
        return numeric
    cells = np.asarray(take_columns(table, objects))
    numeric[objects] = [infer_dtype(column, skipna=True) in _NUMBER_TYPES for column in cells.T]
    return numeric


def as_floats(table: Table) -> Floats:
    """Columns for which `are_numeric` holds, as a matrix."""
    if isinstance(table, pd.DataFrame) and np.dtype(object) not in set(column_dtypes(table)):
        return table.to_numpy(dtype=np.float64, na_value=np.nan)
    cells = np.asarray(table)
    if cells.dtype == object:
        cells = np.where(pd.isna(cells), np.nan, cells)
    return cells.astype(np.float64, copy=False) if cells.size else np.empty(cells.shape)


def read_columns(table: Table, positions: Iterable[int]) -> Iterator[Column]:
    """The columns at these positions, in which blank text is missing."""
    for position in map(int, positions):
        cells = pd.Series(
            table.iloc[:, position] if isinstance(table, pd.DataFrame) else table[:, position]
        )
        if cells.dtype != object or infer_dtype(cells, skipna=True) == "string":
            codes, distinct = pd.factorize(cells)
            values = distinct.tolist()
        else:
            # Mixed cells may be unhashable, or equal but differently spelled, like 1 and True.
            present = cells.notna().to_numpy()
            codes, values = _positions_among(present), cells[present].tolist()
        filled = np.array([not is_blank(value) for value in values], dtype=bool)
        codes = np.append(_positions_among(filled), -1)[codes]
        yield Column(position, list(compress(values, filled)), codes)


def _positions_among(kept: np.ndarray) -> np.ndarray:
    return np.where(kept, np.cumsum(kept) - 1, -1)
