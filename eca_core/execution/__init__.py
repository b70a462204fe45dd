"""Where a task runs: in this process, in workers that can be killed one by one, or on Dask."""

from eca_core.execution.opening import open_pool
from eca_core.execution.pool import Outcome, Pool, describe_error

__all__ = ["Outcome", "Pool", "describe_error", "open_pool"]
