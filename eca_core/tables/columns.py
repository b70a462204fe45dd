"""The steps that remember a table's columns at `fit`, and find them again in other tables."""

import warnings
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from eca_core.numerics import Floats
from eca_core.tables.cells import (
    are_categories,
    are_times,
    as_category,
    as_number,
    as_seconds,
    is_one_value,
    spoiler,
)
from eca_core.tables.extraction import Column, are_numeric, as_floats, read_columns
from eca_core.tables.messages import name_row, name_some
from eca_core.tables.raw import Table, as_table, column_dtypes, column_names, take_columns


class _ColumnStep(TransformerMixin, BaseEstimator):
    @property
    def feature_names_in_(self) -> np.ndarray:
        """The names of the columns, if `fit` was given a DataFrame."""
        if not self.named_:
            raise AttributeError("feature_names_in_ exists only after fitting on a DataFrame.")
        return self.get_feature_names_out()

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """The names of the columns that `transform` gives."""
        check_is_fitted(self)
        unnamed = input_features is None or self.named_
        return np.array(self.names_ if unnamed else input_features, dtype=object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags

    def _note(self, X: Any) -> Table:
        table = as_table(X)
        self.n_features_in_ = table.shape[1]
        self.names_ = column_names(table)
        self.named_ = isinstance(table, pd.DataFrame)
        return table

    def _match(self, X: Any) -> Table:
        check_is_fitted(self)
        table = as_table(X)
        if self.named_ and isinstance(table, pd.DataFrame):
            found = {name: position for position, name in enumerate(column_names(table))}
            if missing := [name for name in self.names_ if name not in found]:
                others = name_some(sorted(found.keys() - set(self.names_)))
                raise ValueError(
                    f"The table lacks columns that the model was fitted on: {name_some(missing)}."
                    + (f" It has these others: {others}." if others else "")
                )
            return take_columns(table, np.array([found[name] for name in self.names_]))
        if table.shape[1] != self.n_features_in_:
            raise ValueError(
                f"X has {table.shape[1]} features, but ECAClassifier is expecting "
                f"{self.n_features_in_} features as input."
            )
        return table


class MatchColumns(_ColumnStep):
    """Gives a table the columns that were seen at `fit`, in that order, and leaves cells alone.

    Columns are matched by name between DataFrames, and others are dropped. If either table is an
    array, they are matched by position.

    Attributes
    ----------
    names_ : list of str
        A different name for each column; "x0", "x1" and so on for an array.
    text_ : tuple of str
        The names of the columns that held text, which a file's reader should leave as text.
    """

    def fit(self, X: Any, y: Any = None) -> Self:
        """Note the columns of `X`; `y` is ignored."""
        table = self._note(X)
        columns = read_columns(table, np.flatnonzero(~are_numeric(table)))
        self.text_ = tuple(self.names_[column.position] for column in columns if column.has_text())
        labels = table.columns.tolist() if isinstance(table, pd.DataFrame) else []
        self.labels_ = [
            label if isinstance(label, str | int | float | tuple) else str(label)
            for label in labels
        ]
        return self

    def transform(self, X: Any) -> Table:
        """The columns seen at `fit`, as a DataFrame if they came in one then, or else an array."""
        table = self._match(X)
        if not self.named_:
            return np.array(table)  # A copy, since the user's step may work in place.
        frame = table if isinstance(table, pd.DataFrame) else pd.DataFrame(table).infer_objects()
        return frame.set_axis(pd.Index(self.labels_), axis="columns")


class TypeColumns(_ColumnStep):
    """Turns a table into a float matrix in which NaN is missing and categories are codes.

    Columns are matched as by `MatchColumns`. A category that was not seen at `fit` is missing.

    Parameters
    ----------
    categorical : sequence of int, optional
        The positions of the columns of categories. By default, those with a pandas categorical
        dtype, and those that hold neither numbers and Booleans alone, nor dates and durations.

    Attributes
    ----------
    names_ : list of str
        A different name for each column; "x0", "x1" and so on for an array.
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
        chosen = self._find_categorical(table, others) if declared is None else set(declared)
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
        matrix = self._matrix(table)
        self.empty_ = tuple(np.flatnonzero(np.isnan(matrix).all(axis=0)).tolist())
        return matrix

    def transform(self, X: Any) -> Floats:
        """The columns seen at `fit`, as a C-ordered matrix, which may be `X` itself."""
        return self._matrix(self._match(X))

    def _find_categorical(self, table: Table, columns: list[Column]) -> set[int]:
        dtypes = column_dtypes(table)
        typed = {column.position for column in columns if _is_categorical(dtypes[column.position])}
        found = [c for c in columns if c.position not in typed and are_categories(c.values)]
        spoilt = {self.names_[c.position]: cell for c in found if (cell := spoiler(c.values))}
        if spoilt:
            warnings.warn(
                f"These columns are read as categories, not as numbers: {name_some(spoilt)}. They "
                f"hold cells such as {name_some(spoilt.values())}. Correct those or mark them as "
                "missing, or else declare the columns categorical.",
                stacklevel=3,
            )
        return typed | {column.position for column in found}

    def _matrix(self, table: Table) -> Floats:
        numeric = are_numeric(table)
        numeric[[*self.categorical_, *self.times_]] = False
        if numeric.all():
            matrix = np.ascontiguousarray(as_floats(table))
        else:
            matrix = np.empty(table.shape)
            matrix[:, numeric] = as_floats(take_columns(table, np.flatnonzero(numeric)))
            categories = dict(zip(self.categorical_, self.categories_, strict=True))
            for column in read_columns(table, np.flatnonzero(~numeric)):
                known = categories.get(column.position)
                matrix[:, column.position] = self._read(table, column, known)
        if (infinite := np.isinf(matrix)).any():
            row, position = divmod(int(infinite.argmax()), matrix.shape[1])
            raise ValueError(
                f"Column {self.names_[position]!r} holds an infinity in {name_row(table, row)}. "
                "Replace it with a number, or mark it as missing."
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
            codes = {category: code for code, category in enumerate(categories)}
            return column.spread([codes.get(as_category(value)) for value in column.values])
        is_time = column.position in self.times_
        numbers = list(map(as_seconds if is_time else as_number, column.values))
        if None in numbers and column.position not in self.empty_:
            raise ValueError(
                f"{cell(numbers.index(None))}, but held {'dates' if is_time else 'numbers'} at "
                "fit. Correct the cell, or mark it as missing."
            )
        return column.spread(numbers)


def _is_categorical(dtype: Any) -> bool:
    return isinstance(dtype, pd.CategoricalDtype) or str(dtype).startswith("dictionary")
