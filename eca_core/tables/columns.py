"""The step that gives each column a type at `fit`, and turns tables into float matrices."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd

from eca_core.numerics import Floats, Indices
from eca_core.tables.cells import (
    are_categories,
    are_times,
    as_category,
    as_number,
    as_seconds,
    is_one_value,
)
from eca_core.tables.extraction import Column, are_numeric, as_floats, read_columns
from eca_core.tables.matching import ColumnStep
from eca_core.tables.messages import name_row, name_some, warn_of_data
from eca_core.tables.origin import MISSING_MARKS, missing_numbers
from eca_core.tables.raw import Table, column_dtypes, take_columns


class TypeColumns(ColumnStep):
    """Turns a table into a float matrix in which NaN is missing and categories are codes.

    Columns are matched as by `MatchColumns`. A category that was not seen at `fit` is missing, and
    so is every cell of a column that the model does not read.

    Parameters
    ----------
    categorical : sequence of int, optional
        The positions of the columns of categories. By default, those with a pandas categorical
        dtype, and those that hold neither numbers and Booleans alone, nor dates and durations.

    Attributes
    ----------
    names_, origin_, needed_, missing_shares_
        As in `ColumnStep`.
    categorical_ : tuple of int
        The positions of the columns of categories, ascending.
    categories_ : tuple of tuple of str
        For each of those, its categories, sorted. A code is a position among them.
    text_ : tuple of str
        The names of those that held text, which a file's reader should leave as text.
    times_ : tuple of int
        The positions of the columns of dates and durations, which become seconds.
    empty_ : tuple of int
        The positions of the columns in which every cell was missing.
    """

    def __init__(self, categorical: Sequence[int] | None = None) -> None:
        self.categorical = categorical

    def fit(self, X: Any, y: Any = None) -> Self:
        """Note the columns of `X`, their types and their categories; `y` is ignored."""
        self.fit_transform(X)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Floats:
        """The same as ``fit(X).transform(X)``."""
        table = self._note(X)
        declared = self.categorical
        positions = {
            *np.flatnonzero(~are_numeric(table)).tolist(),
            *(() if declared is None else declared),
        }
        others = list(read_columns(table, sorted(positions)))
        chosen = _find_categorical(table, others) if declared is None else set(declared)
        columns = [column for column in others if column.position in chosen]
        self.times_ = tuple(
            column.position
            for column in others
            if column.position not in chosen and are_times(column.values)
        )
        self.categorical_ = tuple(column.position for column in columns)
        self.categories_ = tuple(
            tuple(sorted({as_category(value) for value in column.values})) for column in columns
        )
        self.text_ = tuple(self.names_[column.position] for column in columns if column.has_text())
        self.empty_: tuple[int, ...] = ()
        matrix = self._matrix(table, np.arange(table.shape[1]))
        missing = np.isnan(matrix)
        self.empty_ = tuple(np.flatnonzero(missing.all(axis=0)).tolist())
        self._note_missing(missing)
        return matrix

    def transform(self, X: Any) -> Floats:
        """The columns seen at `fit`, as a C-ordered matrix, which may be `X` itself."""
        table, positions = self._match(X)
        matrix = self._matrix(table, positions)
        if self.needed_ is not None:
            self._warn_of_missing(np.isnan(matrix), table, positions)
        if len(positions) == self.n_features_in_:
            return matrix
        whole = np.full((len(matrix), self.n_features_in_), np.nan)
        whole[:, positions] = matrix
        return whole

    def _matrix(self, table: Table, positions: Indices) -> Floats:
        """The cells of `table`, whose columns had these `positions` at `fit`."""
        quantities = ~np.isin(positions, [*self.categorical_, *self.times_])
        plain = are_numeric(table) & quantities
        if plain.all():
            matrix = np.ascontiguousarray(as_floats(table))
        else:
            matrix = np.empty(table.shape)
            matrix[:, plain] = as_floats(take_columns(table, np.flatnonzero(plain)))
            categories = dict(zip(self.categorical_, self.categories_, strict=True))
            for column in read_columns(table, np.flatnonzero(~plain)):
                position = int(positions[column.position])
                matrix[:, column.position] = self._read(
                    table, column._replace(position=position), categories.get(position)
                )
        if marks := self.origin_.get("missing"):
            matrix = np.where(np.isin(matrix, missing_numbers(marks)) & quantities, np.nan, matrix)
        if (infinite := np.isinf(matrix)).any():
            row, at = divmod(int(infinite.argmax()), matrix.shape[1])
            raise ValueError(
                f"Column {self.names_[positions[at]]!r} holds an infinity in "
                f"{name_row(table, row)}. Replace it with a number, or mark it as missing."
            )
        return matrix

    def _read(self, table: Table, column: Column, categories: Sequence[str] | None) -> Floats:
        def cell(index: int) -> str:
            value, row = name_some([column.values[index]]), name_row(table, column.first_row(index))
            return f"Column {self.names_[column.position]!r} holds {value} in {row}"

        for index, value in enumerate(column.values):
            if not is_one_value(value):
                raise TypeError(
                    f"{cell(index)}, but each cell of the argument must be a string, a real "
                    "number or a date."
                )
        if categories is not None:
            return self._codes(column, categories)
        is_time, marks = column.position in self.times_, self._missing_marks()
        read = as_seconds if is_time else as_number
        numbers = [
            np.nan if isinstance(value, str) and value.strip() in marks else read(value)
            for value in column.values
        ]
        if None in numbers and column.position not in self.empty_:
            raise ValueError(
                f"{cell(numbers.index(None))}, but held {'dates' if is_time else 'numbers'} at "
                "fit. Correct the cell, or mark it as missing."
            )
        return column.spread(numbers)

    def _codes(self, column: Column, categories: Sequence[str]) -> Floats:
        codes = {category: code for code, category in enumerate(categories)}
        found = [as_category(value) for value in column.values]
        unseen = set(found).difference(codes, self._missing_marks())
        if unseen and self.needed_ is not None:
            warn_of_data(
                f"Column {self.names_[column.position]!r} has categories that were not seen at "
                f"fit, and that count as missing: {name_some(sorted(unseen))}."
            )
        return column.spread([codes.get(category) for category in found])

    def _missing_marks(self) -> set[str]:
        return {*MISSING_MARKS, *self.origin_.get("missing", ())}


def is_declared_categorical(dtype: Any) -> bool:
    return isinstance(dtype, pd.CategoricalDtype) or str(dtype).startswith("dictionary")


def _find_categorical(table: Table, columns: list[Column]) -> set[int]:
    dtypes = column_dtypes(table)
    return {
        column.position
        for column in columns
        if is_declared_categorical(dtypes[column.position]) or are_categories(column.values)
    }
