"""Warnings about a training table: IDs, leaks, batches, copies of rows and misread columns.

Every check first screens the columns on a few rows, so that very wide tables stay cheap.
"""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from eca_core.numerics import Floats, Indices
from eca_core.tables.batches import (
    is_batch_name,
    warn_of_batch_columns,
    warn_of_groups_that_are_batches,
)
from eca_core.tables.cells import find_non_number
from eca_core.tables.columns import TypeColumns, is_declared_categorical
from eca_core.tables.copies import warn_of_identical_rows
from eca_core.tables.labels import check_groups
from eca_core.tables.matching import warn_of_repeated_names
from eca_core.tables.messages import name_some, warn_of_data
from eca_core.tables.raw import Table, column_dtypes

_FEWEST_ROWS = 10
_MOST_ROWS = 2_000
_SCREENING_ROWS = 12
_FALSE_ALARM_RATE = 1e-3
# More columns than this that look like counters are ranks, or sorted measurements.
_MOST_COUNTERS = 3
# A rank correlation with the target that no independent measurement reaches.
_LEAKING_CORRELATION = 0.9995
_ID_NAME = re.compile(r"(?i:(^|[\W_])id$)|[a-z]I[Dd]$")


def warn_of_suspect_data(
    table: Table, y: np.ndarray, groups: Any = None, *, amounts: bool = False
) -> None:
    """Give a `DataWarning` for each thing in a training table that would make a score mislead.

    Parameters
    ----------
    table : DataFrame or ndarray
    y : ndarray
        The checked labels or, with `amounts`, the continuous target.
    groups : array-like, optional
        As the user gave them, since their name may show that they are batches.
    """
    types = TypeColumns()
    try:
        matrix = types.fit_transform(table)
    except (TypeError, ValueError):
        return  # The search refuses these cells, unless the user's first step can read them.
    if repeated := types.origin_.get("repeated"):
        warn_of_repeated_names(repeated, types.names_)
    _warn_of_doubtful_categories(table, types)
    if _is_constant(matrix):
        warn_of_data(
            "Every column is constant or empty, so no model can do better than a guess. Check "
            "that the table was read as you meant it."
        )
    elif len(matrix) >= _FEWEST_ROWS:
        codes = check_groups(groups, len(matrix))
        warn_of_identical_rows(matrix, codes)
        _warn_of_ids_and_leaks(matrix, types, y, amounts)
        warn_of_batch_columns(_batches(matrix, types), y, codes)
        if codes is not None:
            warn_of_groups_that_are_batches(groups, codes, y)


def _batches(matrix: Floats, types: TypeColumns) -> pd.DataFrame:
    found = {name: at for at, name in enumerate(types.names_) if is_batch_name(name)}
    kinds = {name: "category" for name, at in found.items() if at in types.categorical_}
    return pd.DataFrame(matrix[:, list(found.values())], columns=list(found)).astype(kinds)


def warn_of_similar_values(columns: Mapping[Any, Iterable[str]]) -> None:
    """Name values that differ only in case, width or a final period, as "Lyon" and "LYON" do.

    They are not merged, since "Aa" and "AA" are different genotypes.
    """
    similar = {name: found for name, own in columns.items() if (found := _similar_values(own))}
    if similar:
        values = dict.fromkeys(value for found in similar.values() for value in found)
        warn_of_data(
            f"These values of {name_some(similar)} are kept apart, though they nearly agree: "
            f"{name_some(values)}. If they are meant as one, spell them alike."
        )


def _similar_values(values: Iterable[str]) -> list[str]:
    plain = {
        text: re.sub(r"\.0*$", "", unicodedata.normalize("NFKC", text).casefold())
        for text in values
    }
    counts = Counter(plain.values())
    return sorted((text for text, key in plain.items() if counts[key] > 1), key=str.casefold)


def _warn_of_doubtful_categories(table: Table, types: TypeColumns) -> None:
    dtypes = column_dtypes(table) if types.categorical_ else []
    undeclared = {
        types.names_[position]: categories
        for position, categories in zip(types.categorical_, types.categories_, strict=True)
        if not is_declared_categorical(dtypes[position])
    }
    warn_of_similar_values(undeclared)
    cells = {name: cell for name, own in undeclared.items() if (cell := find_non_number(own))}
    if cells:
        warn_of_data(
            f"These columns are read as categories, not as numbers: {name_some(cells)}. They hold "
            f"cells such as {name_some(cells.values())}. Correct those or mark them as missing, "
            "or else declare the columns categorical."
        )


def _is_constant(matrix: Floats) -> bool:
    return all(np.array_equal(row, matrix[0], equal_nan=True) for row in matrix[1:])


def _warn_of_ids_and_leaks(
    matrix: Floats, types: TypeColumns, y: np.ndarray, amounts: bool
) -> None:
    rows, columns = matrix.shape
    if rows > _MOST_ROWS:
        sample = np.sort(np.random.default_rng(0).choice(rows, _MOST_ROWS, replace=False))
        matrix, y = matrix[sample], y[sample]
    is_text, is_time = (
        np.isin(np.arange(columns), at) for at in (types.categorical_, types.times_)
    )

    def name_columns(found: np.ndarray) -> str:
        return name_some(types.names_[position] for position in np.flatnonzero(found))

    if ids := name_columns(_are_ids(matrix, is_text, types.names_, rows) & ~is_time):
        warn_of_data(
            f"These columns look like IDs, and are used as features: {ids}. Unless they are "
            "measurements, drop them, or name them in --id, --group or --ignore."
        )
    if amounts:
        leaking = _follow_amounts(matrix, y) & ~is_text
    else:
        leaking = _determine_labels(matrix, is_text, pd.factorize(y)[0])
    if leaks := name_columns(leaking):
        warn_of_data(
            f"These columns give the {'target' if amounts else 'label'} away: {leaks}. Unless they "
            "are known before it is, drop them (--ignore), or make a subject's column the groups."
        )


def _are_ids(matrix: Floats, is_text: np.ndarray, names: list[str], rows: int) -> np.ndarray:
    """Text that hardly repeats, whole numbers that count the rows, and codes called "ID"."""
    top = matrix[:_SCREENING_ROWS]
    is_whole = (top == np.round(top)).all(axis=0)
    is_named = np.array(
        [name[-2:].lower() == "id" and bool(_ID_NAME.search(name)) for name in names]
    )
    could_count = (_count_distinct(top) == len(top)) & (_ascend(top) | (np.ptp(top, axis=0) < rows))
    screened = np.flatnonzero(is_text | (is_whole & (is_named | could_count)))

    cells, is_text, is_named = matrix[:, screened], is_text[screened], is_named[screened]
    is_whole, distinct = (cells == np.round(cells)).all(axis=0), _count_distinct(cells)
    counters = is_whole & (distinct == len(cells))
    counters &= _ascend(cells) | (np.ptp(cells, axis=0) < rows)
    found = np.zeros(len(names), dtype=bool)
    found[screened] = (
        (is_text & (distinct >= 0.9 * len(cells)))
        | (counters & (counters.sum() <= _MOST_COUNTERS))
        | (is_named & (is_whole | is_text))
    )
    return found


def _count_distinct(cells: Floats) -> np.ndarray:
    return 1 + (np.diff(np.sort(cells, axis=0), axis=0) > 0).sum(axis=0)


def _ascend(cells: Floats) -> np.ndarray:
    return np.asarray((np.diff(cells, axis=0) > 0).all(axis=0))


def _determine_labels(matrix: Floats, is_text: np.ndarray, labels: Indices) -> np.ndarray:
    """Columns that tell the label in every row, where chance cannot explain that."""
    counts, found = np.bincount(labels), np.zeros_like(is_text)
    if len(counts) == 1:
        return found
    log_rate = math.log(_FALSE_ALARM_RATE / matrix.shape[1])

    # Of all orders of the rows, this share has each class in one run.
    log_chance = sum(math.lgamma(n + 1) for n in (len(counts), *counts))
    if log_chance - math.lgamma(len(labels) + 1) < log_rate:
        few = np.concatenate([np.flatnonzero(labels == k)[: _SCREENING_ROWS // 2] for k in (0, 1)])
        screened = np.flatnonzero(_compare_classes(matrix[few], labels[few])[0] & ~is_text)
        apart, is_code = _compare_classes(matrix[:, screened], labels)
        # Where several measurements keep the classes apart, the task is simply an easy one.
        found[screened] = apart & (is_code | (apart.sum() == 1))

    for position in np.flatnonzero(is_text):
        _, first, codes = np.unique(matrix[:, position], return_index=True, return_inverse=True)
        # Each row after the first of its category agrees by chance at most as often as this.
        log_chance = (len(labels) - len(first)) * math.log(counts.max() / len(labels))
        found[position] = log_chance < log_rate and np.array_equal(labels[first][codes], labels)
    return found


def _compare_classes(matrix: Floats, labels: Indices) -> tuple[np.ndarray, np.ndarray]:
    """For each column, whether the classes' ranges are disjoint, and whether each is one value."""
    cells = np.where(np.isnan(matrix), np.inf, matrix)  # That a cell is missing may be what tells.
    classes = [cells[labels == label] for label in np.unique(labels)]
    low = np.sort([rows.min(axis=0) for rows in classes], axis=0)
    high = np.sort([rows.max(axis=0) for rows in classes], axis=0)
    return np.asarray((high[:-1] < low[1:]).all(axis=0)), (low == high).all(axis=0)


def _follow_amounts(matrix: Floats, y: Floats) -> np.ndarray:
    """Columns that put the rows into the order of the target, as a copy in other units does."""
    found = np.zeros(matrix.shape[1], dtype=bool)
    values, first = np.unique(y, return_index=True)
    # By chance, a column orders n distinct amounts in 2 of n! cases.
    if math.lgamma(len(values) + 1) < math.log(2 * len(found) / _FALSE_ALARM_RATE):
        return found
    steps = np.diff(matrix[first[:: max(1, len(first) // _SCREENING_ROWS)]], axis=0)
    screened = np.flatnonzero((steps > 0).any(axis=0) != (steps < 0).any(axis=0))
    ranks, target = (rankdata(part, axis=0) - (len(y) + 1) / 2 for part in (matrix[:, screened], y))
    lengths = np.linalg.norm(ranks, axis=0) * np.linalg.norm(target)
    follows = np.abs(target @ ranks) >= _LEAKING_CORRELATION * lengths
    # Where many measurements follow the target, the task is simply an easy one.
    found[screened] = follows & (follows.sum() <= _MOST_COUNTERS)
    return found
