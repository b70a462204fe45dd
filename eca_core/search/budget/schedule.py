"""The one place where a search with a time budget differs from a repeatable one."""

import math
from collections.abc import Collection, Iterable

from eca_core.pipeline import Configuration
from eca_core.search.budget.clock import Clock
from eca_core.search.budget.costs import Costs
from eca_core.search.budget.plateau import Plateau
from eca_core.search.settings import Options
from eca_core.search.trials import FAVOURITE, CrossValidation, Status, Trial, Trials

# A repeatable search proposes a candidate without waiting for the results of this many before it.
WINDOW = 64
# It judges costs as if its budget were this many seconds.
NOMINAL_BUDGET = 120.0
# A candidate may run for this share of the budget or, until one has finished, of the time left.
TIMEOUT_SHARE, FIRST_TIMEOUT_SHARE = 0.25, 0.4
# The favourite may run for this share of the time left, which leaves enough for its refit.
FAVOURITE_TIMEOUT_SHARE = 0.75
# At most this share of the budget is reserved for refitting the ensemble.
ENSEMBLE_SHARE = 0.15
# A refit may take this many times its estimate without running into overtime.
REFIT_SAFETY = 1.3
# A candidate whose refit takes more than this share would end the search by taking the lead.
REFIT_SHARE = 0.5
# The share of the time so far that may go into keeping the best pipeline fitted.
EARLY_REFIT_SHARE = 0.01


class Schedule:
    """A repeatable search: nothing depends on the clock or on the number of workers.

    Attributes
    ----------
    budget : float
        The seconds against which a candidate's cost is judged.
    reserve : float
        The seconds that are kept back for the refits.
    out_of_time : str
        The stop reason if every remaining candidate is too slow.
    """

    out_of_time = "exhausted"

    def __init__(
        self, clock: Clock, costs: Costs, trials: Trials, plateau: Plateau, options: Options
    ) -> None:
        self.clock, self.costs = clock, costs
        self._trials, self._plateau, self._options = trials, plateau, options
        self.budget = options.time_budget or (
            NOMINAL_BUDGET if options.preset.cost_aversion else math.inf
        )
        self.reserve = 0.0
        self._refits: dict[Trial, float] = {}

    @property
    def settled(self) -> bool:
        """Whether to stop, as more could only win by chance. A counted search never does."""
        return False

    @property
    def noise(self) -> float | None:
        """What the strategy is told of the fitness's noise."""
        return self._plateau.focus

    @property
    def search_left(self) -> float:
        """Seconds until the search must make way for the refits."""
        if self._trials.leader is None:
            return self.clock.overtime_left - 0.3
        return self.clock.budget - self.clock.searched - self.reserve

    @property
    def grace(self) -> float:
        """How long the search waits, past its end, for candidates that are still running."""
        return 0.15 + min(self.reserve / 3, 0.02 * self.clock.budget)

    def due(self, untold: Iterable[int], finished: Collection[int], asked: int) -> list[int]:
        """The results to take in before the next proposal, in order, once so many were `asked`."""
        return [number for number in untold if number < max(asked - WINDOW, asked // 2)]

    def waits_for_generations(self) -> bool:
        """Whether a generation must be evaluated completely before the next is bred."""
        return self._options.preset.synchronous

    def note(self, trial: Trial) -> None:
        """Learn from a trial that has been added to the trials."""
        self._plateau.note(trial)

    def affords_refit(self, seconds: float) -> bool:
        """Whether a candidate whose refit is estimated to take so long may take the lead."""
        return REFIT_SAFETY * seconds <= max(REFIT_SHARE * self.budget, self.reserve)

    def checked(
        self, configuration: Configuration, evaluation: CrossValidation, demanded: bool
    ) -> CrossValidation:
        """The evaluation, or a timeout if its folds show that it is too slow for all rows.

        A candidate that the user `demanded` may have all the time that is left for its refit.
        """
        return evaluation

    def affords_early_refit(self, seconds: float) -> bool:
        """Whether refits during the search may take this long in total."""
        return False

    def refit_seconds(self, trial: Trial) -> float:
        if trial not in self._refits:
            self._refits[trial] = self.costs.refit(trial.configuration, trial.evaluation)
        return self._refits[trial]

    def limits(self, is_favourite: bool = False) -> tuple[float, float]:
        """The seconds after which a candidate gives up between folds, and is killed."""
        own = FAVOURITE_TIMEOUT_SHARE * self.search_left if is_favourite else self._timeout()
        most = self._options.candidate_timeout or own
        # A killed worker must start again before any refit, so a candidate may run a little over.
        return min(most, self.search_left), min(most, self.search_left + self.grace)

    def _timeout(self) -> float:
        return math.inf


class TimedSchedule(Schedule):
    """A search with a budget: results are taken as they come, and measured times steer it."""

    out_of_time = "time_budget"

    def due(self, untold: Iterable[int], finished: Collection[int], asked: int) -> list[int]:
        return list(finished)

    @property
    def settled(self) -> bool:
        return self._plateau.reached

    def waits_for_generations(self) -> bool:
        return False

    def note(self, trial: Trial) -> None:
        self.costs.learn(trial.configuration, trial.evaluation)
        super().note(trial)
        if trial in self._trials.finalists:
            self._refits = {f: self.refit_seconds(f) for f in self._trials.finalists}
            winner, *others = self._refits.values()
            rest = self._trials.finalists[1:]
            winner += sum(self._refits[own] for own in rest if own.origin == FAVOURITE)
            models = len(self._options.panel_sizes) or 1
            members = min(models * self._options.ensemble_size - 1, len(others))
            ensemble = members * sum(others) / max(len(others), 1)
            self.reserve = (
                0.05 * (1 + models)
                + 0.004 * self.budget
                + REFIT_SAFETY * (winner + self.costs.shared_refit)
                + min(ensemble, ENSEMBLE_SHARE * self.budget)
            )

    def checked(
        self, configuration: Configuration, evaluation: CrossValidation, demanded: bool
    ) -> CrossValidation:
        # Only a candidate that takes the lead has to be refitted.
        rival = self._trials.rival_of(configuration) or self._trials.leader
        if evaluation.status != Status.OK or rival is None:
            return evaluation
        if evaluation.fitness < rival.evaluation.fitness:
            return evaluation
        seconds = self.costs.refit(configuration, evaluation)
        if self.affords_refit(seconds) or (demanded and REFIT_SAFETY * seconds <= self.clock.left):
            return evaluation
        cause = f"A fit on all rows would take about {seconds:.1f} s, too much of the time budget"
        return CrossValidation(
            Status.TIMEOUT, cause=cause, step="budget", step_seconds=evaluation.step_seconds
        )

    def affords_early_refit(self, seconds: float) -> bool:
        return seconds <= EARLY_REFIT_SHARE * self.clock.elapsed

    def _timeout(self) -> float:
        if (leader := self._trials.leader) is None:
            return FIRST_TIMEOUT_SHARE * max(self.clock.left, self.search_left)
        return max(TIMEOUT_SHARE * self.budget, 3 * leader.seconds)
