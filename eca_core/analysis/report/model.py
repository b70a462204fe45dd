"""What a model's page says of its search."""

from typing import Any

import numpy as np

from eca_core.analysis.plots.counts import feature_weights
from eca_core.analysis.report.citations import documented, fitted_plugin, installed_plugin
from eca_core.analysis.results import kinds
from eca_core.analysis.runs.experiment import FAILURES, search_settings
from eca_core.estimator import SearchEstimator
from eca_core.estimator.guess import Guess
from eca_core.model.ranking import RANKINGS
from eca_core.model.span import Span
from eca_core.search.ensemble.correction import correct_bias
from eca_core.search.ensemble.rules import exponential_weights, joint_weights
from eca_core.search.presets import PRESETS
from eca_core.targets.scorers import SMOOTH

MOST_CAUSES = 20

# These scores are computed for each row. For any other, the bootstrap draws whole folds.
RESAMPLED_BY_ROW = "accuracy", "balanced_accuracy", "neg_root_mean_squared_error"


def model_context(estimator: SearchEstimator) -> dict[str, Any]:
    model = estimator.record_
    history, config, info = model.history, model.best_config, model.run.as_dict()
    members, required = model.recipe["members"], kinds.required_kinds(info)
    pipelines = [(config, model.best_pipeline), *zip(members, model.pipelines, strict=True)]
    lists = (own.get(key, ()) for own, _ in pipelines for key in ("pretreatments", "branches"))
    pretreatments = [step["name"] for steps in lists for step in steps]
    used = {kinds.PRETREATMENT: {n: installed_plugin("preprocessor", n) for n in pretreatments}} | {
        kind: {own[kind]: fitted_plugin(own[kind], pipeline[kind]) for own, pipeline in pipelines}
        for kind in required
    }
    rankings = sorted({own["ranking"] for own, _ in pipelines} - {None})
    failed = history[history["status"].isin(FAILURES)]
    causes = failed.groupby(["status", "cause"], dropna=False).agg(
        candidates=("status", "size"), **{kind: (kind, "unique") for kind in required}
    )
    weights, span = feature_weights(model), Span.of(model.best_pipeline)
    chosen = set(config["features"]).difference(span.dropped if span else ())
    packaged = model.plugins.dropna(subset="distribution")
    packages = dict(zip(packaged["distribution"], packaged["version"], strict=True))
    return {
        "model": model,
        "versions": info["versions"] | packages,
        "config": config,
        "used": used,
        "rankings": [documented(name, RANKINGS[name]) for name in rankings],
        "causes": causes.nlargest(MOST_CAUSES, "candidates"),
        "failed": len(failed),
        "features": weights.index[weights.index.isin(chosen)].tolist(),
        "span": span,
        "guess": Guess.of(estimator),
        "corrected": model.corrected_score,
        "correction": documented("bootstrap bias correction", correct_bias),
        "weighting": documented("exponential weights", exponential_weights),
        "selecting": documented("ensemble selection", joint_weights),
        "procedure": _procedure(estimator),
    }


def _procedure(estimator: SearchEstimator) -> dict[str, Any]:
    """What the methods paragraph says was done. A model from the first release knows less."""
    model = estimator.record_
    info, members, history = model.run.as_dict(), model.recipe["members"], model.history
    limits = {
        name: getattr(estimator, name)
        for name in ("time_budget", "max_evaluations", "max_features")
    }
    if not (limits["time_budget"] or limits["max_evaluations"]):
        limits["time_budget"] = PRESETS[info["preset"]].default_budget
    repeats, predicted = np.bincount(model.out_of_fold["row"]), model.out_of_fold["row"].nunique()
    settings, folds = search_settings(estimator), info["folds"] // int(repeats.max())
    is_own = not isinstance(settings["cv"], str)
    last_steps = [own[f"{kinds.learner_kind(info)}_params"] for own in members]
    exponents = [model.recipe["exponent"], *(own["exponent"] for own in members)]
    unit = "groups" if info.get("groups") else "rows"
    return {
        "limits": info["limits"] or limits,
        "settings": settings,
        "splitter": None if is_own else settings["cv"],
        "folds": folds,
        "repeats": int(repeats.max()),
        "is_stratified": model.target_type.can_stratify(model.run.rows, folds),
        "sampled_rows": predicted if is_own and predicted < info["rows"] else None,
        "is_holistic": "holistic_cv" not in settings["off"],
        "discarded": int((history["status"] == "discarded").sum()),
        "tried_pretreatments": kinds.PRETREATMENT in kinds.all_kinds(info, history),
        "has_missing": model.columns.missing_shares_ is not None,
        "has_categories": bool(getattr(model.columns, "categorical_", ())),
        "is_screened": any(own.get("screen") for own in members),
        "has_mask": any(
            own["features"] != "all" and not (own["ranking"] or own.get("screen"))
            for own in members
        ),
        "has_winner": info["winner"] in model.members["candidate"].tolist(),
        "resampled": unit if info["scoring"] in RESAMPLED_BY_ROW else "folds",
        "target_functions": sorted({own.get("target") for own in members} - {None}),
        "is_weighted": any(params.get("class_weight") for params in last_steps),
        "is_blended_by_default": bool(model.joint_share) and info["scoring"] in SMOOTH,
        "is_calibrated": any(exponent != 1 for exponent in exponents),
    }
