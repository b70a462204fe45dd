"""The general reader, which gives any table as a DataFrame with a row for each sample."""

import re
from functools import partial
from pathlib import Path

import pandas as pd

from eca_core.reading import parquet
from eca_core.reading.annotations import find_naming_column
from eca_core.reading.grids.grid import CellGrid, read_grid
from eca_core.reading.layout import Expected, Layout
from eca_core.reading.result import Reading
from eca_core.reading.selection import Cutout, select_from_columns, select_from_rows
from eca_core.reading.totals import without_totals
from eca_core.tables import name_some
from eca_core.tables.cells.numbers import find_words
from eca_core.tables.cells.parsing import parse_columns
from eca_core.tables.cells.text import Cells
from eca_core.tables.origin import Origin, with_origin

_WITH_DECIMAL_COMMA = re.compile(r"-?\d+,\d+")


def read_file(
    path: Path, layout: Layout, expected: Expected, grid: CellGrid | None = None
) -> Reading:
    """The general reader: the expected columns of a file, whose `grid` may be at hand.

    The table's `attrs` say how its cells were spelled.
    """
    if path.suffix.lower() in parquet.SUFFIXES:
        table, origin = parquet.read_parquet(path, layout, expected)
        notes = ["Parquet"]
    else:
        grid = _with_header(grid or read_grid(path, layout, expected), expected)
        table, origin = _read_grid(path, grid, expected)
        layout, notes = grid.layout, grid.notes
    origin |= Origin(missing=list(layout.missing), samples_in_columns=layout.samples_in_columns)
    notes = [*notes, *describe_spelling(origin)]
    return Reading(with_origin(table, origin), path, notes, layout.sheet)


def parse_cutout(
    cells: Cells, chosen: Cutout, layout: Layout, expected: Expected
) -> tuple[pd.DataFrame, Origin]:
    """The chosen cells as a table, and how they were chosen and spelled."""
    if layout.samples_in_columns:
        cells = cells.take(chosen.columns, chosen.samples, transpose=True)
    else:
        cells = cells.take(chosen.samples, chosen.columns)
    known = expected.usual, expected.is_text, expected.names
    table, origin = parse_columns(cells, chosen.names, chosen.row_labels, layout, *known)
    if origin["decimal"] == ",":
        table.columns = _with_decimal_points(chosen.names, set(expected.names))
    return table, origin | chosen.origin


def _with_header(grid: CellGrid, expected: Expected) -> CellGrid:
    """A file may lack a header only if it is for a model whose columns have no names."""
    if not grid.lacks_header:
        return grid
    if expected.for_model and expected.features is None and not expected.names:
        numbered = grid.under([str(position) for position in range(len(grid.header))])
        return numbered._replace(notes=[grid.notes[0], "no header"])
    raise ValueError(
        f"it lacks a header: its first row, {name_some(grid.header, 3)}, is like those below it. "
        f"Add a row of column names or, if these are the names, pass {grid.layout.flags}header-row "
        f"{grid.numbers[0] - 1}."
    )


def _read_grid(path: Path, grid: CellGrid, expected: Expected) -> tuple[pd.DataFrame, Origin]:
    header, cells, layout = grid.header, grid.cells, grid.layout
    if layout.samples_in_columns:
        naming = find_naming_column(header, cells.column, layout, expected)
        words = partial(find_words, cells, layout)
        chosen = select_from_columns(path, header, cells.column, words, expected, naming)
    elif layout.feature_names is not None:
        raise ValueError("--feature-names needs --samples-in-columns.")
    else:
        chosen = select_from_rows(header, grid.numbers, cells.column, expected)
    return parse_cutout(cells, without_totals(path, cells, chosen, layout), layout, expected)


def _with_decimal_points(names: list[str], fixed: set[str]) -> pd.Index:
    """The names, with wavelengths such as 400,5 as a file with decimal points has them."""
    return pd.Index(
        name.replace(",", ".")
        if _WITH_DECIMAL_COMMA.fullmatch(name) and name not in fixed
        else name
        for name in names
    )


def describe_spelling(origin: Origin) -> list[str]:
    facts = {
        "samples in columns": origin["samples_in_columns"],
        "decimal commas": origin.get("decimal") == ",",
        f"digits grouped by {origin.get('thousands')!r}": origin.get("thousands"),
        "dates with the day first": origin.get("date_order") == "dmy",
        "dates with the month first": origin.get("date_order") == "mdy",
    }
    return [note for note, holds in facts.items() if holds]
