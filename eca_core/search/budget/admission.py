"""Decides whether a proposed candidate is worth starting."""

import math
import statistics
from collections import deque

import numpy as np

from eca_core.pipeline import Configuration, Problem
from eca_core.search.budget.failures import Failures
from eca_core.search.budget.schedule import REFIT_SAFETY, Schedule
from eca_core.search.settings import Preset
from eca_core.search.trials import EVOLVED, FAVOURITE, Trials

# The largest shares of the budget for a starting pipeline, and for a plugin's imports.
STARTER_SHARE, STARTUP_SHARE = 0.2, 0.005
# The largest share of the time left for the favourite.
FAVOURITE_SHARE = 0.45
# A plugin that declares more memory than this is skipped, unless the user names it.
MOST_BYTES = 1.2e9
# A candidate's time is compared with the median of this many before it.
RECENT = 50


class Admission:
    """Skips candidates that are too slow or too large, or that use a plugin that keeps failing.

    Attributes
    ----------
    too_costly : bool
        Whether a candidate has been skipped for its cost since the last one was started.
    demanded : set of Configuration
        The first candidate of each plugin that the user named. It is admitted at any cost.
    """

    def __init__(
        self, problem: Problem, preset: Preset, schedule: Schedule, trials: Trials
    ) -> None:
        self.failures = Failures(problem.portfolio)
        self.too_costly = False
        self.demanded: set[Configuration] = set()
        self._first: Configuration | None = None
        self._preset, self._schedule, self._trials = preset, schedule, trials
        self._untried = {(m.kind, m.name) for m in problem.portfolio if m.named}
        self._recent: deque[float] = deque(maxlen=RECENT)
        self._rng = np.random.default_rng([problem.seed, 1])

    def admits(self, configuration: Configuration, origin: str) -> bool:
        if not self.failures.allows(configuration):
            return False
        if self._is_demanded(configuration):
            return True
        affordable = self._affordable(configuration, origin)
        self.too_costly |= not affordable
        return affordable

    def started(self, configuration: Configuration) -> None:
        if self._is_demanded(configuration):
            self.demanded.add(configuration)
        self._first = self._first or configuration
        self._untried -= {choice.member for _, choice in configuration.choices()}
        self.too_costly = False

    def _is_demanded(self, configuration: Configuration) -> bool:
        return any(choice.member in self._untried for _, choice in configuration.choices())

    def _incumbent(self) -> Configuration | None:
        """The leader or, until a result is told, the first candidate. None if all have failed."""
        if leader := self._trials.leader:
            return leader.configuration
        return None if self._trials.all else self._first

    def _affordable(self, configuration: Configuration, origin: str) -> bool:
        preset, schedule, costs = self._preset, self._schedule, self._schedule.costs
        cost, budget = costs.evaluation(configuration), schedule.budget
        if (incumbent := self._incumbent()) is None:
            return cost.seconds + cost.startup <= schedule.search_left
        if cost.memory > MOST_BYTES or math.isinf(budget):
            return cost.memory <= MOST_BYTES
        if cost.startup > budget * (STARTUP_SHARE if preset.cost_aversion else preset.cost_share):
            return False
        evolved = origin in EVOLVED
        if evolved and not self._is_sampled(cost.seconds):
            return False
        share = preset.cost_share if evolved else STARTER_SHARE
        if origin == FAVOURITE:
            share = FAVOURITE_SHARE * min(1, schedule.search_left / budget)
        if cost.seconds > max(share * budget, 1.5 * costs.evaluation(incumbent).seconds):
            return False
        if not schedule.affords_refit(refit := costs.refit(configuration)):
            return False
        unreserved = max(REFIT_SAFETY * refit - schedule.reserve, 0)
        return cost.seconds + unreserved <= schedule.search_left

    def _is_sampled(self, seconds: float) -> bool:
        """The slower a candidate is than the usual one, the lower is its chance."""
        self._recent.append(seconds)
        chance = (statistics.median(self._recent) / seconds) ** self._preset.cost_aversion
        return self._rng.random() < chance
