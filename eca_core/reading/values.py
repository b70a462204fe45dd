"""From a column of text to numbers or Booleans, or to a message if it could be read two ways."""

import re
from typing import Any

import numpy as np
import pandas as pd
from numpy.dtypes import StringDType

from eca_core.reading.layout import Layout
from eca_core.tables import name_some

# Digits with the marks of numbers, money, shares and dates: a quantity, however it is spelled.
_QUANTITY = re.compile(r"[-+−($€£¥<>\s]*[.,]?\d[\d.,/'’\s]*([eE][-+]?\d+)?[-%$€£¥)\s]*")
_DATE = re.compile(r"\d{1,4}([./])\d{1,2}\1\d{1,4}")
# Fewer whole numbers than this, beside words, are categories, as in 0, 1, 2 and "3 or more".
_FEWEST_QUANTITIES = 10
_SPELLINGS = {
    "--decimal '.'": Layout(),
    "--decimal ','": Layout(decimal=","),
    "--thousands ','": Layout(thousands=","),
    "--decimal ',' --thousands '.'": Layout(decimal=",", thousands="."),
    "--thousands ' '": Layout(thousands=" "),
    "--decimal ',' --thousands ' '": Layout(decimal=",", thousands=" "),
    '--thousands "\'"': Layout(thousands="'"),
}


class UnclearColumn(ValueError):
    """A column of quantities has a cell that is no number as the layout spells them."""


def read_text(cells: np.ndarray) -> Any:
    """The column as it is written; only an empty cell is missing."""
    return pd.array(np.where(cells == "", None, cells.astype(object)), dtype="str")  # type: ignore[call-overload]


def read_values(cells: np.ndarray, name: str, rows: pd.Index, layout: Layout) -> Any:
    """The column as numbers or Booleans if all its cells are, and as text if they are words."""
    if (numbers := as_numbers(cells, layout)) is not None:
        return numbers
    missing = _are_missing(cells, layout)
    distinct = list(dict.fromkeys(cells[~missing].tolist()))
    if {text.lower() for text in distinct} <= {"true", "false"}:
        return pd.arrays.BooleanArray(np.strings.lower(cells) == "true", missing)
    if not _are_quantities(distinct):
        return read_text(np.where(missing, "", cells))
    odd = next(text for text in distinct if _as_number(text, layout) is None)
    row = rows.tolist()[int(np.argmax(cells == odd))]
    place = f"row {name!r}, column" if layout.samples_in_columns else f"column {name!r}, row"
    raise UnclearColumn(
        f"{name_some([odd])} in {place} {row!r} is no plain number. {_mend(odd, layout)}"
    )


def as_numbers(cells: np.ndarray, layout: Layout) -> np.ndarray | None:
    """The cells as floats, if each is missing or a number with the layout's marks."""
    cells = np.where(_are_missing(cells, layout), "nan", cells)
    if layout.thousands:
        mark = r"\s" if layout.thousands.isspace() else re.escape(layout.thousands)
        group = re.compile(rf"(?<=\d){mark}(?=\d{{3}}(?!\d))")
        cells = np.vectorize(group.sub, [object])("", cells.astype(object)).astype(cells.dtype)
    # Python would read the plate well "1_2" as twelve; beside decimal commas, "1.234" is unclear.
    for foreign in "_" if layout.decimal == "." else "_.":
        if (np.strings.find(cells, foreign) >= 0).any():
            return None
    if layout.decimal != ".":
        cells = np.strings.replace(cells, layout.decimal, ".")
    try:
        numbers = cells.astype(np.float64)
    except ValueError:
        return None
    numbers[np.isin(numbers, layout.missing_numbers)] = np.nan
    return numbers


def _as_number(text: str, layout: Layout) -> float | None:
    numbers = as_numbers(np.array([text], StringDType()), layout)
    return None if numbers is None else numbers.item()


def _are_missing(cells: np.ndarray, layout: Layout) -> np.ndarray:
    return (cells[..., np.newaxis] == np.array(layout.missing_marks, cells.dtype)).any(axis=-1)


def _are_quantities(distinct: list[str]) -> bool:
    quantities = [text for text in distinct if _QUANTITY.fullmatch(text)]
    words = len(distinct) - len(quantities)
    are_codes = len(quantities) < _FEWEST_QUANTITIES and all(map(str.isdigit, quantities))
    return not words or (len(quantities) >= 2 * words and not are_codes)


def _mend(text: str, layout: Layout) -> str:
    readings: dict[float, str] = {}
    for flags, spelling in _SPELLINGS.items():
        if (number := _as_number(text, spelling)) is not None:
            readings.setdefault(number, flags)
    if readings:
        return " ".join(f"For {number:.12g}, pass {flags}." for number, flags in readings.items())
    if _DATE.fullmatch(text):
        return "Write dates as 2024-12-31."
    if _QUANTITY.fullmatch(text):
        return "Save the numbers without units or formatting."
    stray = "name that column in --ignore" if layout.samples_in_columns else "remove that row"
    return (
        f"If it marks a missing value, pass --missing {name_some([text])}; "
        f"if it belongs to no sample, {stray}."
    )
