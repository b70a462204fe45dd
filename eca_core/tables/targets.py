"""A table of several targets, of which a row may lack some."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from eca_core.tables.alignment import aligned
from eca_core.tables.labels import check_amounts
from eca_core.tables.messages import name_some
from eca_core.tables.names import match_names
from eca_core.tables.raw import Table


def are_several(y: Any) -> bool:
    """Whether `y` has more than one column."""
    shape = y.shape if hasattr(y, "shape") else np.asarray(y, object).shape
    return len(shape) == 2 and shape[1] > 1


def as_targets(y: Any, table: Table, names: Sequence[str] | None = None) -> pd.DataFrame:
    """The amounts in `y`, with the table's rows and a named column for each target.

    A missing amount is NaN. With the `names` of a model's targets, only those are taken.
    """
    (y,) = aligned(table, y=y.to_pandas() if hasattr(y, "to_pandas") else y)
    if isinstance(y, np.ma.MaskedArray):
        y = np.ma.filled(y.astype(float), np.nan)
    given = pd.DataFrame(y if isinstance(y, pd.Series | pd.DataFrame) else np.asarray(y, object))
    if len(given) != len(table):
        raise ValueError(
            f"X has {len(table)} rows and y has {len(given)}. Give y a row for each, with NaN for "
            "a target that was not measured."
        )
    given = _named(given) if names is None else _chosen(given, names)
    given = given.set_axis(table.index) if isinstance(table, pd.DataFrame) else given
    return given.infer_objects()


def check_targets(targets: pd.DataFrame) -> pd.DataFrame:
    """The targets as floats, if a model could learn each from the rows that have it."""
    amounts = np.full(targets.shape, np.nan)
    for own, (name, column) in zip(amounts.T, targets.items(), strict=True):
        if not (known := column.notna().to_numpy()).any():
            raise ValueError(f"No row has a value of {name!r}. Leave that target out.")
        try:
            own[known] = check_amounts(column[known], known.sum())
        except ValueError as error:
            raise ValueError(
                f"Each of several targets must be an amount, and {name!r} is not. {error}"
            ) from error
    return pd.DataFrame(amounts, targets.index, targets.columns)


def _named(given: pd.DataFrame) -> pd.DataFrame:
    names = pd.Index([f"y{own}" if isinstance(own, int) else str(own) for own in given])
    if names.has_duplicates:
        repeated = name_some(names[names.duplicated()].unique())
        raise ValueError(f"Several targets are called {repeated}. Give each its own name.")
    return given.set_axis(names, axis="columns")


def _chosen(given: pd.DataFrame, names: Sequence[str]) -> pd.DataFrame:
    is_unnamed = given.columns.equals(pd.RangeIndex(given.shape[1]))
    found = {} if is_unnamed else match_names(names, _named(given).columns.tolist())
    if found:
        kept = [name for name in names if name in found]
        return given.iloc[:, [found[name] for name in kept]].set_axis(kept, axis="columns")
    if given.shape[1] == len(names) and (is_unnamed or names[0] == "y0"):
        return given.set_axis(list(names), axis="columns")
    raise ValueError(
        f"The model's targets are {name_some(names, 20)}. Give y a column for each, in that "
        "order, or name its columns after them."
    )
