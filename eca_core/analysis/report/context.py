"""The variables that each page's template is rendered with."""

from typing import Any

import numpy as np
import pandas as pd

from eca_core.analysis.experiment import FAILURES
from eca_core.analysis.nested import nested_estimate
from eca_core.analysis.plots.choices import MOST_FEATURES
from eca_core.analysis.plots.counts import confusion_counts, feature_weights, plugin_results
from eca_core.analysis.plots.study import ALPHA
from eca_core.analysis.report.citations import (
    Method,
    documented,
    fitted_plugin,
    installed_plugin,
)
from eca_core.analysis.results import NestedEstimate, Study
from eca_core.analysis.statistics import corrected_paired_test, holm, welch_test, wilson_interval
from eca_core.analysis.variants import REFERENCE, VARIANTS, Baseline
from eca_core.estimator import ECAClassifier
from eca_core.model.ranking import RANKINGS
from eca_core.registry.hook import KINDS

MOST_MISTAKES, MOST_CAUSES = 8, 20

ECA = documented("ECA", ECAClassifier)
CORRECTED = documented("a corrected paired test", corrected_paired_test)


def model_context(model: ECAClassifier) -> dict[str, Any]:
    history, config, members = model.history_, model.best_config_, model.recipe_["members"]
    pipelines = [(config, model.best_pipeline_), *zip(members, model.estimators_, strict=True)]
    used = {
        kind: {own[kind]: fitted_plugin(own[kind], pipeline[kind]) for own, pipeline in pipelines}
        for kind in KINDS
    }
    rankings = sorted({own["ranking"] for own, _ in pipelines} - {None})
    failed = history[history["status"].isin(FAILURES)]
    causes = failed.groupby(["status", "cause"], dropna=False).agg(
        candidates=("status", "size"), **{kind: (kind, "unique") for kind in KINDS}
    )
    weights = feature_weights(model)
    packaged = model.plugins_.dropna(subset="distribution")
    packages = dict(zip(packaged["distribution"], packaged["version"], strict=True))
    return {
        "model": model,
        "info": model.run_info_,
        "versions": model.run_info_["versions"] | packages,
        "eca": ECA,
        "config": config,
        "used": used,
        "rankings": [documented(name, RANKINGS[name]) for name in rankings],
        "plugin_results": {kind: plugin_results(history, kind) for kind in KINDS},
        "statuses": history.groupby("status")["seconds"].agg(["size", "sum"]),
        "causes": causes.nlargest(MOST_CAUSES, "candidates"),
        "failed": len(failed),
        "highest": history.loc[history["status"] == "ok", "score"].max(),
        "features": weights.index[weights.index.isin(config["features"])].tolist(),
        "used_by_all": np.isclose(weights, 1).sum(),
        "leading_features_differ": weights.head(MOST_FEATURES).nunique() > 1,
        "is_holistic": getattr(model.switches, "holistic_cv", True),
        **_predictions(model.out_of_fold_),
    }


def estimate_context(estimate: NestedEstimate) -> dict[str, Any]:
    def applies(paper: str) -> bool:
        return estimate.p_value is not None or "permutation" not in paper.lower()

    def is_named(paper: str) -> bool:
        return paper.split()[0] in estimate.interval_method

    nesting = documented("nested cross-validation", nested_estimate)
    intervals = CORRECTED.references + documented("Wilson's interval", wilson_interval).references
    return {
        "estimate": estimate,
        "info": estimate.run_info,
        "versions": estimate.run_info["versions"],
        "eca": ECA,
        "nesting": nesting._replace(references=tuple(filter(applies, nesting.references))),
        "interval": Method("interval", references=tuple(filter(is_named, intervals))),
        **_winners(estimate.folds),
        **_predictions(estimate.out_of_fold),
    }


def study_context(study: Study) -> dict[str, Any]:
    table, runs = study.table, study.runs
    others = table.drop(index=REFERENCE, errors="ignore")
    is_search = [not isinstance(VARIANTS[name], Baseline) for name in runs["variant"]]
    by_lead = others.sort_values("test_score_difference")
    return {
        "study": study,
        "info": study.run_info,
        "versions": study.run_info["versions"],
        "eca": ECA,
        "full": table.loc[REFERENCE] if REFERENCE in table.index else None,
        "full_runs": runs[runs["variant"] == REFERENCE],
        "others": by_lead,
        "clear": by_lead[by_lead["test_score_corrected_p"] < ALPHA],
        "is_tested": others["test_score_corrected_p"].notna().any(),
        "alpha": ALPHA,
        "significance": {
            "welch": documented("Welch's test", welch_test),
            "corrected": CORRECTED,
            "holm": documented("Holm's method", holm),
        },
        **_winners(runs[is_search]),
    }


def _winners(searches: pd.DataFrame) -> dict[str, dict[str, dict[str, Method]]]:
    """The plugins that won any of the searches, the commonest first."""
    names = {kind: searches[kind].value_counts().index for kind in KINDS}
    return {"used": {kind: {n: installed_plugin(kind, n) for n in names[kind]} for kind in KINDS}}


def _predictions(out_of_fold: pd.DataFrame) -> dict[str, Any]:
    table = confusion_counts(out_of_fold)
    wrong = out_of_fold[out_of_fold["label"] != out_of_fold["prediction"]]
    pairs = wrong.groupby(["label", "prediction"]).size().nlargest(MOST_MISTAKES)
    totals = table.sum(axis="columns")
    return {
        "predictions": {
            "classes": len(table),
            "made": len(out_of_fold),
            "rows": out_of_fold["row"].nunique(),
            "wrong": len(wrong),
            "commonest_share": totals.max() / totals.sum(),
            "mistakes": [
                (label, prediction, count, count / totals.loc[label])
                for label, prediction, count in pairs.reset_index().itertuples(index=False)
            ],
        }
    }
