"""The step that gives each column a type at `fit`, and turns tables into float matrices."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import Any, Self

import numpy as np

from eca_core.numerics import Floats, Indices
from eca_core.tables import headings
from eca_core.tables.cells.missing import MISSING_MARKS, code_limits, missing_numbers, without_codes
from eca_core.tables.cells.values import (
    are_categories,
    are_times,
    as_category,
    as_number,
    as_seconds,
    is_one_value,
)
from eca_core.tables.extraction import Column, are_numeric, as_floats, read_columns
from eca_core.tables.ids import find_codes, find_ids, refuse_measurements
from eca_core.tables.matching import ColumnStep
from eca_core.tables.messages import name_row, name_some, warn_of_data
from eca_core.tables.raw import Table, column_dtypes, take_columns
from eca_core.tables.spellings import find_spellings, is_declared_categorical, usual_spellings

# A category is rare in so few rows, or in a column of remarks in so few, and below this share.
_RARE_ROWS, _RARE_REMARKS, _RARE_SHARE = 2, 9, 0.1


class TypeColumns(ColumnStep):
    """Turns a table into a float matrix in which NaN is missing and categories are codes.

    IDs and row counters are left out, so the matrix has the columns `names_`. These are matched as
    by `MatchColumns`. A category that was not seen at `fit` is missing, and so is every cell of a
    column that the model does not read.

    Parameters
    ----------
    categorical : sequence of int, optional
        The positions of the columns of categories, once the IDs are left out. By default, those
        with a pandas categorical dtype, and those that hold neither numbers nor times.
    ids : collection of str, optional
        The names of the columns to leave out, if they are there. By default they are found.
    keep : collection of str, default=()
        The names of columns that are never left out.
    unused : collection of str, default=()
        The names of columns that are left out though they are no IDs.

    Attributes
    ----------
    names_, ids_, unused_, leaks_, origin_, needed_, missing_shares_
        As in `ColumnStep`.
    categorical_ : tuple of int
        The positions of the columns of categories, ascending.
    categories_ : tuple of tuple of str
        For each of those, its categories in their usual spellings, sorted. A code is a position
        among them. Those of a column that the finished model does not read are forgotten.
    rare_ : tuple of (int, int)
        The column and the code of each rare category, which may hold a name and is forgotten too.
    text_ : tuple of str
        The names of those that held text, which a file's reader should leave as text.
    times_ : tuple of int
        The positions of the columns of dates and durations, which become seconds.
    empty_ : tuple of int
        The positions of the columns in which every cell was missing.
    worded_ : tuple of int
        The positions of the columns of numbers that held a few words, which count as missing.
    code_limits_ : ndarray of shape (2, columns) or None
        From these outwards, a number that is all nines counts as missing in each column.
    """

    def __init__(
        self,
        categorical: Sequence[int] | None = None,
        ids: Collection[str] | None = None,
        keep: Collection[str] = (),
        unused: Collection[str] = (),
    ) -> None:
        self.categorical = categorical
        self.ids = ids
        self.keep = keep
        self.unused = unused

    def fit(self, X: Any, y: Any = None) -> Self:
        """Note the columns of `X`, their types and their categories."""
        self.fit_transform(X, y)
        return self

    def fit_transform(self, X: Any, y: Any = None, groups: Indices | None = None) -> Floats:
        """The same as ``fit(X).transform(X)``. A column that names the `groups` is an ID."""
        table = self._leave_out_ids(self._note(X), groups, y)
        numeric, given = are_numeric(table), self.categorical
        chosen = set(find_codes(table, self.names_, numeric) if given is None else given)
        others = list(read_columns(table, sorted({*np.flatnonzero(~numeric).tolist(), *chosen})))
        dtypes = column_dtypes(table) if others else []
        declared = {c.position for c in others if is_declared_categorical(dtypes[c.position])}
        if given is None:
            chosen |= declared | {c.position for c in others if are_categories(c.values)}
        columns = [column for column in others if column.position in chosen]
        others = [column for column in others if column.position not in chosen]
        self.times_ = tuple(column.position for column in others if are_times(column.values))
        self.worded_ = tuple(
            column.position
            for column in others
            if column.position not in self.times_
            and any(as_number(value) is None for value in column.values)
        )
        self.categorical_ = tuple(column.position for column in columns)
        counted = {own.position: _categories(own, own.position in declared) for own in columns}
        self.categories_ = tuple(map(tuple, counted.values()))
        self.rare_ = tuple(
            (at, code)
            for at, counts in counted.items()
            if at not in declared
            for code in _rare(counts, self.names_[at], len(table))
        )
        self.text_ = tuple(self.names_[column.position] for column in columns if column.has_text())
        self.empty_: tuple[int, ...] = ()
        self.code_limits_: Floats | None = None
        matrix = self._matrix(table, np.arange(table.shape[1]))
        self.code_limits_ = code_limits(matrix)
        self.code_limits_[:, [*self.categorical_, *self.times_]] = [[-np.inf], [np.inf]]
        matrix = without_codes(matrix, self.code_limits_)
        missing = np.isnan(matrix)
        self.empty_ = tuple(np.flatnonzero(missing.all(axis=0)).tolist())
        self._note_missing(missing)
        return matrix

    def settle(self) -> Self:
        """Make the findings parameters, so that a clone finds the same in any of the rows."""
        return self.set_params(categorical=self.categorical_, ids=tuple(self.ids_))

    def require(self, features: Iterable[str]) -> None:
        """As in `ColumnStep`. The model's file will hold no cell of any other column."""
        super().require(features)
        needed, rare = set(self.needed_names()), set(self.rare_)
        self.categories_ = tuple(
            tuple(f"(rare {code})" if (at, code) in rare else own for code, own in enumerate(known))
            if self.names_[at] in needed
            else ()
            for at, known in zip(self.categorical_, self.categories_, strict=True)
        )

    def transform(self, X: Any) -> Floats:
        """The columns seen at `fit`, as a C-ordered matrix, which may be `X` itself."""
        table, positions = self._match(X)
        matrix = self._matrix(table, positions)
        if self.needed_ is not None:
            self._warn_of_missing(np.isnan(matrix), table, positions)
        if len(positions) == len(self.names_):
            return matrix
        whole = np.full((len(matrix), len(self.names_)), np.nan)
        whole[:, positions] = matrix
        return whole

    def _leave_out_ids(self, table: Table, groups: Indices | None, y: Any) -> Table:
        names, ids = self.names_, self.ids
        if ids is None:
            decided = {*self.keep, *self.unused}
            found = [at for at in find_ids(table, names, groups, y) if names[at] not in decided]
            refuse_measurements(table, read_columns(table, found), names)
            ids = [names[at] for at in found]
        if not (ids := {*ids, *self.unused}.difference(self.keep)):
            return table
        self.ids_ = {name: at for at, name in enumerate(names) if name in ids}
        self.unused_ = [name for name in self.ids_ if name in self.unused]
        self.names_ = [name for name in names if name not in ids]
        if not self.names_ and self.unused_:
            raise ValueError("Every column of X is a target or an ID. Give measurements too.")
        if not self.names_:
            raise ValueError(
                f"Every column is an ID, which says nothing about a new row: {name_some(names)}. "
                "Give measurements too, or name a column in always_use (--always-use)."
            )
        return take_columns(table, self.given_positions())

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
        limits = self.code_limits_
        return matrix if limits is None else without_codes(matrix, limits[:, positions])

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
        if None in numbers and column.position not in (*self.empty_, *self.worded_):
            raise ValueError(
                f"{cell(numbers.index(None))}, but held {'dates' if is_time else 'numbers'} at "
                "fit. Correct the cell, or mark it as missing."
            )
        return column.spread(numbers)

    def _codes(self, column: Column, categories: Sequence[str]) -> Floats:
        codes = {category: code for code, category in enumerate(categories)}
        found = [as_category(value) for value in column.values]
        known = find_spellings(found, categories)
        unseen = set(found).difference(known, self._missing_marks())
        if unseen and self.needed_ is not None:
            warn_of_data(
                f"Column {self.names_[column.position]!r} has categories that were not seen at "
                f"fit, or hardly, and that count as missing: {name_some(sorted(unseen))}."
            )
        return column.spread([codes[known[text]] if text in known else None for text in found])

    def _missing_marks(self) -> set[str]:
        return {*MISSING_MARKS, *self.origin_.get("missing", ())}


def _categories(column: Column, declared: bool) -> dict[str, int]:
    """The number of rows of each, in sorted order."""
    counts = Counter[str]()
    rows = np.bincount(column.codes[column.codes >= 0]).tolist()
    for value, count in zip(column.values, rows, strict=True):
        counts[as_category(value)] += count
    merged = Counter[str]()
    for text, usual in usual_spellings(counts, declared).items():
        merged[usual] += counts[text]
    return dict(sorted(merged.items()))


def _rare(counts: dict[str, int], name: str, rows: int) -> list[int]:
    """The codes of the words that are too rare to teach much. Among hundreds of kinds, they do."""
    words = headings.words_of(name)
    are_remarks = bool(headings.REMARKS.search(words))
    most = min(_RARE_REMARKS if are_remarks else _RARE_ROWS, _RARE_SHARE * rows)
    rare = {text for text, count in counts.items() if count <= most and any(map(str.isalpha, text))}
    if not are_remarks and sum(counts[text] for text in rare) > _RARE_SHARE * rows:
        rare = {text for text in rare if " " in text and not headings.KIND.search(words)}
    return [code for code, text in enumerate(counts) if text in rare]
