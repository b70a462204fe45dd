"""The time budget of one call to `fit`."""

import math
import time

# The promise is the budget plus 5% and a second, for budgets from 5 seconds; this stays inside it.
OVERTIME_SHARE, OVERTIME_SECONDS, SHORTEST_PROMISE = 0.04, 0.6, 5.0


class Clock:
    """Counts from `start`. Without a budget, all time left is infinite.

    Attributes
    ----------
    earlier : float
        What earlier calls with the same run folder spent on searching.
    """

    def __init__(self, budget: float | None, start: float) -> None:
        self.timed = budget is not None
        self.budget = math.inf if budget is None else budget
        self.earlier = 0.0
        self._start = start

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self._start

    @property
    def searched(self) -> float:
        """The time so far, with that of earlier calls."""
        return self.earlier + self.elapsed

    @property
    def left(self) -> float:
        return self.budget - self.elapsed

    @property
    def overtime_left(self) -> float:
        """Until the last moment, which is used only to have a model at all, or the winner's."""
        last = max(self.budget, SHORTEST_PROMISE) * (1 + OVERTIME_SHARE) + OVERTIME_SECONDS
        return last - self.elapsed


def finite(seconds: float) -> float | None:
    """A timeout as a pool takes it."""
    return None if math.isinf(seconds) else max(seconds, 1e-3)
