"""Starts a worker as a copy of this process, which saves it seconds of imports.

A copy has none of the threads of the original, so a library that waits for one of them hangs.
It is therefore only for tasks with a time limit, and a worker that replaces it starts afresh.
"""

import gc
import os
import sys
import threading
from contextlib import suppress
from multiprocessing.context import Process
from pathlib import Path
from typing import Any

import psutil

from eca_core.execution.threads import ONE_THREAD, one_thread
from eca_core.global_state import ignoring_warnings

# These are known to work in a fork, whatever threads its parent had.
FORK_SAFE = {
    *("cloudpickle", "eca_core", "eca_plugins", "numpy", "pandas", "pyarrow", "scipy", "sklearn"),
    *sys.stdlib_module_names,
}
# pyarrow's allocator starts this thread on import, and does without it after a fork.
HARMLESS_THREAD = "jemalloc_bg_thd"


def can_fork(memory_limit: int | None) -> bool:
    """Whether a copy of this process is likely to work as well as a new one."""
    torch = sys.modules.get("torch")
    others = (thread for thread in threading.enumerate() if thread is not threading.main_thread())
    return (
        sys.platform == "linux"
        # Another thread may hold a lock at the fork. Daemon threads are mostly idle.
        and threading.current_thread() is threading.main_thread()
        and all(thread.daemon for thread in others)
        # CUDA does not work in the copy of a process that has even looked for a device.
        and not (torch and torch.backends.cuda.is_built())
        # numba aborts a fork that uses the OpenMP threads of its parent.
        and not _numba_has_started()
        # What the copy inherits counts as its own memory.
        and (memory_limit is None or psutil.Process().memory_info().rss < memory_limit / 2)
    )


def depends_on_lost_threads(packages: set[str]) -> bool:
    """Whether code of these packages might wait for a thread that a new fork lacks.

    Call this right after forking. OpenBLAS stops its threads for a fork and starts them again on
    demand, so the threads that are left are those of other libraries, such as LightGBM or JAX.
    """
    names = []
    for task in Path("/proc/self/task").iterdir():
        with suppress(OSError):  # The thread has just ended.
            names.append((task / "comm").read_text().strip())
    return len(names) - names.count(HARMLESS_THREAD) > 1 and not packages <= FORK_SAFE


def _numba_has_started() -> bool:
    if (numba := sys.modules.get("numba")) is None:
        return False
    try:
        return bool(numba.threading_layer())
    except ValueError:  # That is how it says no.
        return False


class Fork(Process):
    """A copy of this process, in which every library has one thread."""

    @staticmethod
    def _Popen(process: Any) -> Any:
        from multiprocessing.popen_fork import Popen

        # Python warns of any thread, the idle ones of BLAS included.
        with ignoring_warnings(DeprecationWarning):
            return Popen(process)

    def run(self) -> None:
        # Collecting the original's objects would copy their pages, and run their finalizers.
        gc.freeze()
        # numba raises an error at its next compilation if this variable changes after its import.
        fixed = {"NUMBA_NUM_THREADS"} if "numba" in sys.modules else set()
        os.environ.update({name: ONE_THREAD[name] for name in ONE_THREAD.keys() - fixed})
        with one_thread():
            super().run()
