"""The fields of every class that a file can hold, as the source has them today.

`stored_fields.txt` has each class's fields as they were first stored. Running this module adds
the classes that are new, and changes no existing line:

    python -m tests.storage.stored_fields
"""

import ast
import dataclasses
import functools
import inspect
import pkgutil
from importlib import import_module
from pathlib import Path

from sklearn.base import BaseEstimator

from eca_core.analysis import Comparison, Evaluation, Explanation, NestedEstimate, Study
from eca_core.estimator import ESTIMATORS
from eca_core.model.fitted import FittedModel, RunInfo
from eca_core.registry import list_plugins
from eca_core.storage.names import CORE_LAYERS, name_of, own_class, stored_name

SNAPSHOT = Path(__file__).with_suffix(".txt")
# Every frozen dataclass of these is taken to be stored. One from elsewhere needs its line by hand.
RECORD_PACKAGES = ("eca_core.interfaces", "eca_core.model", "eca_plugins")


def read_snapshot():
    lines = (line.partition(":") for line in SNAPSHOT.read_text().splitlines())
    return {name: set(fields.split()) for name, _, fields in lines}


def stored_class(name):
    """The class with a stored name such as "eca_plugins.Forest", once its module is imported."""
    package, _, class_name = name.partition(".")
    return own_class({"module": package, "name": class_name})


def classes_in(package):
    for module in pkgutil.walk_packages(import_module(package).__path__, f"{package}."):
        for cls in vars(import_module(module.name)).values():
            if isinstance(cls, type) and cls.__module__ == module.name:
                yield cls


@functools.cache
def stored_classes():
    """By stored name: the bundled plugins, the core's steps and the records that they hold."""
    plugins = [
        p.cls for p in list_plugins() if p.distribution == "eca-automl" and p.kind != "reader"
    ]
    steps = [
        cls
        for layer in CORE_LAYERS
        for cls in classes_in(f"eca_core.{layer}")
        if issubclass(cls, BaseEstimator) and hasattr(cls, "fit") and not inspect.isabstract(cls)
    ]
    records = [
        cls
        for package in RECORD_PACKAGES
        for cls in classes_in(package)
        if dataclasses.is_dataclass(cls) and cls.__dataclass_params__.frozen
        if ".reader" not in cls.__module__  # A model keeps only a reader's name and settings.
    ]
    listed = filter(None, (stored_class(name) for name in read_snapshot() if "." in name))
    return {stored_name(name_of(cls)): cls for cls in [*plugins, *steps, *records, *listed]}


@functools.cache
def assigned_by(cls):
    """Every attribute that the source of a class assigns to `self`, on whichever branch."""
    nodes = ast.walk(class_definitions(inspect.getmodule(cls))[cls.__name__])
    stores = (n for n in nodes if isinstance(n, ast.Attribute) and isinstance(n.ctx, ast.Store))
    return {node.attr for node in stores if getattr(node.value, "id", None) == "self"}


@functools.cache
def class_definitions(module):
    nodes = ast.walk(ast.parse(inspect.getsource(module)))
    return {node.name: node for node in nodes if isinstance(node, ast.ClassDef)}


def fields_of(cls):
    if dataclasses.is_dataclass(cls):
        return {field.name for field in dataclasses.fields(cls)}
    own = (base for base in cls.__mro__ if base.__module__.startswith(("eca_core", "eca_plugins")))
    return set(getattr(cls, "_stated", ())).union(*map(assigned_by, own))


def facts_with_defaults(name):
    """A file that lacks one of these fields of a model's record gets its default."""
    cls = {"eca_core.FittedModel": FittedModel, "eca_core.RunInfo": RunInfo}.get(name)
    fields = dataclasses.fields(cls) if cls else ()
    return {field.name for field in fields if field.default is not dataclasses.MISSING}


@functools.cache
def current_fields():
    parameters = {name for cls in ESTIMATORS.values() for name in cls().get_params()}
    files = {
        cls.kind: {f"{field}_" for field in fields_of(cls)}
        for cls in (Comparison, Evaluation, Explanation, NestedEstimate, Study)
    }
    classes = {name: fields_of(cls) for name, cls in stored_classes().items()}
    return {"model": {*parameters, "record_"}} | files | classes


def write_snapshot(snapshot):
    lines = (" ".join([f"{name}:", *sorted(snapshot[name])]) for name in sorted(snapshot))
    SNAPSHOT.write_text("".join(f"{line}\n" for line in lines))


if __name__ == "__main__":
    from eca_core.storage.migrations import MIGRATIONS
    from eca_core.storage.versioning import current_name

    first = read_snapshot()
    known = {current_name(name, MIGRATIONS) for name in first}
    new = {name: fields for name, fields in current_fields().items() if name not in known}
    write_snapshot(first | new)
    print("Added:", ", ".join(new) or "nothing")
