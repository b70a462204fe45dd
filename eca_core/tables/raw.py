"""Tables before their columns are typed: a DataFrame, or an array of two dimensions."""

from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse

from eca_core.tables.limits import check_size
from eca_core.tables.names import distinct_names

Table: TypeAlias = pd.DataFrame | np.ndarray


def as_table(X: Any) -> Table:
    """`X` as a DataFrame or a two-dimensional array, without a copy where it already is one."""
    if sparse.issparse(X):
        _check_shape(X.shape, is_sparse=True)
        X = X.toarray()
    elif hasattr(X, "to_pandas"):
        X = X.to_pandas()
    table = X if isinstance(X, pd.DataFrame) else _as_array(X)
    _check_shape(table.shape)
    if any(dtype.kind == "c" for dtype in set(column_dtypes(table))):
        raise ValueError(
            "Complex data not supported: give the real and imaginary parts as separate columns."
        )
    return table


def take_rows(table: Table, indices: ArrayLike) -> Table:
    """The rows at these positions."""
    positions = np.asarray(indices)
    return table.iloc[positions] if isinstance(table, pd.DataFrame) else table[positions]


def take_columns(table: Table, positions: np.ndarray) -> Table:
    """The columns at these positions, without a copy if that is all of them in order."""
    if np.array_equal(positions, np.arange(table.shape[1])):
        return table
    return table.iloc[:, positions] if isinstance(table, pd.DataFrame) else table[:, positions]


def column_dtypes(table: Table) -> list[Any]:
    """The dtype of each column."""
    if isinstance(table, pd.DataFrame):
        return table.dtypes.tolist()
    return [table.dtype] * table.shape[1]


def column_names(table: Table) -> list[str]:
    """A different name for each column."""
    if not isinstance(table, pd.DataFrame):
        return [f"x{position}" for position in range(table.shape[1])]
    return distinct_names(table.columns.tolist())


def _as_array(X: Any) -> Table:
    if isinstance(X, np.ma.MaskedArray):
        return np.where(X.mask, np.nan if X.dtype.kind in "biuf" else None, X.data)  # type: ignore[arg-type]
    try:
        array = np.asarray(X)
    except ValueError as error:
        raise ValueError("The rows of X differ in length; give every row every column.") from error
    if array.dtype.names:
        return pd.DataFrame(array)
    if array.dtype.kind in "SU" and isinstance(X, list | tuple):
        # One piece of text in a list would turn all its numbers, and NaN, into text.
        return np.array(X, dtype=object)
    return array


def _check_shape(shape: tuple[int, ...], is_sparse: bool = False) -> None:
    if len(shape) != 2:
        raise ValueError(
            f"X must be a table of rows and columns, but its shape is {shape}. Reshape your data: "
            "X.reshape(1, -1) makes one row, X.reshape(-1, 1) one column, and "
            "X.reshape(len(X), -1) flattens each sample."
        )
    for count, unit in zip(shape, ("sample", "feature"), strict=True):
        if count == 0:
            raise ValueError(f"X has 0 {unit}(s) (shape={shape}) while a minimum of 1 is required.")
    check_size(*shape, sparse=is_sparse)
