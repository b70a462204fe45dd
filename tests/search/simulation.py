"""A pool and a clock on simulated time, so that tests of the budget wait for nothing."""

import math
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from eca_core.estimator import base
from eca_core.execution import Outcome, Pool
from eca_core.search import run
from eca_core.search.budget.clock import Clock


class Job(NamedTuple):
    task: str
    learner: str | None
    start: float
    end: float
    timeout: float | None
    outcome: Outcome


class SimulatedPool(Pool):
    """Computes each task at once, and reports it after the time that `seconds` gives its learner.

    A refit takes as long as one fold. A learner with infinite seconds hangs.
    """

    def __init__(self, monkeypatch, seconds, workers=1):
        self.now, self.log, self._running = 0.0, [], []
        self._seconds, self._workers = seconds, workers
        monkeypatch.setattr(run, "open_pool", self._open)
        monkeypatch.setattr(base, "Clock", partial(Clock, now=lambda: self.now))

    def _open(self, problem, **_):
        self._problem = problem
        return self

    @property
    def slots(self):
        return self._workers

    def submit(self, key, function, *args, timeout=None, fit_seconds=0):
        task, folds, learner, seconds = function.__name__, len(self._problem.folds), None, 0.01
        if task == "evaluate":
            learner = args[0][0].learner.name
            timed = {"classifier": self._seconds[learner]}
            value = [replace(e, step_seconds=timed) for e in function(self._problem, *args[:2])]
            seconds = folds * self._seconds[learner]
        else:
            value = function(self._problem, *args)
        if task == "refit":
            learner = args[0].learner.name
            seconds = self._seconds[learner]
        outcome = Outcome(key, "ok", value, None, seconds)
        if timeout is not None and seconds > timeout:
            outcome = Outcome(key, "timeout", None, "TimeoutError", timeout)
        job = Job(task, learner, self.now, self.now + outcome.seconds, timeout, outcome)
        self._running.append(job)
        self.log.append(job)

    def collect(self, timeout=None):
        if self._running:
            patience = math.inf if timeout is None else max(timeout, 1e-3)
            self.now = min(self.now + patience, *(job.end for job in self._running))
        done = [job.outcome for job in self._running if job.end <= self.now]
        self._running = [job for job in self._running if job.end > self.now]
        return done

    def cancel(self):
        self._running = []

    def jobs(self, task):
        return [job for job in self.log if job.task == task]
