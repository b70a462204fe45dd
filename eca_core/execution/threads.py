"""Keeps a task to one thread."""

import sys
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

from joblib import parallel_config

from eca_core.global_state import LOCK, limiting_threads

# The environment of a new process. torch follows the variables of OpenMP and MKL.
ONE_THREAD = dict.fromkeys(
    (
        "BLIS_NUM_THREADS",
        "LOKY_MAX_CPU_COUNT",
        "MKL_NUM_THREADS",
        "NUMBA_NUM_THREADS",
        "NUMEXPR_NUM_THREADS",
        "OMP_NUM_THREADS",
        "OPENBLAS_NUM_THREADS",
        "VECLIB_MAXIMUM_THREADS",
    ),
    "1",
)
# These ignore threadpoolctl, and have `get_num_threads` and `set_num_threads` instead.
OWN_THREAD_SETTINGS = ("numba", "torch")


@contextmanager
def one_thread() -> Iterator[None]:
    """Limit the libraries in this process, and restore the user's settings afterwards."""
    with ExitStack() as restore:
        restore.enter_context(parallel_config("sequential"))
        limiter = restore.enter_context(_Limiter(restore))
        # `import_module` waits if another thread is halfway through the import.
        limiter.limit(import_module(name) for name in OWN_THREAD_SETTINGS if sys.modules.get(name))
        yield


class _Limiter:
    """Limits libraries. As an import finder, it also limits numba or torch if a task loads it."""

    def __init__(self, restore: ExitStack) -> None:
        self._restore = restore
        self._thread = threading.get_ident()

    def __enter__(self) -> "_Limiter":
        # A new list, since another thread may be iterating over the old one.
        with LOCK:
            sys.meta_path = [self, *sys.meta_path]
        return self

    def __exit__(self, *_: object) -> None:
        with LOCK:
            sys.meta_path = [finder for finder in sys.meta_path if finder is not self]

    def limit(self, libraries: Iterable[ModuleType]) -> None:
        for library in libraries:
            if (threads := library.get_num_threads()) > 1:
                self._restore.callback(library.set_num_threads, threads)
                library.set_num_threads(1)
        # Last, since asking one of those for its threads can load another copy of OpenMP.
        self._restore.enter_context(limiting_threads(1))

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name not in OWN_THREAD_SETTINGS or threading.get_ident() != self._thread:
            return None
        if (spec := PathFinder.find_spec(name, path)) is None:
            return None
        loader: Any = spec.loader

        def import_and_limit(library: ModuleType) -> None:
            del loader.exec_module
            loader.exec_module(library)
            self.limit([library])

        loader.exec_module = import_and_limit
        return spec
