"""Runs a study's baseline: one learner, tuned by a grid search on the user's kind of folds."""

import time
from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import Any, cast

import numpy as np
from sklearn.model_selection import ParameterGrid

from eca_core.analysis.results.kinds import chain_text
from eca_core.analysis.runs.experiment import RARE_CLASSES, Experiment, cpu_seconds
from eca_core.analysis.study.variants import GridBaseline
from eca_core.estimator.operating import point_of
from eca_core.execution import open_pool
from eca_core.global_state import ignoring_warnings, limiting_threads
from eca_core.model.steps import features_read
from eca_core.pipeline import Configuration, Portfolio, Problem
from eca_core.pipeline.chain import Chain, fitting, refit
from eca_core.pipeline.portfolio import Choice
from eca_core.pipeline.stages import PREPROCESS, PRETREAT, SELECT, stages_for
from eca_core.pipeline.subsets import Subset
from eca_core.registry import Kind, resolve_portfolio
from eca_core.search.evaluation.tasks import evaluate
from eca_core.search.journal.runs import Record
from eca_core.search.settings import Options
from eca_core.tables import TypedTable
from eca_core.tables.messages import collecting_data_warnings
from eca_core.targets import Classes, Fold, FoldPlan


def run_baseline(experiment: Experiment, baseline: GridBaseline, split: Fold, seed: int) -> Record:
    """What `Experiment.search` records, for a grid search with the user's first step and scorer."""
    start, cpu, options = time.monotonic(), cpu_seconds(), experiment.options
    problem = _problem(experiment, split, seed)
    scores = _scores(problem, list(_grid(problem, baseline)), options)
    best = max(scores, key=lambda own: np.nan_to_num(scores[own], nan=-np.inf))
    with limiting_threads(1):
        model, threshold = refit(problem, best), _threshold(experiment, problem, best)
    seconds, cpu = time.monotonic() - start, cpu_seconds() - cpu
    return {
        "cv_score": float(scores[best]),
        "test_score": experiment.test(model, experiment.rows, split[1], threshold)[1],
        "seconds": seconds,
        "cpu_seconds": None if options.client else cpu,
        "candidates": len(scores),
        "first_failed": None,
        "stop_reason": "grid",
        "n_features": len(features_read(model)),
        "pretreatments": chain_text(step.name for step in best.settings.get(PRETREAT, ())),
        "preprocessor": best.settings[PREPROCESS].name,
        "transform": "identity",
        problem.target.learner: baseline.name,
        "train_rows": len(split[0]),
        "test_rows": len(split[1]),
    }


def _problem(experiment: Experiment, split: Fold, seed: int) -> Problem:
    train, search = experiment.rows.take(split[0]), experiment.estimator
    target, plan = experiment.target_of(train), FoldPlan(len(train.y))
    typed = TypedTable(train.X, (), target.groups, target.y, unused=experiment.typed.unused)
    with ignoring_warnings(message=RARE_CLASSES), collecting_data_warnings():
        return Problem.of(
            *(typed, search.first_step, target, seed, experiment.options.structure),
            portfolio=Portfolio(target.learner),
            folds=target.draw_folds(experiment.splitter(search.cv), train.X, plan, seed),
        )


def _grid(problem: Problem, baseline: GridBaseline) -> Iterator[list[Configuration]]:
    """The pipelines, whose plugins join the portfolio. Each list is one path."""

    def choice(kind: Kind, plugin: Any, params: Any = ()) -> Choice:
        (member,) = resolve_portfolio(kind, [plugin])
        # Without a space, a choice holds the hyperparameters' own values.
        problem.portfolio.members[kind].setdefault(member.name, replace(member, space={}))
        return Choice(kind, member.name, tuple(dict(params).items()))

    kind, grid = problem.target.learner, dict(baseline.grid)
    learner = choice(kind, baseline.name if baseline.estimator is None else baseline.estimator)
    along: list[dict[str, Any]] = [{}]
    if (
        path := problem.portfolio[learner].prototype.path
    ) in grid and not problem.target.needs_model:
        along = [{path: value} for value in grid.pop(path)]
    chains = baseline.pretreatments.get(problem.structure.kind, [[]])
    for chain, preprocessor in product(chains, baseline.preprocessors):
        head = {
            PRETREAT: tuple(choice("preprocessor", *step) for step in chain) or None,
            SELECT: Subset(problem.rows.shape[1]),
            PREPROCESS: choice("preprocessor", preprocessor),
        }
        for others in ParameterGrid(grid):
            learners = (learner._replace(codes=tuple((others | own).items())) for own in along)
            yield [Configuration.of(head | {stages_for(kind)[-1]: own}) for own in learners]


def _scores(
    problem: Problem, paths: list[list[Configuration]], options: Options
) -> dict[Configuration, float]:
    """The cross-validated scores in the grid's order, with NaN for a pipeline that failed."""
    scores = {configuration: np.nan for path in paths for configuration in path}
    where = {"workers": options.workers, "client": options.client}
    with open_pool(problem, isolated=False, memory_limit=options.memory_limit, **where) as pool:
        for number, path in enumerate(paths):
            pool.submit(number, evaluate, path)
        left = len(paths)
        while left:
            for outcome in pool.collect():
                left -= 1
                results = (evaluation.score for evaluation in outcome.value or ())
                scores.update(zip(paths[outcome.key], results, strict=False))
    return scores


def _threshold(experiment: Experiment, problem: Problem, best: Configuration) -> float | None:
    """That which reaches the search's sensitivity or specificity out of fold, if it has one."""
    if (point := point_of(experiment.estimator.get_params(deep=False), problem.target)) is None:
        return None
    with fitting(problem):
        held_out = np.vstack([Chain(problem, fold).fit(best) for fold in range(len(problem.folds))])
    output, _ = cast(Classes, problem.target).operating_at(point, held_out, problem.validated)
    return output.threshold
