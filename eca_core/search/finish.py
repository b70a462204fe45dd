"""After the loop: fit the winner and the ensemble on all rows, within the budget."""

import math
import warnings
from dataclasses import dataclass

import numpy as np
from sklearn.pipeline import Pipeline

from eca_core.global_state import limiting_threads
from eca_core.numerics import Floats, Indices
from eca_core.search.budget.clock import Clock
from eca_core.search.budget.refits import Refits, call
from eca_core.search.ensemble.members import choose_members
from eca_core.search.evaluation.problem import Problem
from eca_core.search.evaluation.tasks import view
from eca_core.search.loop import Search
from eca_core.search.settings import Options
from eca_core.search.trials import Trial, Trials
from eca_core.targets import Blend

# After Ctrl-C, the ensemble gets this long to be fitted.
INTERRUPTED_SECONDS = 1.0
# A refit may take this many times the limit for one candidate's folds, as it has more rows.
REFIT_PATIENCE = 4


@dataclass(frozen=True)
class Result:
    """What a search found.

    `blend` combines the `members`. `pipelines` has those and the winner. `plane` is what `view`
    gives for the winner, if there was time for it.
    """

    problem: Problem
    trials: list[Trial]
    winner: Trial
    members: list[Trial]
    blend: Blend
    pipelines: dict[Trial, Pipeline]
    plane: Floats | None
    stop_reason: str

    @property
    def rows(self) -> Indices:
        """The row that each of `out_of_fold` is for."""
        return self.problem.validated

    @property
    def out_of_fold(self) -> Floats:
        """The weighted mean of the members' out-of-fold predictions."""
        predictions = (np.asarray(member.evaluation.predictions) for member in self.members)
        return self.problem.target.mean(predictions, self.blend.weights)


def finish(problem: Problem, search: Search, stop_reason: str, options: Options) -> Result:
    refits, trials, clock = search.refits, search.trials, search.schedule.clock
    timeout = REFIT_PATIENCE * (options.candidate_timeout or math.inf)
    members: dict[Trial, float] = {}
    plane = None
    try:
        for trial in trials.finalists:
            refits.fit([trial], clock.overtime_left, timeout, all_=True)
            if trial in refits.fitted:
                break
        winner, hurried = _winner(refits, trials, stop_reason, clock), stop_reason == "interrupted"
        others = (f for f in trials.finalists if f is not winner and f not in refits.failed)
        with limiting_threads(1):
            members = choose_members(problem, [winner, *others], options)
        left = min(clock.left + 0.2, INTERRUPTED_SECONDS if hurried else math.inf)
        refits.fit(members, left, timeout, all_=False)
        patience = clock.left + 0.3
        if not hurried and 2 * winner.seconds / len(problem.folds) < patience:
            plane = call(search.pool, patience, timeout, view, winner.configuration).value
    except KeyboardInterrupt:
        stop_reason = "interrupted"
        winner = _winner(refits, trials, stop_reason, clock)
    members = {t: weight for t, weight in members.items() if t in refits.fitted} or {winner: 1.0}
    blend = _blend(problem, members) if options.ensemble_size > 1 else Blend()
    history = sorted(trials.all, key=lambda trial: trial.number)
    return Result(problem, history, winner, list(members), blend, refits.fitted, plane, stop_reason)


def _blend(problem: Problem, members: dict[Trial, float]) -> Blend:
    weights = [weight / sum(members.values()) for weight in members.values()]
    blend = Blend(weights, [trial.evaluation.exponent for trial in members])
    predictions = [np.asarray(trial.evaluation.predictions) for trial in members]
    return problem.target.fit_blend(blend, predictions, problem.validated)


def _winner(refits: Refits, trials: Trials, stop_reason: str, clock: Clock) -> Trial:
    """The fittest candidate that could be fitted on all rows."""
    if refits.fitted:
        winner = min(refits.fitted, key=lambda trial: trial.rank)
        if trials.leader is not None and winner is not trials.leader:
            cause = refits.failed.get(trials.leader, "there was no time left")
            warnings.warn(
                f"The best candidate could not be fitted on all rows ({cause}), so candidate "
                f"{winner.number} takes its place.",
                stacklevel=2,
            )
        return winner
    if stop_reason == "interrupted":
        raise KeyboardInterrupt
    if refits.failed:
        cause = next(iter(refits.failed.values()))
        raise RuntimeError(
            f"No candidate could be fitted on all rows. The best failed with: {cause}"
        )
    if trials.leader is None and any(trial.evaluation.step != "budget" for trial in trials.all):
        raise RuntimeError(trials.why_none_finished())
    raise RuntimeError(
        f"No candidate could be finished within time_budget={clock.budget:g} seconds and "
        "candidate_timeout. Allow more time, or choose cheaper plugins."
    )
