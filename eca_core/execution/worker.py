"""One worker process, seen from its parent.

Unless it is a fork, the process is loky's, which imports no `__main__` and takes an environment
of its own. loky's executor is not used around it: that restarts a worker whose memory has grown,
holds semaphores that leak when the parent is killed, and passes each task through two more threads.
"""

import math
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from multiprocessing import resource_tracker
from multiprocessing.process import BaseProcess
from typing import Any

import psutil
from joblib.externals.loky.backend.process import LokyProcess

from eca_core.execution.child import PARENT_SIGNALS, serve
from eca_core.execution.forking import Fork
from eca_core.execution.messages import Reply
from eca_core.execution.pool import Status
from eca_core.execution.threads import ONE_THREAD

# Seconds between checks of a busy worker. Its reply is noticed at once.
WATCH_INTERVAL = 0.05
# A new worker takes seconds to import its libraries, so a cancelled task may first run this long.
CANCEL_GRACE = 0.2

# Starting a process reaps any sibling that has ended, and may change this process's daemon flag.
_starting = threading.Lock()


@dataclass(eq=False)
class Job:
    """A pickled task. `report` gets its reply, or an error if no worker could be started."""

    task: bytes
    timeout: float | None
    report: Callable[["Job", Reply | RuntimeError], None]
    cancelled_at: float = math.inf

    @property
    def cancelled(self) -> bool:
        return self.cancelled_at < math.inf

    def cancel(self) -> None:
        self.cancelled_at = min(self.cancelled_at, time.monotonic())


class Worker:
    """A process that runs one job at a time, and is ended by a job that hangs or grows too large.

    On Linux it dies with the thread that made it, so that thread must stay until `close`.
    """

    def __init__(self, memory_limit: int | None, fork: bool = False) -> None:
        self._memory_limit = memory_limit
        self._connection, theirs = multiprocessing.Pipe()
        make = _Forked if fork else _Fresh
        with theirs:
            self._process = make(target=serve, args=(theirs, os.getpid()), daemon=True)
            self._process.start()
        self._usage = psutil.Process(self._process.pid)
        self._next_check = 0.0
        self._fresh = True

    @property
    def alive(self) -> bool:
        return not self._connection.closed and self._process.exitcode is None

    def load(self, context: bytes) -> Reply:
        """Send the context, and wait until the worker has started and loaded it."""
        self._send(context)
        reply = self._receive()
        if reply.status == "ok" and (excess := self._excess_memory()):
            return Reply("crash", cause=excess)
        return reply

    def run(self, job: Job) -> Reply:
        """Run a job until it finishes, fails, times out or crashes."""
        self._send(job.task)
        if self._fresh:
            self._fresh = False
            if (reply := self._receive(job)).status != "ok":
                return reply
        return self._receive(job, job.timeout)

    def kill(self) -> None:
        """End the process without waiting. Any thread may call this."""
        if not self._connection.closed:
            self._process.terminate()

    def close(self) -> None:
        """End the process, and wait until it is gone."""
        self.kill()
        self._connection.close()
        self._process.join()

    def _send(self, message: bytes) -> None:
        # If the process has died, `_receive` tells how.
        with suppress(OSError):
            self._connection.send_bytes(message)

    def _receive(self, job: Job | None = None, timeout: float | None = None) -> Reply:
        start = now = time.monotonic()
        deadline = math.inf if timeout is None else start + timeout
        with suppress(EOFError, OSError):
            while True:
                answered = self._connection.poll(min(WATCH_INTERVAL, max(deadline - now, 0)))
                now = time.monotonic()
                if now >= self._next_check and (excess := self._excess_memory()):
                    return self._end("crash", excess, start)
                if answered:
                    return self._connection.recv()
                if now >= deadline:
                    return self._end("timeout", f"TimeoutError: ran over {timeout:.3g} s", start)
                if job is not None and now >= job.cancelled_at + CANCEL_GRACE:
                    return self._end("timeout", "CancelledError", start)
                # A process that the task has started can hold the pipe open after a crash.
                if not self.alive:
                    break
        self.close()
        with _starting:
            return self._end("crash", _describe_exit(self._process.exitcode), start)

    def _excess_memory(self) -> str | None:
        self._next_check = time.monotonic() + WATCH_INTERVAL
        if self._memory_limit is not None:
            with suppress(psutil.Error):
                if (used := self._usage.memory_info().rss) > self._memory_limit:
                    return (
                        f"MemoryError: the worker used {used / 2**20:,.0f} MiB, "
                        f"over its memory_limit of {self._memory_limit / 2**20:,.0f} MiB"
                    )
        return None

    def _end(self, status: Status, cause: str, start: float) -> Reply:
        seconds = time.monotonic() - start
        self.close()
        return Reply(status, b"", cause, seconds)


class _Process(BaseProcess):
    def start(self) -> None:
        # A daemon, such as a Dask worker under its nanny, is denied children lest it orphan them.
        # Ours end with their parent.
        parent = multiprocessing.current_process()
        with _starting, _signals_blocked():
            daemon, parent.daemon = parent.daemon, False
            try:
                super().start()
            finally:
                parent.daemon = daemon

    def terminate(self) -> None:
        if sys.platform == "win32":
            super().terminate()
            return
        pid: Any = self.pid
        # The group is missing early in the start, and may outlast the process.
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(pid, signal.SIGKILL)
        with suppress(ProcessLookupError):
            if self.exitcode is None:
                os.kill(pid, signal.SIGKILL)


class _Fresh(_Process, LokyProcess):
    def __init__(self, **options: Any) -> None:
        LokyProcess.__init__(self, env=ONE_THREAD, **options)

    def start(self) -> None:
        if sys.platform != "win32":
            # Started later, the tracker would clear the mask of signals.
            resource_tracker.ensure_running()
        super().start()


class _Forked(_Process, Fork):
    def run(self) -> None:
        _starting.release()  # It was held at the moment of the copy.
        super().run()


@contextmanager
def _signals_blocked() -> Iterator[None]:
    """Block the parent's signals. A child inherits that, until it can ignore them."""
    if sys.platform == "win32":
        yield
        return
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, PARENT_SIGNALS)
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)


def _describe_exit(code: int | None) -> str:
    names = {-number: number.name for number in signal.Signals}
    if code is not None and code in names:
        return f"Crash: the worker was killed by {names[code]}"
    return f"Crash: the worker ended with exit code {code}"
