"""A digest that changes with an object's settings and with the code that it runs.

A user's own code counts as far as the object reaches it, so one file may gain another contender.
An installed package counts as a whole.
"""

import dis
import hashlib
import sys
from collections.abc import Iterator, Mapping, Set
from functools import cached_property, partial
from importlib.util import find_spec
from numbers import Number
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import joblib
import numpy as np
import pandas as pd

from eca_core.search.journal.fingerprints import digest_of, stable_text
from eca_core.storage.packages import ALWAYS_THERE

# The versions of these are part of every run's name.
VERSIONED = ALWAYS_THERE - {"__main__", "eca_plugins"}
DATA = (pd.DataFrame, pd.Series, pd.Index, np.random.RandomState, np.random.Generator)


def code_digest(thing: Any) -> str:
    return _Walk().digest(thing)


class _Walk:
    def __init__(self) -> None:
        # Each object is kept, so that no other gets its id.
        self._seen: dict[int, tuple[Any, str]] = {}
        self._packages: dict[str, str] = {}

    def digest(self, thing: Any) -> str:
        if isinstance(thing, Number | str | bytes | np.ndarray | np.generic | None):
            return stable_text(thing)
        if id(thing) not in self._seen:
            self._seen[id(thing)] = thing, "itself"
            self._seen[id(thing)] = thing, digest_of([*map(self.digest, self._parts(thing))])
        return self._seen[id(thing)][1]

    def _parts(self, thing: Any) -> list[Any]:
        match thing:
            case list() | tuple():
                return list(thing)
            case Set():
                return sorted(map(self.digest, thing))
            case Mapping():
                return list(thing.items())
            case ModuleType():
                return [thing.__name__, _is_installed(thing.__name__) and self._package(thing)]
            case type() | FunctionType() if _is_installed(thing.__module__):
                return [thing.__qualname__, self._package(thing.__module__), *_captured(thing)]
            case type():
                own = vars(thing).items()
                # Python adds data such as __slotnames__ to a class while it is in use.
                kept = [(name, part) for name, part in own if name[:2] != "__" or callable(part)]
                return [thing.__name__, thing.__bases__, kept]
            case FunctionType():
                defaults = thing.__defaults__, thing.__kwdefaults__
                return [thing.__code__, defaults, _captured(thing), *self._reached(thing)]
            case CodeType():
                return [thing.co_code, thing.co_names, thing.co_consts]
            case partial():
                return [thing.func, thing.args, thing.keywords]
            case MethodType():
                return [thing.__func__, thing.__self__]
            case property():
                return [thing.fget]
            case cached_property():
                return [thing.func]
        if isinstance(thing, DATA):
            return [joblib.hash(thing)]
        if hasattr(thing, "__wrapped__"):
            return [thing.__wrapped__]
        home = type(thing).__module__
        # The insides of a logger or a lock differ from call to call.
        is_open = home == "types" or home.partition(".")[0] not in sys.stdlib_module_names
        if is_open and hasattr(thing, "__dict__"):
            return [type(thing), sorted(vars(thing).items(), key=lambda item: item[0])]
        return [stable_text(thing)]

    def _reached(self, function: FunctionType) -> Iterator[Any]:
        """The globals that a function names, also through modules, and what it imports."""
        codes = list(_codes(function.__code__))
        steps = [step for code in codes for step in dis.get_instructions(code)]
        attributes = sorted({name for code in codes for name in code.co_names})
        loaded = sorted({s.argval for s in steps if s.opname in ("LOAD_GLOBAL", "LOAD_NAME")})
        spaces = [(function.__globals__, loaded)]
        for space, names in spaces:
            for value in (space[name] for name in names if name in space):
                is_own = isinstance(value, ModuleType) and not _is_installed(value.__name__)
                if is_own and all(vars(value) is not other for other, _ in spaces):
                    spaces.append((vars(value), attributes))
                yield value
        for name in (step.argval for step in steps if step.opname == "IMPORT_NAME"):
            # A name that is not found is relative to the function's own package.
            yield self._package(name) or self._package(function.__module__)

    def _package(self, module: ModuleType | str) -> str:
        """A digest of the source files of a module's package, or "" if there is no such one."""
        name = (module if isinstance(module, str) else module.__name__).partition(".")[0]
        if name in VERSIONED or name == "__main__":
            return name
        if name not in self._packages:
            hashes = [hashlib.sha256(path.read_bytes()).digest() for path in _sources(name)]
            self._packages[name] = digest_of(hashes) if hashes else ""
        return self._packages[name]


def _is_installed(module: str | None) -> bool:
    if module == "__main__":  # Its file may be that of an installed program which runs the user's.
        return False
    folders = Path(getattr(sys.modules.get(module or ""), "__file__", None) or "").parts
    is_versioned = (module or "").partition(".")[0] in VERSIONED
    return is_versioned or not {"site-packages", "dist-packages"}.isdisjoint(folders)


def _sources(package: str) -> list[Path]:
    if not package or (spec := find_spec(package)) is None:
        return []
    if folders := spec.submodule_search_locations:
        return [path for folder in folders for path in sorted(Path(folder).rglob("*.py"))]
    return [Path(spec.origin)] if spec.origin and spec.has_location else []


def _captured(definition: Any) -> list[Any]:
    cells = getattr(definition, "__closure__", None) or ()
    # An empty cell equals a new one.
    return [cell.cell_contents for cell in cells if cell != type(cell)()]


def _codes(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _codes(constant)
