"""From a column of text to numbers or Booleans, or to a message if it could be read two ways."""

import re
from typing import Any

import numpy as np
import pandas as pd

from eca_core.cli.layout import Layout
from eca_core.tables import name_some

# Digits with the marks of numbers, money, shares and dates: a quantity, however it is spelled.
_QUANTITY = re.compile(r"[-+−($€£¥<>\s]*[.,]?\d[\d.,/'’\s]*([eE][-+]?\d+)?[-%$€£¥)\s]*")
_DATE = re.compile(r"\d{1,4}([./])\d{1,2}\1\d{1,4}")
# With fewer different numbers than this among its words, a column is one of categories.
_FEWEST_QUANTITIES = 10


def read_text(cells: np.ndarray, layout: Layout) -> Any:
    """The column as text, with missing values."""
    return pd.array(np.where(_are_missing(cells, layout), None, cells.astype(object)), dtype="str")


def read_values(cells: np.ndarray, name: str, rows: pd.Index, layout: Layout) -> Any:
    """The column as numbers or Booleans if all its cells are, and as text if they are words."""
    missing = _are_missing(cells, layout)
    present = cells[~missing]
    if (numbers := as_numbers(present, layout)) is not None:
        column = np.full(len(cells), np.nan)
        column[~missing] = numbers
        return column
    distinct = pd.unique(present.astype(object)).tolist()
    if {text.lower() for text in distinct} <= {"true", "false"}:
        return pd.arrays.BooleanArray(np.strings.lower(cells) == "true", missing)
    words = [text for text in distinct if not _QUANTITY.fullmatch(text)]
    if not words or len(distinct) - len(words) >= max(_FEWEST_QUANTITIES, 2 * len(words)):
        odd = next(t for t in distinct if as_numbers(np.array([t], cells.dtype), layout) is None)
        row = rows.tolist()[int(np.argmax(cells == odd))]
        raise ValueError(
            f"column {name!r} holds {name_some([odd])} in row {row!r}, which is no plain number. "
            f"{_mend(odd, layout)} If the column holds categories, pass --categorical {name!r}."
        )
    return read_text(cells, layout)


def as_numbers(cells: np.ndarray, layout: Layout) -> np.ndarray | None:
    """The cells as floats, if all are numbers with the layout's marks."""
    if layout.thousands:
        mark = r"\s" if layout.thousands.isspace() else re.escape(layout.thousands)
        group = re.compile(rf"(?<=\d){mark}(?=\d{{3}}(?!\d))")
        cells = np.array([group.sub("", text) for text in cells.tolist()], cells.dtype)
    # Python would read the plate well "1_2" as twelve; beside decimal commas, "1.234" is unclear.
    for foreign in "_" if layout.decimal == "." else "_.":
        if (np.strings.find(cells, foreign) >= 0).any():
            return None
    if layout.decimal != ".":
        cells = np.strings.replace(cells, layout.decimal, ".")
    try:
        return cells.astype(np.float64)
    except ValueError:
        return None


def _are_missing(cells: np.ndarray, layout: Layout) -> np.ndarray:
    markers = np.array(["", *layout.missing], cells.dtype)
    return (cells[:, np.newaxis] == markers).any(axis=1)


def _mend(text: str, layout: Layout) -> str:
    cell = np.array([text], np.dtypes.StringDType())
    spellings = {
        "--decimal .": Layout(),
        "--decimal ,": Layout(decimal=","),
        "--thousands ,": Layout(thousands=","),
        "--decimal , --thousands .": Layout(decimal=",", thousands="."),
        f"--decimal {layout.decimal} --thousands ' '": Layout(
            decimal=layout.decimal, thousands=" "
        ),
        '--thousands "\'"': Layout(thousands="'"),
    }
    readings: dict[float, str] = {}
    for flags, spelling in spellings.items():
        if (number := as_numbers(cell, spelling)) is not None:
            readings.setdefault(number.item(), flags)
    if readings:
        return " ".join(f"For {number:.12g}, pass {flags} ." for number, flags in readings.items())
    if _DATE.fullmatch(text):
        return "Write dates as 2024-12-31."
    if _QUANTITY.fullmatch(text):
        return "Save the numbers without units or formatting."
    if layout.samples_in_columns:
        return "If that is no sample, --ignore it; if the cell marks a gap, name it in --missing."
    return f"If it marks a missing value, pass --missing {name_some([text])}."
