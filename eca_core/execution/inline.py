"""Tasks that run in the caller's process."""

import time
from collections import deque
from collections.abc import Callable
from typing import Any, NamedTuple

from eca_core.execution.pool import Outcome, Pool, describe_error
from eca_core.execution.threads import one_thread


class _Task(NamedTuple):
    key: Any
    function: Callable[..., Any]
    args: tuple[Any, ...]
    fit_seconds: float


class InlinePool(Pool):
    """Runs one task in each call of `collect`, on one thread. No timeout can stop it."""

    def __init__(self, context: Any) -> None:
        self._context = context
        self._queue: deque[_Task] = deque()

    @property
    def slots(self) -> int:
        return 1

    def submit(
        self,
        key: Any,
        function: Callable[..., Any],
        *args: Any,
        timeout: float | None = None,
        fit_seconds: float = 0.0,
    ) -> None:
        self._queue.append(_Task(key, function, args, fit_seconds))

    def collect(self, timeout: float | None = None) -> list[Outcome]:
        if not self._queue:
            return []
        key, function, args, _ = self._queue.popleft()
        with one_thread():
            start = time.perf_counter()
            try:
                value = function(self._context, *args)
            except (Exception, SystemExit) as error:
                cause = describe_error(error)
                return [Outcome(key, "error", None, cause, time.perf_counter() - start)]
            return [Outcome(key, "ok", value, None, time.perf_counter() - start)]

    def cancel(self) -> None:
        self._queue.clear()
