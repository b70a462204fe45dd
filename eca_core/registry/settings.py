"""The fixed values and ranges that a user gives for hyperparameters."""

from dataclasses import replace
from numbers import Integral, Number
from typing import Any

from eca_core.arguments import suggest
from eca_core.evolution import Boolean, Categorical, Integer, Real, Variable
from eca_core.registry.grammar import TypedRange, spell


def interpret(given: Any, declared: Variable | None, current: Any) -> Any:
    """The variable or fixed value that `given` stands for, if it suits the hyperparameter.

    It may reach beyond the declared range, which is the author's advice and no limit.
    """
    if isinstance(given, TypedRange):
        given = _range(given, declared, current)
    if isinstance(given, list | tuple | range) and isinstance(current, Number | str):
        raise TypeError(
            f"it takes one value, not {given!r}. To search several, give Real(low, high), "
            "Integer(low, high) or Categorical([...])."
        )
    if isinstance(given, Real | Integer):
        values = [given.at(0), given.at(1)]
    elif isinstance(given, Boolean):
        values = [False, True]
    else:
        values = list(given.choices) if isinstance(given, Categorical) else [given]
    for value in values:
        _check(value, declared)
    return given


def nearest(variable: Variable, value: Any) -> Any:
    """`value` if the variable allows it, or else a value close by that it does."""
    if value in variable:
        return value
    if isinstance(variable, Real | Integer):
        return variable.at(variable.position(value) if isinstance(value, int | float) else 0.5)
    return variable.at(0)


def _range(span: TypedRange, declared: Variable | None, current: Any) -> Real | Integer:
    low, high, log = span
    if isinstance(declared, Boolean | Categorical):
        raise TypeError(f"it takes no range, but choices such as {spell(declared)}.")
    if isinstance(declared, Real | Integer):
        return replace(
            declared, low=low, high=high, log=declared.log and low > 0 if log is None else log
        )
    whole = isinstance(low, int) and isinstance(high, int) and not isinstance(current, float)
    return (Integer if whole else Real)(low, high, bool(log))


def _check(value: Any, declared: Variable | None) -> None:
    if isinstance(declared, Integer) and not isinstance(value, Integral | None):
        raise TypeError(f"it takes whole numbers, not {value!r}.")
    if isinstance(declared, Real) and not isinstance(value, Number | None):
        raise TypeError(f"it takes numbers, not {value!r}.")
    if isinstance(declared, Boolean) and value not in (False, True):
        raise TypeError(f"it takes True or False, not {value!r}.")
    if isinstance(declared, Categorical) and isinstance(value, str) and value not in declared:
        raise ValueError(f"{value!r} is no choice. {suggest(value, map(str, declared.choices))}")
