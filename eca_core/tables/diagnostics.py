"""Warnings of columns that probably should not be features, and of labels that are slips."""

import math
import re
import unicodedata
import warnings

import numpy as np
import pandas as pd

from eca_core.numerics import Floats, Indices
from eca_core.tables.columns import TypeColumns
from eca_core.tables.messages import name_some

_FEWEST_ROWS = 10
_MOST_ROWS = 2_000
_FALSE_ALARM_RATE = 1e-3
# More columns than this that look like counters are ranks, or sorted measurements.
_MOST_COUNTERS = 3
_ID_NAME = re.compile(r"(?i:(^|[\W_])id$)|[a-z]I[Dd]$")


def warn_of_suspect_columns(X: pd.DataFrame, y: pd.Series) -> None:
    """Warn of columns that look like IDs, and of those that give the label away."""
    rows = len(X)
    if rows < _FEWEST_ROWS:
        return
    sample = np.sort(np.random.default_rng(0).permutation(rows)[:_MOST_ROWS])
    types = TypeColumns()
    with warnings.catch_warnings(action="ignore"):  # The search gives these warnings itself.
        matrix = types.fit_transform(X.iloc[sample])
    is_text, is_time = (np.isin(range(X.shape[1]), at) for at in (types.categorical_, types.times_))
    if len(ids := X.columns[_are_ids(matrix, is_text, X.columns, rows) & ~is_time]):
        warnings.warn(
            f"These columns look like IDs, and are used as features: {name_some(ids)}. Unless "
            "they are measurements, name them in --id, --group or --ignore.",
            stacklevel=2,
        )
    labels = pd.factorize(y.iloc[sample])[0]
    if len(leaks := X.columns[_give_label_away(matrix, is_text, labels)]):
        warnings.warn(
            f"These columns give the label away: {name_some(leaks)}. Unless they are known "
            "before the label is, name them in --ignore, or a subject's in --group.",
            stacklevel=2,
        )


def warn_of_similar_labels(column: pd.Series) -> None:
    """Warn of labels or groups that differ so little that they are probably meant as one."""
    spellings = pd.Series(column.unique()).astype(str)
    plain = spellings.map(lambda text: unicodedata.normalize("NFKC", text).casefold())
    twins = spellings[plain.str.replace(r"\.0*$", "", regex=True).duplicated(keep=False)]
    if len(twins):
        warnings.warn(
            f"These values of {column.name!r} are kept apart, though they nearly agree: "
            f"{name_some(sorted(twins, key=str.casefold))}. If they are meant as one, spell them "
            "alike.",
            stacklevel=2,
        )


def _are_ids(matrix: Floats, is_text: np.ndarray, names: pd.Index, rows: int) -> np.ndarray:
    """Text that hardly repeats, whole numbers that count the rows, and codes called "ID"."""
    whole = (matrix == np.round(matrix)).all(axis=0)
    distinct = 1 + (np.diff(np.sort(matrix, axis=0), axis=0) > 0).sum(axis=0)
    ascending = (np.diff(matrix, axis=0) > 0).all(axis=0)
    counters = whole & (distinct == len(matrix)) & (ascending | (np.ptp(matrix, axis=0) < rows))
    named = np.array([bool(_ID_NAME.search(name)) for name in names])
    return (
        (is_text & (distinct >= 0.9 * len(matrix)))
        | (counters & (counters.sum() <= _MOST_COUNTERS))
        | (named & (whole | is_text))
    )


def _give_label_away(matrix: Floats, is_text: np.ndarray, labels: Indices) -> np.ndarray:
    """Columns that tell the label in every row, where chance cannot explain that."""
    counts = np.bincount(labels)
    if len(counts) == 1:
        return np.zeros_like(is_text)
    cells = np.nan_to_num(matrix, nan=np.inf)  # That a cell is missing may be what tells.
    log_rate = math.log(_FALSE_ALARM_RATE / matrix.shape[1])

    by_class = pd.DataFrame(cells).groupby(labels)
    low, high = np.sort(by_class.min(), axis=0), np.sort(by_class.max(), axis=0)
    # Of all orders of the rows, this share has each class in one run.
    log_luck = sum(math.lgamma(n + 1) for n in (len(counts), *counts)) - math.lgamma(len(cells) + 1)
    apart = (high[:-1] < low[1:]).all(axis=0) & ~is_text & (log_luck < log_rate)
    # Where several measurements keep the classes apart, the task is simply an easy one.
    found = apart & ((low == high).all(axis=0) | (apart.sum() == 1))

    for position in np.flatnonzero(is_text):
        _, first, codes = np.unique(cells[:, position], return_index=True, return_inverse=True)
        # Each row after the first of its category agrees by luck at most as often as this.
        log_luck = (len(cells) - len(first)) * math.log(counts.max() / len(cells))
        found[position] = log_luck < log_rate and np.array_equal(labels[first][codes], labels)
    return found
