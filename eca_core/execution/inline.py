"""Tasks that run in the caller's process."""

import sys
import time
from collections import deque
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from joblib import parallel_config
from threadpoolctl import ThreadpoolController

from eca_core.execution.pool import Outcome, Pool, describe_error


class InlinePool(Pool):
    """Runs one task in each call of `collect`, on one thread. No timeout can stop it."""

    def __init__(self, context: Any) -> None:
        self._context = context
        self._queue: deque[tuple[Any, Callable[..., Any], tuple[Any, ...]]] = deque()

    @property
    def slots(self) -> int:
        return 1

    def submit(
        self, key: Any, function: Callable[..., Any], *args: Any, timeout: float | None = None
    ) -> None:
        self._queue.append((key, function, args))

    def collect(self, timeout: float | None = None) -> list[Outcome]:
        if not self._queue:
            return []
        key, function, args = self._queue.popleft()
        with _thread_pools(len(sys.modules)).limit(limits=1), parallel_config("sequential"):
            start = time.perf_counter()
            try:
                value = function(self._context, *args)
            except (Exception, SystemExit) as error:
                cause = describe_error(error)
                return [Outcome(key, "error", None, cause, time.perf_counter() - start)]
            return [Outcome(key, "ok", value, None, time.perf_counter() - start)]

    def cancel(self) -> None:
        self._queue.clear()


@lru_cache(maxsize=1)
def _thread_pools(modules: int) -> ThreadpoolController:
    """The scan for libraries takes milliseconds, so it is repeated only after an import."""
    return ThreadpoolController()
