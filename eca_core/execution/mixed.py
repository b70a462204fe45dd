"""Short tasks that run in the caller's process, and long ones that run in a worker."""

import copy
from contextlib import suppress
from typing import Any

from eca_core.execution.inline import InlinePool
from eca_core.execution.local import LocalPool
from eca_core.execution.pool import Outcome

# Python reacts to Ctrl-C only between native calls, and a call may last as long as a whole fit.
# A worker takes about this long to start, so shorter fits are not worth one.
LONG_FIT_SECONDS = 2.0


class MixedPool(InlinePool):
    """Runs one task at a time. Its first long task starts a worker, which can be killed at once."""

    def __init__(self, context: Any) -> None:
        super().__init__(context)
        # Without what the tasks in this process will cache on it.
        self._pristine = copy.copy(context)
        self._worker: LocalPool | None = None
        self._may_hand_over, self._handed_over = True, False

    def collect(self, timeout: float | None = None) -> list[Outcome]:
        if self._queue and self._queue[0].fit_seconds > LONG_FIT_SECONDS and self._may_hand_over:
            with suppress(TypeError, RuntimeError):
                return self._collect_from_worker(timeout)
            # The context cannot be pickled or loaded, which a search in process does not require.
            self._may_hand_over = False
        return super().collect(timeout)

    def cancel(self) -> None:
        super().cancel()
        self._handed_over = False
        if self._worker:
            self._worker.cancel()

    def close(self) -> None:
        super().close()
        if self._worker:
            self._worker.close()

    def _collect_from_worker(self, timeout: float | None) -> list[Outcome]:
        self._worker = self._worker or LocalPool(self._pristine, 1, memory_limit=None, fork=False)
        if not self._handed_over:
            task, self._handed_over = self._queue[0], True
            self._worker.submit(task.key, task.function, *task.args)
        if outcomes := self._worker.collect(timeout):
            self._queue.popleft()
            self._handed_over = False
        return outcomes
