"""Checks of arguments, and parts of their error messages, that every layer may use."""

from collections.abc import Iterable
from difflib import get_close_matches
from numbers import Integral


def check_count(name: str, value: object, least: int = 1) -> int:
    """`value` as an int. Raises ValueError unless it is a whole number of at least `least`."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise ValueError(f"{name} must be a whole number of at least {least}, not {value!r}.")
    return int(value)


def suggest(word: object, known: Iterable[str]) -> str:
    """A sentence that offers the nearest of the known words, or all of them if none is near."""
    spellings = {option.lower(): option for option in known}
    if nearest := get_close_matches(str(word).lower(), spellings, n=1):
        return f"Did you mean {spellings[nearest[0]]!r}?"
    return f"Choose from {', '.join(spellings.values())}." if spellings else "It has none."


def in_one_line(error: BaseException) -> str:
    return " ".join(f"{type(error).__name__}: {error}".split())
