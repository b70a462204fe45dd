"""What runs inside a worker process."""

import ctypes
import os
import signal
import sys
import threading
import time
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import psutil
from joblib import parallel_config

from eca_core.execution.messages import Reply, TaskPickler, unpack_context
from eca_core.execution.pool import describe_error

# Terminals and job schedulers send these to every process. Only the parent reacts to them.
PARENT_SIGNALS = [
    number for number in signal.Signals if number.name in ("SIGINT", "SIGTERM", "SIGHUP")
]
PR_SET_PDEATHSIG = 1


def serve(connection: Connection, parent: int) -> None:
    """Load the context, then answer tasks until killed.

    The context and each task get one reply. The first task gets another before it, once it is
    unpickled: the imports that this takes are part of the worker's start, not of the task.
    """
    _detach()
    _end_with(parent)
    with suppress(EOFError, ConnectionError), parallel_config("sequential"):
        try:
            context, pickler = unpack_context(connection.recv_bytes())
        except BaseException as error:
            connection.send(Reply("error", cause=describe_error(error)))
            return
        connection.send(Reply("ok"))
        task = connection.recv_bytes()
        with suppress(BaseException):
            pickler.loads(task)
        connection.send(Reply("ok"))
        while True:
            connection.send(_answer(task, context, pickler))
            task = connection.recv_bytes()


def _answer(task: bytes, context: Any, pickler: TaskPickler) -> Reply:
    start = time.perf_counter()
    try:
        function, args = pickler.loads(task)
        value = pickler.dumps(function(context, *args))
    except BaseException as error:
        return Reply("error", b"", describe_error(error), time.perf_counter() - start)
    finally:
        # A worker ends by being killed, which would lose what its tasks have printed.
        with suppress(Exception):
            sys.stdout.flush()
    return Reply("ok", value, None, time.perf_counter() - start)


def _detach() -> None:
    """Ignore the signals meant for the parent, and keep a crash here from affecting it."""
    for number in PARENT_SIGNALS:
        signal.signal(number, signal.SIG_IGN)
    if sys.platform != "win32":
        import resource

        signal.pthread_sigmask(signal.SIG_UNBLOCK, PARENT_SIGNALS)
        # In a group of its own, the worker is killed together with whatever its tasks start.
        os.setpgid(0, 0)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    # If memory runs out before the limit is noticed, Linux should kill this process first.
    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")


def _end_with(parent: int) -> None:
    if sys.platform == "linux":
        # The kernel needs no help from this process, which may be hung with the GIL held.
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL))
        if os.getppid() != parent:
            os._exit(1)
    else:
        threading.Thread(target=_watch, args=(parent,), daemon=True).start()


def _watch(parent: int) -> None:
    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(parent)
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.5)
    os._exit(1)
