"""How a table was read from its file.

The reader leaves this in `DataFrame.attrs`. A model keeps that of its training table, so that later
tables are understood in the same way.
"""

from collections.abc import Iterable, Sequence
from typing import Any, TypedDict

import numpy as np
import pandas as pd

# The name of the general reader, which takes any table that no plugin knows.
GENERAL = "table"

_KEY = "eca"
# Groups are kept apart from the origin, since they name rows, and a model must not.
_GROUPS_KEY = "eca_groups"


class Origin(TypedDict, total=False):
    """What was given or found when a file was read. It is empty for a table from elsewhere."""

    reader: str  # The plugin that read it, or GENERAL.
    reader_was_named: bool  # Whether the user chose that reader.
    settings: dict[str, Any]  # Its arguments.
    structure: str | None  # The structure, the axis's unit and the quantity that it stated.
    unit: str | None
    quantity: str | None
    metadata: list[str]  # The columns that came from the file's metadata.
    missing: list[str]  # The user's own marks of missing values.
    decimal: str
    thousands: str | None
    date_order: str | None
    first_years: dict[str, int] | None  # By column, the earliest year that had two digits.
    samples_in_columns: bool
    feature_names: str | None
    annotations: list[str]  # With samples in columns, the columns of numbers that were no samples.
    id_column: str | None
    covariates: list[str]  # The features that came from a sample sheet.
    sheet: "Origin"  # How that sheet was read.
    repeated: list[str]  # Names that several columns had before they were numbered.
    for_model: bool  # Whether it was read in the way that a model's training file was.


def origin_of(table: Any) -> Origin:
    """A copy of the table's origin, in which its present repeated names are listed too."""
    if not isinstance(table, pd.DataFrame):
        return {}
    origin: Origin = table.attrs.get(_KEY, {}).copy()
    if not table.columns.is_unique:
        repeated = table.columns[table.columns.duplicated()].unique()
        origin["repeated"] = [*origin.get("repeated", ()), *map(str, repeated)]
    return origin


def with_origin(table: pd.DataFrame, origin: Origin) -> pd.DataFrame:
    """The same table, now with this origin."""
    table.attrs[_KEY] = origin
    return table


def has_ids_of_its_own(table: pd.DataFrame) -> bool:
    """Whether its file's format names the samples, so that an ID column is that of a sheet."""
    origin = origin_of(table)
    return origin.get("reader", GENERAL) != GENERAL or origin.get("samples_in_columns", False)


def stated_structure(
    origin: Origin, names: Sequence[str], matrix: np.ndarray, apart: Sequence[int], kind: str
) -> tuple[Sequence[int], str]:
    """The columns to set `apart` and the `kind` of structure, with what the reader knew of them.

    The user's choice goes first. The table may have been changed since, as by a logarithm.
    """
    if kind != "auto" or not (stated := origin.get("structure")):
        return apart, kind
    joined = {*origin.get("covariates", ()), *origin.get("metadata", ())}
    others = sorted({*apart, *(at for at, name in enumerate(names) if name in joined)})
    block = np.delete(matrix, others, axis=1) if others else matrix
    if block.shape[1] < 2 or (stated == "counts" and not _are_counts_or_shares(block)):
        return apart, kind
    return others, stated


def _are_counts_or_shares(block: np.ndarray) -> bool:
    return not (block < 0).any() and not ((block > 1).any() and (block[:20] % 1 > 0).any())


def groups_of(table: Any) -> pd.Series | None:
    """The specimen of each row, if its reader told that some rows share one."""
    known = table.attrs.get(_GROUPS_KEY) if isinstance(table, pd.DataFrame) else None
    if not known or not table.index.isin(known).all():
        return None
    groups = pd.Series([known[row] for row in table.index], table.index, name="specimen")
    return None if groups.is_unique else groups


def with_groups(table: pd.DataFrame, groups: Iterable[object]) -> pd.DataFrame:
    """The same table, which now tells `groups_of` the specimen of each row by its ID."""
    table.attrs[_GROUPS_KEY] = dict(zip(table.index, map(str, groups), strict=True))
    return table
