"""Reuse of distances, decompositions and fitted steps between candidates, in bounded memory."""

import functools
import weakref
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, ParamSpec, TypeVar

import numpy as np

P = ParamSpec("P")
T = TypeVar("T")

# Counted for every entry, so that the number of tiny results is bounded too.
ENTRY_BYTES = 4096

_SCALARS = (str, int, float, type(None), type)
_active: ContextVar["Cache | None"] = ContextVar("cache", default=None)


class Cache:
    """Keeps the most recently used results, up to `capacity` bytes of arrays."""

    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self.used = 0
        self._entries: OrderedDict[Hashable, tuple[Any, int]] = OrderedDict()

    def get(self, key: Hashable, compute: Callable[[], T]) -> T:
        """The result stored under `key`, computed if it is not there."""
        if key in self._entries:
            self._entries.move_to_end(key)
            return self._entries[key][0]
        result = compute()
        size = ENTRY_BYTES + _bytes_in(key, result)
        if size <= self.capacity // 4:
            self._entries[key] = result, size
            self.used += size
            while self.used > self.capacity:
                self.used -= self._entries.popitem(last=False)[1][1]
        return result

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
        cache = _active.get()
        given = (*args, *kwargs.values())
        if cache is None or any(isinstance(a, np.ndarray) and a.flags.writeable for a in given):
            return function(*args, **kwargs)
        parts = (_Identity(a) if isinstance(a, np.ndarray) else (type(a), a) for a in given)
        key = (function, tuple(kwargs), *parts)
        try:
            hash(key)
        except TypeError:
            return function(*args, **kwargs)
        return cache.get(key, lambda: frozen(function(*args, **kwargs)))

    return wrapper


def frozen(result: T) -> T:
    """Make an array, or the arrays in a tuple, read-only."""
    for part in result if isinstance(result, tuple) else (result,):
        if isinstance(part, np.ndarray):
            part.flags.writeable = False
    return result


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


def _bytes_in(*values: object) -> int:
    """The size of the arrays that can be reached from `values`, each counted once."""
    total, seen, waiting = 0, set(), list(values)
    while waiting:
        value = waiting.pop()
        if isinstance(value, _SCALARS) or id(value) in seen:
            continue
        seen.add(id(value))
        if isinstance(value, np.ndarray):
            if isinstance(value.base, np.ndarray):
                waiting.append(value.base)
            else:
                total += value.nbytes
        elif isinstance(value, bytes):
            total += len(value)
        elif isinstance(value, tuple | list):
            waiting += value
        elif isinstance(value, dict):
            waiting += value.values()
        elif not (callable(value) and hasattr(value, "__qualname__")):
            waiting += getattr(value, "__dict__", {}).values()
    return total
