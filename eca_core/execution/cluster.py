"""Tasks that run on a Dask cluster.

Dask cannot stop a running task, and repeats one that kills its worker. So each Dask worker hosts a
`Supervisor` with processes of its own, and a Dask task only hands a job to it and waits.
"""

import asyncio
import uuid
from collections import deque
from concurrent.futures import Future, wait
from contextlib import suppress
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any

import distributed

from eca_core.execution.memory import MemoryLimit, automatic_limit, total_memory
from eca_core.execution.messages import Reply
from eca_core.execution.pool import describe_error
from eca_core.execution.remote import RemotePool
from eca_core.execution.supervisor import Supervisor
from eca_core.execution.worker import WATCH_INTERVAL, Job

# Seconds between counts of the cluster's threads.
COUNT_INTERVAL = 0.25
# How long `close` waits for the cluster to confirm. The clean-up continues after that.
CLOSE_WAIT = 0.08


class ClusterPool(RemotePool):
    """Runs tasks on the workers of a `distributed.Client`, one for each of their threads."""

    def __init__(self, context: Any, memory_limit: MemoryLimit, client: Any) -> None:
        if not isinstance(client, distributed.Client):
            raise TypeError(
                f"client must be a distributed.Client, not {type(client).__name__}: "
                "pass Client(address) or Client(cluster)."
            )
        if client.status != "running" or client.asynchronous:
            raise ValueError("client must be connected to its scheduler, and not asynchronous.")
        super().__init__(context)
        self._client: Any = client
        self._name = f"eca-{uuid.uuid4().hex}"
        self.slots = sum(self._client.nthreads().values())
        self._waiting: deque[Job] = deque()
        self._running: set[Future[Reply | RuntimeError]] = set()
        self._hosted, self._closing = asyncio.Event(), asyncio.Event()
        tornado_loop: Any = client.loop
        self._loop = tornado_loop.asyncio_loop
        host = _Host(self._context, memory_limit)
        self._hosting = asyncio.run_coroutine_threadsafe(self._keep_hosts(host), self._loop)

    def cancel(self) -> None:
        super().cancel()
        self._waiting.clear()
        # Once the client has closed its loop, there is nothing left to tell.
        with suppress(RuntimeError):
            while self._running:
                self._running.pop().cancel()

    def close(self) -> None:
        super().close()
        with suppress(RuntimeError):
            self._loop.call_soon_threadsafe(self._closing.set)
            wait([self._hosting], CLOSE_WAIT)

    def _dispatch(self, job: Job) -> None:
        self._waiting.append(job)
        self._poll()

    def _poll(self) -> None:
        if self._client.status != "running":
            self._failure = RuntimeError("The Dask client has lost its scheduler, or was closed.")
            return
        if self._hosting.done() and (error := self._hosting.exception()):
            self._failure = RuntimeError(
                "The Dask cluster cannot run tasks. Its scheduler and workers need the same "
                f"packages as this process: {describe_error(error)}"
            )
            return
        # Jobs beyond the slots stay here: Dask would queue them behind one that may hang.
        self._running = {future for future in self._running if not future.done()}
        while self._waiting and len(self._running) < self.slots:
            job = self._waiting.popleft()
            future = asyncio.run_coroutine_threadsafe(self._run(job), self._loop)
            future.add_done_callback(partial(self._forward, job))
            self._running.add(future)

    def _forward(self, job: Job, future: Future[Reply | RuntimeError]) -> None:
        if not future.cancelled():
            self._report(job, future.result())

    async def _run(self, job: Job) -> Reply | RuntimeError:
        await self._hosted.wait()
        try:
            future = self._client.submit(eca_task, self._name, job.task, job.timeout, pure=False)
            try:
                return await future
            finally:
                future.release()
        except distributed.KilledWorker as error:
            return Reply("crash", cause=describe_error(error))
        except Exception as error:
            return RuntimeError(f"The Dask cluster could not run a task: {describe_error(error)}")

    async def _keep_hosts(self, host: "_Host") -> None:
        """Keep the host on every Dask worker, and count their threads, until the pool closes."""
        client = self._client
        await client.register_plugin(_Cleanup(self._name, client.id), name=self._name)
        try:
            # If a worker is lost during registration, the others still get the host.
            with suppress(OSError):
                await client.register_plugin(host, name=self._name)
            self._hosted.set()
            while not self._closing.is_set():
                self.slots = sum((await client.nthreads()).values())
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._closing.wait(), COUNT_INTERVAL)
        finally:
            if client.status == "running":
                await asyncio.gather(
                    client.unregister_worker_plugin(self._name),
                    client.unregister_scheduler_plugin(self._name),
                    return_exceptions=True,
                )


class _Host(distributed.WorkerPlugin):
    """The supervisor on one Dask worker. The scheduler also sends it to those that join later."""

    def __init__(self, context: bytes, memory_limit: MemoryLimit) -> None:
        self._context = context
        self._memory_limit = memory_limit

    def setup(self, worker: distributed.Worker) -> None:
        limit, size = self._memory_limit, worker.state.nthreads
        if limit == "auto":
            total = worker.memory_manager.memory_limit or total_memory()
            limit = automatic_limit(total, size, len(self._context))
        self.supervisor = Supervisor(self._context, size, limit)

    def teardown(self, worker: distributed.Worker) -> None:
        self.supervisor.close()


class _Cleanup(distributed.SchedulerPlugin):
    """Removes a pool's hosts if its client disconnects without closing the pool."""

    def __init__(self, pool: str, client: str) -> None:
        self._pool = pool
        self._client = client

    def remove_client(self, scheduler: distributed.Scheduler, client: str) -> None:
        if client == self._client:
            scheduler.remove_plugin(self._pool)
            if self._pool in scheduler.worker_plugins:
                scheduler.loop.add_callback(scheduler.unregister_worker_plugin, None, self._pool)


def eca_task(pool: str, task: bytes, timeout: float | None) -> Reply | RuntimeError:
    """Run a job in this Dask worker's supervisor. Dask's dashboard shows the name."""
    worker = distributed.get_worker()
    state = worker.state.tasks[worker.get_current_task()]
    replies: SimpleQueue[Reply | RuntimeError] = SimpleQueue()
    job = Job(task, timeout, lambda _, reply: replies.put(reply))
    if supervisor := getattr(worker.plugins.get(pool), "supervisor", None):
        supervisor.submit(job)
        while state.state != "cancelled" and pool in worker.plugins:
            with suppress(Empty):
                return replies.get(timeout=WATCH_INTERVAL)
        job.cancel()
    # This worker is closing, or the job was cancelled. If it is still wanted, it runs elsewhere.
    raise distributed.Reschedule
