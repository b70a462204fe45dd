"""Short tasks that run in the caller's process, and long ones that run in a worker."""

import copy
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from eca_core.execution.local import LocalPool
from eca_core.execution.pool import Outcome, Pool, describe_error
from eca_core.execution.threads import one_thread

# Python reacts to Ctrl-C only between native calls, and a call may last as long as a whole fit.
# A worker takes about this long to start, so shorter fits are not worth one.
LONG_FIT_SECONDS = 2.0


class MixedPool(Pool):
    """Runs one task in each call of `collect`, on one thread. No timeout can stop it.

    Its first long task starts a worker, which can be killed at once.
    """

    slots = 1

    def __init__(self, context: Any) -> None:
        self._context = context
        # Without what the tasks in this process will cache on it.
        self._pristine = copy.copy(context)
        self._queue: deque[tuple[Any, Callable[..., Any], tuple[Any, ...], float]] = deque()
        self._worker: LocalPool | None = None
        self._may_hand_over, self._handed_over = True, False

    def submit(
        self,
        key: Any,
        function: Callable[..., Any],
        *args: Any,
        timeout: float | None = None,
        fit_seconds: float = 0.0,
    ) -> None:
        self._queue.append((key, function, args, fit_seconds))

    def collect(self, timeout: float | None = None) -> list[Outcome]:
        if not self._queue:
            return []
        key, function, args, fit_seconds = self._queue[0]
        if fit_seconds > LONG_FIT_SECONDS and self._may_hand_over:
            with suppress(TypeError, RuntimeError):
                return self._collect_from_worker(timeout, key, function, *args)
            # The context cannot be pickled or loaded, which a search in process does not require.
            self._may_hand_over = False
        self._queue.popleft()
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
        self._handed_over = False
        if self._worker:
            self._worker.cancel()

    def close(self) -> None:
        self.cancel()
        if self._worker:
            self._worker.close()

    def _collect_from_worker(self, timeout: float | None, *task: Any) -> list[Outcome]:
        self._worker = self._worker or LocalPool(self._pristine, 1, memory_limit=None, fork=False)
        if not self._handed_over:
            self._handed_over = True
            self._worker.submit(*task)
        if outcomes := self._worker.collect(timeout):
            self._queue.popleft()
            self._handed_over = False
        return outcomes
