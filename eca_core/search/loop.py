"""The search itself: propose, evaluate in a pool, learn, until something says stop."""

import math
from collections.abc import Callable

import numpy as np

from eca_core.execution import Outcome, Pool
from eca_core.search.bench import Bench
from eca_core.search.clock import Clock, finite
from eca_core.search.configuration import Configuration
from eca_core.search.costs import Costs
from eca_core.search.evaluation import Bar, Evaluation, evaluate
from eca_core.search.genotype import Genotype
from eca_core.search.journal import Journal
from eca_core.search.problem import Problem
from eca_core.search.proposals import Proposal, Proposer
from eca_core.search.refits import Refits
from eca_core.search.scheduler import Scheduler
from eca_core.search.settings import Options
from eca_core.search.survey import Survey
from eca_core.search.trials import Trial, Trials

# Without a clock, a candidate is proposed knowing all results but at most this many of the latest.
WINDOW = 64
POLL_SECONDS = 0.5


class Search:
    """Runs candidates in a pool.

    With a budget, each result is absorbed as it comes, and no worker waits. Without one, results
    are absorbed in order and at fixed points, so the outcome does not depend on the number of
    workers, and replaying a journal leads to the very same state.
    """

    def __init__(
        self,
        problem: Problem,
        survey: Survey,
        options: Options,
        pool: Pool,
        clock: Clock,
        journal: Journal,
    ) -> None:
        self._problem, self._options, self._pool = problem, options, pool
        self._clock, self._journal = clock, journal
        costs = Costs(problem, survey)
        self.trials = Trials()
        self._scheduler = Scheduler(clock, costs, self.trials, options, problem.seed)
        self.refits = Refits(pool, clock, self._scheduler)
        self._proposer = Proposer(
            problem, Genotype(problem, survey, costs, options), options.preset
        )
        self._bench = Bench(problem.portfolio)
        self._proposed = 0
        self._running: dict[int, Proposal] = {}
        self._finished: dict[int, tuple[Proposal, Trial]] = {}
        self._known: dict[Configuration, Trial] = {}
        self._journaled: set[int] = set()
        self._untried = {(m.kind, m.name) for m in problem.portfolio if m.named}
        self._bar: tuple[Trial | None, Bar | None] = None, None
        self._stop_reason: str | None = None
        self._too_dear = False

    def run(self, report: Callable[[int, Trial | None], None]) -> str:
        """Search, and `report` the number of candidates and the leader. Returns why it ended."""
        try:
            self._resume()
            while self._fill():
                patience = self._scheduler.search_left + self._scheduler.grace
                for outcome in self._pool.collect(min(POLL_SECONDS, max(patience, 0))):
                    self._receive(outcome)
                report(len(self.trials.all) + len(self._finished), self.trials.leader)
                if patience < 0:
                    self._stop_reason = self._stop_reason or "time_budget"
                    break
        except KeyboardInterrupt:
            self._stop_reason = "interrupted"
        if self._running or self.refits.running:
            self._pool.cancel()
            self.refits.running.clear()
        for number in sorted(self._finished):
            self._absorb(number)
        if self._stop_reason != "interrupted":
            for number in list(self._running):
                self._receive(Outcome(number, "timeout", None, "The time budget ran out", 0.0))
        return self._stop_reason or "time_budget"

    def _resume(self) -> None:
        earlier = self._journal.take_trials()
        if not any(trial.evaluation.status == "ok" for trial in earlier):
            # Nothing worked, so this call may bring more time or memory, or a mended plugin.
            earlier = []
        self._clock.earlier = max((trial.elapsed for trial in earlier), default=0.0)
        self._known = {trial.configuration: trial for trial in earlier}
        self._journaled = {trial.number for trial in earlier}
        if self._clock.timed:
            self._adopt_known()

    def _adopt_known(self) -> None:
        """Take in the journal's trials that this search will not propose by itself."""
        for trial in self._known.values():
            proposal = self._proposer.adopt(trial.configuration, trial.origin)
            trial.number = self._number(proposal)
            self._finished[trial.number] = proposal, trial
            while len(self.trials.all) in self._finished:
                self._absorb(len(self.trials.all))
        self._known, self._journaled = {}, set()

    def _fill(self) -> bool:
        """Give each free worker a candidate. Returns whether there is anything to wait for."""
        while (
            self._stop_reason is None
            and len(self._running) + len(self.refits.running) < max(self._pool.slots, 1)
            and self._caught_up()
        ):
            self._stop_reason = self._reason_to_stop()
            if self._stop_reason is None and not self.refits.insure(self.trials.leader):
                self._start_next()
        return bool(self._running or self.refits.running)

    def _caught_up(self) -> bool:
        """Absorb just the results that the next proposal depends on, if they are there."""
        if self._clock.timed:
            return True
        needed = max(self._proposed - WINDOW, self._proposed // 2)
        if self._proposer.strategy.waiting:
            needed = self._proposed
        while len(self.trials.all) < needed:
            if len(self.trials.all) not in self._finished:
                return False
            self._absorb(len(self.trials.all))
        return True

    def _reason_to_stop(self) -> str | None:
        if self._proposed >= (self._options.max_evaluations or math.inf):
            return "max_evaluations"
        if self._scheduler.search_left <= 0:
            return "time_budget"
        if self._bench.hopeless:
            return "failures"
        return "converged" if self._proposer.strategy.converged else None

    def _start_next(self) -> None:
        self._too_dear = False
        proposal = self._proposer.propose(self._admits)
        if proposal is None:
            self._stop_reason = (
                "time_budget" if self._too_dear and self._clock.timed else "exhausted"
            )
            return
        if self._proposed in self._journaled and proposal.configuration not in self._known:
            # The journal is from a timed search, or from another release or strategy.
            self._proposer.strategy.withdraw(proposal.individual)
            self._adopt_known()
            return
        number = self._number(proposal)
        if trial := self._known.pop(proposal.configuration, None):
            trial.number = number
            self._finished[number] = proposal, trial
            return
        bar = None if proposal.origin == "baseline" else self._current_bar()
        give_up, kill = self._scheduler.limits()
        self._running[number] = proposal
        self._pool.submit(
            number, evaluate, proposal.configuration, bar, give_up, timeout=finite(kill)
        )

    def _number(self, proposal: Proposal) -> int:
        self._untried -= {(kind, choice.name) for kind, choice in proposal.configuration.choices()}
        self._proposed += 1
        return self._proposed - 1

    def _admits(self, configuration: Configuration, origin: str) -> bool:
        if not self._bench.allows(configuration):
            return False
        owed = any((kind, c.name) in self._untried for kind, c in configuration.choices())
        admitted = self._scheduler.admits(configuration, origin, owed)
        self._too_dear |= not admitted
        return admitted

    def _current_bar(self) -> Bar | None:
        leader = self.trials.leader
        if leader is None or not self._options.switches.early_discarding:
            return None
        if self._bar[0] is not leader:
            self._bar = leader, _bar(leader.evaluation, self._problem, self._options.preset.margin)
        return self._bar[1]

    def _receive(self, outcome: Outcome) -> None:
        if self.refits.receive(outcome):
            return
        proposal = self._running.pop(outcome.key)
        evaluation = outcome.value or Evaluation(outcome.status, cause=outcome.cause)
        if evaluation.status == "timeout" and self._scheduler.search_left <= 0:
            evaluation.step = "budget"
        trial = Trial(
            outcome.key,
            proposal.configuration,
            proposal.origin,
            proposal.individual.generation,
            evaluation,
            outcome.seconds,
            self._clock.searched,
        )
        self._journal.append(trial)
        self._finished[trial.number] = proposal, trial
        if self._clock.timed:
            self._absorb(trial.number)

    def _absorb(self, number: int) -> None:
        proposal, trial = self._finished.pop(number)
        self.trials.add(trial)
        self._proposer.tell(proposal, trial.evaluation.fitness)
        self._bench.note(trial.configuration, trial.evaluation)
        self._scheduler.note(trial)


def _bar(leader: Evaluation, problem: Problem, margin: float | None) -> Bar:
    folds = len(problem.folds)
    if margin is None:
        return Bar((leader.fitness,) * folds, (0.0,) * folds)
    margins = margin / np.sqrt(np.cumsum([len(validation) for _, validation in problem.folds]))
    if not problem.objective.fine:
        # Such a score is coarser, or on a scale of its own; the leader's spread shows which.
        margins = np.maximum(margins, np.std(leader.scores) / np.sqrt(np.arange(1, folds + 1)))
    return Bar(tuple(leader.trace), tuple(margins.tolist()))
