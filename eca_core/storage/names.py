"""How a file names classes and functions, and which of them it may name."""

import pkgutil
import sys
from collections.abc import Iterable, Sequence
from dataclasses import is_dataclass
from functools import cache
from importlib import import_module
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from eca_core.interfaces import Plugin
from eca_core.registry import get_plugin, identify, list_plugins
from eca_core.registry.discovery import BUNDLED
from eca_core.storage.versioning import Migration, current_name, migrations_of

Name = dict[str, str]

# The packages of eca_core whose estimators and frozen dataclasses a file may hold.
CORE_LAYERS = ("evolution", "numerics", "interfaces", "tables", "registry", "model")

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
        *("bytearray", "set", "slice", "str"),
    },
    "collections": {"OrderedDict", "defaultdict"},
    "datetime": {"date", "datetime", "time", "timedelta", "timezone"},
    "decimal": {"Decimal"},
    "functools": {"partial"},
    "scipy.sparse._csc": {"csc_array", "csc_matrix"},
    "scipy.sparse._csr": {"csr_array", "csr_matrix"},
    "sklearn.utils._bunch": {"Bunch"},
    "sklearn.utils._metadata_requests": {"MetadataRequest", "MethodMetadataRequest"},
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
    name = {"module": module_of(thing) or "numpy", "name": _qualified_name(thing)}
    # A caller can hand over a local class, but a closure or a bound method is more than a name.
    if not isinstance(thing, type) and ("<" in name["name"] or _import(name) is not thing):
        raise TypeError(f"{name['name']} is not a function at the top level of a module")
    return name


def module_of(thing: Any) -> str | None:
    module = getattr(thing, "__module__", None)
    # In scikit-learn 1.6, the compiled losses give only the last part of their module's name.
    return "sklearn._loss._loss" if module == "_loss" else module


def stored_name(name: Name) -> str:
    """What migrations call a class. It does not depend on the module that holds the class."""
    if "kind" not in name:
        return f"{name['module'].partition('.')[0]}.{name['name']}"
    prefix = "" if name["distribution"] == BUNDLED else f"{name['distribution']}:"
    return f"{name['kind']} {prefix}{name['name']}"


def base_names(cls: type) -> list[str]:
    """The stored names of the classes that `cls` derives from."""
    return [stored_name({"module": b.__module__, "name": b.__name__}) for b in cls.__mro__[1:]]


class Names:
    """Finds what a file names. Nothing is imported before it has been found to be allowed.

    Parameters
    ----------
    trusted : iterable of classes, functions or dotted names
    pending : sequence of Migration
        The migrations that are newer than the file.

    Attributes
    ----------
    missing : list of str
        A sentence for each name that is allowed, but not installed.
    untrusted : list of str
        The dotted names that need the caller's trust.
    """

    def __init__(self, trusted: Iterable[Any], pending: Sequence[Migration]) -> None:
        given = [trusted] if isinstance(trusted, str) or callable(trusted) else list(trusted)
        if not all(isinstance(thing, str) or hasattr(thing, "__name__") for thing in given):
            raise TypeError(f"trusted takes classes, functions or dotted names, not {given!r}.")
        self._trusted_names = {thing for thing in given if isinstance(thing, str)}
        self._trusted_things = [thing for thing in given if not isinstance(thing, str)]
        self._pending = pending
        self._stored_names: list[str] = []
        self._found: dict[int, Any] = {}
        self._plugin_packages: set[str] = set()
        self._declared: set[str] = set()
        self._trusted_indices: set[int] = set()
        self.missing: list[str] = []
        self.untrusted: list[str] = []

    def resolve(self, names: list[Name]) -> None:
        """Look every name up."""
        self._stored_names = [stored_name(name) for name in names]
        current = [(i, self._renamed(name)) for i, name in enumerate(names)]
        numbered = [(i, name) for i, name in current if name is not None]
        # Plugins come first: loading one brings in the records of its package.
        self._found = {i: self._plugin(name) for i, name in numbered if "kind" in name}
        # So does a plugin class that the caller trusts.
        for _, name in numbered:
            if "kind" not in name and isinstance(cls := self._given(name), type):
                self._admit(cls)
        self._found |= {i: self._other(i, name) for i, name in numbered if "kind" not in name}

    def __getitem__(self, index: int) -> Any:
        if self._found[index] is None:
            raise UnavailableError
        return self._found[index]

    def migrations(self, index: int) -> list[Migration]:
        """Those that bring an instance of this class up to date."""
        cls = self._found.get(index)
        bases = base_names(cls) if isinstance(cls, type) else ()
        return migrations_of(self._stored_names[index], bases, self._pending)

    def is_trusted(self, index: int) -> bool:
        """Whether the caller trusts this name, or a plugin declares it."""
        return index in self._trusted_indices

    def may_call(self, index: int) -> bool:
        """Whether this class may be called with arguments from the file."""
        return self.is_trusted(index) or module_of(self[index]) in CONSTRUCTED.union(VALUES)

    def _renamed(self, name: Name) -> Name | None:
        """The name after the pending migrations; None if its class is gone."""
        current = current_name(stored_name(name), self._pending)
        if current is None or current == stored_name(name):
            return name if current else None
        keys = ("kind", "name") if "kind" in name else ("module", "name")
        return name | dict(zip(keys, current.replace(".", " ").split(), strict=True))

    def _plugin(self, name: dict[str, Any]) -> type | None:
        kind, word, distribution = key = name["kind"], name["name"], name["distribution"]
        try:
            cls = get_plugin(kind, f"{distribution}:{word}")
        except ValueError:
            # Fitted state is plain arrays, so the class works even if its extra is missing.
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
        self._admit(cls)
        return cls

    def _admit(self, cls: type) -> None:
        """Allow the records of a plugin's package, and the outside classes that it declares."""
        if issubclass(cls, Plugin):
            self._plugin_packages.add(cls.__module__.partition(".")[0])
            self._declared.update(getattr(cls, "stores", ()))

    def _given(self, name: Name) -> Any:
        """The thing named, if the caller trusts it or a plugin declares it, and it is there."""
        # The module may differ: a class often moves from a notebook to a file.
        if given := [t for t in self._trusted_things if _qualified_name(t) == name["name"]]:
            return _prefer(given, name)
        if f"{name['module']}.{name['name']}" in self._trusted_names:
            return _import(name)
        # A plugin may use the public name, "lightgbm.Booster" for "lightgbm.basic.Booster".
        found = (_import({"module": m, "name": name["name"]}) for m in self._declaring(name))
        return _prefer(list(dict.fromkeys(filter(None, found))), name)

    def _declaring(self, name: Name) -> list[str]:
        """The modules in which plugins declare a class of this name and package."""
        package = name["module"].partition(".")[0]
        places = (dotted.rpartition(".") for dotted in self._declared)
        return [
            m for m, _, last in places if (m.partition(".")[0], last) == (package, name["name"])
        ]

    def _other(self, index: int, name: Name) -> Any:
        if (thing := self._allowed(name)) is not None:
            return thing
        dotted = f"{name['module']}.{name['name']}"
        if (thing := self._given(name)) is not None:
            self._trusted_indices.add(index)
        elif dotted in self._trusted_names or self._declaring(name):
            self.missing.append(
                f"{dotted} cannot be imported: install or define it, or pass it itself as trusted."
            )
        else:
            self.untrusted.append(dotted)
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
        return own_class(name) if package in {"eca_core", *self._plugin_packages} else None


def own_class(name: Name) -> Any:
    """An estimator or a record of eca_core, or a record of an imported plugin package."""
    package = name["module"].partition(".")[0]
    if package != "eca_core":
        return _prefer([t for t in _loaded(package, name) if _is_record(t)], name)
    found = [t for layer in CORE_LAYERS for t in _loaded(_import_all(f"eca_core.{layer}"), name)]
    return _prefer([t for t in found if _is_record(t) or _is_estimator(t)], name)


@cache
def _import_all(package: str) -> str:
    for module in pkgutil.walk_packages(import_module(package).__path__, f"{package}."):
        import_module(module.name)
    return package


def _qualified_name(thing: Any) -> str:
    return getattr(thing, "__qualname__", thing.__name__)


def _import(name: Name) -> Any:
    try:
        return pkgutil.resolve_name(f"{name['module']}:{name['name']}")
    except (ImportError, AttributeError, ValueError):
        return None


def _loaded(package: str, name: Name) -> list[Any]:
    """What the imported modules of a package define under this name; so modules may move."""
    recorded = getattr(sys.modules.get(name["module"]), "__dict__", {}).get(name["name"])
    if module_of(recorded) == name["module"]:
        return [recorded] if f"{name['module']}.".startswith(f"{package}.") else []
    things = (
        (path, vars(module).get(name["name"]))
        for path, module in sys.modules.copy().items()
        if f"{path}.".startswith(f"{package}.") and module is not None
    )
    return [thing for path, thing in things if module_of(thing) == path]


def _prefer(things: list[Any], name: Name) -> Any:
    """The only match or, if there are several, the one in the module that the file records."""
    if len(things) > 1:
        things = [thing for thing in things if module_of(thing) == name["module"]]
    return things[0] if things else None


def _is_record(thing: Any) -> bool:
    if not isinstance(thing, type):
        return False
    if is_dataclass(thing):
        return thing.__dataclass_params__.frozen  # type: ignore[attr-defined]
    return issubclass(thing, tuple)


def _is_estimator(thing: Any) -> bool:
    return isinstance(thing, type) and issubclass(thing, BaseEstimator)
