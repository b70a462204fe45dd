"""Turns text into dates, with the order of day and month that the file itself shows."""

import re
from collections.abc import Iterable

import pandas as pd

from eca_core.reading.layout import Layout
from eca_core.tables.origin import Origin

_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_DAY = r"\d{1,2}(st|nd|rd|th|\.)?"
_YEAR = r"(\d{4}|\d{2})"
# With a short year and unpadded numbers, only slashes tell a date from a version such as 1.2.10.
_IN_FIGURES = r"\d{1,2}[-./] ?\d{1,2}[-./] ?\d{4}|\d{1,2}/\d{1,2}/\d{2}|\d{2}[-.]\d{2}[-.]\d{2}"
_DATE = re.compile(
    r"([a-z]{3,9},? )?"
    rf"(\d{{4}}[-./]\d{{1,2}}[-./]\d{{1,2}}|{_IN_FIGURES}"
    rf"|{_DAY}[-/ ]?{_MONTH},?[-/ ]?{_YEAR}|{_MONTH}[- ]{_DAY},?[- ]{_YEAR})"
    r"((T|,? +)\d{1,2}:\d{2}.{0,25})?",
    re.IGNORECASE,
)
_DAY_AND_MONTH = re.compile(r"(?<![\d:./-])(\d{1,2})([-./]) ?(\d{1,2})[-./] ?(?=\d{2})")


def is_date(text: str) -> bool:
    """Whether a cell has a day, a month and a year, in a usual spelling."""
    return bool(_DATE.fullmatch(text))


def find_date_order(dates: Iterable[str], layout: Layout, usual: Origin) -> str | None:
    """Whether the day or the month comes first: "dmy", "mdy", or None if no date depends on it."""
    found = [match for text in dates if (match := _DAY_AND_MONTH.search(text))]
    if layout.date_order or not found:
        return layout.date_order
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


def read_dates(dates: list[str], order: str | None) -> pd.DatetimeIndex:
    """The dates, in UTC if they have a zone. One that is impossible in this order is NaT."""

    def month_first(match: re.Match[str]) -> str:
        day, month = (match[1], match[3]) if order == "dmy" else (match[3], match[1])
        # pandas would swap an impossible month with the day, in silence.
        return f"{month}/{day}/" if int(month) <= 12 else "no such month "

    texts = [_DAY_AND_MONTH.sub(month_first, text, count=1) for text in dates]
    return pd.to_datetime(texts, format="mixed", utc=True, errors="coerce").tz_localize(None)
