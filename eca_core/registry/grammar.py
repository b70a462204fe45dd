"""A portfolio as text: the same in a Python string, a command-line flag and a TOML file."""

import ast
import re
import tomllib
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from eca_core.arguments import suggest
from eca_core.evolution import Categorical, Integer, Real, Variable
from eca_core.registry.hook import SEARCHED_KINDS

FILE_VERSION = 1

_COMMA_OUTSIDE_BRACKETS = re.compile(r",(?![^()]*\))")
_ITEM = re.compile(r"(-?\w[\w.:-]*)\s*(?:\(([^()]*)\))?")
_SETTING = re.compile(r"\s*(\w+)\s*=\s*([^=\s][^=]*?)\s*")
_SPAN = re.compile(r"(\S+?)\s*\.\.\s*(\S+)(?:\s+(log|linear))?")


class TypedRange(NamedTuple):
    """A range as written; its type, and its scale if not given, come from the hyperparameter."""

    low: float
    high: float
    log: bool | None


def parse_choice(text: str) -> list[str]:
    """Split text such as ``"linear, -ica, isomap(n_neighbors=5..15)"`` into well-formed items."""
    items = [item.strip() for item in _COMMA_OUTSIDE_BRACKETS.split(text) if item.strip()]
    for item in items:
        parse_item(item)
    return items


def parse_item(item: str) -> tuple[str, dict[str, Any]]:
    """The word that an item starts with, and the settings in its brackets."""
    match = _ITEM.fullmatch(item)
    settings = [_SETTING.fullmatch(s) for s in match[2].split(",")] if match and match[2] else []
    if not match or not all(settings):
        raise ValueError(
            f"Cannot read {item!r}. Write names with commas between them, and settings in "
            "brackets: pca, -tsne, isomap(n_neighbors=5..15, n_components=2)."
        )
    return match[1], {setting[1]: _value(setting[2]) for setting in settings if setting}


def _value(text: str) -> Any:
    if "|" in text:
        return Categorical([_literal(option.strip()) for option in text.split("|")])
    if ".." not in text:
        return _literal(text)
    span = _SPAN.fullmatch(text)
    if not span or not all(isinstance(_literal(span[i]), int | float) for i in (1, 2)):
        raise ValueError(f"Cannot read the range {text!r}. Write it as 1..20 or 0.01..100 log.")
    return TypedRange(_literal(span[1]), _literal(span[2]), span[3] == "log" if span[3] else None)


def _literal(text: str) -> Any:
    # As text, "false" would count as true.
    if text in ("true", "false"):
        return text == "true"
    try:
        return ast.literal_eval(text)
    except (SyntaxError, TypeError, ValueError):
        return text


def spell(variable: Variable) -> str:
    """A variable as a user would write it in a setting."""
    if isinstance(variable, Real | Integer):
        return f"{variable.low}..{variable.high}" + " log" * variable.log
    choices = variable.choices if isinstance(variable, Categorical) else (False, True)
    return "|".join(map(str, choices))


def read_portfolio(path: str | PathLike[str]) -> dict[str, list[str]]:
    """Read a portfolio file, as keyword arguments of `ECAClassifier` or `ECARegressor`.

    Parameters
    ----------
    path : str or path
        A TOML file with ``version = 1`` and any of the lists ``preprocessors``, ``transforms``,
        ``classifiers`` and ``regressors``.
    """
    try:
        return _choices(tomllib.loads(Path(path).read_text(encoding="utf-8-sig")))
    except ValueError as error:
        raise ValueError(f"Cannot use the portfolio file {path}: {error}") from None


def _choices(content: dict[str, Any]) -> dict[str, list[str]]:
    version = content.pop("version", None)
    if type(version) is int and version > FILE_VERSION:
        raise ValueError(
            f"its version, {version}, is newer than the {FILE_VERSION} that this release reads; "
            "upgrade eca-automl."
        )
    if type(version) is not int or version != FILE_VERSION:
        raise ValueError(f"its first line must be `version = {FILE_VERSION}`.")
    keys, choices = [f"{kind}s" for kind in SEARCHED_KINDS], {}
    for key, value in content.items():
        if key not in keys:
            raise ValueError(f"{key!r} is no key of a portfolio. {suggest(key, keys)}")
        texts = value if isinstance(value, list) else [value]
        if not all(isinstance(text, str) for text in texts):
            raise ValueError(f'{key} must be a list of strings, as in ["a", "b(size=1..5)"].')
        choices[key] = [item for text in texts for item in parse_choice(text)]
    return choices
