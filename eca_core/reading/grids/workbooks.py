"""The rows of the worksheet that holds the table."""

import zipfile
import zlib
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from eca_core.reading.grids.header import find_header
from eca_core.reading.grids.rows import FileRow, FileRows, take_top, without_blanks
from eca_core.reading.layout import Layout
from eca_core.tables import check_size, name_some
from eca_core.tables.cells.text import UNSAVED_FORMULA
from eca_core.tables.names import match_names

SUFFIXES = {".xlsx", ".xlsm", ".xls", ".ods"}

_PREVIEWED_ROWS = 100


@contextmanager
def open_workbook(
    path: Path, layout: Layout, names: Collection[str], *, preview: bool = False
) -> Iterator[FileRows]:
    """The rows of the sheet that the user named, or else of that whose header holds `names`."""
    with _refusing_damage():
        book = pd.ExcelFile(path)
    with book:
        title = _choose_sheet(book, layout, names)
        cells = _read_cells(book, title, _PREVIEWED_ROWS if preview else None)
        check_size(*cells.shape)
        if not preview and book.engine == "openpyxl":  # type: ignore[attr-defined]
            _mark_unsaved_formulas(cells, path, book.book[title])
    stored_numbers = np.vectorize(lambda cell: isinstance(cell, float), [bool])(cells)
    yield FileRows(_as_rows(cells, layout), f"sheet {title!r}", None, stored_numbers, title)


def _choose_sheet(book: pd.ExcelFile, layout: Layout, names: Collection[str]) -> str:
    titles = [str(title) for title in book.sheet_names]
    if layout.sheet is not None:
        if not (named := match_names([layout.sheet], titles)):
            raise ValueError(f"it has no sheet {layout.sheet!r}, only {name_some(titles)}.")
        return titles[named[layout.sheet]]
    titles = [title for title in titles if title != layout.taken_sheet] or titles
    if len(titles) == 1:
        return titles[0]
    previews = (_as_rows(_read_cells(book, title, _PREVIEWED_ROWS), layout) for title in titles)
    ranks = [_rank(take_top(rows), names) for rows in previews]
    best = [title for title, rank in zip(titles, ranks, strict=True) if rank == max(ranks)]
    if len(best) > 1:
        raise ValueError(
            f"each of its sheets {name_some(best)} may hold the table. Choose one with "
            f"{layout.flags}sheet."
        )
    return best[0]


def _rank(top: list[FileRow], names: Collection[str]) -> tuple[bool, int, bool]:
    """Whether a sheet's header holds `names`, how many, and whether the rows below hold numbers.

    A sheet that explains the columns holds their names too, but in separate rows, and no numbers.
    """
    if len(top) < 2:
        return False, -1, False
    position, found = find_header(top, names)
    body = top[position + 1 :]
    has_numbers = 2 * sum(row.has_numbers and row.filled > 1 for row in body) > len(body)
    return bool(found) and (has_numbers or position == 0), found, has_numbers


def _read_cells(book: pd.ExcelFile, title: str, rows: int | None = None) -> np.ndarray:
    """Each cell as a Python object. An empty cell is "", and an error is NaN."""
    with _refusing_damage():
        sheet = pd.read_excel(book, title, header=None, dtype=object, na_filter=False, nrows=rows)
    return sheet.to_numpy(dtype=object, copy=True)


def _mark_unsaved_formulas(cells: np.ndarray, path: Path, values: Any) -> None:
    from openpyxl import load_workbook

    if not (empty := cells == "").any():
        return
    with path.open("rb") as file, closing(load_workbook(file, read_only=True)) as book:
        formulas = book[values.title]
        formulas.reset_dimensions()  # Some programs state them wrongly.
        suspects = {
            (row, column)
            for row, line in zip(range(len(cells)), formulas.rows, strict=False)
            for column, cell in enumerate(line[: cells.shape[1]])
            if cell.data_type == "f" and empty[row, column]
        }
    for row, line in enumerate(values.rows if suspects else ()):
        for column, cell in enumerate(line):
            # A formula whose result is the empty text has the type "str".
            if (row, column) in suspects and cell.data_type == "n":
                cells[row, column] = UNSAVED_FORMULA


def _as_rows(cells: np.ndarray, layout: Layout) -> Iterator[FileRow]:
    first = layout.header_row or 1
    return without_blanks(
        FileRow(number, ["#N/A" if cell != cell else str(cell) for cell in line])
        for number, line in enumerate(cells[first - 1 :], first)
    )


@contextmanager
def _refusing_damage() -> Iterator[None]:
    try:
        yield
    except (KeyError, SyntaxError, ValueError, zipfile.BadZipFile, zlib.error) as error:
        raise ValueError(f"it is damaged, or no workbook ({error}).") from None
