"""Runs side by side, each in a worker whose crash or hang costs only that run."""

from collections.abc import Generator
from dataclasses import dataclass

from eca_core.analysis.runs.engine import Waiting
from eca_core.execution import open_pool
from eca_core.global_state import ignoring_warnings
from eca_core.search.journal.runs import Record
from eca_core.search.settings import Options


@dataclass(frozen=True)
class InWorkers:
    """An `Execution` on the workers or the cluster of `options`, with a `timeout` for each run.

    Every record gets a "status". That of a failure has only its "cause", its "seconds" and the
    "limits" that it ran under.
    """

    options: Options
    timeout: float | None

    def __call__(self, waiting: Waiting) -> Generator[tuple[str, Record], None, None]:
        if not (left := len(waiting)):
            return
        with open_pool(
            waiting,
            workers=min(self.options.workers, left),
            isolated=True,
            memory_limit=self.options.memory_limit,
            client=self.options.client,
            may_fork=True,
        ) as pool:
            for name in waiting:
                pool.submit(name, _do, name, timeout=self.timeout)
            while left:
                for end in pool.collect():
                    left -= 1
                    failure = {"cause": end.cause, "seconds": end.seconds, "limits": self._limits}
                    yield end.key, {"status": end.status} | (end.value or failure)

    def is_done(self, record: Record) -> bool:
        """A run that failed is done again only under other limits."""
        return "status" in record and record.get("limits", self._limits) == self._limits

    @property
    def _limits(self) -> list[object]:
        return [self.timeout, self.options.memory_limit]


def _do(waiting: Waiting, name: str) -> Record:
    # Hundreds of runs would repeat each warning. What went wrong is in the record.
    with ignoring_warnings():
        return waiting[name]()
