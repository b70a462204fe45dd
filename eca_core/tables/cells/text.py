"""The cells of a file before they are parsed, and how the user says that they are written."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from eca_core.numerics import Indices
from eca_core.tables.cells.missing import MISSING_MARKS

DECIMAL_MARKS = (".", ",")
DATE_ORDERS = ("dmy", "mdy")
# The text of a cell that has a formula, but no result: only a spreadsheet program computes those.
UNSAVED_FORMULA = "=(formula without a value)"

# White space, and the invisible characters that exports leave around a value.
_PADDING = " \t\r\n\0\u00a0\u202f\u3000\u200b\ufeff"


@dataclass(frozen=True, kw_only=True)
class Notation:
    """How a file's values are written. Whatever is None is found from the cells."""

    decimal: str | None = None
    thousands: str | None = None
    date_order: str | None = None
    missing: tuple[str, ...] = ()
    samples_in_columns: bool = False

    def __post_init__(self) -> None:
        for name, choices in ("decimal", DECIMAL_MARKS), ("date_order", DATE_ORDERS):
            if (value := getattr(self, name)) not in (None, *choices):
                raise ValueError(f"{name} must be {choices[0]!r} or {choices[1]!r}, not {value!r}.")
        if self.decimal and self.decimal == self.thousands:
            raise ValueError(f"--decimal and --thousands are both {self.decimal!r}; change one.")

    @property
    def missing_marks(self) -> tuple[str, ...]:
        """Every text that stands for a missing value."""
        return "", *MISSING_MARKS, *self.missing


def as_text_array(rows: list[list[str]]) -> pa.Array:
    """The cells of rows of one length, row after row, without the space around them."""
    return pc.utf8_trim(pa.array(rows, pa.large_list(pa.large_string())).flatten(), _PADDING)


@dataclass(frozen=True)
class Cells:
    """A rectangle of text, row after row in one array, so that no work is done column by column.

    A matrix marks the cells that a workbook stored as numbers.
    """

    text: pa.Array
    is_stored_number: np.ndarray

    @classmethod
    def of(cls, rows: list[list[str]]) -> Self:
        return cls(as_text_array(rows), np.zeros((len(rows), len(rows[0])), dtype=bool))

    @property
    def shape(self) -> tuple[int, ...]:
        return self.is_stored_number.shape

    def take(self, rows: Indices, columns: Indices, transpose: bool = False) -> Self:
        """The cells at these positions, which ascend."""
        if (len(rows), len(columns)) == self.shape and not transpose:
            return self
        at = np.add.outer(rows * self.shape[1], columns)
        at = np.ascontiguousarray(at.T) if transpose else at
        return type(self)(self.text.take(at.ravel()), self.is_stored_number.ravel()[at])

    def columns(self, positions: Indices) -> Iterator[pa.Array]:
        rows = self.shape[0]
        text = self.take(np.arange(rows), positions, transpose=True).text
        return (text.slice(start, rows) for start in range(0, len(text), rows))

    def column(self, position: int) -> list[str]:
        return next(self.columns(np.array([position]))).to_pylist()

    def cell(self, row: int, column: int) -> str:
        return self.text[int(row * self.shape[1] + column)].as_py()

    def where(self, mask: np.ndarray) -> pa.Array:
        """The cells that a matrix marks, row after row."""
        return self.text if mask.all() else self.text.filter(pa.array(mask.ravel()))

    def are_in(self, texts: Collection[str]) -> np.ndarray:
        return self._as_matrix(pc.is_in(self.text, pa.array(list(texts), pa.large_string())))

    def contain(self, character: str) -> np.ndarray:
        return self._as_matrix(pc.match_substring(self.text, character))

    def match(self, pattern: str, among: np.ndarray) -> np.ndarray:
        """Which of the cells that `among` marks match a regular expression."""
        matches = np.zeros(self.shape, dtype=bool)
        found = pc.match_substring_regex(self.where(among), pattern)
        matches[among] = found.to_numpy(zero_copy_only=False)
        return matches

    def _as_matrix(self, flags: pa.Array) -> np.ndarray:
        return flags.to_numpy(zero_copy_only=False).reshape(self.shape)
