"""How a file of rows is written."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd

MISSING = ("NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "#N/A", "<NA>", "?")


@dataclass(frozen=True)
class Layout:
    """How a table is written. `flags` starts the names of the flags, for messages."""

    separator: str | None = None
    encoding: str = "utf-8-sig"
    header_row: int = 1
    sheet: str | None = None
    samples_in_columns: bool = False
    decimal: str = "."
    thousands: str | None = None
    missing: tuple[str, ...] = ()
    flags: str = "--"

    def __post_init__(self) -> None:
        if self.decimal == self.thousands:
            raise ValueError(f"--decimal and --thousands are both {self.decimal!r}; change one.")

    @property
    def missing_marks(self) -> tuple[str, ...]:
        """Every text that stands for a missing value."""
        return "", *MISSING, *self.missing

    @cached_property
    def missing_numbers(self) -> list[float]:
        """The marks that are numbers, which a file may spell otherwise: -999 as -999.0."""
        marks = pd.Series([mark.replace(self.decimal, ".") for mark in self.missing])
        return pd.to_numeric(marks, errors="coerce").dropna().tolist()
