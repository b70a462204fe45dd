"""Checks that a class declares itself in a way that a search can use."""

from collections.abc import Mapping
from typing import Any

from eca_core.arguments import suggest
from eca_core.evolution import Boolean, Variable
from eca_core.interfaces import (
    Classifier,
    FeatureTransform,
    Plugin,
    Preprocessor,
    Reader,
    Regressor,
)
from eca_core.registry.hook import Kind

BASES: dict[Kind, type[Plugin | Reader]] = {
    "preprocessor": Preprocessor,
    "transform": FeatureTransform,
    "classifier": Classifier,
    "regressor": Regressor,
    "reader": Reader,
}
TASKS = ("classification", "regression")


def tasks_of(plugin: Any) -> tuple[str, ...]:
    """The kinds of target that a plugin, or its class, can be used for."""
    cls = plugin if isinstance(plugin, type) else type(plugin)
    if issubclass(cls, FeatureTransform) and plugin.supervised:
        return plugin.targets
    if issubclass(cls, Classifier | Regressor):
        return ("classification",) if issubclass(cls, Classifier) else ("regression",)
    return TASKS


def check_space(estimator: Any) -> None:
    """Refuse a `space` that does not map the estimator's hyperparameters to variables."""
    owner = type(estimator).__name__
    space = getattr(estimator, "space", {})
    parameters = estimator.get_params()
    if not isinstance(space, Mapping):
        raise TypeError(f"{owner}.space must be a dict from hyperparameters to variables.")
    for name, variable in space.items():
        if name not in parameters:
            raise ValueError(
                f"{owner}.space has {name!r}, which is no argument of its constructor. "
                + suggest(name, parameters)
            )
        if not isinstance(variable, Variable) or (isinstance(variable, Boolean) and variable.size):
            raise TypeError(
                f"{owner}.space[{name!r}] must be a Real, an Integer, a Categorical or one "
                f"Boolean, not {variable!r}."
            )
        if name == "random_state" or (
            name == "n_components" and isinstance(estimator, FeatureTransform)
        ):
            raise ValueError(f"Take {name!r} out of {owner}.space: the search sets it.")


def check_base(kind: Kind, cls: Any) -> None:
    """Refuse a class that is no plugin of this kind."""
    base = BASES[kind]
    if not (isinstance(cls, type) and issubclass(cls, base)):
        raise TypeError(f"A {kind} must derive from {base.__name__}, and {cls!r} does not.")
    if not isinstance(cls.family, str):
        raise TypeError(f"{cls.__name__}.family must be one word, not {cls.family!r}.")
