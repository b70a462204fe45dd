"""Workers that share a queue, each replaced when it dies."""

import atexit
import threading
from collections.abc import Sequence
from queue import SimpleQueue

from eca_core.execution.pool import describe_error
from eca_core.execution.worker import Job, Worker


class Supervisor:
    """Keeps `size` workers that have loaded a pickled context, and gives them jobs in order.

    Each worker has a thread that starts it, waits for its replies and watches it, so jobs go on
    and limits hold while the caller is busy. Forks must be made before these threads exist, so
    the caller passes them as `started`.
    """

    def __init__(
        self, context: bytes, size: int, memory_limit: int | None, started: Sequence[Worker] = ()
    ) -> None:
        self._context = context
        self._memory_limit = memory_limit
        self._jobs: SimpleQueue[Job | None] = SimpleQueue()
        self._workers = dict(enumerate(started))
        self._closed = False
        self._threads = [
            threading.Thread(
                target=self._supervise, args=(slot,), name=f"eca-slot-{slot}", daemon=True
            )
            for slot in range(size)
        ]
        for thread in self._threads:
            thread.start()
        atexit.register(self.close)

    def submit(self, job: Job) -> None:
        self._jobs.put(job)

    def close(self) -> None:
        """End the workers. Jobs that have not been reported never will be."""
        atexit.unregister(self.close)
        self._closed = True
        for _ in self._threads:
            self._jobs.put(None)
        for worker in self._workers.copy().values():
            worker.kill()
        for thread in self._threads:
            thread.join()

    def _supervise(self, slot: int) -> None:
        job = None
        try:
            worker = self._ready_worker(slot)
            while not self._closed and (job := job or self._jobs.get()):
                # A worker that died while idle is not the fault of the next job.
                if worker.alive:
                    if not job.cancelled:
                        reply = worker.run(job)
                        if not self._closed:
                            job.report(job, reply)
                    job = None
                if not worker.alive and not self._closed:
                    self._close_worker(slot)
                    worker = self._ready_worker(slot)
        except Exception as error:
            cause = error if isinstance(error, _LoadError) else describe_error(error)
            failure = RuntimeError(f"A worker could not start, or load its data: {cause}")
        else:
            return
        finally:
            self._close_worker(slot)
        while not self._closed and (job := job or self._jobs.get()):
            job.report(job, failure)
            job = None

    def _ready_worker(self, slot: int) -> Worker:
        worker = self._workers[slot] = self._workers.get(slot) or Worker(self._memory_limit)
        # `close` may have looked for workers just before this one was there.
        if not self._closed and (reply := worker.load(self._context)).status != "ok":
            raise _LoadError(reply.cause)
        return worker

    def _close_worker(self, slot: int) -> None:
        if worker := self._workers.pop(slot, None):
            worker.close()


class _LoadError(Exception):
    """Carries a cause that the worker has already described."""
