"""Finds each new row's measurement on the old instrument, and checks that the two belong."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment

from eca_core.adaptation.maps import centered
from eca_core.model.features import evenly
from eca_core.numerics import Floats, Indices, squared_distances
from eca_core.tables import Table, as_category, name_row, name_some

CHECKED_PAIRS = 500
# Pairs must be at least this share as alike as the best pairing of the same rows makes them.
# Shapes vary in few ways, so strangers are more often alike in those by chance.
LEAST_LIKENESS, LEAST_LIKENESS_OF_SHAPES = 0.5, 0.8
# A row is misplaced if its squared distance is so many times that to another, and the usual one.
MISPLACED = 9
_MEND = "Give in paired the old instrument's rows of the same samples, by their IDs or in order."


def ids_of(table: Table) -> pd.Index | None:
    """What names the rows. Nameless numbers may be mere positions."""
    if not isinstance(table, pd.DataFrame):
        return None
    if not (any(table.index.names) or table.index.dtype.kind == "O"):
        return None
    return pd.Index([as_category(own).casefold() for own in table.index.to_flat_index()])


def paired_rows(table: Any, paired: Any, rows: Floats) -> Floats:
    """The typed `rows` of `paired`, in the order of the table, with NaN where a row has no pair.

    Rows are paired by ID if the tables share any, and otherwise by position.
    """
    own, others = ids_of(table), ids_of(paired)
    if (own is None or others is None) and _are_reordered(table, paired):
        own, others = table.index, paired.index
    if own is None or others is None or not others.isin(own).any() or own.equals(others):
        if len(paired) != len(table):
            raise ValueError(
                f"paired has {len(paired):,} rows and X_new has {len(table):,}, and no IDs tell "
                f"which are the same samples. {_MEND}"
            )
        return rows
    if len(strays := paired.index[~others.isin(own)].unique()):
        raise ValueError(f"X_new lacks these samples of paired: {name_some(strays)}. {_MEND}")
    return pd.DataFrame(rows).groupby(others.to_numpy()).mean().reindex(own).to_numpy()


def _are_reordered(table: Any, paired: Any) -> bool:
    """Whether numbers name the same rows in both tables, and are not what pandas gave either."""
    indexes = [own.index for own in (table, paired) if isinstance(own, pd.DataFrame)]
    are_given = sum(not own.equals(pd.RangeIndex(len(own))) for own in indexes) == 2
    return are_given and bool(paired.index.isin(table.index).all())


def check_pairs(old: Floats, new: Floats, is_signal: bool, table: Table, rows: Indices) -> None:
    """Refuse pairs if another pairing of these `rows` of the table is far more likely."""
    some = evenly(np.arange(len(rows)), CHECKED_PAIRS)
    old, new = old[some], new[some]
    views = [(old, new, LEAST_LIKENESS)]
    # Repacking a sample may change its baseline and scale beyond recognition, and noise its slopes.
    if is_signal:
        views.append((np.diff(old), np.diff(new), LEAST_LIKENESS))
        views.append((_shapes(old), _shapes(new), LEAST_LIKENESS_OF_SHAPES))
    faults = [_misplaced(*view) for view in views]
    if all(map(len, faults)):
        named = ", ".join(name_row(table, int(row)) for row in rows[some][faults[-1]][:5])
        raise ValueError(
            f"The pairs do not match: some rows of X_new ({named}) are far more like another row "
            f"of paired than like their own. {_MEND}"
        )


def _shapes(signals: Floats) -> Floats:
    """Each signal without its offset and scale."""
    signals = signals - np.nanmean(signals, axis=1, keepdims=True)
    scales = np.nanstd(signals, axis=1, keepdims=True)
    return signals / np.where(scales > 0, scales, 1)


def _misplaced(old: Floats, new: Floats, least_likeness: float) -> Indices:
    old, new = (centered(own)[1] for own in (old, new))
    old, new = (own / np.where(own.any(axis=0), own.std(axis=0), 1) for own in (old, new))
    distances = squared_distances(new, old)
    rows, best = linear_sum_assignment(distances)
    if np.sum(new * old) < least_likeness * np.sum(new * old[best]):
        return np.flatnonzero(rows != best)
    least = distances[rows, best]
    usual = max(np.median(least), 1e-3 * distances.mean())
    return np.flatnonzero(distances.diagonal() > MISPLACED * np.maximum(least, usual))
