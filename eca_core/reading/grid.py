"""A text file or a workbook as a rectangle of text, with the names of its rows and columns."""

import csv
import gzip
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from itertools import chain, compress, islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.dtypes import StringDType

from eca_core.reading.layout import Layout
from eca_core.tables import check_size, name_some

ROW_NAMES = "id"

_WORKBOOKS = {".xlsx", ".xlsm", ".xls", ".ods"}
_TABBED = {".tsv", ".tab", ".txt"}
_SEPARATORS = {"\t": "tab", ";": "';'", "|": "'|'", ",": "','"}
_CELLS_AT_ONCE = 100_000
_ROWS_TO_SEEK_HEADER = 50


class Grid(NamedTuple):
    """Samples in rows. `rows` holds their numbers in the file or, if called ROW_NAMES, names."""

    names: list[str]
    rows: pd.Index
    cells: np.ndarray


class _Row(NamedTuple):
    number: int
    cells: list[str]

    @property
    def filled(self) -> int:
        return sum(map(bool, map(str.strip, self.cells)))


def read_grid(path: Path, layout: Layout) -> Grid:
    """The cells under the header, without blank rows, blank columns or surrounding spaces."""
    read = _workbook_rows if path.suffix.lower() in _WORKBOOKS else _text_rows
    rows = (row for row in read(path, layout) if any(map(str.strip, row.cells)))
    top = list(islice(rows, _ROWS_TO_SEEK_HEADER))
    if len(top) < 2:
        raise ValueError("it has no rows under a header.")
    _check_separator(top, layout)
    _check_header(top, layout)
    names = [name.strip() for name in top[0].cells]
    if all(len(row.cells) == len(names) + 1 for row in top[1:]) and top[1].cells[-1].strip():
        warnings.warn(
            f"The header of {path} is one cell short, as R writes it, so the first column is "
            "taken for the names of the rows.",
            stacklevel=2,
        )
        names.insert(0, "")
    numbers, cells = _stack(chain(top[1:], rows), len(names), layout)

    used = np.array([bool(name) for name in names]) | (cells != "").any(axis=0)
    if unnamed := [int(p) + 1 for p in np.flatnonzero(used)[1:] if not names[p]]:
        raise ValueError(
            f"row {top[0].number} gives column {unnamed[0]} no name. Give it one or, if the names "
            f"are further down, pass {layout.flags}header-row."
        )
    if not used.all():
        names, cells = list(compress(names, used)), cells[:, used]
    if layout.samples_in_columns:
        return Grid(cells[:, 0].tolist(), pd.Index(names[1:], name=ROW_NAMES), cells[:, 1:].T)
    if not names[0]:
        return Grid(names[1:], pd.Index(cells[:, 0].tolist(), name=ROW_NAMES), cells[:, 1:])
    return Grid(names, pd.Index(numbers), cells)


def _text_rows(path: Path, layout: Layout) -> Iterator[_Row]:
    is_packed = path.suffix.lower() == ".gz"
    suffix = (path.with_suffix("") if is_packed else path).suffix.lower()
    separator = layout.separator or ("\t" if suffix in _TABBED else ",")
    number = layout.header_row
    try:
        with (gzip.open if is_packed else open)(
            path, "rt", encoding=layout.encoding, newline=""
        ) as file:
            lines = islice(file, layout.header_row - 1, None)
            reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
            for cells in reader:
                yield _Row(number, cells)
                number = layout.header_row + reader.line_num
    except UnicodeError:
        raise ValueError(
            f"it is not {layout.encoding.removesuffix('-sig')} text. Pass {layout.flags}encoding: "
            "Excel writes cp1252 as 'CSV' and utf-16 as 'Unicode text'. A workbook's name must "
            "end in .xlsx, a Parquet file's in .parquet and a gzip file's in .gz."
        ) from None
    except csv.Error as error:
        raise ValueError(
            f"a quote in row {number} does not end with its cell ({error}). Correct the cell, or "
            f"check {layout.flags}separator."
        ) from None
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise ValueError(f"it is damaged, or no gzip file ({error}).") from None


def _workbook_rows(path: Path, layout: Layout) -> Iterator[_Row]:
    try:
        with pd.ExcelFile(path) as book:
            sheets = book.sheet_names
            if layout.sheet in (None, *sheets):
                sheet = pd.read_excel(
                    book, layout.sheet or 0, header=None, dtype=object, na_filter=False
                )
    except (KeyError, SyntaxError, ValueError, zipfile.BadZipFile, zlib.error) as error:
        raise ValueError(f"it is damaged, or no workbook ({error}).") from None
    if layout.sheet not in (None, *sheets):
        raise ValueError(f"it has no sheet {layout.sheet!r}, only {name_some(sheets)}.")
    if layout.sheet is None and len(sheets) > 1:
        warnings.warn(
            f"Of the sheets of {path}, the first is read: {name_some(sheets)}. To choose, pass "
            f"{layout.flags}sheet.",
            stacklevel=2,
        )
    for number, cells in enumerate(sheet.to_numpy().tolist(), 1):
        if number >= layout.header_row:
            yield _Row(number, [_as_text(cell, layout) for cell in cells])


def _as_text(cell: Any, layout: Layout) -> str:
    if isinstance(cell, float):
        return "" if np.isnan(cell) else repr(cell).replace(".", layout.decimal)
    return str(cell)


def _check_separator(top: list[_Row], layout: Layout) -> None:
    """Explain rows that the default separator has not taken apart."""
    if layout.separator is not None:
        return
    header, lines = top[0], ["".join(row.cells) for row in top]
    for mark, spelling in _SEPARATORS.items():
        in_header = header.filled == 1 or lines[0].count(mark) >= header.filled
        if in_header and 2 * sum(mark in line for line in lines) > len(lines):
            raise ValueError(
                f"its rows do not split into columns. If {spelling} separates them, pass "
                f"{layout.flags}separator {spelling}."
            )


def _check_header(top: list[_Row], layout: Layout) -> None:
    """Explain a first row that is too empty to be the header of the rows under it."""
    header, most = top[0], max(row.filled for row in top)
    # The column of row names needs no name.
    named = header.filled + (not header.cells[0].strip())
    if 2 * named <= most:
        full = next(row for row in top if row.filled >= max(2, most - 1))
        raise ValueError(
            f"row {header.number} has {header.filled} cell(s) and row {full.number} has "
            f"{full.filled}. If the column names are there, under a title, pass "
            f"{layout.flags}header-row {full.number}; if not, check {layout.flags}separator."
        )


def _stack(rows: Iterator[_Row], width: int, layout: Layout) -> tuple[list[int], np.ndarray]:
    """The rows' numbers and cells, a block at a time: Python's strings take far more memory."""
    numbers: list[int] = []
    blocks = []
    while block := list(islice(rows, _CELLS_AT_ONCE // width + 1)):
        for number, cells in block:
            if len(cells) < width or any(map(str.strip, cells[width:])):
                raise ValueError(
                    f"row {number} has {len(cells)} cell(s), but the header has {width}. Correct "
                    f"or remove that row, or check {layout.flags}separator and "
                    f"{layout.flags}header-row."
                )
            numbers.append(number)
        shape = len(numbers), width
        check_size(*(shape[::-1] if layout.samples_in_columns else shape))
        blocks.append(
            np.strings.strip(np.array([row.cells[:width] for row in block], StringDType()))
        )
    return numbers, np.concatenate(blocks)
