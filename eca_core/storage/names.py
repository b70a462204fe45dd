"""How a file names classes and functions, and which of them it may name."""

import pkgutil
import sys
from collections.abc import Iterable
from dataclasses import is_dataclass
from importlib import import_module
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from eca_core.registry import get_plugin, identify, list_plugins

Name = dict[str, str]

CORE_LAYERS = ("evolution", "numerics", "interfaces", "tables", "registry", "model", "search")

# The parts of scikit-learn that hold models, splitters and scorers. Those that read files, open
# connections or start processes (datasets, callback, utils and the like) are left out.
SCIKIT_LEARN = {
    *("_loss", "calibration", "cluster", "compose", "covariance", "cross_decomposition"),
    *("decomposition", "discriminant_analysis", "dummy", "ensemble", "feature_extraction"),
    *("feature_selection", "frozen", "gaussian_process", "impute", "isotonic"),
    *("kernel_approximation", "kernel_ridge", "linear_model", "manifold", "metrics", "mixture"),
    *("model_selection", "multiclass", "naive_bayes", "neighbors", "neural_network", "pipeline"),
    *("preprocessing", "random_projection", "semi_supervised", "svm", "tree"),
}
SCIKIT_LEARN_FUNCTIONS = {"feature_selection", "metrics"}

# Values whose constructors only keep or convert their arguments.
VALUES = {
    "builtins": {
        *("bool", "complex", "dict", "float", "frozenset", "int", "list", "object", "range"),
        *("set", "slice", "str"),
    },
    "collections": {"OrderedDict", "defaultdict"},
    "datetime": {"date", "datetime", "time", "timedelta", "timezone"},
    "decimal": {"Decimal"},
    "functools": {"partial"},
    "scipy.sparse._csc": {"csc_array", "csc_matrix"},
    "scipy.sparse._csr": {"csr_array", "csr_matrix"},
    "sklearn.utils._bunch": {"Bunch"},
}
NUMPY_FUNCTIONS = {"clip", "max", "mean", "median", "min", "nan_to_num", "sum"}

# Compiled classes that cannot be made without their constructor. It takes numbers only.
CONSTRUCTED = {"sklearn.tree._tree", "sklearn._loss._loss", "sklearn.linear_model._sgd_fast"}


class UnavailableError(Exception):
    """A value needs a name that is not trusted or not installed."""


def name_of(thing: Any) -> Name:
    """What a file calls a class or function."""
    if isinstance(thing, type) and (plugin := identify(thing)):
        fields = ("kind", "name", "distribution", "version")
        return {field: getattr(plugin, field) for field in fields}
    name = {"module": getattr(thing, "__module__", "numpy"), "name": _qualified_name(thing)}
    # A caller can hand over a local class, but a closure or a bound method is more than a name.
    if not isinstance(thing, type) and ("<" in name["name"] or _import(name) is not thing):
        raise TypeError(f"{name['name']} is not a function at the top level of a module")
    return name


class Names:
    """Finds what a file names. Nothing is imported before it has been found to be allowed.

    Attributes
    ----------
    missing : list of str
        A sentence for each name that is allowed, but not installed.
    untrusted : list of str
        The dotted names that need the caller's trust.
    """

    def __init__(self, trusted: Iterable[Any]) -> None:
        given = [trusted] if isinstance(trusted, str) or callable(trusted) else list(trusted)
        if not all(isinstance(thing, str) or hasattr(thing, "__name__") for thing in given):
            raise TypeError(f"trusted takes classes, functions or dotted names, not {given!r}.")
        self._trusted_names = {thing for thing in given if isinstance(thing, str)}
        self._trusted_things = [thing for thing in given if not isinstance(thing, str)]
        self._found: dict[int, Any] = {}
        self._plugin_packages: set[str] = set()
        self._vouched_for: set[int] = set()
        self.missing: list[str] = []
        self.untrusted: list[str] = []

    def resolve(self, names: list[Name]) -> None:
        """Look every name up."""
        numbered = list(enumerate(names))
        # Plugins come first: loading one brings in the records of its package.
        self._found = {i: self._plugin(name) for i, name in numbered if "kind" in name}
        self._found |= {i: self._other(i, name) for i, name in numbered if "kind" not in name}

    def __getitem__(self, index: int) -> Any:
        if self._found[index] is None:
            raise UnavailableError
        return self._found[index]

    def is_trusted(self, index: int) -> bool:
        """Whether the caller has vouched for this name."""
        return index in self._vouched_for

    def may_call(self, index: int) -> bool:
        """Whether this class may be called with arguments from the file."""
        return self.is_trusted(index) or self[index].__module__ in CONSTRUCTED.union(VALUES)

    def _plugin(self, name: dict[str, Any]) -> type | None:
        kind, word, distribution = key = name["kind"], name["name"], name["distribution"]
        try:
            cls = get_plugin(kind, f"{distribution}:{word}")
        except ValueError:
            # Fitted state is plain, so a class will do whose extra, such as torch, is missing.
            info = next(
                (p for p in list_plugins() if (p.kind, p.name, p.distribution) == key), None
            )
            if (cls := info and info.cls) is None:
                why = info.reason if info else f"install the package {distribution!r}"
                self.missing.append(
                    f"The {kind} plugin {word!r} of {distribution} {name['version']} is missing "
                    f"({why})."
                )
                return None
        self._plugin_packages.add(cls.__module__.partition(".")[0])
        return cls

    def _other(self, index: int, name: Name) -> Any:
        if (thing := self._allowed(name)) is not None:
            return thing
        dotted = f"{name['module']}.{name['name']}"
        # The module may differ: a class often moves from a notebook to a file.
        given = [t for t in self._trusted_things if _qualified_name(t) == name["name"]]
        if not given and dotted not in self._trusted_names:
            self.untrusted.append(dotted)
            return None
        thing = _prefer(given, name) if given else _import(name)
        if thing is None:
            self.missing.append(
                f"{dotted} cannot be imported: install or define it, or pass it itself as trusted."
            )
        self._vouched_for.add(index)
        return thing

    def _allowed(self, name: Name) -> Any:
        """The thing named, if it is one that needs no trust."""
        package, part, *_ = (*name["module"].split("."), "")
        if name["name"] in VALUES.get(name["module"], ()):
            return _import(name)
        if package == "numpy":
            thing = vars(np).get(name["name"])
            is_scalar_type = isinstance(thing, type) and issubclass(thing, np.generic)
            is_function = isinstance(thing, np.ufunc) or name["name"] in NUMPY_FUNCTIONS
            return thing if is_scalar_type or is_function else None
        if package == "sklearn" and part in SCIKIT_LEARN:
            import_module(f"sklearn.{part}")
            functions = part in SCIKIT_LEARN_FUNCTIONS and not name["name"].startswith("_")
            found = _loaded(f"sklearn.{part}", name)
            return _prefer([t for t in found if functions or isinstance(t, type)], name)
        if package == "eca_core":
            for layer in CORE_LAYERS:
                import_module(f"eca_core.{layer}")
            found = [t for layer in CORE_LAYERS for t in _loaded(f"eca_core.{layer}", name)]
            return _prefer([t for t in found if _is_record(t) or _is_estimator(t)], name)
        if package in self._plugin_packages:
            return _prefer([t for t in _loaded(package, name) if _is_record(t)], name)
        return None


def _qualified_name(thing: Any) -> str:
    return getattr(thing, "__qualname__", thing.__name__)


def _import(name: Name) -> Any:
    try:
        return pkgutil.resolve_name(f"{name['module']}:{name['name']}")
    except (ImportError, AttributeError, ValueError):
        return None


def _loaded(package: str, name: Name) -> list[Any]:
    """What the imported modules of a package define under this name; so modules may move."""
    things = (
        (path, vars(module).get(name["name"]))
        for path, module in sys.modules.copy().items()
        if f"{path}.".startswith(f"{package}.") and module is not None
    )
    return [thing for path, thing in things if getattr(thing, "__module__", None) == path]


def _prefer(things: list[Any], name: Name) -> Any:
    """The only one; or of several, that from the module which the file records."""
    if len(things) > 1:
        things = [thing for thing in things if thing.__module__ == name["module"]]
    return things[0] if things else None


def _is_record(thing: Any) -> bool:
    if not isinstance(thing, type):
        return False
    if is_dataclass(thing):
        return thing.__dataclass_params__.frozen  # type: ignore[attr-defined]
    return issubclass(thing, tuple)


def _is_estimator(thing: Any) -> bool:
    return isinstance(thing, type) and issubclass(thing, BaseEstimator)
