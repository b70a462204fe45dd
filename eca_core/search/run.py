"""One whole call: set the problem, survey it, search, and fit the winner and the ensemble."""

import math
import secrets
import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline
from threadpoolctl import threadpool_limits

from eca_core.execution import Outcome, Pool, open_pool
from eca_core.model.steps import seeded
from eca_core.numerics import Floats, Indices
from eca_core.search.clock import Clock, finite
from eca_core.search.configuration import Portfolio
from eca_core.search.ensemble import FLOOR, calibrate, choose_members, within_feature_limit
from eca_core.search.evaluation import view
from eca_core.search.fingerprints import fingerprints
from eca_core.search.folds import FoldPlan, make_folds
from eca_core.search.journal import Journal
from eca_core.search.loop import Search
from eca_core.search.objective import Objective
from eca_core.search.problem import Problem
from eca_core.search.progress import Progress
from eca_core.search.settings import Options
from eca_core.search.survey import Survey, survey
from eca_core.search.trials import Trial
from eca_core.tables import Encoding, MatchColumns, Table, TypeColumns

MOST_REPEATS = 3
# Up to this budget, the seconds that a new process takes for its imports are worth saving.
SHORT_BUDGET = 120
# Shares of the budget, after which the prior grows no more trees, and after which it is killed.
PRIOR_SHARE, PRIOR_TIMEOUT_SHARE = 0.03, 0.4
# After Ctrl-C, the ensemble gets this long to be fitted.
INTERRUPTED_SECONDS = 1.0
# A refit may take this many times the limit for one candidate's folds, as it has more rows.
REFIT_PATIENCE = 4


@dataclass(frozen=True)
class Task:
    """What the user asks to have learned, from checked data.

    `choices` holds, by kind, the arguments that `portfolio` was made from.
    """

    table: Table
    y: np.ndarray
    groups: Indices | None
    portfolio: Portfolio
    choices: dict[str, Any]
    first_step: Any
    scoring: Any
    cv: Any


@dataclass(frozen=True)
class Result:
    """What a search found.

    `members` are the ensemble's weights. `exponents` calibrate each member, and `exponent` what
    `combine` makes of them with `floor`. `pipelines` has the members and the winner. `plane` is
    what `view` gives for the winner, if there was time for it.
    """

    problem: Problem
    trials: list[Trial]
    winner: Trial
    members: dict[Trial, float]
    exponents: dict[Trial, float]
    floor: float
    exponent: float
    pipelines: dict[Trial, Pipeline]
    plane: Floats | None
    stop_reason: str


def run_search(task: Task, options: Options, start: float) -> Result:
    """Search within the budget, which counts from `start` on the monotonic clock."""
    clock = Clock(options.time_budget, start)
    with Journal(options.run_dir) as journal:
        problem = _set_problem(task, options, journal)
        limits = (options.time_budget, options.candidate_timeout, options.client)
        with open_pool(
            problem,
            workers=options.workers,
            isolated=limits != (None,) * 3 or options.memory_limit not in ("auto", None),
            memory_limit=options.memory_limit,
            client=options.client,
            hurried=clock.budget <= SHORT_BUDGET,
        ) as pool:
            with Progress(options, clock, problem.objective.name) as progress:
                found = _survey(problem, options, pool, clock)
                if not found.exceeds(options.max_features):
                    options = replace(options, max_features=None)
                search = Search(problem, found, options, pool, clock, journal)
                stop_reason = search.run(progress)
                progress(len(search.trials.all), search.trials.leader)
            return _finish(problem, search, stop_reason, options, pool, clock)


def _set_problem(task: Task, options: Options, journal: Journal) -> Problem:
    preset, rows = options.preset, len(task.y)
    if preset.sampled_rows and options.time_budget:
        rows = min(rows, round(preset.sampled_rows * math.sqrt(max(options.time_budget, 5))))
    repeats = 1 if task.cv is not None else max(1, min(MOST_REPEATS, preset.validated_rows // rows))
    seed = next(s for s in (options.seed, journal.seed, secrets.randbits(31)) if s is not None)
    folds = make_folds(task.cv, task.table, task.y, task.groups, FoldPlan(rows, repeats), seed)
    classes, codes = np.unique(task.y, return_inverse=True)
    objective = Objective(task.scoring, task.y, preset.fine_fitness)
    objective.check(task.y, folds)
    columns = TypeColumns() if task.first_step is None else MatchColumns()
    typed = columns.fit_transform(task.table)
    if isinstance(columns, TypeColumns):
        # A clone that is fitted on a few of the rows must give the columns the same types.
        columns.set_params(categorical=columns.categorical_)
    problem = Problem(
        columns=columns,
        rows=typed,
        table=task.table if objective.scorer else None,
        first_step=None if task.first_step is None else seeded(task.first_step, seed),
        y=task.y,
        classes=classes,
        codes=codes,
        groups=task.groups,
        folds=journal.folds or folds,
        portfolio=task.portfolio,
        objective=objective,
        holistic=options.switches.holistic_cv,
        seed=seed,
        cache_bytes=preset.cache_bytes,
    )
    if options.run_dir is not None:
        journal.begin(problem, fingerprints(task, options, folds, seed))
    return problem


def _survey(problem: Problem, options: Options, pool: Pool, clock: Clock) -> Survey:
    switches = options.switches
    if switches.importance_prior and switches.feature_selection:
        timeout = PRIOR_TIMEOUT_SHARE * max(clock.budget, 5)
        outcome = _call(pool, clock.overtime_left, timeout, survey, PRIOR_SHARE * clock.budget)
        if outcome.status == "ok":
            return outcome.value
        if problem.first_step is None:
            warnings.warn(f"The search goes on without its prior: {outcome.cause}", stacklevel=2)
    if problem.first_step is None:
        encoding = Encoding.learn(problem.rows, problem.columns.categorical_)
        return Survey(problem.rows.shape[1], len(encoding.source), None)
    outcome = _call(pool, clock.overtime_left, options.candidate_timeout or math.inf, survey, None)
    if outcome.status != "ok":
        raise ValueError(f"first_step could not be fitted: {outcome.cause}")
    return outcome.value


def _call(
    pool: Pool, patience: float, timeout: float, function: Callable[..., Any], *args: Any
) -> Outcome:
    """Run one task in the pool, and wait up to `patience` seconds for it."""
    pool.submit("call", function, *args, timeout=finite(timeout))
    if outcomes := pool.collect(finite(patience)):
        return outcomes[0]
    pool.cancel()
    return Outcome("call", "timeout", None, "The time budget ran out", 0.0)


def _finish(
    problem: Problem, search: Search, stop_reason: str, options: Options, pool: Pool, clock: Clock
) -> Result:
    refits, finalists = search.refits, search.trials.finalists
    timeout = REFIT_PATIENCE * (options.candidate_timeout or math.inf)
    members: dict[Trial, float] = {}
    plane = None
    try:
        for trial in finalists:
            refits.fit([trial], clock.overtime_left, timeout, all_=True)
            if trial in refits.fitted:
                break
        winner = _winner(search, stop_reason, clock)
        hurried = stop_reason == "interrupted"
        rivals = [winner, *(f for f in finalists if f is not winner and f not in refits.failed)]
        with threadpool_limits(1):
            eligible = within_feature_limit(rivals, options.max_features)
            members = choose_members(problem, eligible, options.ensemble_size)
        left = min(clock.left + 0.2, INTERRUPTED_SECONDS if hurried else math.inf)
        refits.fit(members, left, timeout, all_=False)
        patience = clock.left + 0.3
        if not hurried and 2 * winner.seconds / len(problem.folds) < patience:
            plane = _call(pool, patience, timeout, view, winner.configuration).value
    except KeyboardInterrupt:
        stop_reason = "interrupted"
        winner = _winner(search, stop_reason, clock)
    members = {t: weight for t, weight in members.items() if t in refits.fitted} or {winner: 1.0}
    members = {trial: weight / sum(members.values()) for trial, weight in members.items()}
    calibrated = options.ensemble_size > 1
    return Result(
        problem,
        sorted(search.trials.all, key=lambda trial: trial.number),
        winner,
        members,
        {trial: trial.evaluation.exponent if calibrated else 1.0 for trial in members},
        FLOOR if calibrated else 0.0,
        calibrate(problem, members) if calibrated else 1.0,
        refits.fitted,
        plane,
        stop_reason,
    )


def _winner(search: Search, stop_reason: str, clock: Clock) -> Trial:
    """The fittest candidate that could be fitted on all rows."""
    refits, trials = search.refits, search.trials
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
