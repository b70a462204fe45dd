"""Fits the chosen candidates on all rows, within the budget."""

from collections import deque
from collections.abc import Callable, Iterable
from typing import Any

from sklearn.pipeline import Pipeline

from eca_core.execution import Outcome, Pool
from eca_core.pipeline.chain import refit
from eca_core.search.budget.clock import finite
from eca_core.search.budget.schedule import Schedule
from eca_core.search.trials import Trial


class Refits:
    """The fitted pipelines so far, and the causes of the refits that failed."""

    def __init__(self, pool: Pool, schedule: Schedule) -> None:
        self._pool, self._clock, self._schedule = pool, schedule.clock, schedule
        self.fitted: dict[Trial, Pipeline] = {}
        self.failed: dict[Trial, str | None] = {}
        self.running: set[Trial] = set()
        self._spent = 0.0

    def start_early(self, leader: Trial | None) -> bool:
        """Start to refit the leader if that is cheap, so that a late failure leaves a model."""
        if leader is None or self.running or self._tried(leader):
            return False
        seconds = self._schedule.refit_seconds(leader)
        if not self._schedule.affords_early_refit(self._spent + seconds if self.fitted else 0):
            return False
        self._submit(leader, max(self._schedule.limits()[1], 3 * seconds))
        self.fitted = dict(list(self.fitted.items())[-1:])
        return True

    def receive(self, outcome: Outcome) -> bool:
        """Take an outcome if it is a refit's."""
        if outcome.key not in self.running:
            return False
        self.running.remove(outcome.key)
        self._spent += outcome.seconds
        if outcome.status == "ok":
            self.fitted[outcome.key] = outcome.value
        else:
            self.failed[outcome.key] = outcome.cause
        return True

    def fit(self, trials: Iterable[Trial], seconds: float, timeout: float, skip_slow: bool) -> None:
        """Refit in order for up to `seconds`. `skip_slow` skips what is unlikely to finish."""
        end = self._clock.elapsed + seconds
        waiting = deque(trial for trial in trials if not self._tried(trial))
        try:
            while (waiting or self.running) and (left := end - self._clock.elapsed) > 0:
                while waiting and len(self.running) < max(self._pool.slots, 1):
                    trial = waiting.popleft()
                    if not skip_slow or self._schedule.refit_seconds(trial) <= left:
                        self._submit(trial, timeout)
                for outcome in self._pool.collect(finite(left)) if self.running else ():
                    self.receive(outcome)
        finally:
            if self.running:
                self._pool.cancel()
                self.running.clear()

    def _tried(self, trial: Trial) -> bool:
        return trial in self.fitted or trial in self.failed

    def _submit(self, trial: Trial, timeout: float) -> None:
        self.running.add(trial)
        seconds = self._schedule.costs.refit(trial.configuration)
        self._pool.submit(
            trial, refit, trial.configuration, timeout=finite(timeout), fit_seconds=seconds
        )


def call(
    pool: Pool,
    patience: float,
    timeout: float,
    function: Callable[..., Any],
    *args: Any,
    fit_seconds: float = 0.0,
) -> Outcome:
    """Run one task in the pool, and wait up to `patience` seconds for it."""
    pool.submit("call", function, *args, timeout=finite(timeout), fit_seconds=fit_seconds)
    if outcomes := pool.collect(finite(patience)):
        return outcomes[0]
    pool.cancel()
    return Outcome("call", "timeout", None, "The time budget ran out", 0.0)
