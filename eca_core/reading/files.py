"""A file as a DataFrame with one row for each sample."""

from collections.abc import Callable, Collection
from pathlib import Path
from textwrap import shorten

import numpy as np
import pandas as pd

from eca_core.arguments import suggest
from eca_core.reading.grid import ROW_NAMES, read_grid
from eca_core.reading.layout import Layout
from eca_core.reading.values import UnclearColumn, as_numbers, read_text, read_values
from eca_core.tables import check_size, distinct_names

_PARQUET = {".parquet", ".pq"}


def read_table(
    path: Path, layout: Layout, is_text: Callable[[str], bool], ignore: Collection[str] = ()
) -> pd.DataFrame:
    """The table in a file, without the columns to `ignore`.

    Columns for which `is_text` holds are left as they are written. The index has the samples' names
    if the file gives them outside any named column, and otherwise their row numbers in the file.
    """
    try:
        if path.suffix.lower() in _PARQUET:
            return _read_parquet(path, layout, ignore)
        return _read_cells(path, layout, is_text, ignore)
    except ValueError as error:
        kind = UnclearColumn if isinstance(error, UnclearColumn) else ValueError
        raise kind(f"Cannot read {path}: {error}") from error


def row_names(table: pd.DataFrame) -> pd.Series | None:
    """The samples' names, if the file gave them outside any named column."""
    return table.index.to_series() if table.index.name == ROW_NAMES else None


def require_column(name: str, names: Collection[str], flag: str, owner: object) -> None:
    """Refuse a flag that names no column, offering the nearest."""
    if name not in names:
        hint = shorten(suggest(name, names), 200, placeholder=" and more.")
        raise ValueError(f"{owner} has no column {name!r} for {flag}. {hint}")


def _read_cells(
    path: Path, layout: Layout, is_text: Callable[[str], bool], ignore: Collection[str]
) -> pd.DataFrame:
    names, rows, cells = read_grid(path, layout)
    names = distinct_names(names)
    wanted = _wanted_rows(names, rows, layout, ignore)
    if not wanted.all():
        rows, cells = rows[wanted], cells[wanted]
    kept = {name: position for position, name in enumerate(names) if name not in ignore}
    columns = {name: read_text(cells[:, at]) for name, at in kept.items() if is_text(name)}
    others = {name: position for name, position in kept.items() if name not in columns}
    # Wide tables are all numbers, and one conversion is far faster than one for each column.
    numbers = as_numbers(cells[:, list(others.values())], layout)
    if numbers is None:
        columns |= {n: read_values(cells[:, at], n, rows, layout) for n, at in others.items()}
        return pd.DataFrame(columns, index=rows)[list(kept)]
    parts = [pd.DataFrame(columns), pd.DataFrame(numbers, columns=list(others))]
    return pd.concat(parts, axis="columns").set_axis(rows)[list(kept)]


def _read_parquet(path: Path, layout: Layout, ignore: Collection[str]) -> pd.DataFrame:
    from pyarrow.parquet import read_metadata

    stated = read_metadata(path)
    shape = stated.num_rows, stated.num_columns
    check_size(*(shape[::-1] if layout.samples_in_columns else shape))
    table = pd.read_parquet(path)
    if any(table.index.names) or table.index.dtype.kind == "O":
        table = table.reset_index(names=[name or "" for name in table.index.names])
    table.index = pd.RangeIndex(1, len(table) + 1)
    if layout.samples_in_columns:
        table = table.set_index(table.columns[0]).T.rename_axis(ROW_NAMES)
    elif "" in table.columns:
        table = table.set_index("").rename_axis(ROW_NAMES)
    table.columns = pd.Index(distinct_names(str(name).strip() for name in table.columns))
    wanted = _wanted_rows(table.columns.tolist(), table.index, layout, ignore)
    table = table.loc[wanted, ~table.columns.isin(list(ignore))].infer_objects()
    marks = [*layout.missing, *layout.missing_numbers]
    return table.mask(table.isin(marks)) if marks else table


def _wanted_rows(
    names: list[str], rows: pd.Index, layout: Layout, ignore: Collection[str]
) -> np.ndarray:
    """With samples in columns, a column of the file that is to be ignored has become a row."""
    were_columns = rows.tolist() if layout.samples_in_columns else []
    for name in ignore:
        require_column(name, [*names, *were_columns], "--ignore", "it")
    return ~rows.isin(list(ignore)) if were_columns else np.ones(len(rows), dtype=bool)
