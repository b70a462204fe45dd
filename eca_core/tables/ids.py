"""Finds the columns that name or count the rows, and so say nothing about a new one.

That a column predicts the target never saves it: in a sorted file, a counter does that best.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from eca_core.numerics import Floats, Indices
from eca_core.tables import headings
from eca_core.tables.cells.values import (
    are_categories,
    are_formatted,
    are_times,
    as_category,
    as_number,
    is_one_value,
)
from eca_core.tables.extraction import Column, are_numeric, as_floats, read_columns
from eca_core.tables.headings import words_of
from eca_core.tables.raw import Table, column_dtypes, take_columns, take_rows
from eca_core.tables.spellings import is_declared_categorical

# In a wide table, the names are read of only so many numeric columns at each end.
_OUTER_COLUMNS = 100
_SCREENING_ROWS = 12
_FALSE_ALARM_RATE = 1e-4
# More columns than this that only behave like counters are ranks, or sorted measurements.
_MOST_COUNTERS = 3
_FEW, _SEVERAL, _MANY = 5, 10, 20
# Values that a row shares with no more rows than this may name subjects.
_ROWS_OF_A_SUBJECT = 4
_NEARLY_ALL = 0.9
# Within subjects, the target changes at most this share as often as among any rows.
_CHANGES_OF_SUBJECTS = 0.25


def find_ids(
    table: Table, names: Sequence[str], groups: Indices | None = None, y: Any = None
) -> list[int]:
    """The positions of the IDs. Only `y` can show that text which seldom repeats is none."""
    others = list(read_columns(table, np.flatnonzero(~are_numeric(table))))
    dtypes = column_dtypes(table) if others else []
    ids, numbers = [], dict(_whole_columns(table, [column.position for column in others]))
    for column in others:
        at, values = column.position, column.values
        declared = is_declared_categorical(dtypes[at])
        if not values or not is_one_value(values[0]) or are_times(values):
            continue
        if not (declared or are_categories(values)):
            numbers[at] = column.spread([as_number(value) for value in values])
        elif _is_text_id(table, column, words_of(names[at]), groups, y, declared):
            ids.append(at)

    # A subject's ID may have a point, as 12.1 has for the first sample of the twelfth.
    outer = _outer(np.arange(len(names))).tolist()
    ids += [at for at in outer if headings.SUBJECT_ID.fullmatch(words_of(names[at]))]

    counters = []
    log_rate = math.log(_FALSE_ALARM_RATE / table.shape[1])
    for at, cells in numbers.items():
        name, present = words_of(names[at]), cells[~np.isnan(cells)]
        if not (len(present) and np.isfinite(present).all() and _are_whole(present)):
            continue
        if _is_named_as_id(name, present) and names[at] not in headings.ALSO_MEASURED:
            ids.append(at)
        elif not (headings.QUANTITY.search(name) or headings.UNIT.search(names[at])) and (
            _counts_rows(present, log_rate)
            or _counts_subjects(cells, groups)
            or _repeats_index(table, cells)
        ):
            counters.append(at)
    # If nothing else is left, what counts up is what was varied.
    if len(counters) > _MOST_COUNTERS or len({*ids, *counters}) == table.shape[1]:
        counters = []
    return sorted({*ids, *counters})


def find_codes(table: Table, names: Sequence[str], numeric: np.ndarray) -> list[int]:
    """The positions of whole numbers that are named as codes, such as "site_id"."""
    named = [
        at for at in _outer(np.flatnonzero(numeric)) if headings.CODE.fullmatch(words_of(names[at]))
    ]
    cells = as_floats(take_columns(table, np.array(named, dtype=np.intp)))
    return [int(at) for at in np.compress(_are_whole(cells) & ~np.isinf(cells).any(axis=0), named)]


def refuse_measurements(table: Table, ids: Iterable[Column], names: Sequence[str]) -> None:
    """Text such as "31.5%" seldom repeats, as IDs do, but leaving it out would lose a feature."""
    for column in ids:
        name = words_of(names[column.position])
        if any(
            pattern.fullmatch(name)
            for pattern in (headings.ID, headings.SUBJECTS, headings.CODE, headings.COUNTER)
        ):
            continue
        dtype = column_dtypes(table)[column.position]
        if are_formatted(column.values) and not is_declared_categorical(dtype):
            raise ValueError(
                f"Column {names[column.position]!r} holds text such as {column.values[0]!r}, "
                "which is no plain number or date. Convert it, as read_table does for decimal "
                "commas and dates or, if it is an ID, drop it."
            )


def _outer(positions: Indices) -> Indices:
    return np.union1d(positions[:_OUTER_COLUMNS], positions[-_OUTER_COLUMNS:])


def _are_whole(cells: Floats) -> np.ndarray:
    return np.asarray(~(np.floor(cells) < cells).any(axis=0))


def _whole_columns(table: Table, others: Sequence[int]) -> Iterator[tuple[int, Floats]]:
    """The numeric columns whose first rows could be those of an ID."""
    numeric = np.delete(np.arange(table.shape[1]), others)
    first = take_rows(table, np.arange(min(len(table), _SCREENING_ROWS)))
    top = as_floats(take_columns(first, numeric))
    ascend = (top[1:] > top[:-1]).all(axis=0) & (len(top) == _SCREENING_ROWS)
    ascend &= ascend.sum() <= _OUTER_COLUMNS
    found = numeric[_are_whole(top) & (ascend | np.isin(numeric, _outer(numeric)))]
    return zip(found.tolist(), as_floats(take_columns(table, found)).T, strict=True)


def _is_named_as_id(name: str, cells: np.ndarray) -> bool:
    if headings.ID.fullmatch(name):
        return True
    if headings.SUBJECTS.fullmatch(name):
        return len(pd.unique(cells)) >= _FEW
    if headings.CODE.fullmatch(name):
        return _seldom_repeat(cells, _FEW)
    return bool(headings.COUNTER.fullmatch(name)) and _are_distinct(cells)


def _is_text_id(
    table: Table, column: Column, name: str, groups: Indices | None, y: Any, declared: bool
) -> bool:
    codes = column.codes
    if not all(isinstance(value, str) for value in column.values):
        merged = pd.factorize(np.array([as_category(value) for value in column.values]))[0]
        codes = np.append(merged, -1)[codes]
    present = codes[codes >= 0]
    return (
        _is_named_as_id(name, present)
        or (bool(headings.PEOPLE.fullmatch(name)) and _are_full_names(column))
        or _are_distinct(present)
        or _seldom_repeat(present, _MANY, 1)
        or (
            not (declared or headings.KIND.search(name))
            and _seldom_repeat(present, _MANY)
            and (y is None or _are_full_names(column) or _are_subjects(codes, np.asarray(y)))
        )
        or (groups is not None and _match(codes, groups))
        or _repeats_index(table, np.array([*column.values, None], dtype=object)[column.codes])
    )


def _are_full_names(column: Column) -> bool:
    return all(headings.FULL_NAME.fullmatch(str(value)) for value in column.values)


def _are_subjects(codes: Indices, y: np.ndarray) -> bool:
    """Whether the rows of a value stand together or share their target, as a subject's do."""
    codes, targets = codes[codes >= 0], pd.factorize(y.ravel()[codes >= 0])[0]
    repeats = len(codes) - len(pd.unique(codes))
    changes = len(np.unique([codes, targets], axis=1).T) - len(pd.unique(codes))
    shares = np.bincount(targets + 1) / len(targets)
    changes_by_chance = repeats * (1 - shares @ shares)
    in_runs = np.sum(codes[1:] == codes[:-1]) >= _NEARLY_ALL * repeats
    return bool(in_runs or changes <= _CHANGES_OF_SUBJECTS * changes_by_chance)


def _are_distinct(cells: np.ndarray) -> bool:
    return len(pd.unique(cells)) >= max(_FEW, _NEARLY_ALL * len(cells))


def _seldom_repeat(cells: np.ndarray, fewest: int, most_rows: int = _ROWS_OF_A_SUBJECT) -> bool:
    """Whether there are `fewest` values, and a row's value is in `most_rows` rows or mostly one."""
    counts = np.bincount(pd.factorize(cells)[0])
    are_rare = counts @ counts <= most_rows * len(cells) or 2 * np.sum(counts == 1) > len(cells)
    return len(counts) >= fewest and bool(are_rare)


def _match(codes: Indices, groups: Indices) -> bool:
    """Whether each group has one code, which no other group has."""
    pairs = len(pd.unique(groups * (codes.max() + 2) + codes))
    return pairs == len(pd.unique(groups)) == len(pd.unique(codes))


def _repeats_index(table: Table, cells: np.ndarray) -> bool:
    if not isinstance(table, pd.DataFrame):
        return False
    levels = (table.index.get_level_values(level) for level in range(table.index.nlevels))
    return any(
        own[:1].tolist() == cells[:1].tolist()
        and own.tolist() == cells.tolist()
        and own.nunique() >= _SEVERAL
        for own in levels
        if not own.hasnans
    )


def _counts_rows(cells: Floats, log_rate: float) -> bool:
    """Whether whole numbers rise, or avoid each other, as independent measurements would not."""
    rows, steps = len(cells), np.diff(cells)
    if rows < _SEVERAL:
        return False
    if (steps > 0).all() or (steps < 0).all():
        return -math.lgamma(rows + 1) < log_rate and _rises_as_a_counter(np.sort(cells))
    if np.mean(steps == 1) >= _NEARLY_ALL:  # It may start again, or end in a total.
        return len(pd.unique(cells)) >= max(_SEVERAL, rows / _ROWS_OF_A_SUBJECT)
    span = np.ptp(cells) + 1
    if span < rows or len(pd.unique(cells)) < rows:
        return False
    # As in the birthday problem, this is the chance that so many draws from the span all differ.
    return bool(np.log1p(-np.arange(rows) / span).sum() < log_rate)


def _rises_as_a_counter(cells: Floats) -> bool:
    """Unlike sorted measurements, whose steps vary, or a designed series such as 0, 5, 10."""
    steps = np.diff(cells)
    is_designed = cells[0] % steps[0] == 0 and cells[0] <= np.ptp(cells)
    return bool(np.median(steps) == 1 or (np.ptp(steps) == 0 and not is_designed))


def _counts_subjects(cells: Floats, groups: Indices | None) -> bool:
    """Whether whole numbers number the groups, or count up in short runs of rows."""
    if groups is not None and groups.max() + 1 >= _SEVERAL:
        codes, values = pd.factorize(cells, sort=True)
        if np.array_equal(codes, groups):
            return math.gcd(*map(int, values[:_MANY])) == 1
    if not np.isin(np.diff(cells), (0, 1)).all():
        return False
    runs = np.unique(cells, return_counts=True)[1]
    is_planned = cells[0] in (0, 1) or np.mean(runs == runs.max()) > 0.5
    return bool(is_planned and len(runs) >= _MANY and 1 < runs.max() <= _SEVERAL)
