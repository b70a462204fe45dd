"""A row of a file, and quick judgements of a few rows, made before the cells are parsed."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from eca_core.tables.cells import is_number

# A row's first cells show what kind of row it is.
CELLS_TO_JUDGE = 300

_TOP_ROWS = 1_000
_TOP_CELLS = 100_000
_FEWEST_TOP_ROWS = 5


class FileRow(NamedTuple):
    """The cells of a row as text, and its number in the file, from 1."""

    number: int
    cells: list[str]

    @property
    def first_cells(self) -> list[str]:
        return [cell.strip() for cell in self.cells[:CELLS_TO_JUDGE]]

    @property
    def filled(self) -> int:
        """How many of the first cells are not blank."""
        return sum(map(bool, self.first_cells))

    @property
    def has_numbers(self) -> bool:
        return any(map(is_number, self.first_cells))

    @property
    def is_comment(self) -> bool:
        """Whether it starts with the "#" of a comment, not of an ID such as "#12"."""
        return self.cells[0].startswith("#") and not self.cells[0][1:2].isdigit()


class FileRows(NamedTuple):
    """The rows of a text file or a worksheet that are not blank.

    `description` says what kind of file it is. For a worksheet, `stored_numbers` marks the cells
    that were numbers and not text, whose decimal mark is not in question.
    """

    rows: Iterator[FileRow]
    description: str
    separator: str | None = None
    stored_numbers: np.ndarray | None = None
    title: str | None = None


def shape_of(name: str) -> str:
    """How a name is built, which IDs of one kind share: "Aa_0" for "Mouse_12"."""
    return re.sub(r"\d+", "0", re.sub("[a-z]+", "a", re.sub("[A-Z]+", "A", name)))


def without_blanks(rows: Iterable[FileRow]) -> Iterator[FileRow]:
    return (row for row in rows if any(map(str.strip, row.cells)))


def take_top(rows: Iterator[FileRow]) -> list[FileRow]:
    """Enough rows to hold a title, the header and some data."""
    top: list[FileRow] = []
    cells = 0
    while len(top) < _TOP_ROWS and cells < _TOP_CELLS and (row := next(rows, None)):
        top.append(row)
        cells += min(len(row.cells), _TOP_CELLS // _FEWEST_TOP_ROWS)
    return top


def typical_rows(top: Sequence[FileRow], count: int = 20) -> list[FileRow]:
    """Those of the last rows that have the table's width, as opposed to a title's or a footer's."""
    cells: Counter[int] = Counter()
    for row in reversed(top[-count:]):
        cells[len(row.cells)] += len(row.cells)
    width = cells.most_common(1)[0][0]
    return [row for row in top[-count:] if len(row.cells) == width]
