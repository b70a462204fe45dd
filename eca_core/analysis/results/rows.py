"""What the user says of held-out rows: their labels, IDs, groups and batches."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from eca_core.review.samples import KeptRows
from eca_core.tables import name_row
from eca_core.tables.spellings import unify_spellings


def describe_rows(samples: KeptRows, groups: Any, batches: Any) -> pd.DataFrame:
    """For each sample its position in the user's table, any ID, and any group and batch."""
    table, columns = samples.table, {"row": samples.positions}
    if isinstance(table, pd.DataFrame):
        columns["id"] = _plain(table.index.to_flat_index().to_numpy(object))
    for name, argument, given in (("group", "groups", groups), ("batch", "batches", batches)):
        if given is not None:
            columns[name] = unify_spellings(one_for_each_row(given, len(table), argument, name))
    return pd.DataFrame(columns)


def with_specimens(rows: pd.DataFrame, specimens: Sequence[int] | None) -> pd.DataFrame:
    """With any specimens as the groups. Given groups that those join take the first one's name."""
    if specimens is None:
        return rows
    codes = np.asarray(specimens)
    return rows.assign(
        group=rows["group"].groupby(codes).transform("first") if "group" in rows else codes
    )


def one_for_each_row(given: Any, rows: int, argument: str, noun: str) -> np.ndarray:
    """The values as numbers or as text. Unlike a training target's, they may all be the same."""
    values = np.asarray(given, object)
    if values.shape not in ((rows,), (rows, 1)):
        raise ValueError(
            f"X has {rows} rows, and {argument} has the shape {values.shape}. Give one {noun} for "
            "each row."
        )
    if (missing := pd.isna(values.ravel())).any():
        raise ValueError(
            f"The {noun} is missing in {name_row(given, int(missing.argmax()))}. Give every row a "
            f"{noun}, or drop the rows that have none."
        )
    return _plain(values.ravel())


def _plain(values: np.ndarray) -> np.ndarray:
    """Numbers stay numbers. Anything else becomes text, which can be sorted and stored."""
    typed = pd.Series(values, dtype=object).infer_objects().to_numpy()
    return typed if typed.dtype.kind in "biuf" else np.array([str(own) for own in values], object)
