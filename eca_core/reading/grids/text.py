"""The rows of a text file, which may be compressed.

The cells come from the `csv` module and not from `pandas.read_csv`, which pads a short row in
silence, and whose time grows faster than the width.
"""

import bz2
import csv
import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path
from statistics import median_low
from typing import Any

from eca_core.reading.grids.rows import FileRow, FileRows, without_blanks
from eca_core.reading.layout import Layout
from eca_core.tables import check_size, name_some
from eca_core.tables.names import match_names

_SEPARATORS = {",": "commas", "\t": "tabs", ";": "semicolons", "|": "bars", " ": "spaces"}
_NO_SEPARATOR = "\x1f"
_OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_EXCEL_SEPARATOR = re.compile(r'"?sep=(.)"?[,;\t]*[\r\n]*', re.IGNORECASE)

_TOP_LINES = 1_000
_TOP_CHARACTERS = 1_000_000
_SAMPLED_LINES = 20
_SAMPLED_CHARACTERS = 20_000
_LONGEST_SAMPLED_LINE = 5_000
_SOUGHT_NAMES = 10
# MaxQuant writes lists of IDs that are longer than the `csv` module's default limit.
_LONGEST_CELL = 100_000_000


@contextmanager
def open_text(
    path: Path, layout: Layout, names: Collection[str], *, by_program: bool = False
) -> Iterator[FileRows]:
    """The file's rows, read as they are asked for. Its header may hold some of `names`.

    In a file that is written `by_program`, tabs are the likeliest separator, and quotes inside a
    cell are not escaped.
    """
    with ExitStack() as stack:
        stack.callback(csv.field_size_limit, csv.field_size_limit(_LONGEST_CELL))
        try:
            lines = io.TextIOWrapper(_unpack(path, stack), layout.encoding, newline="")
            top = _top_lines(islice(lines, (layout.header_row or 1) - 1, None))
            separator = layout.separator
            if top and (stated := _EXCEL_SEPARATOR.fullmatch(top[0])):
                separator, top[0] = separator or stated[1], ""
            if by_program and 2 * sum("\t" in line for line in top) > len(top):
                separator = separator or "\t"
            separator = separator or _find_separator(top, names)
            top = _with_harmless_titles(top, separator)
            rows = without_blanks(_split(chain(top, lines), separator, layout, not by_program))
            kind = "one column" if separator == _NO_SEPARATOR else repr(separator)
            yield FileRows(rows, f"text with {_SEPARATORS.get(separator, kind)}", separator)
        except UnicodeError:
            raise ValueError(
                f"it is not {layout.encoding.removesuffix('-sig')} text. Pass "
                f"{layout.flags}encoding: Excel writes cp1252 as 'CSV' and utf-16 as 'Unicode "
                "text'. A workbook's name must end in .xlsx, a Parquet file's in .parquet and a "
                "gzip file's in .gz."
            ) from None
        except (EOFError, OSError, lzma.LZMAError, zipfile.BadZipFile, zlib.error) as error:
            if getattr(error, "errno", None):  # The system failed, and not the decompression.
                raise
            raise ValueError(f"it is damaged, or no {path.suffix} file ({error}).") from None


def _unpack(path: Path, stack: ExitStack) -> Any:
    if path.suffix.lower() != ".zip":
        return stack.enter_context(_OPENERS.get(path.suffix.lower(), open)(path, "rb"))
    archive = stack.enter_context(zipfile.ZipFile(path))
    # macOS adds hidden files to every archive.
    files = [n for n in archive.namelist() if not n.endswith("/") and Path(n).name[0] != "."]
    if len(files) != 1:
        raise ValueError(f"it holds {name_some(files) or 'nothing'}, not one table. Unpack it.")
    return stack.enter_context(archive.open(files[0]))


def _top_lines(lines: Iterator[str]) -> list[str]:
    top: list[str] = []
    characters = 0
    for line in lines:
        top.append(line)
        characters += len(line)
        if len(top) == _TOP_LINES or characters >= _TOP_CHARACTERS:
            break
    return top


def _find_separator(top: list[str], names: Collection[str]) -> str:
    lines = [line.rstrip("\r\n") for line in top if line.strip()]
    # In a table of one column, a decimal comma or a space would pass for a separator.
    if not lines or match_names([lines[0].strip('" ')], list(names)):
        return _NO_SEPARATOR
    possible = _marks_beside(names, lines) or list(_SEPARATORS)
    if len(possible) == 1:
        return possible[0]
    # The last lines are the furthest from any title.
    sample = [line[:_LONGEST_SAMPLED_LINE] for line in lines[-_SAMPLED_LINES:]]
    count = _SAMPLED_CHARACTERS // max(map(len, sample))
    return _detect("\n".join(sample[-count:]), tuple(possible))


@lru_cache(maxsize=1)  # A file is opened once to choose its reader, and once to read it.
def _detect(sample: str, possible: tuple[str, ...]) -> str:
    from clevercsv import Detector

    dialect = Detector().detect(sample, delimiters=list(possible))
    return (dialect and dialect.delimiter) or possible[0]


def _marks_beside(names: Collection[str], lines: list[str]) -> list[str]:
    """The separators, other than spaces, that stand next to one of the names in some line."""
    sought = [name.strip().lower() for name in islice(names, _SOUGHT_NAMES)]
    some = "|".join(map(re.escape, sought))
    cell = re.compile(rf'(^|[,;\t|])[ "]*(?:{some})[ "]*(?=($|[,;\t|]))')
    # The search is slow, and few lines hold a name.
    holding = (line for line in map(str.lower, lines) if any(name in line for name in sought))
    marks = {mark for line in holding if some for pair in cell.findall(line) for mark in pair}
    return [mark for mark in _SEPARATORS if mark in marks]


def _with_harmless_titles(top: list[str], separator: str) -> list[str]:
    """The lines, without the quotes of titles and comments, which follow no rule of quoting."""
    counts = [line.count(separator) for line in top]
    usual = median_low(counts[-_SAMPLED_LINES:] or [0])
    start = next(at for at, count in enumerate([*counts, usual]) if count >= usual)
    titles = [line.replace('"', "") if _is_prose(line, separator) else line for line in top[:start]]
    return titles + top[start:]


def _is_prose(line: str, separator: str) -> bool:
    """Whether its quotes enclose no cells."""
    try:
        list(csv.reader([line], delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:
        # Outside a comment, an open quote may be that of a header's cell with a line break.
        return line.startswith("#") or not line.count('"') % 2
    return False


def _split(lines: Iterable[str], separator: str, layout: Layout, strict: bool) -> Iterator[FileRow]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
    first = number = layout.header_row or 1
    widest = 0
    try:
        for cells in reader:
            if len(cells) > widest and not layout.samples_in_columns:
                check_size(1, widest := len(cells))
            yield FileRow(number, cells)
            number = first + reader.line_num
    except csv.Error as error:
        raise ValueError(
            f"a quote in row {number} does not end with its cell ({error}). Correct the cell, or "
            f"check {layout.flags}separator."
        ) from None
