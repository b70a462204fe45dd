"""Values to JSON and plain arrays, and back.

A node is null, a truth value, a finite number, a string, or a list: a tag and then its parts.
Arrays and instances lie in one table that nodes point into, so what was shared stays shared.
"""

import hashlib
import inspect
import math
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from eca_core.interfaces import FeatureTransform
from eca_core.storage.names import Name, Names, UnavailableError, name_of
from eca_core.storage.training_rows import without_embedding
from eca_core.storage.value_types import VALUE_TYPES

Node = Any


class Serializer:
    """Converts values to nodes. Raises TypeError for one that cannot be stored.

    Attributes
    ----------
    names : list of dict
        The classes and functions that the nodes need.
    objects : list
        The nodes of arrays and instances.
    arrays : dict of str to ndarray
        Each distinct array, by a digest of its content.
    """

    def __init__(self) -> None:
        self.names: list[Name] = []
        self.objects: list[Node] = []
        self.arrays: dict[str, np.ndarray] = {}
        self._name_indices: dict[Any, int] = {}
        # Keeps each value alive, so that its id cannot be reused.
        self._seen: dict[int, tuple[Node, Any]] = {}

    @property
    def definitions(self) -> list[Any]:
        """The classes and functions that `names` stands for."""
        return list(self._name_indices)

    def serialize(self, value: Any) -> Node:
        """The node of a value."""
        try:
            return self._node(value)
        except RecursionError:
            raise TypeError("it contains itself, or is nested too deeply") from None

    def _node(self, value: Any) -> Node:
        if value is None or type(value) in (bool, int, str):
            return value
        if type(value) is float and math.isfinite(value):
            return value
        for tag, value_type in VALUE_TYPES.items():
            if value_type.applies(value):
                return [tag, *map(self._node, value_type.parts(value))]
        if isinstance(value, type | np.ufunc) or inspect.isroutine(value):
            return ["name", self._name(value)]
        if id(value) not in self._seen:
            node = self._array(value) if isinstance(value, np.ndarray) else self._instance(value)
            self._seen[id(value)] = ["object", len(self.objects)], value
            self.objects.append(node)
        return self._seen[id(value)][0]

    def _name(self, thing: Any) -> int:
        if thing not in self._name_indices:
            self.names.append(name_of(thing))
            self._name_indices[thing] = len(self.names) - 1
        return self._name_indices[thing]

    def _array(self, array: np.ndarray) -> Node:
        if array.dtype.hasobject:
            raise TypeError("a structured array holds Python objects")
        digest = hashlib.sha256(f"{array.dtype!r} {array.shape} {np.isfortran(array)}".encode())
        digest.update(array.tobytes())
        key = digest.hexdigest()[:32]
        self.arrays.setdefault(key, array)
        return ["array", key]

    def _instance(self, value: Any) -> Node:
        """Gets the state as `copy` does. Only the class itself may construct the instance."""
        if isinstance(value, FeatureTransform):
            value = without_embedding(value)
        reduced: list[Any] = [*value.__reduce_ex__(4), None, None, None]
        factory, arguments, state, items, pairs = reduced[:5]
        factory_name = getattr(factory, "__name__", "")
        if factory is type(value):
            tag = "call"
        elif factory_name in ("__newobj__", "newObj"):
            tag, arguments = "new", arguments[1:]
        elif factory_name.startswith("__pyx_unpickle_"):  # Cython's: class, checksum, state
            state = state or arguments[2] or None
            tag, arguments = "new", ()
        else:
            raise TypeError(f"a {type(value).__name__} is more than its class and its state")
        parts = (tuple(arguments), state, list(items or ()), list(pairs or ()))
        return [tag, self._name(type(value)), *map(self._node, parts)]


class Deserializer:
    """Rebuilds values from the nodes of a `Serializer`."""

    def __init__(
        self, names: Names, objects: list[Node], read_array: Callable[[str], np.ndarray]
    ) -> None:
        self._names, self._objects, self._read_array = names, objects, read_array
        self._built: dict[int, Any] = {}

    def deserialize(self, node: Node) -> Any:
        """The value of a node."""
        match node:
            case None | int() | float() | str():
                return node
            case ["name", index]:
                return self._names[index]
            case ["array", key]:
                return self._read_array(key)
            case ["object", index]:
                if index not in self._built:
                    self._built[index] = self.deserialize(self._objects[index])
                return self._built[index]
            case ["new" | "call" as tag, index, *parts]:
                return self._instance(tag == "call", index, *map(self.deserialize, parts))
            case [tag, *parts]:
                return VALUE_TYPES[tag].build(*map(self.deserialize, parts))
        raise ValueError(f"{node!r:.40} is no value")

    def _instance(self, call: bool, index: int, arguments: Any, state: Any, *content: Any) -> Any:
        for migration in self._names.migrations(index):
            state = migration.apply(state or {})
            if migration.replace is not None:
                return state
        cls = self._names[index]
        if not isinstance(cls, type) or (call and not self._names.may_call(index)):
            raise ValueError(f"it asks for a call of {cls.__name__}")
        instance = cls(*arguments) if call else cls.__new__(cls, *arguments)
        if not self._names.is_trusted(index):
            _check_inert(cls, instance, state)
        return _filled(instance, state, *content)


def round_trip(value: Any, trusted: Iterable[Any]) -> Any:
    """What a file would give back for a value. Raises ValueError if the file would not open."""
    serializer, names = Serializer(), Names(trusted, ())
    node = serializer.serialize(value)
    arrays = serializer.arrays
    names.resolve(serializer.names)
    try:
        return Deserializer(
            names, serializer.objects, lambda key: np.copy(arrays[key])
        ).deserialize(node)
    except UnavailableError:
        untrusted = f"It holds {', '.join(sorted(names.untrusted))}, which a file may not name."
        raise ValueError(" ".join(names.missing) or untrusted) from None


def _check_inert(cls: type, instance: Any, state: Any) -> None:
    """Some classes call their own methods as they are restored: the file must not swap those."""
    if type(instance) is not cls or type(state) not in (type(None), dict, list, tuple):
        raise ValueError(f"it holds no proper {cls.__name__}")
    for part in state if type(state) is tuple else (state,):
        for key in part if type(part) is dict else ():
            is_special = key.startswith("__") and key.endswith("__")
            if is_special or inspect.isfunction(inspect.getattr_static(cls, key, None)):
                raise ValueError(f"it replaces {key} of {cls.__name__}")


def _filled(instance: Any, state: Any, items: list[Any], pairs: list[Any]) -> Any:
    cls = type(instance)
    if state is not None and hasattr(cls, "__setstate__"):
        cls.__setstate__(instance, state)
    elif state is not None:
        attributes, slots = state if isinstance(state, tuple) else (state, {})
        if attributes:
            vars(instance).update(attributes)
        for key, value in slots.items():
            object.__setattr__(instance, key, value)
    if items:
        cls.extend(instance, items)
    for key, value in pairs:
        instance[key] = value
    return instance
