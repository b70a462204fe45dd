"""What a cell means, as a number or as a category.

The meaning of a cell never depends on the other rows, so any subset of rows is read alike.
"""

import math
import re
from collections.abc import Collection
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from eca_core.tables.limits import MAX_CATEGORIES

_STARTS_AS_NUMBER = re.compile(r"\W*\d")
_FEWEST_QUANTITIES = 10


def as_number(value: Any) -> float | None:
    """The number in a cell that is not missing, or None. Times count seconds, dates from 1970."""
    if isinstance(value, str):
        return _read_number(value)
    if isinstance(value, pd.Period):
        value = value.start_time
    if isinstance(value, date | np.datetime64):
        moment = pd.Timestamp(value)
        return (moment if moment.tzinfo else moment.tz_localize(UTC)).timestamp()
    if isinstance(value, timedelta | np.timedelta64):
        return pd.Timedelta(value).total_seconds()
    if isinstance(value, Real | Decimal | np.bool_):
        return float(value)
    return None


def as_category(value: Any) -> str:
    """The category in a cell that is not missing. 1, 1.0, "1" and " 1" are the same one."""
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if isinstance(value, float | np.floating) and value.is_integer():
        return str(int(value))
    return str(value).strip()


def is_one_value(value: Any) -> bool:
    """Whether a cell holds something that can be a number or a category."""
    return isinstance(value, str | bytes) or not isinstance(value, Collection | complex)


def are_categories(values: Collection[Any]) -> bool:
    """Whether the cells of a column, none of them missing, are categories and not quantities."""
    if any(as_number(value) is None for value in values):
        return True
    # Text such as "01" and "02" is a code, and one-hot columns lose nothing if it is not.
    are_codes = all(isinstance(value, str) and value.isdigit() for value in values)
    return are_codes and 0 < len(set(values)) <= MAX_CATEGORIES


def are_spoilt_numbers(categories: Collection[str]) -> bool:
    """Whether categories are more likely quantities with a unit, or with a few words among them."""
    numbers = sum(bool(_STARTS_AS_NUMBER.match(category)) for category in categories)
    return numbers >= max(_FEWEST_QUANTITIES, 2 * (len(categories) - numbers))


def _read_number(text: str) -> float | None:
    if not text.strip():
        return math.nan
    if "_" in text:  # Python would read the plate well "1_2" as twelve.
        return None
    try:
        return float(text)
    except ValueError:
        try:
            return as_number(datetime.fromisoformat(text))
        except ValueError:
            return None
