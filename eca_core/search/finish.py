"""After the loop: fit the winner and the ensemble on all rows, within the budget."""

import math
import warnings
from collections.abc import Sequence
from dataclasses import dataclass

from sklearn.pipeline import Pipeline

from eca_core.global_state import limiting_threads
from eca_core.numerics import Floats
from eca_core.pipeline import Problem
from eca_core.search.budget.refits import call
from eca_core.search.ensemble.selection import Weighing
from eca_core.search.evaluation.tasks import embed
from eca_core.search.fresh_folds import judge_afresh
from eca_core.search.loop import Search
from eca_core.search.settings import Options
from eca_core.search.trials import Trial

# After Ctrl-C, the ensemble gets this long to be fitted, and a prompt winner this long.
INTERRUPTED_SECONDS, PROMPT_SECONDS = 1.0, 10.0
# A refit may take this many times the limit for one candidate's folds, as it has more rows.
REFIT_PATIENCE = 4


@dataclass(frozen=True)
class SearchResult:
    """What a search found.

    `pipelines` has the winner and the members of the `selection`. `embedding` is what `embed` gives
    for the winner, if there was time for it.
    """

    problem: Problem
    options: Options
    trials: list[Trial]
    winner: Trial
    selection: Weighing
    pipelines: dict[Trial, Pipeline]
    embedding: Floats | None
    stop_reason: str


def finish(problem: Problem, search: Search, stop_reason: str, options: Options) -> SearchResult:
    """The model from those finalists that keep to the limit on features in `options`."""
    refits, clock, limit = search.refits, search.schedule.clock, options.max_features or math.inf
    timeout = REFIT_PATIENCE * (options.candidate_timeout or math.inf)
    finalists = [f for f in search.trials.finalists if f.configuration.subset.size <= limit]
    selection, embedding, interrupted = None, None, stop_reason == "interrupted"
    try:
        for trial in _prompt_first(finalists, search) if interrupted else finalists:
            refits.fit([trial], clock.overtime_left, timeout, skip_slow=False)
            if trial in refits.fitted:
                break
        winner = _winner(search, finalists, stop_reason)
        usable = [winner, *(f for f in finalists if f is not winner and f not in refits.failed)]
        with limiting_threads(1):
            selection = Weighing(problem, usable, search.trials, options)
            is_blend = options.ensemble_size > 1 and not options.panel_sizes
            if stop_reason == "settled" and problem.has_few_rows and is_blend:
                selection = judge_afresh(selection, search)
        left = min(clock.left + 0.2, INTERRUPTED_SECONDS if interrupted else math.inf)
        refits.fit(selection.members, left, timeout, skip_slow=True)
        patience = clock.left + 0.3
        if not interrupted and 2 * winner.seconds / len(problem.folds) < patience:
            best, seconds = winner.configuration, search.schedule.costs.refit(winner.configuration)
            embedding = call(search.pool, patience, timeout, embed, best, fit_seconds=seconds).value
    except KeyboardInterrupt:
        stop_reason = "interrupted"
        winner = _winner(search, finalists, stop_reason)
    with limiting_threads(1):
        selection = selection or Weighing(problem, [winner], search.trials, options)
        selection.conclude(fitted=refits.fitted)
    history = sorted(search.trials.all, key=lambda trial: trial.number)
    pipelines = {trial: refits.fitted[trial] for trial in (winner, *selection.members)}
    return SearchResult(
        problem, options, history, winner, selection, pipelines, embedding, stop_reason
    )


def _prompt_first(finalists: Sequence[Trial], search: Search) -> list[Trial]:
    """The finalists, with those last for whose refit a user would have to wait long."""
    fitted, seconds = search.refits.fitted, search.schedule.refit_seconds
    return sorted(finalists, key=lambda f: f not in fitted and seconds(f) > PROMPT_SECONDS)


def _winner(search: Search, finalists: Sequence[Trial], stop_reason: str) -> Trial:
    """The fittest candidate that could be fitted on all rows."""
    refits, trials, interrupted = search.refits, search.trials, stop_reason == "interrupted"
    if winner := next((trial for trial in finalists if trial in refits.fitted), None):
        if winner is not finalists[0]:
            lack = "it is too slow for a prompt stop" if interrupted else "there was no time left"
            cause = refits.failed.get(finalists[0], lack)
            warnings.warn(
                f"The best candidate could not be fitted on all rows ({cause}), so candidate "
                f"{winner.number} takes its place.",
                stacklevel=2,
            )
        return winner
    if interrupted:
        raise KeyboardInterrupt
    if refits.failed:
        cause = next(iter(refits.failed.values()))
        raise RuntimeError(
            f"No candidate could be fitted on all rows. The best failed with: {cause}"
        )
    if trials.leader is None and any(trial.evaluation.step != "budget" for trial in trials.all):
        raise RuntimeError(trials.why_none_finished())
    raise RuntimeError(
        f"No candidate could be finished within time_budget={search.schedule.clock.budget:g} "
        "seconds and candidate_timeout. Allow more time, or choose cheaper plugins."
    )
