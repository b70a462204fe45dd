"""What a cell that is not missing means: as a number, as a time or as a category.

The meaning of a cell never depends on the other rows, so any subset of rows is read alike.
"""

import math
import re
import unicodedata
from collections.abc import Collection
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from eca_core.tables.limits import MAX_CATEGORIES

# A decimal comma, money, a share, a unit, a date in figures or a blood pressure.
_FORMATTED = re.compile(
    r"[-+−]?\d+,\d+|[$€£¥] ?[\d.,]+|[-+−]?[\d.,]+ ?([%‰$€£¥]|°[CF]?)|[-+−]?\d+[.,]\d+ [a-zµ/]+"
    r"|\d{1,2}[./]\d{1,2}[./]\d{4}|([89]|[12]\d)\d/([4-9]|1[0-3])\d"
)
_STARTS_AS_NUMBER = re.compile(r"\W*\d")
_NUMBER = re.compile(r"[-+−]?([.,]?\d[\d.,'’\s]*(e[-+]?\d+)?|inf(inity)?)", re.IGNORECASE)
# Digits with the marks of numbers, money and shares: a quantity, however it is spelled.
QUANTITY = re.compile(r"[-+−($€£¥<>\s]*[.,]?\d[\d.,/'’\s]*([eE][-+]?\d+)?[-%$€£¥)\s]*")
# Fewer whole numbers than this, beside words, are categories, as in 0, 1, 2 and "3 or more".
_FEWEST_QUANTITIES = 10


def as_number(value: Any) -> float | None:
    """The number in a cell, or None."""
    if isinstance(value, np.timedelta64):  # numpy makes it a kind of integer.
        return None
    if isinstance(value, str) and "_" not in value:  # Python reads the plate well "1_2" as twelve.
        try:
            return float(value)
        except ValueError:
            return None
    return float(value) if isinstance(value, Real | Decimal | np.bool_) else None


def as_either_number(text: str) -> float | None:
    """The number in a name or a flag, which may have either decimal mark, or None."""
    return as_number(text.replace(",", ".").replace("−", "-"))


def as_position(text: str) -> float | None:
    """The point on an axis that a name gives, such as a wavelength, or None."""
    number = as_either_number(text)
    return number if number is not None and math.isfinite(number) else None


def is_number(text: str) -> bool:
    """Whether text looks like a number, in any country's spelling."""
    return bool(_NUMBER.fullmatch(text))


def as_seconds(value: Any) -> float | None:
    """The duration in a cell, or the time from 1970 to its date, or None."""
    if isinstance(value, str):
        try:
            value = datetime.fromisoformat(value.strip())
        except ValueError:
            return None
    if isinstance(value, pd.Period):
        value = value.start_time
    if isinstance(value, date | np.datetime64):
        moment = pd.Timestamp(value)
        return (moment if moment.tzinfo else moment.tz_localize(UTC)).timestamp()
    if isinstance(value, timedelta | np.timedelta64):
        return pd.Timedelta(value).total_seconds()
    return None


def as_category(value: Any) -> str:
    """The category in a cell. True, 1, 1.0 and "1" are one, as is text that looks the same."""
    if isinstance(value, bytes):
        value = value.decode(errors="backslashreplace")
    if isinstance(value, float | np.floating | bool | np.bool_) and float(value).is_integer():
        value = int(value)
    return " ".join(unicodedata.normalize("NFC", str(value)).split())


def is_blank(value: Any) -> bool:
    """Whether a cell is text without a character to see, which is as good as missing."""
    return isinstance(value, str) and not value.strip()


def is_one_value(value: Any) -> bool:
    """Whether a cell holds something that can be a number, a time or a category."""
    return isinstance(value, str | bytes) or not isinstance(value, Collection | complex)


def are_numbers(values: Collection[Any]) -> bool:
    return all(as_number(value) is not None for value in values)


def are_times(values: Collection[Any]) -> bool:
    return all(as_seconds(value) is not None for value in values) and not are_numbers(values)


def are_categories(values: Collection[Any]) -> bool:
    # Text such as "01" and "02" is a code, and a few indicators lose nothing if it is not.
    if all(isinstance(value, str) and value.isdigit() for value in values):
        return 0 < len(set(values)) <= MAX_CATEGORIES or any(map(_is_padded, values))
    return not (are_numbers(values) or are_times(values) or stray_words(values))


def are_quantities(distinct: list[str]) -> bool:
    """Whether a file's column, which is not all plain numbers, is meant to be."""
    quantities = [text for text in distinct if QUANTITY.fullmatch(text)]
    words = len(distinct) - len(quantities)
    are_codes = len(quantities) < _FEWEST_QUANTITIES and all(map(str.isdigit, quantities))
    return not words or (len(quantities) >= 2 * words and not are_codes)


def are_formatted(values: Collection[Any]) -> bool:
    """Whether most cells are measurements that only their spelling keeps from being read."""
    formatted = sum(isinstance(v, str) and bool(_FORMATTED.fullmatch(v.strip())) for v in values)
    return formatted > 0.8 * len(values)


def stray_words(values: Collection[Any]) -> list[Any]:
    """The few cells, such as "n.d.", that are no numbers in a column of many different numbers."""
    words: dict[str, Any] = {}
    numbers = set()
    for value in values:
        if (number := as_number(value)) is None:
            words[str(value)] = value
        else:
            numbers.add(number)
        if 2 * len(words) > len(values) or _is_padded(value):
            return []
    return list(words.values()) if len(numbers) >= max(_FEWEST_QUANTITIES, 4 * len(words)) else []


def _is_padded(value: Any) -> bool:
    return isinstance(value, str) and value.isdigit() and value[0] == "0" and len(value) > 1


def find_non_number(values: Collection[str]) -> str | None:
    """A cell that is no number, if these categories look like numbers with units or typos."""
    numbers = sum(bool(_STARTS_AS_NUMBER.match(category)) for category in values)
    if numbers < max(_FEWEST_QUANTITIES, 2 * (len(values) - numbers)):
        return None
    read = (
        as_seconds
        if 2 * sum(as_seconds(v) is not None for v in values) > len(values)
        else as_number
    )
    return next((value for value in values if read(value) is None), None)
