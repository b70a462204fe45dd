"""The base of the pools whose tasks run in other processes."""

import math
import time
from abc import abstractmethod
from collections.abc import Callable
from queue import Empty, SimpleQueue
from typing import Any

from eca_core.execution.messages import Reply, pack_context
from eca_core.execution.pool import Outcome, Pool, describe_error
from eca_core.execution.worker import Job

# On Windows, Ctrl-C does not interrupt a wait.
LONGEST_WAIT = 0.25


class RemotePool(Pool):
    """Turns tasks into jobs, which a subclass runs, and their replies into outcomes."""

    def __init__(self, context: Any) -> None:
        try:
            self._context, self._pickler, self._packages = pack_context(context)
        except Exception as error:
            raise TypeError(
                "The data, plugins and scorer go to worker processes, so they must be picklable: "
                + describe_error(error)
            ) from error
        self._keys: dict[Job, Any] = {}
        self._replies: SimpleQueue[tuple[Job, Reply | RuntimeError]] = SimpleQueue()
        self._failure: RuntimeError | None = None

    @abstractmethod
    def _dispatch(self, job: Job) -> None:
        """Have a job run and reported, without waiting."""

    def _poll(self) -> None:
        """Called by `collect` after each reply, and a few times a second while it waits."""

    def submit(
        self,
        key: Any,
        function: Callable[..., Any],
        *args: Any,
        timeout: float | None = None,
        fit_seconds: float = 0.0,
    ) -> None:
        job = Job(b"", timeout, self._report)
        self._keys[job] = key
        try:
            job.task = self._pickler.dumps((function, args))
        except Exception as error:
            self._report(job, Reply("error", cause=describe_error(error)))
        else:
            self._dispatch(job)

    def collect(self, timeout: float | None = None) -> list[Outcome]:
        if timeout is None:
            # A caller with no task and no slot is waiting for a cluster, and should not spin.
            timeout = math.inf if self._keys else 0 if self.slots else LONGEST_WAIT
        deadline = time.monotonic() + timeout
        outcomes: list[Outcome] = []
        while self._failure is None:
            self._poll()
            wait = 0 if outcomes else max(deadline - time.monotonic(), 0)
            try:
                job, reply = self._replies.get(timeout=min(wait, LONGEST_WAIT))
            except Empty:
                if wait == 0 and self._failure is None:
                    return outcomes
                continue
            if isinstance(reply, RuntimeError):
                self._failure = reply
            elif job in self._keys:
                outcomes.append(self._outcome(self._keys.pop(job), reply))
        if not outcomes:
            raise self._failure
        return outcomes

    def cancel(self) -> None:
        # The last go first, or a worker that comes free could start one of them.
        for job in reversed(self._keys):
            job.cancel()
        self._keys.clear()

    def _report(self, job: Job, reply: Reply | RuntimeError) -> None:
        self._replies.put((job, reply))

    def _outcome(self, key: Any, reply: Reply) -> Outcome:
        try:
            value = self._pickler.loads(reply.value) if reply.status == "ok" else None
        except Exception as error:
            return Outcome(key, "error", None, describe_error(error), reply.seconds)
        return Outcome(key, reply.status, value, reply.cause, reply.seconds)
