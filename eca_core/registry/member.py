"""One plugin of a portfolio, with the user's settings applied."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import distributions
from numbers import Integral, Number
from typing import Any

from sklearn.base import clone

from eca_core.arguments import suggest
from eca_core.evolution import Integer, Variable
from eca_core.interfaces import FeatureTransform, Plugin
from eca_core.registry.adapters import (
    Adapter,
    SizedTransformAdapter,
    adapt,
    dimension_of,
    is_default,
)
from eca_core.registry.catalog import PluginInfo
from eca_core.registry.declared import check_base, check_space, tasks_of
from eca_core.registry.hook import Kind
from eca_core.registry.settings import interpret, nearest


@dataclass(frozen=True, eq=False)
class Member:
    """One plugin of a portfolio.

    Attributes
    ----------
    kind : {"preprocessor", "transform", "classifier", "regressor"}
    name : str
        Unique in its portfolio.
    prototype : Preprocessor, FeatureTransform, Classifier or Regressor
        Unfitted, with the fixed values applied, and the others inside `space`.
    space : dict of str to variable
        What a search may vary. A transform has `n_components` here only if the user limited it.
    distribution, version : str or None
        The package that it comes from; None for a class from a script.
    named : bool
        Whether the user chose it on its own, and not as part of a group.
    contends : bool
        Whether it was chosen as a `Contender`.
    """

    kind: Kind
    name: str
    prototype: Any
    space: dict[str, Variable]
    distribution: str | None = None
    version: str | None = None
    named: bool = False
    contends: bool = False

    def takes(self, name: str) -> bool:
        """Whether `build` passes this argument on. A seed that the user set is not replaced."""
        return name in self._routes

    def build(self, **params: Any) -> Any:
        """A new, unfitted plugin. Any member accepts `random_state` and `n_components`."""
        changes = {
            path: value
            for name, value in params.items()
            if self.takes(name) or name not in ("random_state", "n_components")
            for path in self._routes.get(name, (name,))
        }
        if self._plain_arguments is None:
            return clone(self.prototype).set_params(**changes)
        return type(self.prototype)(**self._plain_arguments | changes)

    @cached_property
    def _routes(self) -> dict[str, tuple[str, ...]]:
        """For each argument of `build`, the prototype's parameters that receive it."""
        routes: dict[str, tuple[str, ...]] = {
            name: (path,) for name, path in paths_of(self.prototype).items()
        }
        sized = self.kind == "transform" and hasattr(self.prototype, "n_components")
        if not sized and "n_components" not in self.space:
            routes.pop("n_components", None)
        routes["random_state"] = unset_seeds(self.prototype)
        return {name: paths for name, paths in routes.items() if paths}

    @cached_property
    def _plain_arguments(self) -> dict[str, Any] | None:
        """The constructor's arguments if plugins can share them: far quicker than clone."""
        arguments = self.prototype.get_params(deep=False)
        plain = all(isinstance(value, Number | str | None) for value in arguments.values())
        return arguments if plain else None


def paths_of(plugin: Any) -> dict[str, str]:
    """Each hyperparameter as the user calls it, with its name in the plugin's `set_params`."""
    if not isinstance(plugin, Adapter):
        return {name: name for name in plugin.get_params()}
    paths = {name: f"estimator__{name}" for name in plugin.estimator.get_params()}
    if isinstance(plugin, SizedTransformAdapter):
        paths["n_components"] = "n_components"
    return paths


def make_member(
    kind: Kind,
    source: Any,
    settings: Mapping[str, Any],
    info: PluginInfo | None,
    named: bool,
    task: str,
) -> Member:
    """The member for a class or an instance, which is the installed plugin `info` or none."""
    estimator = _instance(kind, source)
    cls = type(estimator)
    name = info.label if info else cls.__name__
    is_plugin = isinstance(estimator, Plugin)
    plugin = estimator if is_plugin else adapt(kind, estimator, set(settings), task)
    declared = dict(getattr(estimator, "space", {}))
    # What the user has set on an instance is a fixed value.
    space = {k: v for k, v in declared.items() if source is cls or not _is_set(estimator, k)}
    paths, values = paths_of(plugin), plugin.get_params()
    if kind == "transform" and hasattr(plugin, "n_components"):
        declared["n_components"] = Integer(1, 2)
        if source is not cls and _is_set(estimator, dimension_of(estimator)[0]):
            settings = {"n_components": plugin.n_components, **settings}

    for key, given in settings.items():
        if key not in paths:
            raise ValueError(f"{name} has no hyperparameter {key!r}. {suggest(key, paths)}")
        try:
            value = interpret(given, declared.get(key), values[paths[key]])
            if kind == "transform" and key == "n_components":
                value = _dimensions(value)
            if key == "random_state" and isinstance(value, Variable):
                raise ValueError("a seed can be fixed, but not searched.")
        except (TypeError, ValueError) as error:
            raise ValueError(f"Cannot set {key} of {name}: {error}") from None
        space.pop(key, None)
        if isinstance(value, Variable):
            space[key], value = value, nearest(value, values[paths[key]])
        plugin.set_params(**{paths[key]: value})

    if isinstance(plugin, FeatureTransform):
        _set_task(plugin, name, task)
    origin = (
        (info.distribution, info.version) if info else distribution_of(cls.__module__.split(".")[0])
    )
    return Member(kind, name, plugin, space, *origin, named)


def _instance(kind: Kind, source: Any) -> Any:
    """A new, unfitted estimator to apply the settings to."""
    if not hasattr(source, "get_params"):
        raise TypeError(
            f"{source!r} cannot be a {kind}. Give a name, a class or an instance of a "
            "scikit-learn estimator, or one of those and a dict of settings as a pair."
        )
    estimator = source() if isinstance(source, type) else clone(source)
    if isinstance(estimator, Plugin):
        check_base(kind, type(estimator))
    check_space(estimator)
    return estimator


def _set_task(transform: FeatureTransform, name: str, task: str) -> None:
    if task not in tasks_of(transform):
        raise ValueError(
            f"The transform {name} learns from the labels, and is for "
            f"{' or '.join(transform.targets)} only. Leave it out of a search for {task}."
        )
    if transform.supervised and len(transform.targets) > 1:
        transform.set_params(task=task)


def _is_set(estimator: Any, path: str) -> bool:
    nesting, _, name = path.rpartition("__")
    return not is_default(estimator.get_params()[nesting] if nesting else estimator, name)


def _dimensions(given: Any) -> Integer:
    dimensions = Integer(int(given), int(given)) if isinstance(given, Integral) else given
    if not isinstance(dimensions, Integer) or dimensions.low < 1:
        raise ValueError("it takes a whole number from 1, or a range of them.")
    return dimensions


@functools.cache
def distribution_of(package: str) -> tuple[str | None, str | None]:
    """The distribution that installed a top-level module, and its version."""
    # packages_distributions() would parse every list of files, which takes a second with torch.
    for distribution in distributions():
        files = f"\n{distribution.read_text('RECORD')}"
        if f"\n{package}/__init__.py," in files or f"\n{package}.py," in files:
            return distribution.name, distribution.version
    return None, None


def unset_seeds(estimator: Any) -> tuple[str, ...]:
    """The path of each `random_state` that is None, nested ones too."""
    return tuple(
        path
        for path, value in estimator.get_params().items()
        if path.rpartition("__")[2] == "random_state" and value is None
    )
