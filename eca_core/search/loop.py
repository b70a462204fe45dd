"""The loop of every search: ask for candidates, run them in a pool, and tell the results."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from eca_core.execution import Outcome, Pool
from eca_core.pipeline import Configuration
from eca_core.search.budget.admission import Admission
from eca_core.search.budget.clock import finite
from eca_core.search.budget.refits import Refits
from eca_core.search.budget.schedule import Schedule
from eca_core.search.evaluation.discarding import DiscardingRule
from eca_core.search.evaluation.tasks import evaluate
from eca_core.search.journal.file import Journal
from eca_core.search.space.proposals import Proposal, Proposer
from eca_core.search.trials import FAVOURITE, CrossValidation, Status, Trial, Trials

POLL_SECONDS = 0.5


@dataclass
class Search:
    """Runs proposals until a limit or the stopping rule ends the search.

    A proposal is one task for the pool. It gives an evaluation for each of its configurations,
    and the fittest of those becomes the candidate's trial.
    """

    proposer: Proposer
    admission: Admission
    discarding: Callable[[Configuration], DiscardingRule | None]
    schedule: Schedule
    refits: Refits
    pool: Pool
    journal: Journal
    trials: Trials
    max_evaluations: float = math.inf
    _asked: int = 0
    _untold: dict[int, Proposal] = field(default_factory=dict)
    _finished: dict[int, Trial] = field(default_factory=dict)

    def run(self, report: Callable[[int, Trial | None], None]) -> str:
        """Search, and `report` the number of trials and the leader. Returns the stop reason."""
        reason = None
        try:
            while True:
                while self._tell_due() and reason is None and self._busy < max(self.pool.slots, 1):
                    reason = self._stop_reason() or self._ask()
                report(len(self.trials.all) + len(self._finished), self.trials.leader)
                patience = self.schedule.search_left + self.schedule.grace
                if not self._busy:
                    break
                for outcome in self.pool.collect(min(POLL_SECONDS, max(patience, 0))):
                    self._receive(outcome)
                if patience < 0:
                    break
        except KeyboardInterrupt:
            reason = "interrupted"
        self._wind_up(reason)
        return reason or "time_budget"

    @property
    def _busy(self) -> int:
        return len(self._untold) - len(self._finished) + len(self.refits.running)

    def _stop_reason(self) -> str | None:
        if self._asked >= self.max_evaluations:
            return "max_evaluations"
        if self.schedule.search_left <= 0:
            return "time_budget"
        if self.admission.failures.fatal:
            return "failures"
        if self.schedule.settled:
            return "settled"
        return "converged" if self.proposer.strategy.converged else None

    def _ask(self) -> str | None:
        """Start one task, or return the reason why there is none."""
        if self.refits.start_early(self.trials.leader):
            return None
        proposal, replay = self.proposer.propose(self.admission.admits), self.journal.replay
        if proposal is None:
            return self.schedule.out_of_time if self.admission.too_costly else "exhausted"
        if replay.diverges(self._asked, proposal.configurations):
            self.proposer.withdraw(proposal)
            self._adopt(replay.take_rest())
            return None
        number = self._register(proposal)
        if known := replay.take(proposal.configurations):
            self._finished[number] = replace(known, number=number)
            return None
        first, is_favourite = proposal.configurations[0], proposal.origin == FAVOURITE
        rule = None if is_favourite or proposal.origin == "baseline" else self.discarding(first)
        give_up, kill = self.schedule.limits(is_favourite)
        self.pool.submit(
            number,
            evaluate,
            proposal.configurations,
            rule,
            give_up,
            timeout=finite(kill),
            fit_seconds=self.schedule.costs.refit(proposal.configurations[-1]),
        )
        return None

    def _register(self, proposal: Proposal) -> int:
        number, self._asked = self._asked, self._asked + 1
        self._untold[number] = proposal
        self.admission.started(proposal.configurations[0])
        return number

    def _adopt(self, earlier: Sequence[Trial]) -> None:
        """Take in trials of the journal that this search would not propose by itself."""
        for trial in earlier:
            number = self._register(self.proposer.adopt(trial.configuration, trial.origin))
            self._finished[number] = replace(trial, number=number)
            while self._untold and (first := next(iter(self._untold))) in self._finished:
                self._tell(first)

    def _receive(self, outcome: Outcome) -> None:
        if self.refits.receive(outcome):
            return
        configurations, origin, individual = self._untold[outcome.key]
        step = "budget" if outcome.status == "timeout" and self.schedule.search_left <= 0 else None
        evaluations = outcome.value or [
            CrossValidation(Status(outcome.status), cause=outcome.cause, step=step)
        ]
        best = max(range(len(evaluations)), key=lambda index: evaluations[index].fitness)
        demanded = configurations[0] in self.admission.demanded
        times = outcome.seconds, self.schedule.clock.searched
        trial = Trial(
            outcome.key,
            configurations[best],
            origin,
            individual.generation,
            self.schedule.checked(configurations[best], evaluations[best], demanded),
            *times,
        )
        self._finished[trial.number] = trial
        self.journal.append(trial)

    def _tell_due(self) -> bool:
        """Tell the results that the next proposal depends on. Returns whether all were there."""
        due = self.schedule.due(self._untold, self._finished, self._asked)
        is_complete = self.schedule.waits_for_generations() and self.proposer.strategy.waiting
        if is_complete or self.proposer.waits:
            due = list(self._untold)
        for number in due:
            if number not in self._finished:
                return False
            self._tell(number)
        return True

    def _tell(self, number: int) -> None:
        trial = self._finished.pop(number)
        self.trials.add(trial)
        self.proposer.tell(self._untold.pop(number), trial)
        self.admission.failures.note(trial.configuration, trial.evaluation)
        self.schedule.note(trial)
        self.proposer.strategy.noise = self.schedule.noise

    def _wind_up(self, reason: str | None) -> None:
        """End the tasks that are still running, and tell every result."""
        if self._busy:
            self.pool.cancel()
            self.refits.running.clear()
        for number in [n for n in self._untold if n not in self._finished]:
            if reason != "interrupted":
                self._receive(Outcome(number, "timeout", None, "The time budget ran out", 0.0))
        for number in sorted(self._finished):
            self._tell(number)
        if reason != "max_evaluations":
            self._untold.clear()
            self._adopt(self.journal.replay.take_rest())
