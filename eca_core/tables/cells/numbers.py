"""Turns cells into numbers, with the decimal mark that the file itself shows."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from eca_core.numerics import Floats
from eca_core.tables.cells.missing import missing_numbers
from eca_core.tables.cells.text import Cells, Notation, as_text_array
from eca_core.tables.origin import Origin

_OTHER_MARK = {".": ",", ",": "."}
_OTHER_GROUPING = r"'’\p{Zs}"
_FEWEST_OF_EACH = 3
_CELLS_TRIED = 1_000


class Numbers(NamedTuple):
    """Cells as numbers.

    Attributes
    ----------
    values : ndarray
        NaN where a cell is missing or no number.
    is_other : ndarray of bool
        The cells that are neither missing nor, beyond doubt, a number.
    decimal : str
    thousands : str or None
        The mark that groups digits, if the user gave one or the file has points or commas for it.
    """

    values: Floats
    is_other: np.ndarray
    decimal: str
    thousands: str | None


def read_numbers(cells: Cells, notation: Notation, usual: Origin) -> Numbers:
    """Read all cells with one decimal mark: the user's, or else that which most of them need."""
    is_missing = cells.are_in(notation.missing_marks)
    written = ~is_missing & ~cells.is_stored_number
    has_comma = cells.contain(",") & written
    decimal = notation.decimal or _OTHER_MARK.get(notation.thousands or "")
    plain = None
    if not (decimal or notation.thousands or has_comma.any()) and usual.get("thousands") != ".":
        plain = _cast_if_plain(cells, written)
    if plain is not None:
        decimal, is_number = ".", written.copy()
    elif decimal is None:
        decimal, is_number = _find_decimal(cells, written, has_comma, notation, usual)
    else:
        is_number = cells.match(_pattern(decimal, notation.thousands), written)

    thousands = notation.thousands
    if thousands is None and (decimal == "," or (has_comma & is_number).any()):
        has = {",": has_comma, ".": cells.contain(".")}
        is_grouped = has[_OTHER_MARK[decimal]] & is_number
        is_number &= ~_may_be_typos(is_grouped, has[decimal] & (is_number | cells.is_stored_number))
        thousands = _OTHER_MARK[decimal] if (is_grouped & is_number).any() else None

    values = np.full(cells.shape, np.nan)
    values[is_number] = (
        _cast(cells.where(is_number), decimal, thousands) if plain is None else plain
    )
    if (stored := cells.is_stored_number & ~is_missing).any():
        values[stored] = _cast(cells.where(stored), ".", None)
    if decimal == "." and not (notation.decimal or thousands):
        is_number &= ~_may_be_thousands(cells, values, is_number, notation.samples_in_columns)
    if notation.missing:
        values[np.isin(values, missing_numbers(notation.missing))] = np.nan
    return Numbers(values, written & ~is_number, decimal, thousands)


def find_words(cells: Cells, notation: Notation) -> np.ndarray:
    """The columns that mostly have words in the rows where others have numbers."""
    is_number = cells.match(f"{_pattern('.')}|{_pattern(',')}", np.ones(cells.shape, dtype=bool))
    is_word = ~is_number & ~cells.are_in(notation.missing_marks)
    measured = is_number[:, 1:].any(axis=1)
    return is_word[measured].sum(axis=0) > is_number[measured].sum(axis=0)


def possible_readings(text: str) -> dict[str, float]:
    """The number in one cell under each decimal mark that allows one."""
    cell = as_text_array([[text]])
    return {
        decimal: _cast(cell, decimal, thousands).item()
        for decimal, thousands in _OTHER_MARK.items()
        if pc.match_substring_regex(cell, _pattern(decimal))[0].as_py()
    }


def _pattern(decimal: str, thousands: str | None = None) -> str:
    grouping = rf"\x{{{ord(thousands or _OTHER_MARK[decimal]):x}}}" + _OTHER_GROUPING
    whole = rf"(\d+|[1-9]\d{{0,2}}([{grouping}]\d{{3}})+)"
    digits = rf"({whole}([{decimal}]\d*)?|[{decimal}]\d+)([eE][-+−]?\d+)?"
    return rf"^[-+−]?({digits}|(?i:inf|infinity|nan))$"


def _cast_if_plain(cells: Cells, written: np.ndarray) -> Floats | None:
    """Most files hold only numbers that Arrow can read, which saves matching each to a pattern."""
    text = cells.where(written)
    try:
        pc.cast(text[:_CELLS_TRIED], pa.float64())  # A cast goes on to the end after it has failed.
        return pc.cast(text, pa.float64()).to_numpy()
    except pa.ArrowInvalid:
        return None


def _find_decimal(
    cells: Cells, written: np.ndarray, has_comma: np.ndarray, notation: Notation, usual: Origin
) -> tuple[str, np.ndarray]:
    """The decimal mark, and the cells that are numbers with it."""
    point, comma = (_pattern(decimal, notation.thousands) for decimal in ".,")
    with_comma = cells.match(comma, has_comma)
    if not with_comma.any() and usual.get("thousands") != ".":
        return ".", cells.match(point, written)
    with_comma |= cells.match(comma, written & ~has_comma)
    with_point = cells.match(point, written & ~with_comma)

    # A number in a column of words is no evidence.
    counts = 2 * (with_point | with_comma).sum(axis=0) > written.sum(axis=0)
    for_point = np.count_nonzero(with_point & counts)
    # The first row mostly settles it, which saves a pass over all the cells.
    first = with_comma & counts & (np.arange(len(written)) == 0)[:, None]
    if np.count_nonzero(first & ~cells.match(point, first)) > for_point:
        return ",", with_comma
    with_point |= cells.match(point, with_comma)
    for_comma = np.count_nonzero(with_comma & ~with_point & counts)
    if for_point or for_comma:
        return (",", with_comma) if for_comma > for_point else (".", with_point)
    # Every number has two readings, as 1,234 has, or the same in both, as 12 has.
    doubtful = with_point & has_comma & counts
    if usual.get("thousands") == "." or (usual.get("decimal") == "," and doubtful.any()):
        return ",", with_comma
    return ".", with_point if usual.get("thousands") == "," else with_point & ~doubtful


def _may_be_typos(is_grouped: np.ndarray, has_decimals: np.ndarray) -> np.ndarray:
    """Cells such as 1,234 among 1.25 and 2.5, in a column where none is like 1,234.5."""
    return is_grouped & has_decimals.any(axis=0) & ~(is_grouped & has_decimals).any(axis=0)


def _may_be_thousands(
    cells: Cells, values: Floats, is_number: np.ndarray, as_one_column: bool
) -> np.ndarray:
    """Cells such as 1.234 among 87 and 950, where no number has another count of decimals."""
    none = np.zeros(cells.shape, dtype=bool)
    if ((values >= 1000) | ((values < 1) & (values != 0))).any():
        return none
    has_point = cells.contain(".") & is_number
    axis = None if as_one_column else 0
    fewer = np.minimum(has_point.sum(axis), (is_number & ~has_point & (values > 0)).sum(axis))
    if not np.any(fewer >= _FEWEST_OF_EACH):
        return none
    is_grouped = cells.match(r"^[1-9]\d{0,2}\.\d{3}$", has_point)
    return is_grouped if (is_grouped == has_point).all() else none


def _cast(text: pa.Array, decimal: str, thousands: str | None) -> Floats:
    if thousands:
        text = pc.replace_substring(text, thousands, "")
    if decimal == "," and len(text):
        # Ten times as fast as `replace_substring`, since no cell changes its length.
        *offsets, characters = text.buffers()
        points = pa.py_buffer(characters.to_pybytes().replace(b",", b"."))
        text = pa.Array.from_buffers(text.type, len(text), [*offsets, points], offset=text.offset)
    try:
        return pc.cast(text, pa.float64()).to_numpy()
    except pa.ArrowInvalid:  # Few files need these slower replacements.
        text = pc.replace_substring_regex(text, f"[+{_OTHER_GROUPING}]", "")
        return pc.cast(pc.replace_substring(text, "−", "-"), pa.float64()).to_numpy()
