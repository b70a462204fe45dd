"""Pairs what comes with the rows, such as labels, with a table's rows by their pandas IDs."""

from typing import Any

import numpy as np
import pandas as pd

from eca_core.tables.cells import as_category


def aligned(table: Any, **arguments: Any) -> list[Any]:
    """The arguments, each in the order of the table's rows.

    Without an index on both sides, or if the indexes share no ID, rows are paired by position.
    """
    return [_in_order(table, given, name) for name, given in arguments.items()]


def _in_order(table: Any, given: Any, name: str) -> Any:
    if not (isinstance(table, pd.DataFrame) and isinstance(given, pd.Series | pd.DataFrame)):
        return given
    wanted, found = table.index.to_flat_index(), given.index.to_flat_index()
    if len(wanted) != len(found) or wanted.equals(found):
        return given
    if not (wanted.isin(found).all() and found.isin(wanted).all()):
        # Two files may give the same IDs as numbers and as text, or in another case.
        wanted, found = (_loosely(index) for index in (wanted, found))
    if wanted.equals(found):
        return given
    if not wanted.isin(found).any():
        _refuse_ids_in_a_column(table, found, name)
        return given
    is_reordered = wanted.isin(found).all() and found.isin(wanted).all()
    # An index of 0, 1, 2 and so on may name the rows, or may be what pandas gave a new object.
    is_default = any(own.index.equals(pd.RangeIndex(len(own))) for own in (table, given))
    if is_default and not is_reordered:
        return given
    if is_reordered and wanted.is_unique and not is_default:
        return given.iloc[found.get_indexer(wanted)]
    at = int(np.argmax(wanted.to_numpy(object) != found.to_numpy(object)))
    raise ValueError(
        f"The index of {name} differs from that of X: at position {at} it has "
        f"{given.index[[at]].tolist()[0]!r}, and X has {table.index[[at]].tolist()[0]!r}. To pair "
        f"the rows by their index, pass {name}.loc[X.index]; to pair them by position, "
        f"{name}.to_numpy()."
    )


def _loosely(ids: pd.Index | pd.Series) -> pd.Index:
    return pd.Index([as_category(key).casefold() for key in ids.tolist()], dtype=object)


def _refuse_ids_in_a_column(table: pd.DataFrame, ids: pd.Index, name: str) -> None:
    for label, column in table.loc[:, [dtype.kind == "O" for dtype in table.dtypes]].items():
        if ids.is_unique and as_category(column.iloc[0]).casefold() in ids:
            cells = _loosely(column)
            if ids.isin(cells).all() and not ids.equals(cells):
                raise ValueError(
                    f"The column {label!r} of X holds the index of {name}, in another order. To "
                    f"pair the rows by it, pass X.set_index({label!r}); to pair them by position, "
                    f"{name}.to_numpy()."
                )
