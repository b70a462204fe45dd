"""Shares out the time: which candidates are worth starting, for how long, and when to stop."""

import math
import statistics
from collections import deque

import numpy as np

from eca_core.search.clock import Clock
from eca_core.search.configuration import Configuration
from eca_core.search.costs import Costs
from eca_core.search.settings import Options
from eca_core.search.trials import Trial, Trials

# Shares of the budget: the most for a starter, for start-up, and for a candidate once it runs.
STARTER_SHARE, STARTUP_SHARE, TIMEOUT_SHARE = 0.2, 0.005, 0.25
# Until a candidate has finished, each may take this share of the time that is left.
FIRST_TIMEOUT_SHARE = 0.4
# Kept back for refitting the ensemble, at most.
ENSEMBLE_SHARE = 0.15
# A candidate whose refit takes more than this share would end the search by taking the lead.
REFIT_SHARE = 0.5
# A refit may take this many times its estimate without running into overtime.
REFIT_SAFETY = 1.3
# Without a budget, costs are judged as if it were this many seconds.
NOMINAL_BUDGET = 120.0
# The declared memory above which a plugin gets no turn unless the user names it.
MOST_BYTES = 1.2e9
# A candidate is judged dear or cheap beside this many before it.
RECENT = 50


class Scheduler:
    """Without a budget, nothing here reads the clock, so the search can be repeated."""

    def __init__(
        self, clock: Clock, costs: Costs, trials: Trials, options: Options, seed: int
    ) -> None:
        self._clock, self._costs, self._trials, self._options = clock, costs, trials, options
        self._refits: dict[Trial, float] = {}
        self._reserve = 0.0
        self._recent: deque[float] = deque(maxlen=RECENT)
        self._rng = np.random.default_rng([seed, 1])

    @property
    def search_left(self) -> float:
        """Seconds until the search must make way for the refits."""
        if self._trials.leader is None:
            return self._clock.overtime_left - 0.3
        return self._clock.budget - self._clock.searched - self._reserve

    def refit_seconds(self, trial: Trial) -> float:
        if trial not in self._refits:
            self._refits[trial] = self._costs.refit(trial.configuration, trial.evaluation)
        return self._refits[trial]

    def note(self, trial: Trial) -> None:
        """Learn from a trial that has been added to the trials."""
        if not self._clock.timed:
            return
        self._costs.learn(trial.configuration, trial.evaluation)
        if trial in self._trials.finalists:
            self._refits = {f: self.refit_seconds(f) for f in self._trials.finalists}
            winner, *others = self._refits.values()
            members = min(self._options.ensemble_size - 1, len(others))
            ensemble = members * sum(others) / max(len(others), 1)
            self._reserve = (
                0.1
                + 0.004 * self._clock.budget
                + REFIT_SAFETY * (winner + self._costs.shared_refit)
                + min(ensemble, ENSEMBLE_SHARE * self._clock.budget)
            )

    def admits(self, configuration: Configuration, origin: str, named: bool) -> bool:
        """Whether a candidate is worth its cost. `named` ones have a turn that the user is owed."""
        preset, leader = self._options.preset, self._trials.leader
        if named:
            return True
        cost = self._costs.evaluation(configuration)
        if cost.memory > MOST_BYTES and leader is not None:
            return False
        if not self._clock.timed and preset.favorites is None:
            return True
        if leader is None:
            return cost.seconds + cost.startup <= self.search_left
        budget = self._clock.budget if self._clock.timed else NOMINAL_BUDGET
        if cost.startup > budget * (STARTUP_SHARE if preset.favorites else preset.cost_share):
            return False
        bred = origin in ("random", "offspring")
        if bred and not self._wins_turn(cost.seconds):
            return False
        share = preset.cost_share if bred else STARTER_SHARE
        like_leader = 1.5 * self._costs.evaluation(leader.configuration).seconds
        if cost.seconds > max(share * budget, like_leader):
            return False
        refit = REFIT_SAFETY * self._costs.refit(configuration)
        if refit > max(REFIT_SHARE * budget, self._reserve):
            return False
        return cost.seconds + max(refit - self._reserve, 0) <= self.search_left

    def _wins_turn(self, seconds: float) -> bool:
        """A lottery in which the chance falls as a candidate costs more than is usual."""
        self._recent.append(seconds)
        chance = (statistics.median(self._recent) / seconds) ** self._options.preset.thrift
        return self._rng.random() < chance

    def limits(self) -> tuple[float, float]:
        """After how many seconds a candidate gives up between folds, and is killed."""
        given, leader = self._options.candidate_timeout, self._trials.leader
        if given is not None or not self._clock.timed:
            most = given or math.inf
        elif leader is None:
            most = FIRST_TIMEOUT_SHARE * max(self._clock.left, self.search_left)
        else:
            most = max(TIMEOUT_SHARE * self._clock.budget, 3 * leader.seconds)
        # A worker that is killed must start again before any refit, so one may run a little over.
        return min(most, self.search_left), min(most, self.search_left + self.grace)

    @property
    def grace(self) -> float:
        """How long the search waits, past its end, for candidates that are still running."""
        return 0.15 + min(self._reserve / 3, 0.02 * self._clock.budget)
