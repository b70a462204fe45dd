"""Starts a worker as a copy of this process, which saves it seconds of imports.

A copy has none of the threads of the original, so a library that waits for one of them hangs.
It is therefore only for tasks with a time limit, and a worker that replaces it starts afresh.
"""

import gc
import os
import sys
import threading
from multiprocessing.context import Process
from typing import Any

import psutil

from eca_core.execution.threads import ONE_THREAD, one_thread
from eca_core.global_state import ignoring_warnings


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
        # What the copy inherits counts as its own memory.
        and (memory_limit is None or psutil.Process().memory_info().rss < memory_limit / 2)
    )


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
        os.environ.update(ONE_THREAD)
        with one_thread():
            super().run()
