"""The formats in which a table is written. In each, a user's text stays text."""

import math
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import pandas as pd
from pandas.api.types import infer_dtype

from eca_core.analysis.markup import inert

Writer = Callable[[pd.DataFrame, BinaryIO], None]

_SEPARATORS = {".csv": ",", ".tsv": "\t", ".txt": ",", "": ","}
_COMPRESSIONS = {
    ".gz": {"method": "gzip", "filename": ""},
    ".bz2": {"method": "bz2"},
    ".xz": {"method": "xz"},
    ".zip": {"method": "zip", "archive_name": ""},
}
# XML has no place for these, so a workbook spells them by number.
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_SHEET_ROWS, _SHEET_COLUMNS, _CELL_LENGTH, _EXACT_NUMBERS = 2**20, 2**14, 2**15 - 1, 10**15

TABLE_NAMES = ".csv, .tsv, .xlsx, .parquet, .csv.gz"


def writer_for(path: Path) -> Writer | None:
    """What writes a table in the format that the file's name promises, if anything does."""
    suffix = path.suffix.lower()
    if suffix == ".xlsx":
        return _write_workbook
    if suffix in (".parquet", ".pq"):
        return _write_parquet
    if compression := _COMPRESSIONS.get(suffix):
        # An archive records the name of its content, which would be that of the draft.
        compression = {key: value or path.stem for key, value in compression.items()}
        suffix = Path(path.stem).suffix.lower()
    if suffix not in _SEPARATORS:
        return None
    return partial(write_text, separator=_SEPARATORS[suffix], compression=compression)


def write_text(
    table: pd.DataFrame, file: BinaryIO, separator: str = ",", compression: Any = None
) -> None:
    """In UTF-8, with an apostrophe before any text that a spreadsheet would run."""
    cells = table.apply(
        lambda column: (
            column
            if column.dtype.kind in "biufmM"
            else pd.Series(map(inert, column), column.index, object)
        )
    )
    header = [inert(name) for name in table.columns]
    cells.to_csv(
        file,
        sep=separator,
        header=header,
        index=False,
        lineterminator="\n",
        compression=compression,
    )


def _write_parquet(table: pd.DataFrame, file: BinaryIO) -> None:
    # A column of Parquet has one type, so numbers among text become text.
    typed = table.apply(
        lambda column: (
            column.astype("string") if infer_dtype(column) in ("mixed", "mixed-integer") else column
        )
    )
    typed.rename(columns=str).to_parquet(file, index=False)


def _write_workbook(table: pd.DataFrame, file: BinaryIO) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    if len(table) >= _SHEET_ROWS or table.shape[1] > _SHEET_COLUMNS:
        raise ValueError(
            f"A worksheet cannot hold {len(table):,} rows of {table.shape[1]:,} columns. "
            "End the file's name in .csv or .parquet."
        )
    values = table.astype(object).to_numpy()
    rows = [[_cell_value(value) for value in row] for row in (table.columns, *values)]
    book = Workbook(write_only=True)
    sheet = book.create_sheet()
    for row in rows:
        cells = [WriteOnlyCell(sheet, value) for value in row]
        for cell in cells:
            if isinstance(cell.value, str):
                # Otherwise =1+1 is a formula and #N/A an error, and 007 is 7 once it is edited.
                cell.data_type, cell.number_format = "s", "@"
        sheet.append(cells)
    book.save(file)


def _cell_value(value: Any) -> Any:
    """The value itself if a cell can hold it exactly, and otherwise its text."""
    if pd.isna(value):
        return None
    if isinstance(value, float) and math.isfinite(value):
        return value
    if isinstance(value, int) and abs(value) < _EXACT_NUMBERS:
        return value
    if isinstance(value, pd.Timestamp) and value.tz is None:
        return value
    text = _CONTROL.sub(lambda match: f"_x{ord(match[0]):04X}_", str(value))
    if len(text) > _CELL_LENGTH:
        raise ValueError(
            f"A cell of a worksheet cannot hold the {len(text):,} characters of {text[:20]!r}. "
            "End the file's name in .csv or .parquet."
        )
    return text
