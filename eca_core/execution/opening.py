"""The choice of a pool."""

from typing import Any

from eca_core.execution.local import LocalPool
from eca_core.execution.memory import MemoryLimit
from eca_core.execution.mixed import MixedPool
from eca_core.execution.pool import Pool


def open_pool(
    context: Any,
    *,
    workers: int,
    isolated: bool,
    memory_limit: MemoryLimit,
    client: Any = None,
    may_fork: bool = False,
) -> Pool:
    """Open a pool whose tasks all receive `context`, without waiting for its workers to start.

    Parameters
    ----------
    context : object
        The first argument of every task. Each worker gets one copy, and keeps it between tasks.
    workers : int
        How many tasks run at once on this machine.
    isolated : bool
        Whether even a single worker is a process of its own. Otherwise its short tasks run in this
        process, where a hang, a crash or runaway memory is not contained.
    memory_limit : int, "auto" or None
        The resident bytes at which a worker is ended. "auto" is a share of the machine's memory.
    client : distributed.Client, optional
        Runs the tasks on a Dask cluster, always isolated, as many at once as it has threads.
    may_fork : bool, default=False
        Whether the first local workers may be forks of this process, which start at once. Every
        task then needs a time limit.
    """
    if client is not None:
        from eca_core.execution.cluster import ClusterPool

        return ClusterPool(context, memory_limit, client)
    if isolated or workers > 1:
        return LocalPool(context, workers, memory_limit, fork=may_fork)
    return MixedPool(context)
