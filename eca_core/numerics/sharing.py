"""Reuse of distances, decompositions and fitted steps between candidates, in bounded memory."""

import functools
import time
import weakref
from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, ParamSpec, TypeVar

import numpy as np

P = ParamSpec("P")
T = TypeVar("T")

# Counted for every entry, so that the number of tiny results is bounded too.
ENTRY_BYTES = 4096
# A full cache drops entries until this share of it is in use, so that it seldom has to sort them.
KEPT_SHARE = 0.85

_SCALARS = (str, int, float, type(None), type)
_active: ContextVar["Cache | None"] = ContextVar("cache", default=None)
# By the address of each living result of `rows_of`, its arguments.
_origins: dict[int, tuple[np.ndarray, np.ndarray]] = {}


@dataclass(slots=True)
class _Entry:
    result: Any
    arrays: dict[int, np.ndarray]
    seconds_per_byte: float
    uses: int = 0
    worth: float = 0.0


class Cache:
    """Keeps results in up to `capacity` bytes. An array that several of them hold counts once.

    Those go first that have saved the least time for their size. New uses count on top of the worth
    of what went last, so a result that is no longer asked for goes in the end, however dear.

    References
    ----------
    Cherkasova (1998). Improving WWW proxies performance with Greedy-Dual-Size-Frequency caching
    policy. HP Laboratories report HPL-98-69.
    """

    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self.used = 0
        self._entries: dict[Hashable, _Entry] = {}
        self._holders: Counter[int] = Counter()
        self._floor = 0.0

    def get(self, key: Hashable, compute: Callable[[], T], *held: object) -> T:
        """The result stored under `key`, computed if it is not there.

        Arrays count towards its size if the result holds them, or the parts of the key in `held`.
        """
        if (entry := self._entries.get(key)) is None:
            start, result = time.perf_counter(), compute()
            seconds, arrays = time.perf_counter() - start, _arrays_in(result, *held)
            size = ENTRY_BYTES + sum(array.nbytes for array in arrays.values())
            if size > self.capacity // 4:
                return result
            if self.used + size > self.capacity:
                self._shrink(KEPT_SHARE * self.capacity - size)
            entry = self._entries[key] = _Entry(result, arrays, seconds / size)
            self.used += self._own_bytes(entry)
            self._holders.update(arrays.keys())
        entry.uses += 1
        entry.worth = self._floor + entry.uses * entry.seconds_per_byte
        return entry.result

    def _shrink(self, size: float) -> None:
        for key, entry in sorted(self._entries.items(), key=lambda item: item[1].worth):
            if self.used <= size:
                break
            del self._entries[key]
            self._holders.subtract(entry.arrays.keys())
            self.used -= self._own_bytes(entry)
            self._floor = entry.worth
        self._holders = +self._holders

    def _own_bytes(self, entry: _Entry) -> int:
        """The size of what no entry in the cache holds."""
        own = (array for at, array in entry.arrays.items() if not self._holders.get(at))
        return ENTRY_BYTES + sum(array.nbytes for array in own)

    @contextmanager
    def active(self) -> Iterator[None]:
        """Let `shared` functions use this cache."""
        token = _active.set(self)
        try:
            yield
        finally:
            _active.reset(token)


def shared(function: Callable[P, T]) -> Callable[P, T]:
    """Decorate a pure function, so that candidates with the same input share its result.

    During a search, the arrays that a plugin receives are read-only, and they are the same objects
    for all candidates with the same earlier steps. A call on such arrays and on hashable values is
    computed once, and the arrays that it returns are read-only. Any other call is passed through.

    A read-only array or a hashable value is assumed never to change. So do not pass a plugin, a
    random generator, or a read-only view of an array that you still write to.
    """

    @functools.wraps(function)
    def wrapper(*args: P.args, **kwargs: P.kwargs) -> T:
        if (cache := _active.get()) is None:
            return function(*args, **kwargs)
        parts: list[object] = [function, *kwargs]
        held = []
        for given in (*args, *kwargs.values()):
            if not isinstance(given, np.ndarray):
                parts.append((type(given), given))
                held.append(given)
            elif given.flags.writeable:
                return function(*args, **kwargs)
            else:
                parts.append(_Identity(given))
        key = tuple(parts)
        try:
            hash(key)
        except TypeError:
            return function(*args, **kwargs)
        return cache.get(key, lambda: frozen(function(*args, **kwargs)), *held)

    return wrapper


def frozen(result: T) -> T:
    """Make an array, or the arrays in a tuple, read-only."""
    for part in result if isinstance(result, tuple) else (result,):
        if isinstance(part, np.ndarray):
            part.flags.writeable = False
    return result


def rows_of(table: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """A read-only copy of some rows of a read-only table, which `origin_of` can trace back."""
    rows = frozen(table[positions])
    _origins[id(rows)] = table, positions
    weakref.finalize(rows, _origins.pop, id(rows))
    return rows


def origin_of(rows: object) -> tuple[Any, Any]:
    """The arguments from which `rows_of` made these rows. Outside a search, both are None."""
    return _origins.get(id(rows), (None, None)) if _active.get() else (None, None)


class _Identity:
    """A key that stands for one array object without keeping it alive."""

    __slots__ = ("_address", "_array")

    def __init__(self, array: np.ndarray) -> None:
        self._address, self._array = id(array), weakref.ref(array)

    def __hash__(self) -> int:
        return self._address

    def __eq__(self, other: object) -> bool:
        array = self._array()
        return isinstance(other, _Identity) and array is not None and array is other._array()


def _arrays_in(*values: object) -> dict[int, np.ndarray]:
    """By address, the arrays that own the memory which can be reached from `values`."""
    arrays, seen, waiting = {}, set(), list(values)
    while waiting:
        value = waiting.pop()
        if isinstance(value, _SCALARS) or id(value) in seen:
            continue
        seen.add(id(value))
        if isinstance(value, np.ndarray):
            if isinstance(value.base, np.ndarray):
                waiting.append(value.base)
            else:
                arrays[id(value)] = value
        elif isinstance(value, bytes):
            arrays[id(value)] = np.frombuffer(value, np.uint8)
        elif isinstance(value, tuple | list):
            waiting += value
        elif isinstance(value, dict):
            waiting += value.values()
        elif not (callable(value) and hasattr(value, "__qualname__")):
            waiting += getattr(value, "__dict__", {}).values()
    return arrays
