"""Finds rows that are identical, which cross-validation would put on both sides of a split."""

import numpy as np
import pandas as pd

from eca_core.numerics import Floats, Indices
from eca_core.tables.messages import warn_of_data
from eca_core.tables.raw import Table
from eca_core.tables.typed import TypedTable, as_typed

# So many columns tell most rows apart; only rows that agree in them are compared in full.
_SCREENING_COLUMNS = 64
_SAMPLED_ROWS = 2_000
# Fewer copies than this share of the rows cannot move a score by much.
_HARMLESS_SHARE = 0.02
# Few columns of few values repeat by chance. Copies are reported if there are this many times more.
_TIMES_CHANCE = 10


def row_identities(table: Table | TypedTable) -> Indices:
    """A number from 0 for each row, which identical rows share.

    If the cells are such that only the user's first step can read them, all rows count as distinct.
    """
    typed = as_typed(table)
    return _identities(typed.matrix) if typed.is_readable else np.arange(len(typed.table))


def warn_of_identical_rows(matrix: Floats, groups: Indices) -> None:
    """Warn of copies of rows, unless chance explains them or their group keeps them together."""
    identities = _identities(matrix)
    rows, distinct = len(matrix), int(identities.max()) + 1
    placed = len(pd.unique(groups * distinct + identities))
    copies = placed - distinct
    if copies < max(2, _HARMLESS_SHARE * rows):
        return
    pairs = (np.bincount(identities) ** 2).sum() - rows
    if pairs > _TIMES_CHANCE * rows * (rows - 1) * _chance_of_agreeing(matrix):
        warn_of_data(
            f"Identical rows: {rows - distinct:,} of the {rows:,} rows repeat an earlier row, and "
            f"{distinct:,} are distinct. A copy on each side of a split inflates every score. Drop "
            "the copies, or put the copies of a row into one group (groups=, or --group)."
        )


def _identities(matrix: Floats) -> Indices:
    screened = _screening_columns(matrix)
    hashes = _hash_rows(screened)
    if screened.shape != matrix.shape:
        for row in np.flatnonzero(pd.Index(hashes).duplicated(keep=False)):
            hashes[row] = _hash_rows(matrix[row, np.newaxis])[0]
    return pd.factorize(hashes)[0]


def _screening_columns(matrix: Floats) -> Floats:
    return matrix[:, :: -(-matrix.shape[1] // _SCREENING_COLUMNS)]


def _hash_rows(matrix: Floats) -> np.ndarray:
    cells = np.where(np.isnan(matrix), np.inf, matrix + 0.0)  # One NaN, and -0.0 as 0.0.
    weights = pd.util.hash_array(np.arange(1, matrix.shape[1] + 1)) | np.uint64(1)
    return pd.util.hash_array(cells.ravel()).reshape(cells.shape) @ weights


def _chance_of_agreeing(matrix: Floats) -> float:
    """How often two rows would agree in the screening columns, if those were independent."""
    sample = _screening_columns(matrix)[:: -(-len(matrix) // _SAMPLED_ROWS)]
    counts = (np.unique(column, return_counts=True)[1] for column in sample.T)
    return float(np.prod([((count / len(sample)) ** 2).sum() for count in counts]))
