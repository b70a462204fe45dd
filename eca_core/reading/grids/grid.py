"""The table in a text file or a workbook, as a header over a rectangle of text."""

from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager
from dataclasses import replace
from itertools import chain, islice, takewhile
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from eca_core.numerics import Indices
from eca_core.reading.grids import workbooks
from eca_core.reading.grids.header import find_header
from eca_core.reading.grids.headless import is_data
from eca_core.reading.grids.margins import count_footer_rows, count_unit_rows
from eca_core.reading.grids.rows import FileRow, FileRows, take_top, typical_rows
from eca_core.reading.grids.text import open_text
from eca_core.reading.layout import Expected, Layout
from eca_core.tables import check_size, name_some, warn_of_data
from eca_core.tables.cells import is_number
from eca_core.tables.cells.text import Cells, as_text_array
from eca_core.tables.names import match_ids, match_names

# Python's strings take far more memory than Arrow's, so only a block of rows is held as such.
_CELLS_AT_ONCE = 100_000
_MARGIN_ROWS = 30
_PREVIEWED_ROWS = 100
_MOST_ROWS_ABOVE = 10_000


class CellGrid(NamedTuple):
    """A file's table, without blank rows and columns, and with its rows' numbers in the file.

    `layout` is the user's, with the orientation and the worksheet that were found.
    `notes` say what else was found. With `lacks_header`, the header is a row of data.
    """

    header: list[str]
    numbers: Indices
    cells: Cells
    layout: Layout
    notes: list[str]
    above: list[FileRow]
    lacks_header: bool

    def under(self, header: list[str]) -> "CellGrid":
        """With this header, and the present one as the first row."""
        text = pa.concat_arrays([as_text_array([self.header]), self.cells.text])
        stored = self.cells.is_stored_number
        cells = Cells(text, np.vstack([stored[:1] & [list(map(is_number, self.header))], stored]))
        numbers = np.concatenate([self.numbers[:1] - 1, self.numbers])
        return self._replace(header=header, numbers=numbers, cells=cells, lacks_header=False)


def read_top(path: Path, layout: Layout, expected: Expected) -> list[list[str]]:
    """The first cells of the first rows, by which a reader knows its format."""
    with _open(path, replace(layout, header_row=None), expected, True, preview=True) as sheet:
        return [row.first_cells for row in take_top(islice(sheet.rows, _PREVIEWED_ROWS))]


def read_grid(
    path: Path,
    layout: Layout,
    expected: Expected,
    is_header: Callable[[list[str]], bool] | None = None,
    end: str | None = None,
) -> CellGrid:
    """Find the table in a file, and leave out what stands above and below it.

    A format may tell its header, and the first cell of a row that ends the table.
    """
    if is_header is not None:
        layout = replace(layout, header_row=None)
    with _open(path, layout, expected, by_program=is_header is not None) as sheet:
        if end is not None:
            before_end = takewhile(lambda row: row.cells[0].strip() != end, sheet.rows)
            sheet = sheet._replace(rows=before_end)
        if is_header is None:
            above, top, layout = _split_at_header(take_top(sheet.rows), layout, expected)
        else:
            above, top = _take_through(sheet.rows, is_header)
        if len(top) < 2:
            raise ValueError("it has no rows under a header.")
        header, body = top[0], top[1:]
        lacks_header = is_data(header, body, layout, expected)
        notes = [sheet.description, *[f"header in row {header.number}"] * (header.number > 1)]
        titles = _column_names(path, header, body, sheet, notes)
        units = count_unit_rows(body[:_MARGIN_ROWS], layout)
        _warn_of_rows_left_out(path, body[:units], "to hold units")
        rows = chain(body[units:], sheet.rows)
        numbers, text = _stack(path, rows, len(titles), layout, set(expected.names))

    layout = replace(layout, sheet=sheet.title)
    stored = np.zeros((len(numbers), len(titles)), dtype=bool)
    if sheet.stored_numbers is not None:
        stored = sheet.stored_numbers[numbers - 1]
    cells = Cells(text, stored)
    used = _used_columns(titles, cells, header.number, layout)
    kept = cells.take(np.arange(len(numbers)), used)
    return CellGrid([titles[at] for at in used], numbers, kept, layout, notes, above, lacks_header)


def _open(
    path: Path, layout: Layout, expected: Expected, by_program: bool, preview: bool = False
) -> AbstractContextManager[FileRows]:
    samples = expected.samples or ()
    sought = samples if layout.samples_in_columns and samples else [*expected.names, *samples]
    if path.suffix.lower() in workbooks.SUFFIXES:
        return workbooks.open_workbook(path, layout, sought, preview=preview)
    return open_text(path, layout, sought, by_program=by_program)


def _split_at_header(
    top: list[FileRow], layout: Layout, expected: Expected
) -> tuple[list[FileRow], list[FileRow], Layout]:
    """The rows above the header, those from it on, and the layout with the table's orientation."""
    if len(top) < 2:
        return [], top, layout
    if not layout.samples_in_columns and _has_samples_in_columns(top, expected):
        layout = replace(layout, samples_in_columns=True)
    names = (expected.samples or ()) if layout.samples_in_columns else expected.names
    position = 0 if layout.header_row else find_header(top, names)[0]
    return top[:position], top[position:], layout


def _take_through(
    rows: Iterator[FileRow], is_header: Callable[[list[str]], bool]
) -> tuple[list[FileRow], list[FileRow]]:
    above: list[FileRow] = []
    for row in islice(rows, _MOST_ROWS_ABOVE):
        if is_header(row.first_cells):
            return above, take_top(chain([row], rows))
        above.append(row)
    raise ValueError("it lacks the header of its format. For a plain table, pass --reader table.")


def _has_samples_in_columns(top: list[FileRow], expected: Expected) -> bool:
    """Whether the header holds none of the expected columns, and there is a sign of samples.

    That sign is that the model's training file had them in columns, or that the sample sheet's IDs
    stand in the header and not in the first column.
    """
    if expected.usual.get("samples_in_columns"):
        return not match_names(expected.features or (), top[find_header(top, ())[0]].cells)
    if not expected.samples:
        return False
    position, found = find_header(top, expected.samples)
    found = max(found, len(match_ids(top[position].first_cells, expected.samples)))
    if found < 2 or find_header(top, expected.names)[1]:
        return False
    return not any(row.first_cells[0] in expected.samples for row in top[position + 1 :])


def _column_names(
    path: Path, header: FileRow, body: list[FileRow], sheet: FileRows, notes: list[str]
) -> list[str]:
    names = as_text_array([header.cells]).to_pylist()
    typical = typical_rows(body)
    if not any(names[len(typical[0].cells) :]):  # The header alone may end in a separator.
        names = names[: len(typical[0].cells)]
    if len(typical[0].cells) != len(names) + 1 or not any(r.cells[-1].strip() for r in typical):
        return names
    notes.append("row names in the first column, which the header lacks")
    if sheet.separator == ",":  # An unquoted decimal comma would look the same.
        warn_of_data(
            f"The header of {path} is one cell short, as R writes it, so the first column is "
            "taken for the names of the rows."
        )
    return ["", *names]


def _stack(
    path: Path, rows: Iterator[FileRow], width: int, layout: Layout, names: Collection[str]
) -> tuple[Indices, pa.Array]:
    """The numbers and the cells of the rows that are neither comments nor the footer."""
    numbers: list[int] = []
    blocks = []

    def store(block: list[FileRow]) -> None:
        numbers.extend(row.number for row in block)
        shape = len(numbers), width
        check_size(*(shape[::-1] if layout.samples_in_columns else shape))
        blocks.append(as_text_array([_cut_to_width(row, width, layout) for row in block]))

    rows = (row for row in rows if not (row.is_comment and _is_narrow(row, width)))
    last: list[FileRow] = []
    while block := list(islice(rows, _CELLS_AT_ONCE // width + 1)):
        last += block
        store(last[:-_MARGIN_ROWS])
        last = last[-_MARGIN_ROWS:]
    end = len(last) - count_footer_rows(last, width, layout, names)
    store(last[:end])
    _warn_of_rows_left_out(path, last[end:], "for a footer")
    if not numbers:
        raise ValueError("it has no rows under a header.")
    return np.array(numbers), pa.concat_arrays(blocks)


def _is_narrow(row: FileRow, width: int) -> bool:
    return len(row.cells) < width or (width > 1 and row.filled == 1)


def _cut_to_width(row: FileRow, width: int, layout: Layout) -> list[str]:
    if len(row.cells) == width:
        return row.cells
    if len(row.cells) < width or any(map(str.strip, row.cells[width:])):
        raise ValueError(
            f"row {row.number} has {len(row.cells)} cell(s), but the header has {width}. Correct "
            f"or remove that row, or check {layout.flags}separator and {layout.flags}header-row."
        )
    return row.cells[:width]


def _used_columns(names: list[str], cells: Cells, header_row: int, layout: Layout) -> Indices:
    """The columns that have a name or a cell. Only the first of them may lack a name."""
    is_used = np.array([bool(name) for name in names])
    nameless = np.flatnonzero(~is_used)
    is_used[nameless] = ~cells.take(np.arange(cells.shape[0]), nameless).are_in([""]).all(axis=0)
    used = np.flatnonzero(is_used)
    if len(unnamed := np.intersect1d(used[1:], nameless)):
        raise ValueError(
            f"row {header_row} gives column {unnamed[0] + 1} no name. Give it one or, if the names "
            f"are in another row, pass {layout.flags}header-row."
        )
    return used


def _warn_of_rows_left_out(path: Path, rows: list[FileRow], reason: str) -> None:
    if rows:
        first, last = rows[0].number, rows[-1].number
        subject = (
            f"FileRow {first} of {path} is"
            if first == last
            else f"Rows {first}-{last} of {path} are"
        )
        cells = name_some(filter(None, rows[0].first_cells), 4)
        warn_of_data(f"{subject} taken {reason}, and left out: {cells}.")
