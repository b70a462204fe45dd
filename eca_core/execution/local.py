"""Tasks that run in worker processes on this machine."""

from typing import Any

from eca_core.execution.forking import can_fork, depends_on_lost_threads
from eca_core.execution.memory import MemoryLimit, automatic_limit, total_memory
from eca_core.execution.remote import RemotePool
from eca_core.execution.supervisor import Supervisor
from eca_core.execution.worker import Job, Worker


class LocalPool(RemotePool):
    """Runs tasks in processes that can be killed one by one."""

    def __init__(self, context: Any, workers: int, memory_limit: MemoryLimit, fork: bool) -> None:
        super().__init__(context)
        if memory_limit == "auto":
            memory_limit = automatic_limit(total_memory(), workers, len(self._context))
        forks = start_forks(workers, memory_limit, self._packages) if fork else []
        self._supervisor = Supervisor(self._context, workers, memory_limit, forks)
        self.slots = workers

    def close(self) -> None:
        super().close()
        self._supervisor.close()

    def _dispatch(self, job: Job) -> None:
        self._supervisor.submit(job)


def start_forks(count: int, memory_limit: int | None, packages: set[str]) -> list[Worker]:
    """Forked workers, or none if the code of `packages` might not work in a fork."""
    forks = [Worker(memory_limit, fork=True) for _ in range(count if can_fork(memory_limit) else 0)]
    if forks and depends_on_lost_threads(packages):
        while forks:
            forks.pop().close()
    return forks
