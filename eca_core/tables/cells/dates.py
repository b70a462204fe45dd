"""Turns text into dates, with the order of day and month that the file shows, and their century."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import MAXYEAR, date
from itertools import chain, pairwise
from typing import Self

import pandas as pd

from eca_core.tables.cells.text import Notation
from eca_core.tables.origin import Origin

_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_DAY = r"\d{1,2}(st|nd|rd|th|\.)?"
_YEAR = r"(\d{4}|\d{2})"
# With a short year and unpadded numbers, only slashes tell a date from a version such as 1.2.10.
_IN_FIGURES = r"\d{1,2}[-./] ?\d{1,2}[-./] ?\d{4}|\d{1,2}/\d{1,2}/\d{2}|\d{2}[-.]\d{2}[-.]\d{2}"
_DATE = re.compile(
    r"([a-z]{3,9},? )?"
    rf"(?P<date>(?P<year_first>\d{{4}})[-./]\d{{1,2}}[-./]\d{{1,2}}|{_IN_FIGURES}"
    rf"|{_DAY}[-/ ]?{_MONTH},?[-/ ]?{_YEAR}|{_MONTH}[- ]{_DAY},?[- ]{_YEAR})"
    r"((T|,? +)\d{1,2}:\d{2}.{0,25})?",
    re.IGNORECASE,
)
_DAY_AND_MONTH = re.compile(r"(?<![\d:./-])(\d{1,2})([-./]) ?(\d{1,2})[-./] ?(?=\d{2})")
_SHORT_YEAR = re.compile(r"(?<!\d)\d{2}\Z")
# Such as UTC+02:00, GMT-5, (UTC+5:30) and JavaScript's GMT+0200 (CEST).
_ZONE = re.compile(
    r" *\(?(?:UTC?|GMT|Z) *([-+−]) *(\d{1,2}):?(\d{2})?\)?(?: *\([a-z ]+\))?\Z", re.IGNORECASE
)
# Years that lie further apart than this are more likely to be near each other, across today.
_WIDEST_GAP = 80


def is_date(text: str) -> bool:
    """Whether a cell has a day, a month and a year, in a usual spelling."""
    return bool(_DATE.fullmatch(text))


def _find_order(dates: Iterable[str], notation: Notation, usual: Origin) -> str | None:
    """Whether the day or the month comes first: "dmy", "mdy", or None if no date depends on it."""
    found = [match for text in dates if (match := _DAY_AND_MONTH.search(text))]
    if notation.date_order or not found:
        return notation.date_order
    for match in found:
        if max(int(match[1]), int(match[3])) > 12:
            return "dmy" if int(match[1]) > 12 else "mdy"
    if order := usual.get("date_order"):
        return order
    # No country writes the month first with points.
    doubtful = [m.string for m in found if m[2] != "." and int(m[1]) != int(m[3])]
    if doubtful:
        raise ValueError(
            f"its dates, such as {doubtful[0]!r}, do not show whether the day or the month comes "
            "first. Pass --date-order dmy or --date-order mdy."
        )
    return "dmy" if any(match[2] == "." for match in found) else None


@dataclass(frozen=True)
class Calendar:
    """How the dates of one file are read.

    Attributes
    ----------
    order : {"dmy", "mdy"} or None
    first_years : dict or None
        By column, the earliest year that two digits stood for, in this file or at `fit`. It is None
        for a model that has no such record, whose dates are left to pandas as they were at `fit`.
    """

    order: str | None
    first_years: dict[str, int] | None

    @classmethod
    def find(cls, columns: Mapping[str, list[str]], notation: Notation, usual: Origin) -> Self:
        """From the distinct cells of each column of dates."""
        order = _find_order(chain(*columns.values()), notation, usual)
        # Every table of text that is read records these two.
        if {"date_order", "samples_in_columns"} <= usual.keys() and usual.get(
            "first_years"
        ) is None:
            return cls(order, None)
        first_years = dict(usual.get("first_years") or {})
        for name, dates in columns.items():
            known = first_years.get(name)
            if years := {_full_year(short[0], known) for short in map(_short_year, dates) if short}:
                first_years[name] = _first_year(name, years, known)
        return cls(order, first_years)

    def read(self, column: str, dates: list[str]) -> pd.DatetimeIndex:
        """The dates, in UTC if they have a zone. One that is impossible in this order is NaT."""
        if self.first_years is not None:
            first = self.first_years.get(column)
            dates = [_ZONE.sub(_as_offset, _with_century(text, first)) for text in dates]
        texts = [_DAY_AND_MONTH.sub(self._month_first, text, count=1) for text in dates]
        return pd.to_datetime(texts, format="mixed", utc=True, errors="coerce").tz_localize(None)

    def _month_first(self, match: re.Match[str]) -> str:
        day, month = (match[1], match[3]) if self.order == "dmy" else (match[3], match[1])
        # pandas would swap an impossible month with the day, in silence.
        return f"{month}/{day}/" if int(month) <= 12 else "no such month "


def _short_year(text: str) -> re.Match[str] | None:
    """The two digits of a date's year, if it has no more."""
    if (found := _DATE.fullmatch(text)) is None or found["year_first"]:
        return None
    return _SHORT_YEAR.search(text, 0, found.end("date"))


def _full_year(digits: str, first: int | None) -> int:
    """The latest such year up to this one, unless a `first` year shows that it was an earlier one.

    So the cells that a model was fitted on keep their years, however much later it predicts.
    """
    earliest = min(date.today().year - 99, first or MAXYEAR)
    return earliest + (int(digits) - earliest) % 100


def _first_year(column: str, years: set[int], known: int | None) -> int:
    """The earliest, unless it is so far from the rest that it may well be a coming year."""
    ordered = sorted(years | {known} if known else years)
    if ordered[0] != known and any(b - a > _WIDEST_GAP for a, b in pairwise(ordered)):
        raise ValueError(
            f"the year {ordered[0] % 100:02} in column {column!r} may be {ordered[0]} or, like its "
            f"other dates, {ordered[0] + 100}. Two digits do not show the century, so save the "
            "years with four."
        )
    return ordered[0]


def _with_century(text: str, first: int | None) -> str:
    if (short := _short_year(text)) is None:
        return text
    return f"{text[: short.start()]}{_full_year(short[0], first)}{text[short.end() :]}"


def _as_offset(zone: re.Match[str]) -> str:
    """pandas follows POSIX, for which UTC+2 is two hours behind UTC. For people it is ahead."""
    return f" {zone[1].replace('−', '-')}{int(zone[2]):02}:{zone[3] or '00'}"
