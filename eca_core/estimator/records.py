"""Turns what a search found into the estimator's attributes: tables and plain values."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from eca_core.model.steps import feature_names
from eca_core.search.configuration import Configuration, Portfolio
from eca_core.search.finish import Result
from eca_core.search.settings import Options
from eca_core.search.trials import Trial
from eca_core.storage.packages import library_versions
from eca_core.storage.recipe import as_plain, completed


def attributes_of(result: Result, options: Options) -> dict[str, Any]:
    """Every fitted attribute of `ECAClassifier`, by name."""
    problem, winner, portfolio = result.problem, result.winner, result.problem.portfolio
    pipelines = {trial: result.pipelines[trial] for trial in (winner, *result.members)}
    for pipeline in pipelines.values():
        # Each came from a worker with its own copy, which holds every column's name.
        pipeline.steps[0] = "columns", problem.columns
    best = pipelines[winner]
    names = feature_names(best[: list(best.named_steps).index("features")])
    used = np.unique(np.concatenate([p["features"].columns_ for p in pipelines.values()]))
    history = pd.DataFrame(_history_row(trial, portfolio) for trial in result.trials)
    history = history.astype({"n_components": "Int64", "cause": "str", "ranking": "str"})
    history = history.set_index("candidate")
    finished = history[history["baseline"] & (history["status"] == "ok")]
    return {
        "columns_": problem.columns,
        "best_config_": _config(winner.configuration, pipelines[winner], names, portfolio),
        "best_score_": winner.evaluation.score,
        "best_pipeline_": pipelines[winner],
        "selected_features_": names[used].tolist(),
        "estimators_": [pipelines[trial] for trial in result.members],
        "ensemble_": pd.DataFrame(
            {
                "weight": weight,
                "candidate": trial.number,
                "pipeline": portfolio.in_words(trial.configuration),
                "score": trial.evaluation.score,
            }
            for trial, weight in zip(result.members, result.blend.weights, strict=True)
        ),
        "folds_": problem.folds,
        "history_": history,
        "baselines_": finished.sort_values("score", ascending=False, kind="stable"),
        "plugins_": pd.DataFrame(
            [(m.kind, m.name, m.distribution, m.version) for m in portfolio],
            columns=["kind", "name", "distribution", "version"],
        ),
        "out_of_fold_": _out_of_fold(result),
        "embedding_": _embedding(result),
        "recipe_": _recipe(result, pipelines, names),
        "run_info_": {
            "preset": options.preset_name,
            "scoring": problem.target.scoring,
            "seed": problem.seed,
            "stop_reason": result.stop_reason,
            "winner": winner.number,
            "rows": len(problem.target.y),
            "features": len(names),
            "folds": len(problem.folds),
            "versions": library_versions(),
        },
    }


def _history_row(trial: Trial, portfolio: Portfolio) -> dict[str, Any]:
    configuration, evaluation = trial.configuration, trial.evaluation
    params = {
        f"{slot}__{name}": as_plain(value)
        for slot, choice in configuration.choices()
        for name, value in portfolio.params(choice).items()
    }
    if configuration.get("rescale"):
        params["rescale__mode"] = configuration.get("rescale")
    return {
        "candidate": trial.number,
        "status": evaluation.status.value,
        "score": evaluation.score,
        "fitness": evaluation.fitness,
        **{slot: choice.name for slot, choice in configuration.choices()},
        "n_features": configuration.subset.size,
        "ranking": configuration.subset.ranking,
        "n_components": params.pop("transform__n_components", None),
        "params": params,
        "folds": len(evaluation.scores),
        "generation": trial.generation,
        "baseline": trial.origin == "baseline",
        "seconds": trial.seconds,
        "elapsed": trial.elapsed,
        "cause": evaluation.cause,
    }


def _config(
    configuration: Configuration, pipeline: Pipeline, names: np.ndarray, portfolio: Portfolio
) -> dict[str, Any]:
    config = {
        "features": names[pipeline["features"].columns_].tolist(),
        "ranking": configuration.subset.ranking,
    }
    for slot, choice in configuration.choices():
        params = portfolio.params(choice)
        config[slot] = choice.name
        config[f"{slot}_params"] = {name: as_plain(value) for name, value in params.items()}
    asked = config["transform_params"].pop("n_components", None)
    used = asked and getattr(pipeline["transform"], "n_components_", asked)
    return config | {"n_components": as_plain(used), "rescale": configuration.get("rescale")}


def _recipe(result: Result, pipelines: dict[Trial, Pipeline], names: np.ndarray) -> dict[str, Any]:
    problem, members = result.problem, []
    blend = result.blend
    for trial, weight, exponent in zip(result.members, blend.weights, blend.exponents, strict=True):
        config = _config(trial.configuration, pipelines[trial], names, problem.portfolio)
        config = completed(config, pipelines[trial])
        if len(config["features"]) == len(names):
            config["features"] = "all"
        members.append({"weight": weight, "exponent": exponent} | config)
    return {
        "seed": problem.seed,
        "first_step": as_plain(problem.first_step),
        "members": members,
        "floor": blend.floor,
        "exponent": blend.exponent,
    }


def _out_of_fold(result: Result) -> pd.DataFrame:
    problem, rows = result.problem, result.problem.validated
    predicted = problem.target.labels(np.asarray(result.winner.evaluation.predictions))
    return pd.DataFrame({"row": rows, "label": problem.target.y[rows], "prediction": predicted})


def _embedding(result: Result) -> pd.DataFrame | None:
    if result.plane is None:
        return None
    train, validation = result.problem.folds[0]
    rows = np.concatenate([train, validation])
    embedding = pd.DataFrame(result.plane, index=pd.Index(rows, name="row"), columns=["x", "y"])
    return embedding.assign(
        label=result.problem.target.y[rows], held_out=np.arange(len(rows)) >= len(train)
    )
