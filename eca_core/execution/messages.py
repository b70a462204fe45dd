"""What passes between a pool and its workers."""

import io
import pickle
from collections.abc import Sequence
from types import FunctionType
from typing import Any, NamedTuple

import cloudpickle

from eca_core.execution.pool import Status


class Reply(NamedTuple):
    """How a task ended. The value stays pickled until it reaches the pool that asked for it."""

    status: Status
    value: bytes = b""
    cause: str | None = None
    seconds: float = 0.0


class TaskPickler:
    """Pickles tasks and results, naming by number the definitions that both ends already hold.

    cloudpickle sends the classes and functions of a script or a notebook by value. Sending them
    with every task would be slow, and loading them back would overwrite the user's methods with
    copies that no longer see the user's globals.
    """

    def __init__(self, definitions: Sequence[Any]) -> None:
        self._definitions = definitions
        self._numbers = {id(definition): i for i, definition in enumerate(definitions)}

    def dumps(self, value: Any) -> bytes:
        if not self._numbers:
            # Looking up every object would take as long as pickling it.
            return cloudpickle.dumps(value)
        file = io.BytesIO()
        _Pickler(file, self._numbers).dump(value)
        return file.getvalue()

    def loads(self, data: bytes) -> Any:
        return _Unpickler(io.BytesIO(data), self._definitions).load()


def pack_context(context: Any) -> tuple[bytes, TaskPickler, set[str]]:
    """The pickled context, the pickler for later messages, and the packages whose code it uses."""
    file = io.BytesIO()
    pickler = _RecordingPickler(file)
    # The list is complete by the time that the pickler reaches it.
    pickler.dump((context, pickler.definitions))
    return file.getvalue(), TaskPickler(pickler.definitions), pickler.packages


def unpack_context(data: bytes) -> tuple[Any, TaskPickler]:
    """The context, and the other end of the `TaskPickler` that `pack_context` gave."""
    context, definitions = pickle.loads(data)
    return context, TaskPickler(definitions)


class _RecordingPickler(cloudpickle.Pickler):
    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.definitions: list[Any] = []
        self.packages: set[str] = set()

    def reducer_override(self, obj: Any) -> Any:
        if isinstance(obj, type | FunctionType):
            self.packages.add(str(obj.__module__).partition(".")[0])
        by_value = super().reducer_override(obj)
        if by_value is not NotImplemented:
            self.definitions.append(obj)
        return by_value


class _Pickler(cloudpickle.Pickler):
    def __init__(self, file: io.BytesIO, numbers: dict[int, int]) -> None:
        super().__init__(file)
        self._numbers = numbers

    def persistent_id(self, obj: Any) -> int | None:
        return self._numbers.get(id(obj))


class _Unpickler(pickle.Unpickler):
    def __init__(self, file: io.BytesIO, definitions: Sequence[Any]) -> None:
        super().__init__(file)
        self._definitions = definitions

    def persistent_load(self, number: int) -> Any:
        return self._definitions[number]
