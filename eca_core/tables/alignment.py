"""Pairs what comes with the rows, such as labels, with a table's rows by their pandas IDs."""

from typing import Any

import numpy as np
import pandas as pd


def aligned(table: Any, **arguments: Any) -> list[Any]:
    """The arguments, each in the order of the table's rows.

    Without an index on both sides, or if the indexes share no ID, rows are paired by position.
    """
    return [_in_order(table, given, name) for name, given in arguments.items()]


def _in_order(table: Any, given: Any, name: str) -> Any:
    if not (isinstance(table, pd.DataFrame) and isinstance(given, pd.Series | pd.DataFrame)):
        return given
    wanted, found = table.index.to_flat_index(), given.index.to_flat_index()
    if len(wanted) != len(found) or wanted.equals(found) or not wanted.isin(found).any():
        return given
    is_reordered = wanted.isin(found).all() and found.isin(wanted).all()
    # An index of 0, 1, 2 and so on may name the rows, or may be what pandas gave a new object.
    is_default = any(index.equals(pd.RangeIndex(len(index))) for index in (wanted, found))
    if is_default and not is_reordered:
        return given
    if is_reordered and wanted.is_unique and not is_default:
        return given.iloc[found.get_indexer(wanted)]
    at = int(np.argmax(wanted.to_numpy(object) != found.to_numpy(object)))
    raise ValueError(
        f"The index of {name} differs from that of X: at position {at} it has "
        f"{found[[at]].tolist()[0]!r}, and X has {wanted[[at]].tolist()[0]!r}. To pair the rows by "
        f"their index, pass {name}.loc[X.index]; to pair them by position, {name}.to_numpy()."
    )
