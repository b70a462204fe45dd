"""The file itself: ``about.json`` for people, then ``state.json`` and ``arrays/*.npy``."""

import json
import os
import warnings
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from eca_core.atomic import replacing
from eca_core.model.fitted import FittedModel
from eca_core.storage.migrations import MIGRATIONS
from eca_core.storage.names import Names, UnavailableError
from eca_core.storage.packages import versions_for
from eca_core.storage.serialization import Deserializer, Node, Serializer
from eca_core.storage.training_rows import holds_training_rows
from eca_core.storage.versioning import migrations_of

FORMAT = 3
ABOUT = "about.json"

# A zip archive has the name of its first member here, even when its end is cut off.
FIRST_NAME_OFFSET = 30

FilePath = str | os.PathLike[str]


@dataclass(frozen=True)
class NotStored:
    """Stands in for a parameter that could not be stored, or may not be loaded."""

    description: str


def write_model(path: FilePath, records: list[FittedModel], parameters: Mapping[str, Any]) -> None:
    """Write the fitted model of each target, and their estimator's parameters."""
    is_one = len(records) == 1

    def of_each(field: str) -> Any:
        values = {record.run.target: getattr(record, field) for record in records}
        return values.popitem()[1] if is_one else values

    state = {**parameters, "record_": records[0] if is_one else records}
    about = {
        "task": records[0].run.task,
        "targets": [record.run.target for record in records],
        "holds_training_rows": holds_training_rows(state),
        "best_config": of_each("best_config"),
        "recipe": of_each("recipe"),
    }
    write_state(path, "model", state, about)


def read_model(
    path: FilePath, trusted: Iterable[Any] = ()
) -> tuple[list[FittedModel], dict[str, Any]]:
    """The records and the parameters that `write_model` wrote; see `read_state`."""
    parameters = read_state(path, "model", trusted)
    stored = parameters.pop("record_")
    return stored if isinstance(stored, list) else [stored], parameters


def write_state(
    path: FilePath, kind: str, state: Mapping[str, Any], about: Mapping[str, Any]
) -> None:
    """Write named values to a file, atomically.

    Parameters
    ----------
    path : path
    kind : str
        What the file holds, such as "model".
    state : mapping
        As in scikit-learn, a name with no underscore at either end is a parameter. A parameter
        that cannot be stored leaves its description, with a warning. Any other value must be.
    about : mapping
        Plain data for `read_about`.
    """
    serializer = Serializer()
    values, descriptions = {}, {}
    for name, value in state.items():
        if _is_parameter(name):
            descriptions[name] = value.description if type(value) is NotStored else repr(value)
            if not _can_store(name, value):
                continue
        try:
            values[name] = serializer.serialize(value)
        except TypeError as error:
            raise TypeError(
                f"The {kind} cannot be saved, because of {name}: {error}. Its steps may hold data, "
                "instances of classes, and functions defined with def at the top level of a module."
            ) from error
    header = {
        "format": FORMAT,
        "migrations": len(MIGRATIONS),
        "kind": kind,
        **about,
        "parameters": descriptions,
        "plugins": [name for name in serializer.names if "kind" in name],
        "versions": versions_for(serializer.definitions),
    }
    body = {"names": serializer.names, "objects": serializer.objects, "values": values}
    with (
        replacing(path) as file,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        archive.writestr(ABOUT, json.dumps(header, indent=2, default=_plain))
        archive.writestr("state.json", json.dumps(body, separators=(",", ":")))
        for key, array in serializer.arrays.items():
            with archive.open(f"arrays/{key}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)


def read_about(path: FilePath) -> dict[str, Any]:
    """What a file says of itself: kind, recipe, parameters, plugins and package versions.

    For a model, "task" is "classification" or "regression", and "holds_training_rows" says whether
    the file may hold rows of the training table. With several "targets", "recipe" has one for each,
    by its name. This needs no plugin and no trust.
    """
    with Path(path).open("rb") as file:
        if not file.read(100).startswith(ABOUT.encode(), FIRST_NAME_OFFSET):
            raise ValueError(f"{path} is not an ECA model file. `eca fit` and `save` write those.")
    with _reporting_damage(path), zipfile.ZipFile(path) as archive:
        about = json.loads(archive.read(ABOUT))
        is_newer = about["format"] > FORMAT
    if is_newer:
        raise ValueError(
            f"{path} has the newer format {about['format']}, and this version of ECA reads up to "
            f"{FORMAT}. Upgrade eca-automl."
        )
    if about.get("kind") == "model":
        # Format 1 knew only classifiers, and stored each transform's output for the training rows.
        return {"task": "classification", "holds_training_rows": True} | about
    return about


def read_state(path: FilePath, kind: str, trusted: Iterable[Any] = ()) -> dict[str, Any]:
    """The values that `write_state` wrote.

    Parameters
    ----------
    path : path
    kind : str
        What the file must hold.
    trusted : iterable of classes, functions or dotted names
        What the file may use besides ECA, its installed plugins and scikit-learn's models.
    """
    about = read_about(path)
    if about.get("kind") != kind:
        raise ValueError(f"{path} holds no {kind}: its kind is {about.get('kind')!r}.")
    if (applied := about.get("migrations", 0)) > len(MIGRATIONS):
        raise ValueError(f"{path} was written by a newer version of ECA. Upgrade eca-automl.")
    pending = MIGRATIONS[applied:]
    names = Names(trusted, pending)
    with _reporting_damage(path), zipfile.ZipFile(path) as archive:

        def read_array(key: str) -> np.ndarray:
            with archive.open(f"arrays/{key}.npy") as member:
                return np.lib.format.read_array(member, allow_pickle=False)

        body = json.loads(archive.read("state.json"))
        names.resolve(body["names"])
        state = {name: NotStored(text) for name, text in about["parameters"].items()}
        loaded = _available(Deserializer(names, body["objects"], read_array), body["values"])
    if lacking := [name for name in body["values"] if name not in loaded]:
        if not all(map(_is_parameter, lacking)):
            raise ValueError(
                f"{path} cannot be opened. {_advice(names)} The recipe to refit from is in {ABOUT} "
                "inside the file, which is a zip archive."
            )
        warnings.warn(
            f"The {kind} works, but has only a description of {', '.join(lacking)}. "
            + _advice(names),
            stacklevel=4,
        )
    state |= loaded
    for migration in migrations_of(kind, (), pending):
        state = migration.apply(state)
    return state


def _is_parameter(name: str) -> bool:
    return name == name.strip("_")


def _can_store(name: str, value: Any) -> bool:
    if type(value) is NotStored:
        return False
    try:
        # With a serializer of its own, so that a failure leaves no names for a reader to trust.
        Serializer().serialize(value)
    except Exception as error:  # an object may refuse its state in any way it likes
        warnings.warn(
            f"The parameter {name} is saved as a description only: {error}. Predictions do not "
            "need it; set it again before you refit.",
            stacklevel=5,
        )
        return False
    return True


def _available(deserializer: Deserializer, nodes: dict[str, Node]) -> dict[str, Any]:
    values = {}
    for name, node in nodes.items():
        try:
            values[name] = deserializer.deserialize(node)
        except UnavailableError:
            continue
    return values


def _advice(names: Names) -> str:
    # A missing plugin's own records would be listed too, though installing it is all they need.
    if names.missing:
        return " ".join(names.missing)
    return (
        "It uses code from outside ECA, its installed plugins and scikit-learn's models. "
        f"If you trust that code and the file, pass trusted={sorted(names.untrusted)!r}."
    )


def _plain(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else str(value)


@contextmanager
def _reporting_damage(path: FilePath) -> Iterator[None]:
    try:
        yield
    except (MemoryError, Warning):
        raise
    except Exception as error:  # zipfile, zlib, json and numpy each have errors of their own
        raise ValueError(
            f"{path} is damaged ({type(error).__name__}: {error}). Copy or save it again."
        ) from error
