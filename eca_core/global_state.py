"""Temporary changes to the state of the process that are safe to make from several threads.

`warnings.catch_warnings` and `threadpool_limits` each restore what they found on entry. If two
threads overlap, the second finds the first one's change, and makes it permanent. Here the first
block to start saves the state, and the last one to end restores it.
"""

import os
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from functools import cache, lru_cache
from itertools import takewhile
from typing import Any

from threadpoolctl import ThreadpoolController

# Held for each change. A fork waits for it, so that a child never inherits it from another thread.
LOCK = threading.RLock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=LOCK.acquire, after_in_parent=LOCK.release)
    os.register_at_fork(after_in_child=LOCK.release)

_filter_blocks: list[None] = []
_saved_filters = ExitStack()
_ignored: ContextVar[tuple[type, ...]] = ContextVar("ignored", default=())

_thread_limits: list[int] = []
_saved_threads: dict[str, int] = {}


@contextmanager
def keeping_warning_filters() -> Iterator[None]:
    """Restore the warning filters once no thread is inside such a block.

    scikit-learn and pandas call `warnings.catch_warnings` themselves, so put this around any call
    of theirs that several threads may make at once.
    """
    with LOCK:
        if not _filter_blocks:
            _saved_filters.enter_context(warnings.catch_warnings())
        _filter_blocks.append(None)
    try:
        yield
    finally:
        with LOCK:
            _filter_blocks.pop()
            if not _filter_blocks:
                _saved_filters.close()


@contextmanager
def ignoring_warnings(category: type[Warning] = Warning, message: str = "") -> Iterator[None]:
    """Ignore warnings in this thread only. The arguments are those of `warnings.filterwarnings`."""
    scoped = _scoped(category, message)  # type: ignore[arg-type]  # A class is hashable.
    with keeping_warning_filters():
        with LOCK:
            in_front = takewhile(lambda entry: type(entry[2]) is _ThreadScoped, warnings.filters)
            # Adding a filter again would remove it for a moment, while other threads rely on it.
            if not any(entry[2] is scoped for entry in in_front):
                warnings.filterwarnings("ignore", message, scoped)
        token = _ignored.set((*_ignored.get(), scoped))
        try:
            yield
        finally:
            _ignored.reset(token)


class _ThreadScoped(type):
    """Makes a category of warning that matches its base, but only in threads that ignore it."""

    def __subclasscheck__(cls, category: type) -> bool:
        return cls in _ignored.get() and issubclass(category, cls.__bases__[0])


@cache
def _scoped(category: type[Warning], message: str) -> Any:
    return _ThreadScoped(category.__name__, (category,), {})


@contextmanager
def limiting_threads(limit: int) -> Iterator[None]:
    """Set the number of threads of the loaded BLAS and OpenMP libraries.

    OpenBLAS has one setting for the whole process, so while blocks overlap, the lowest limit holds.
    """
    libraries = _libraries(len(sys.modules)).lib_controllers
    with ExitStack() as restore:
        with LOCK:
            for library in libraries:
                if _is_process_wide(library):
                    _saved_threads.setdefault(library.filepath, library.num_threads)
                elif (threads := library.num_threads) != limit:
                    restore.callback(library.set_num_threads, threads)
                    library.set_num_threads(limit)
            _thread_limits.append(limit)
            restore.callback(_end_limit, limit)
            _apply_limits()
        yield


def _end_limit(limit: int) -> None:
    with LOCK:
        _thread_limits.remove(limit)
        _apply_limits()
        if not _thread_limits:
            _saved_threads.clear()


def _apply_limits() -> None:
    shared = _libraries(len(sys.modules)).select(filepath=list(_saved_threads))
    for library in shared.lib_controllers:
        threads = min(_thread_limits, default=_saved_threads[library.filepath])
        if library.num_threads != threads:
            library.set_num_threads(threads)
            # Since 3.8, threadpoolctl lets no other thread set OpenBLAS until a block has ended.
            with shared.limit():
                pass


def _is_process_wide(library: Any) -> bool:
    """OpenMP, and the libraries that are built on it, keep a setting for each thread."""
    uses_openmp = getattr(library, "threading_layer", None) in ("openmp", "intel", "gnu")
    return library.user_api == "blas" and not uses_openmp


@lru_cache(maxsize=1)
def _libraries(modules: int) -> ThreadpoolController:
    """The scan for libraries takes milliseconds, so it is repeated only after an import."""
    return ThreadpoolController()
