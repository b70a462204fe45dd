"""Warnings of columns that probably should not be features as they stand."""

import re
import warnings

import numpy as np

from eca_core.numerics import Floats, Indices
from eca_core.tables.cells import as_number
from eca_core.tables.columns import TypeColumns
from eca_core.tables.limits import MAX_CATEGORIES
from eca_core.tables.raw import Table, take_rows
from eca_core.tables.wording import name_some

_FEWEST_ROWS = 20
_MOST_ROWS = 2_000
_FALSE_ALARM_RATE = 1e-3
_ID_NAME = re.compile(r"(?i:(^|[\W_])id$)|[a-z]I[Dd]$")


def warn_of_suspect_columns(table: Table, y: np.ndarray) -> None:
    """Warn of columns that look like IDs, give the label away, or are numbers mixed with words."""
    rows = len(table)
    if rows < _FEWEST_ROWS:
        return
    if rows > _MOST_ROWS:
        sample = np.sort(np.random.default_rng(0).choice(rows, _MOST_ROWS, replace=False))
        table, y = take_rows(table, sample), y[sample]
    columns = TypeColumns()
    try:
        matrix = columns.fit_transform(table)
    except (TypeError, ValueError):
        return  # Whether such cells are allowed is for the pipeline's first step to say.
    labels = np.unique(y, return_inverse=True)[1]

    mixed = _numbers_among_words(columns)
    ids = _identifiers(matrix, columns, rows) - mixed
    for positions, message in (
        (ids, "Columns that look like IDs: {}. Leave them out, unless they are measurements."),
        (
            _giveaways(matrix, columns, labels),
            "Columns that give the label away: {}. Leave them out, unless they are known before "
            "the label is; if one names the subject, give it as the groups.",
        ),
        (
            mixed,
            "Columns of numbers that are read as categories, because some cells hold words: {}. "
            "Correct those cells, or mark them as missing.",
        ),
    ):
        if positions:
            names = name_some(columns.names_[position] for position in sorted(positions))
            warnings.warn(message.format(names), UserWarning, stacklevel=3)


def _numbers_among_words(columns: TypeColumns) -> set[int]:
    found = set()
    for position, categories in zip(columns.categorical_, columns.categories_, strict=True):
        words = sum(as_number(category) is None for category in categories)
        if words > 0 and len(categories) - words >= max(10, 2 * words):
            found.add(position)
    return found


def _identifiers(matrix: Floats, columns: TypeColumns, rows: int) -> set[int]:
    """Text that hardly repeats, and distinct whole numbers that count the rows or are so named."""
    found = {
        position
        for position, categories in zip(columns.categorical_, columns.categories_, strict=True)
        if len(categories) >= min(0.9 * len(matrix), 20 * MAX_CATEGORIES)
    }
    whole = np.flatnonzero((matrix == np.round(matrix)).all(axis=0))
    ordered = np.sort(matrix[:, whole], axis=0)
    distinct = (ordered[1:] > ordered[:-1]).all(axis=0)
    counters = whole[distinct & (ordered[-1] - ordered[0] < rows)]
    if len(counters) <= 3:  # Many such columns are ranks.
        found.update(counters.tolist())
    return found | {p for p in whole[distinct].tolist() if _ID_NAME.search(columns.names_[p])}


def _giveaways(matrix: Floats, columns: TypeColumns, labels: Indices) -> set[int]:
    """Columns whose value tells the label in every row, where chance cannot explain that.

    A number counts only if it is the label in another spelling, with one value for each class: a
    measurement that separates the classes may simply be a good one.
    """
    _, first_rows, counts = np.unique(labels, return_index=True, return_counts=True)
    if len(counts) == 1:
        return set()
    cells = np.nan_to_num(matrix, nan=np.inf)
    recoded = np.flatnonzero((cells == cells[first_rows[labels]]).all(axis=0))
    found = set()
    for position in {*recoded.tolist(), *columns.categorical_}:
        values, first, codes = np.unique(cells[:, position], return_index=True, return_inverse=True)
        # Each row after the first with its value agrees by luck at most as often as this.
        chance = (counts.max() / len(labels)) ** (len(labels) - len(values))
        is_luck = chance * matrix.shape[1] > _FALSE_ALARM_RATE
        if not is_luck and np.array_equal(labels[first][codes], labels):
            found.add(position)
    return found
