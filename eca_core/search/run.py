"""One whole call: set the problem, inspect its features, search, and finish."""

import math
import secrets
import warnings
from dataclasses import replace
from functools import partial
from numbers import Integral
from typing import Any

from eca_core.execution import Outcome, Pool, open_pool
from eca_core.pipeline import Configuration, Problem
from eca_core.pipeline.declarations import Declarations
from eca_core.pipeline.subsets import Features
from eca_core.search.budget.admission import Admission
from eca_core.search.budget.clock import Clock
from eca_core.search.budget.costs import Costs
from eca_core.search.budget.plateau import Plateau
from eca_core.search.budget.refits import Refits, call
from eca_core.search.budget.schedule import Schedule, TimedSchedule
from eca_core.search.evaluation.discarding import RULES, DiscardingRule
from eca_core.search.finish import SearchResult, finish
from eca_core.search.journal.file import Journal
from eca_core.search.journal.fingerprints import digest_of, fingerprints
from eca_core.search.loop import Search
from eca_core.search.progress import Progress
from eca_core.search.settings import Options, SearchRequest
from eca_core.search.space.early import is_taken_as_given
from eca_core.search.space.fair import FairProposer, in_small_steps
from eca_core.search.space.genotype import Genotype
from eca_core.search.space.prior import inspect_features
from eca_core.search.space.proposals import Proposer
from eca_core.search.space.readings import with_settled_reading
from eca_core.search.space.start import start_for
from eca_core.search.trials import Trials
from eca_core.tables import Encoding, Table
from eca_core.targets import Fold, FoldPlan, Target

# Up to this budget, the seconds that a new process takes for its imports are worth saving.
SHORT_BUDGET = 120
# Shares of the budget, after which the prior grows no more trees, and after which it is killed.
PRIOR_SHARE, PRIOR_TIMEOUT_SHARE = 0.03, 0.4
FEWEST_TRAINING_ROWS = 2


def run_search(request: SearchRequest, options: Options, clock: Clock) -> list[SearchResult]:
    """Search within the clock's budget. There is one result, or one for each size of panel."""
    with Journal(options.run_dir) as journal:
        problem = _set_problem(request, options, journal)
        guards = (options.time_budget, options.candidate_timeout, options.client)
        with open_pool(
            problem,
            workers=options.workers,
            isolated=guards != (None,) * 3 or options.memory_limit not in ("auto", None),
            memory_limit=options.memory_limit,
            client=options.client,
            may_fork=clock.budget <= SHORT_BUDGET,
        ) as pool:
            with Progress(options, clock, problem.target.scoring) as progress:
                features = _inspect(problem, options, pool, clock)
                options = _within(features, options)
                clock.earlier = journal.replay.elapsed
                search = _assemble(problem, features, options, pool, clock, journal)
                stop_reason = search.run(progress)
                progress(len(search.trials.all), search.trials.leader)
            smallest = min(
                (f.configuration.subset.size for f in search.trials.finalists), default=0
            )
            limits: list[int | None] = [size for size in options.panel_sizes if size >= smallest]
            return [
                finish(problem, search, stop_reason, replace(options, max_features=limit))
                for limit in limits or [options.max_features]
            ]


def _set_problem(request: SearchRequest, options: Options, journal: Journal) -> Problem:
    preset = options.preset
    seed = next(s for s in (options.seed, journal.seed, secrets.randbits(31)) if s is not None)
    pose = partial(
        Problem.of,
        first_step=request.first_step,
        seed=seed,
        structure=options.structure,
        always_use=options.always_use,
        portfolio=request.portfolio,
        own_folds=isinstance(request.cv, Integral | None),
        holistic=options.switches.holistic_cv,
        refined=preset.fine_fitness,
    )
    problem = pose(request.typed, target=request.target)
    if options.run_dir is not None:
        journal.check(known := fingerprints(request, options, seed))
    review = journal.review(len(request.table))
    review = review or problem.reviewer(request.typed).review(options.keep_rows)
    if journal.folds and journal.ids is None:
        early = replace(problem, folds=journal.folds, review=review)
        if not is_taken_as_given(request.table, early, options):
            journal.start_anew()
    table, target = review.apply(request.table, request.target)
    if table is not request.table:
        problem = pose(table, target=target)
    if journal.ids not in (None, list(problem.columns.ids_)):
        journal.start_anew()
    cv = review.cv_within(request.cv, request.table, request.target)
    folds = _draw_folds(cv, table, target, options, seed)
    problem = replace(problem, target=target, folds=journal.folds or folds, review=review)
    problem = with_settled_reading(problem, options)
    if options.run_dir is not None:
        known["folds (cv)"] = digest_of(request.cv if problem.own_folds else folds)
        journal.begin(problem, known)
    return problem


def _draw_folds(cv: Any, table: Table, target: Target, options: Options, seed: int) -> list[Fold]:
    rows, share = len(table), options.preset.sampled_rows
    if share and options.time_budget:
        rows = min(rows, round(share * math.sqrt(max(options.time_budget, 5))))
    folds = target.draw_folds(cv, table, FoldPlan(rows), seed)
    if (fewest := min(len(train) for train, _ in folds)) < FEWEST_TRAINING_ROWS:
        raise ValueError(
            f"The rows are too few: of the table's {len(table)} samples, a fold would train on "
            f"{fewest}. Give more rows."
        )
    target.check_scorer(folds, table=table)
    return folds


def _inspect(problem: Problem, options: Options, pool: Pool, clock: Clock) -> Features:
    most, switches = options.preset.masked_features, options.switches
    known = problem.first_step is None

    def inspect(timeout: float, prior_seconds: float | None) -> Outcome:
        return call(pool, clock.overtime_left, timeout, inspect_features, prior_seconds, most)

    too_wide = known and problem.rows.shape[1] > most
    if switches.importance_prior and switches.feature_selection and not too_wide:
        outcome = inspect(PRIOR_TIMEOUT_SHARE * max(clock.budget, 5), PRIOR_SHARE * clock.budget)
        if outcome.status == "ok":
            return outcome.value
        if known:
            warnings.warn(f"The search goes on without its prior: {outcome.cause}", stacklevel=2)
    if known and not problem.has_categories:
        return Features(problem.rows.shape[1], problem.rows.shape[1], None)
    if known:
        encoding = Encoding.learn(problem.rows, problem.columns.categorical_, problem.target.y)
        return Features(problem.rows.shape[1], len(encoding.source), None)
    outcome = inspect(options.candidate_timeout or math.inf, None)
    if outcome.status != "ok":
        raise ValueError(f"first_step could not be fitted: {outcome.cause}")
    return outcome.value


def _within(features: Features, options: Options) -> Options:
    """Without the limits on features that the table itself keeps to."""
    if features.exceeds(options.max_features):
        return options
    sizes = {min(size, features.count - len(options.always_use)) for size in options.panel_sizes}
    return replace(options, max_features=None, panel_sizes=tuple(sorted(sizes)))


def _assemble(
    problem: Problem,
    features: Features,
    options: Options,
    pool: Pool,
    clock: Clock,
    journal: Journal,
) -> Search:
    if contender := problem.portfolio.contender:
        options = in_small_steps(options)
    trials, preset = Trials(options.panel_size), options.preset
    declared, start = Declarations(problem, features), start_for(problem, features.count, options)
    genotype = Genotype(declared, options, start)
    costs = Costs(declared, genotype.path)
    kind = TimedSchedule if options.time_budget else Schedule
    schedule = kind(clock, costs, trials, Plateau(problem, options), options)

    def discarding(configuration: Configuration) -> DiscardingRule | None:
        rival = trials.rival_of(configuration) if options.switches.early_discarding else None
        return RULES[preset.discarding](rival.evaluation, problem) if rival else None

    admission = Admission(problem, preset, schedule, trials)
    return Search(
        proposer=FairProposer(declared, genotype, options, start, contender, admission.failures)
        if contender
        else Proposer(problem, genotype, options, start),
        admission=admission,
        discarding=discarding,
        schedule=schedule,
        refits=Refits(pool, schedule),
        pool=pool,
        journal=journal,
        trials=trials,
        max_evaluations=options.max_evaluations or math.inf,
    )
