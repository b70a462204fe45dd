"""The time budget of one call to `fit`."""

import math
import time
from collections.abc import Callable

# The promise is the budget plus 5% and a second, for budgets from 5 seconds; this stays inside it.
OVERTIME_SHARE, OVERTIME_SECONDS, SHORTEST_PROMISE = 0.04, 0.6, 5.0


class Clock:
    """Counts seconds on `now` from its creation. Without a budget, the time left is infinite.

    Attributes
    ----------
    earlier : float
        The time that earlier calls with the same run folder spent on searching.
    """

    def __init__(self, budget: float | None, now: Callable[[], float] = time.monotonic) -> None:
        self.budget = math.inf if budget is None else budget
        self.earlier = 0.0
        self._now, self._start = now, now()

    @property
    def elapsed(self) -> float:
        return self._now() - self._start

    @property
    def searched(self) -> float:
        """The time so far, with that of earlier calls."""
        return self.earlier + self.elapsed

    @property
    def left(self) -> float:
        return self.budget - self.elapsed

    @property
    def overtime_left(self) -> float:
        """Until the last moment, which only a first model or the winner's refit may use."""
        last = max(self.budget, SHORTEST_PROMISE) * (1 + OVERTIME_SHARE) + OVERTIME_SECONDS
        return last - self.elapsed


def finite(seconds: float) -> float | None:
    """A timeout as a pool takes it."""
    return None if math.isinf(seconds) else max(seconds, 1e-3)
