"""Decides which rows are of one specimen, from their IDs, their groups and their likeness."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from eca_core.numerics import Floats, Indices
from eca_core.review import replicates
from eca_core.tables import Table, TypeColumns, warn_of_data
from eca_core.tables.extraction import read_columns

# With fewer specimens in a class on average, they are rather its tight clusters.
SPECIMENS_PER_CLASS = 3
# IDs that are distinct in this share of the rows name rows, and not subjects.
NEARLY_ALL = 0.9
# A larger share of the rows in one group leaves too little to draw folds from.
LARGEST_JOINED = 0.2


def subjects_in(table: Table, types: TypeColumns) -> Indices | None:
    """A code for each row, by the one of the table's IDs that repeats most; None if none does."""
    ids = [column.codes for column in read_columns(table, types.true_ids().values())]
    if isinstance(table, pd.DataFrame):
        levels = map(table.index.get_level_values, range(table.index.nlevels))
        # Nameless numbers repeat whenever tables were put together.
        ids += [pd.factorize(own)[0] for own in levels if own.name or own.dtype.kind == "O"]
    # A row without an ID is a subject of its own.
    ids = [np.where(codes < 0, -1 - np.arange(len(table)), codes) for codes in ids]
    repeating = (c for c in ids if replicates.FEWEST_SPECIMENS <= _count(c) < NEARLY_ALL * len(c))
    return min(repeating, key=_count, default=None)


def found_specimens(
    views: Sequence[Floats],
    rows: Indices,
    labels: Indices,
    subjects: Indices | None,
    are_classes: bool,
) -> Indices | None:
    """Codes from 0 for these `rows` of a table without groups; None if it has no replicates."""
    copies = replicates.runs(views, labels, rows)
    if copies is None:
        copies = replicates.near_copies(views)
    if copies is None and not are_classes:
        copies = replicates.equal_amounts(views, labels)
    found = [codes for codes in (copies, subjects) if codes is not None]
    if are_classes:
        found = [_split_lone(codes, labels) for codes in found if _are_many(codes, labels)]
    # IDs of something else, such as operators, would join nearly all specimens.
    choices = [replicates.joined(*found), found[0]] if found else []
    usable = (codes for codes in choices if replicates.FEWEST_MAPS <= _count(codes) < len(rows))
    return next((np.unique(codes, return_inverse=True)[1] for codes in usable), None)


def joined_groups(views: Sequence[Floats], groups: Indices) -> Indices | None:
    """The user's groups, joined where they share near copies; None if they stay as they are.

    A group for each row declares the rows independent.
    """
    if _count(groups) == len(groups) or (copies := replicates.near_copies(views)) is None:
        return None
    if _count(joined := replicates.joined(copies, groups)) == _count(groups):
        return None
    if np.bincount(joined).max() <= LARGEST_JOINED * len(groups):
        return joined
    # That may be the very design, as when several instruments measure the same standards.
    warn_of_data(
        "Most of the groups share near copies of rows, so the score is that for specimens which "
        "were seen in another group. For the score on new specimens, give no groups."
    )
    return None


def _count(codes: Indices) -> int:
    return len(np.unique(codes))


def _per_class(codes: Indices, labels: Indices) -> Indices:
    return np.bincount(np.unique([labels, codes], axis=1)[0])


def _are_many(codes: Indices, labels: Indices) -> bool:
    return bool(_per_class(codes, labels).mean() >= SPECIMENS_PER_CLASS)


def _split_lone(codes: Indices, labels: Indices) -> Indices:
    """A class that is one specimen could never be learned in the fold that tests it."""
    is_lone = _per_class(codes, labels)[labels] == 1
    return np.where(is_lone, codes.min() - 1 - np.arange(len(codes)), codes)
