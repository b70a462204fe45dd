"""Warnings about data, and how messages refer to rows and names."""

import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import pandas as pd

_collected: ContextVar[list[str] | None] = ContextVar("collected", default=None)


class DataWarning(UserWarning):
    """A table can be used, but probably does not hold what its owner believes."""


def warn_of_data(message: str) -> None:
    """Give a `DataWarning`."""
    if (collected := _collected.get()) is None:
        warnings.warn(message, DataWarning, stacklevel=3)
    elif message not in collected:
        collected.append(message)


@contextmanager
def collecting_data_warnings() -> Iterator[list[str]]:
    """Put this thread's warnings about data into a list instead, so that a result can keep them."""
    collected: list[str] = []
    token = _collected.set(collected)
    try:
        yield collected
    finally:
        _collected.reset(token)


def name_row(data: Any, position: int) -> str:
    """A row as its owner knows it: by its index in pandas, and otherwise by its position."""
    if isinstance(data, pd.DataFrame | pd.Series):
        return f"row {data.index[[position]].tolist()[0]!r}"
    return f"row {position}"


def name_some(names: Iterable[Any], limit: int = 5) -> str:
    """The first few of `names`, quoted and on one line, and how many more there are."""
    quoted = [repr(name) for name in names]
    shown = ", ".join(text if len(text) <= 60 else f"{text[:56]}...'" for text in quoted[:limit])
    return shown if len(quoted) <= limit else f"{shown} and {len(quoted) - limit:,} more"
