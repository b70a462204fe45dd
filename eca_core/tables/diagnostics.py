"""Warnings about a training table: IDs, leaks, batches and misread columns."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from eca_core.numerics import Floats
from eca_core.tables.batches import (
    is_batch_name,
    warn_of_batch_columns,
    warn_of_groups_that_are_batches,
)
from eca_core.tables.cells.values import find_non_number, stray_words
from eca_core.tables.columns import TypeColumns
from eca_core.tables.extraction import read_columns
from eca_core.tables.labels import check_groups
from eca_core.tables.leaks import find_leaks
from eca_core.tables.messages import name_some, warn_of_data
from eca_core.tables.names import shared_names
from eca_core.tables.raw import Table, column_dtypes, take_columns
from eca_core.tables.spellings import is_declared_categorical
from eca_core.tables.typed import TypedTable, as_typed

_FEWEST_ROWS, _FEWEST_COUNTED = 10, 20
_OUTER_NAMES = 1_000


def warn_of_suspect_data(
    table: Table | TypedTable,
    y: np.ndarray,
    groups: Any = None,
    *,
    amounts: bool = False,
    always_use: Collection[str] = (),
    first_step: Any = None,
    signal: Callable[[], Collection[int]] = tuple,
) -> list[str]:
    """Give a `DataWarning` for each thing in a training table that would make a score mislead.

    Parameters
    ----------
    table : DataFrame, ndarray or TypedTable
    y : ndarray
        The checked labels or, with `amounts`, the continuous target.
    groups : array-like, optional
        As the user gave them, since their name may show that they are batches.
    always_use, first_step
        As the search has them, since they decide whether IDs are left out.
    signal : callable, optional
        Finds the columns of an ordered signal. Those are measurements, however well they predict.

    Returns
    -------
    list of str
        The names of the columns that give the target away.
    """
    typed = as_typed(table, always_use, check_groups(groups, len(y)), y)
    if first_step is not None and typed.numeric_ids:
        warn_of_data(
            "These columns look like IDs, so first_step gets zeros in their place: "
            f"{name_some(typed.numeric_ids)}. If it needs one, give that as text."
        )
    if not typed.is_readable:
        return []  # The search refuses these cells, unless the user's first step can read them.
    types, matrix, codes = typed.columns, typed.matrix, typed.groups
    if shared := shared_names(types.origin_.get("repeated", ()), types.names_):
        warn_of_data(
            f"Several features share each of these names: {name_some(sorted(shared))}. So a new "
            "table must have its features in the same order. To avoid that, give each its own "
            "name or, with samples in columns, choose other names with --feature-names."
        )
    if ids := [n for n in types.true_ids() if first_step is None or n not in typed.numeric_ids]:
        _warn_of_ids(ids, first_step is None)
    _warn_of_doubtful_cells(typed.table, types)
    if _is_constant(matrix):
        warn_of_data(
            "Every column is constant or empty, so no model can do better than a guess. Check "
            "that the table was read as you meant it."
        )
        return []
    if len(matrix) < _FEWEST_ROWS:
        return []
    leaking = find_leaks(matrix, types.categorical_, y, amounts)
    leaking = leaking and sorted(set(leaking).difference(signal()))
    if not amounts and first_step is None:
        _refuse_counters(typed, leaking)
    if leaks := [types.names_[at] for at in leaking]:
        warn_of_data(
            f"These columns give the {'target' if amounts else 'label'} away: {name_some(leaks)}. "
            "Unless they are known before it is, drop them (--ignore), or make a subject's column "
            "the groups."
        )
    warn_of_batch_columns(_batches(typed.table, types.given_names()), y, codes)
    if codes is not None:
        warn_of_groups_that_are_batches(groups, codes, y)
    return leaks


def _refuse_counters(typed: TypedTable, leaking: list[int]) -> None:
    """A series such as 0, 10, 20 or 3, 8, 21 may count the rows of a sorted file, or be real."""
    rows, width = typed.matrix.shape
    for at in leaking if rows >= _FEWEST_COUNTED and width > 1 else ():
        name, steps = typed.columns.names_[at], np.diff(typed.matrix[:, at])
        is_even = at in typed.columns.times_ or np.allclose(steps, steps[0])
        is_series = typed.columns.named_ if is_even else not (steps % 1).any()
        if is_series and abs(np.sign(steps).sum()) == len(steps) and name not in typed.keep:
            raise ValueError(
                f"Column {name!r} counts along the rows, which are sorted by class, so it gives "
                "the label away. Drop it (--ignore) or, if it was measured or varied, name it in "
                "always_use (--always-use)."
            )


def _warn_of_ids(ids: Collection[str], left_out: bool) -> None:
    if not left_out:
        warn_of_data(
            f"These columns look like IDs, and first_step gets them: {name_some(ids)}. Unless it "
            "makes measurements of them, drop them."
        )
        return
    warn_of_data(
        f"These columns look like IDs, and are left out: {name_some(ids)}. If one is a "
        "measurement, give it as numbers, and name it in always_use (--always-use)."
    )


def _batches(table: Table, names: list[str]) -> pd.DataFrame:
    """The columns that are named as batches. The order of the runs is one, though it is an ID."""
    # Reading every name of a very wide table would take longer than all other checks.
    ends = {*range(min(len(names), _OUTER_NAMES)), *range(len(names))[-_OUTER_NAMES:]}
    if not (found := {names[at]: at for at in sorted(ends) if is_batch_name(names[at])}):
        return pd.DataFrame()
    types = TypeColumns(ids=())
    matrix = types.fit_transform(take_columns(table, np.array(list(found.values()))))
    kinds = {name: "category" for at, name in enumerate(found) if at in types.categorical_}
    return pd.DataFrame(matrix, columns=list(found)).astype(kinds)


def warn_of_similar_values(columns: Mapping[Any, Iterable[str]]) -> None:
    """Name values that differ only in width or a final period, as "Lyon" and "Lyon." do."""
    similar = {name: found for name, own in columns.items() if (found := _similar_values(own))}
    if similar:
        values = dict.fromkeys(value for found in similar.values() for value in found)
        warn_of_data(
            f"These values of {name_some(similar)} are kept apart, though they nearly agree: "
            f"{name_some(values)}. If they are meant as one, spell them alike."
        )


def _similar_values(values: Iterable[str]) -> list[str]:
    plain = {text: re.sub(r"\.0*$", "", unicodedata.normalize("NFKC", text)) for text in values}
    counts = Counter(plain.values())
    return sorted((text for text, key in plain.items() if counts[key] > 1), key=str.casefold)


def _warn_of_doubtful_cells(table: Table, types: TypeColumns) -> None:
    given = types.given_positions()
    worded = zip(types.worded_, read_columns(table, given[list(types.worded_)]), strict=True)
    if words := {types.names_[at]: stray_words(column.values) for at, column in worded}:
        warn_of_data(
            f"These columns of numbers hold words, which count as missing: {name_some(words)}. "
            f"The words are {name_some({str(w): 0 for own in words.values() for w in own})}. If "
            "the numbers are codes, declare the columns categorical."
        )
    dtypes = column_dtypes(table) if types.categorical_ else []
    undeclared = {
        types.names_[position]: categories
        for position, categories in zip(types.categorical_, types.categories_, strict=True)
        if not is_declared_categorical(dtypes[given[position]])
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
