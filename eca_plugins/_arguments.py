"""Checks of a plugin's hyperparameters, cheap enough to run in every fit."""

import math
from collections.abc import Callable, Sequence
from numbers import Real
from typing import Any

import numpy as np

from eca_core import interfaces
from eca_core.interfaces import Plugin


def check_positive(plugin: Plugin, *names: str, zero: bool = False) -> None:
    """Refuse anything but a finite number above zero, or from zero on if `zero` is allowed."""
    for name in names:
        value = getattr(plugin, name)
        if not (isinstance(value, Real) and (0 < float(value) < math.inf or (zero and value == 0))):
            _refuse(plugin, name, "a finite number " + ("of at least 0" if zero else "above 0"))


def check_count(plugin: Plugin, *names: str, least: int = 1) -> None:
    """Refuse anything but a whole number of at least `least`."""
    for name in names:
        interfaces.check_count(name, getattr(plugin, name), least)


def check_share(plugin: Plugin, *names: str) -> None:
    """Refuse anything but a number from 0 to 1."""
    for name in names:
        value = getattr(plugin, name)
        if not (isinstance(value, Real) and 0 <= float(value) <= 1):
            _refuse(plugin, name, "a number from 0 to 1")


def check_choice(plugin: Plugin, *names: str) -> None:
    """Refuse anything but one of the choices that the plugin's space lists."""
    for name in names:
        if getattr(plugin, name) not in plugin.space[name]:
            _refuse(plugin, name, f"one of {plugin.space[name]}")


def check_path(
    plugin: Plugin, name: str, values: Sequence[Any], check: Callable[[Plugin, str], None]
) -> np.ndarray:
    """Apply `check` with each of `values` as the hyperparameter, and return them as an array."""
    original = getattr(plugin, name)
    try:
        for value in values:
            setattr(plugin, name, value)
            check(plugin, name)
    finally:
        setattr(plugin, name, original)
    return np.array(values)


def _refuse(plugin: Plugin, name: str, wanted: str) -> None:
    raise ValueError(
        f"{type(plugin).__name__} needs {name} to be {wanted}, not {getattr(plugin, name)!r}."
    )
