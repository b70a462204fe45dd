"""Turns what a search found into the record of a fitted model."""

import copy
from dataclasses import replace
from functools import singledispatch
from typing import Any

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from eca_core.estimator.arguments import Arguments
from eca_core.estimator.training import summaries_of
from eca_core.model.counts import HOW_TO_MEASURE
from eca_core.model.features import split_at_features
from eca_core.model.fitted import FittedModel, RunInfo, SearchLimits
from eca_core.model.steps import feature_names, features_read
from eca_core.pipeline import Portfolio, as_plain, history_fields, member_data
from eca_core.review.weights import NO_WEIGHT
from eca_core.search.budget.clock import Clock
from eca_core.search.finish import SearchResult
from eca_core.search.trials import FAVOURITE, Trial
from eca_core.storage.packages import library_versions
from eca_core.targets import Target
from eca_core.targets.naming import target_name


def record_of(result: SearchResult, arguments: Arguments, y: Any, seconds: float) -> FittedModel:
    """The model that a search for the labels `y` found in `seconds`, with these `arguments`."""
    problem, winner, portfolio = result.problem, result.winner, result.problem.portfolio
    members, kept, features = result.selection.members, problem.review.kept, features_of(result)
    # Each pipeline came from a worker with its own first step, and panels share their pipelines.
    columns = copy.copy(problem.columns)
    pipelines = {
        trial: Pipeline([("columns", columns), *pipeline.steps[1:]])
        for trial, pipeline in result.pipelines.items()
    }
    summaries = summaries_of(problem, pipelines[winner], features)
    columns.require(features)
    history = pd.DataFrame(_history_row(trial, portfolio) for trial in result.trials)
    history = history.astype({"n_components": "Int64"}).set_index("candidate")
    baselines = history[history["baseline"] & (history["status"] == "ok")]
    baselines = baselines.sort_values("score", ascending=False, kind="stable")
    record = FittedModel(
        columns=columns,
        structure=problem.structure.kind,
        selected_features=features,
        pipelines=[pipelines[trial] for trial in members],
        members=pd.DataFrame(
            {
                "weight": weight,
                "candidate": trial.number,
                "pipeline": portfolio.in_words(trial.configuration),
                "score": trial.evaluation.score,
            }
            for trial, weight in members.items()
        ),
        recipe=_recipe(result),
        joint_share=result.selection.joint_share,
        has_favourite=any(trial.origin == FAVOURITE for trial in members),
        best_pipeline=pipelines[winner],
        best_config=member_data(winner.configuration, pipelines[winner], portfolio),
        best_score=winner.evaluation.score,
        corrected_score=result.selection.correction.score,
        corrected_interval=result.selection.correction.interval(problem),
        history=history,
        baselines=baselines.drop_duplicates(problem.target.learner),
        plugins=pd.DataFrame(
            [(m.kind, m.name, m.distribution, m.version) for m in portfolio],
            columns=["kind", "name", "distribution", "version"],
        ),
        folds=[(kept[train], kept[validation]) for train, validation in problem.folds],
        findings=pd.DataFrame(
            problem.review.findings, columns=["row", "reason", "set_aside"]
        ).astype({"row": int, "set_aside": bool}),
        out_of_fold=_out_of_fold(result),
        embedding=_embedding(result),
        **summaries,
        classes=problem.target.classes,
        positive_label=problem.target.positive,
        run=run_info_of(result, y, seconds),
    )
    return with_own_facts(problem.target, record, result, arguments)


def timed_record_of(
    result: SearchResult, arguments: Arguments, y: Any, clock: Clock
) -> FittedModel:
    """The same, with the time that summing up the training rows takes."""
    record = record_of(result, arguments, y, clock.elapsed)
    return replace(record, run=replace(record.run, seconds=clock.elapsed))


@singledispatch
def with_own_facts(
    target: Target, record: FittedModel, result: SearchResult, arguments: Arguments
) -> FittedModel:
    """The record with what only this kind of target has, which its estimator registers."""
    return record


def features_of(result: SearchResult) -> list[str]:
    """The features that the winner or any member reads, in the table's order."""
    read = {name for pipeline in result.pipelines.values() for name in features_read(pipeline)}
    return [name for name in _all_features(result) if name in read]


def _all_features(result: SearchResult) -> np.ndarray:
    return feature_names(split_at_features(result.pipelines[result.winner])[0])


def run_info_of(result: SearchResult, y: Any, seconds: float) -> RunInfo:
    """The facts of a search for the labels `y` that took `seconds`."""
    problem, options, groups = result.problem, result.options, result.problem.target.groups
    max_features = options.max_features and options.max_features + len(problem.forced)
    return RunInfo(
        task=problem.target.name,
        target=target_name(y),
        structure=problem.describe(),
        measuring=None if problem.uncounted is None else HOW_TO_MEASURE,
        preset=options.preset_name,
        scoring=problem.target.scoring,
        seed=problem.seed,
        limits=SearchLimits(options.time_budget, options.max_evaluations, max_features),
        stop_reason=result.stop_reason,
        winner=result.winner.number,
        caveat=result.selection.caveat,
        rows=len(problem.target.y),
        features=len(_all_features(result)),
        groups=None if groups is None else len(np.unique(groups)),
        groups_found=problem.review.specimens is not None,
        folds=len(problem.folds),
        repeats=round(len(result.selection.problem.folds) / len(problem.folds)),
        versions=library_versions(),
        seconds=seconds,
        weighted=problem.target.weights is not None,
    )


def _history_row(trial: Trial, portfolio: Portfolio) -> dict[str, Any]:
    configuration, evaluation = trial.configuration, trial.evaluation
    return {
        "candidate": trial.number,
        "status": evaluation.status.value,
        "score": evaluation.score,
        "fitness": evaluation.fitness,
        **history_fields(configuration, portfolio),
        "folds": len(evaluation.scores),
        "generation": trial.generation,
        "baseline": trial.origin == "baseline",
        "seconds": trial.seconds,
        "elapsed": trial.elapsed,
        "cause": evaluation.cause,
    }


def _recipe(result: SearchResult) -> dict[str, Any]:
    problem, pipelines, members = result.problem, result.pipelines, []
    blend, features = result.selection.blend, len(_all_features(result))
    for trial, weight, exponent in zip(
        result.selection.members, blend.weights, blend.exponents, strict=True
    ):
        config = member_data(trial.configuration, pipelines[trial], problem.portfolio, full=True)
        if len(config["features"]) == features:
            config["features"] = "all"
        members.append({"weight": weight, "exponent": exponent} | config)
    has_zeros = any(finding.reason == NO_WEIGHT for finding in problem.review.findings)
    return {
        "seed": problem.seed,
        "structure": problem.structure.kind,
        "relative_counts": problem.uncounted is not None,
        "always_use": list(result.options.always_use),
        "keep_rows": result.options.keep_rows,
        "ids": list(problem.columns.ids_),
        "first_step": as_plain(problem.first_step),
        "members": members,
        "floor": blend.floor,
        "exponent": blend.exponent,
    } | ({"weighted": True} if has_zeros or problem.target.weights is not None else {})


def _out_of_fold(result: SearchResult) -> pd.DataFrame:
    problem, rows = result.problem, result.problem.validated
    predicted = problem.target.labels(np.asarray(result.winner.evaluation.predictions))
    table = pd.DataFrame(
        {"row": problem.review.kept[rows], "label": problem.target.y[rows], "prediction": predicted}
    )
    weights = problem.target.weights
    return table if weights is None else table.assign(weight=weights[rows])


def _embedding(result: SearchResult) -> pd.DataFrame | None:
    if result.embedding is None:
        return None
    train, validation = result.problem.folds[0]
    rows = np.concatenate([train, validation])
    index = pd.Index(result.problem.review.kept[rows], name="row")
    embedding = pd.DataFrame(result.embedding, index=index, columns=["x", "y"])
    return embedding.assign(
        label=result.problem.target.y[rows], held_out=np.arange(len(rows)) >= len(train)
    )
