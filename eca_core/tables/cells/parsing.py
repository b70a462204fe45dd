"""Gives each column of cells its type, or a message if a cell could be read in two ways."""

import re
import unicodedata
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from eca_core.tables.cells.dates import Calendar, is_date
from eca_core.tables.cells.numbers import Numbers, possible_readings, read_numbers
from eca_core.tables.cells.text import UNSAVED_FORMULA, Cells, Notation
from eca_core.tables.cells.values import QUANTITY, are_quantities
from eca_core.tables.messages import name_some
from eca_core.tables.origin import Origin

_WHOLE = re.compile(r"0|-?[1-9][0-9]{0,17}")
_SCREENING_ROWS, _MOST_EXAMINED, _MOST_PADDED = 10, 100, 10


class UnclearColumn(ValueError):
    """A column of quantities or dates has a cell that is neither."""


@dataclass(frozen=True)
class _Words:
    """A column that is not all numbers. `cells` are null where they are missing."""

    name: str
    cells: pa.Array
    rows: pd.Index
    notation: Notation

    def place_of(self, row: int) -> str:
        label = self.rows[[row]].tolist()[0]
        if self.notation.samples_in_columns:
            return f"row {self.name!r}, column {label!r}"
        return f"column {self.name!r}, row {label!r}"

    def unclear(self, text: str, problem: str) -> UnclearColumn:
        row = pc.index(self.cells, text).as_py()
        return UnclearColumn(f"{name_some([text])} in {self.place_of(row)} {problem}")


def parse_columns(
    cells: Cells,
    names: Sequence[str],
    rows: pd.Index,
    notation: Notation,
    usual: Origin,
    stays_text: Callable[[str], bool],
    wanted: Collection[str],
) -> tuple[pd.DataFrame, Origin]:
    """The cells as numbers, Booleans, dates or text, and the spellings that were found.

    In a column that `stays_text`, only an empty cell is missing. The `wanted` columns are those
    that the user or a model names. The `usual` spellings settle what the cells leave open.
    """
    is_text = np.array([stays_text(name) for name in names], dtype=bool)
    typed = np.flatnonzero(~is_text)
    numbers = read_numbers(cells.take(np.arange(len(rows)), typed), notation, usual)
    is_numeric = ~numbers.is_other.any(axis=0)
    for position in _padded_codes(cells, typed, numbers):
        is_text[position] = names[position] not in wanted
    is_numeric &= ~is_text[typed]
    numeric = typed[is_numeric]
    others = np.setdiff1d(np.arange(len(names)), numeric)

    values: dict[int, Any] = {}
    dated: dict[int, _Words] = {}
    for position, text in zip(others.tolist(), cells.columns(others), strict=True):
        marks = pa.array([""] if is_text[position] else notation.missing_marks, text.type)
        column = _Words(names[position], _with_nulls(text, marks), rows, notation)
        distinct = column.cells.drop_null().unique().to_pylist()
        # Text that nobody asked for, such as a sample sheet's notes, need not have a value.
        if UNSAVED_FORMULA in distinct and (not is_text[position] or column.name in wanted):
            _refuse_unsaved_formula(column)
        if is_text[position]:
            values[position] = column.cells.to_pandas()
        elif _are_dates(distinct):
            dated[position] = column
        else:
            values[position] = _read_words(column, distinct, numbers, typed.searchsorted(position))
    dates = {c.name: c.cells.drop_null().unique().to_pylist() for c in dated.values()}
    calendar = Calendar.find(dates, notation, usual)
    values |= {position: _read_dates(column, calendar) for position, column in dated.items()}

    block = numbers.values if is_numeric.all() else numbers.values[:, is_numeric]
    table = pd.DataFrame(block, columns=numeric, copy=False)
    if values:
        table = pd.concat([table, pd.DataFrame(values)], axis="columns").sort_index(axis="columns")
    table.index, table.columns = rows, pd.Index(names)
    return table, Origin(
        decimal=numbers.decimal,
        thousands=numbers.thousands,
        date_order=calendar.order,
        first_years=calendar.first_years,
    )


def parse_labels(labels: pd.Series, notation: Notation, usual: Origin) -> pd.Series:
    """Whole numbers if they are written back in the same way, amounts if any has a fraction."""
    text = labels.map(str, na_action="ignore").astype(object).fillna("")
    if all(map(_WHOLE.fullmatch, text.unique())):
        return text.astype(np.int64)
    numbers = read_numbers(Cells.of(text.to_numpy()[:, None].tolist()), notation, usual)
    if not numbers.is_other.any() and (numbers.values % 1 > 0).any():
        return pd.Series(numbers.values[:, 0], labels.index)
    return labels.astype(object).map(str, na_action="ignore")


def _padded_codes(cells: Cells, positions: np.ndarray, numbers: Numbers) -> list[int]:
    """The columns of codes such as 007, which are text. Many of them are an instrument's output."""
    top = numbers.values[:_SCREENING_ROWS]
    is_whole = ~((np.floor(top) < top).any(axis=0) | numbers.is_other.any(axis=0))
    whole = positions[is_whole][:_MOST_EXAMINED]
    padded = [
        position
        for position, text in zip(whole.tolist(), cells.columns(whole), strict=True)
        if pc.any(pc.match_substring_regex(text, r"^0\d")).as_py()
        and not pc.any(pc.match_substring_regex(text, r"\d\D|\D\d")).as_py()
    ]
    return padded if len(padded) <= _MOST_PADDED else []


def _with_nulls(text: pa.Array, marks: pa.Array) -> pa.Array:
    # Not `if_else`, which in older versions of Arrow garbles a slice of an array of text.
    is_missing = pc.is_in(text, marks).to_numpy(zero_copy_only=False)
    return text.take(pa.array(np.arange(len(text)), mask=is_missing))


def _refuse_unsaved_formula(column: _Words) -> NoReturn:
    place = column.place_of(pc.index(column.cells, UNSAVED_FORMULA).as_py())
    raise ValueError(
        f"the formula in {place} has no stored value, since no spreadsheet program has computed "
        "it. Open the workbook in one and save it, or leave the column out."
    )


def _are_dates(distinct: list[str]) -> bool:
    # Most columns of words show it in their first few.
    return any(map(is_date, distinct[:20])) and 3 * sum(map(is_date, distinct)) >= 2 * len(distinct)


def _read_dates(column: _Words, calendar: Calendar) -> pd.Series:
    codes, distinct = pd.factorize(column.cells.to_pandas())
    dates = calendar.read(column.name, [text if is_date(text) else "" for text in distinct])
    if dates.hasnans:
        text = distinct[dates.isna().argmax()]
        advice = "Correct it, or check --date-order." if is_date(text) else _advise(text, column)
        raise column.unclear(text, f"is not a date like the others. {advice}")
    return pd.Series(dates.array.take(codes, allow_fill=True))


def _read_words(column: _Words, distinct: list[str], numbers: Numbers, position: Any) -> pd.Series:
    if {text.lower() for text in distinct} <= {"true", "false"}:
        return pc.equal(pc.utf8_lower(column.cells), "true").to_pandas().astype("boolean")
    if are_quantities(distinct):
        text = column.cells[int(numbers.is_other[:, position].argmax())].as_py()
        raise column.unclear(text, f"is no plain number. {_advise(text, column)}")
    return column.cells.to_pandas()


def _advise(text: str, column: _Words) -> str:
    readings = possible_readings(text)
    if len(set(readings.values())) == 2:
        grouping = "," if "," in text else "."
        decimal, grouped = readings.pop(grouping), readings.popitem()[1]
        return (
            f"For {decimal:.12g}, pass --decimal {grouping!r}. "
            f"For {grouped:.12g}, pass --thousands {grouping!r}."
        )
    if readings and not text.isdigit():
        return f"It needs --decimal {next(iter(readings))!r}, which must then suit all numbers."
    if QUANTITY.fullmatch(unicodedata.normalize("NFKC", text)) and not readings:
        return "Save the numbers without units or formatting."
    is_wide = column.notation.samples_in_columns
    return (
        f"If it marks a missing value, pass --missing {name_some([text])}; if it belongs to no "
        f"sample, {'name that column in --ignore' if is_wide else 'remove that row'}."
    )
