"""The variables of the first screen of a model's page, and of the plots that follow it."""

import copy
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import pandas as pd

from eca_core.analysis.plots.training import associations
from eca_core.analysis.report.bands import explain_likely_signals
from eca_core.analysis.report.citations import installed_plugin
from eca_core.analysis.report.claim import Claim, best_test, is_about
from eca_core.analysis.report.context import Context, errors_in
from eca_core.estimator import SearchEstimator
from eca_core.model.fitted import FittedModel
from eca_core.registry.grammar import parse_item
from eca_core.review.samples import NO_TARGET
from eca_core.search.space.baselines import BASELINES

MOST_TYPICAL = 4


def answer_context(
    estimator: SearchEstimator, included: list[Context], context_of: Callable[[Any], Context]
) -> dict[str, Any]:
    """`included` has the variables of the other results, and `context_of` gives a new one's."""
    model, ids = estimator.record_, estimator.row_ids_
    adaptation = model.adaptation
    related = [part for part in included if is_about(model, part["result"])]
    test = best_test(part["result"] for part in related)
    tested = estimator if adaptation is None else _on_new_samples(estimator, adaptation.held_out)
    own = None if tested is None else Claim.of_model(tested)
    findings = model.findings.assign(id=ids.to_flat_index()[model.findings["row"]])
    explained = [part for part in related if part["kind"] == "explanation"]
    explanation = explained[0] if explained else None
    if explanation is None and (simulated := explain_likely_signals(estimator)):
        explanation = context_of(simulated)
    return {
        "adaptation": adaptation,
        "related": related,
        "unrelated": [part for part in included if not is_about(model, part["result"])],
        "source": next((part for part in related if part["result"] is test), None),
        "claim": own if test is None else Claim.of_test(test),
        "baseline": _baseline(model),
        "tested": tested,
        "predictions": tested and errors_in(_with_ids(tested), model.output),
        "labels": model.out_of_fold.drop_duplicates("row")["label"],
        "findings": findings[findings["reason"] != NO_TARGET],
        "explanation": explanation,
        "is_simulated": not explained,
        "typical": _typical(model),
    }


def _on_new_samples(estimator: SearchEstimator, rows: pd.DataFrame | None) -> Any:
    """An adapted model, as if its folds had been the new samples that were left out in turn."""
    if rows is None:
        return None
    tested = rows["row"].to_numpy()
    folds = [(tested[:0], tested)]
    run = replace(estimator.record_.run, weighted=False)
    record = replace(estimator.record_, run=run, out_of_fold=rows, folds=folds, adaptation=None)
    return copy.copy(estimator).adopt(record)


def _with_ids(estimator: SearchEstimator) -> pd.DataFrame:
    rows, ids = estimator.record_.out_of_fold, estimator.row_ids_
    if ids.equals(pd.RangeIndex(len(ids))):
        return rows
    return rows.assign(id=ids.to_flat_index()[rows["row"]])


def _baseline(model: FittedModel) -> dict[str, Any] | None:
    """The best standard method of the model's field or, if none of those was tried, of any."""
    kind, baselines = model.target_type.learner, model.baselines
    special = BASELINES.get((model.target_type.task, model.structure), ())
    is_special = baselines[kind].isin([parse_item(own.learner)[0] for own in special])
    # A plain table has no specialist, so any standard method may stand for one.
    if is_special.any() and model.structure != "table":
        baselines = baselines[is_special]
    if baselines.empty:
        return None
    best = baselines.nlargest(1, "score").iloc[0]
    return {"score": best["score"], "method": installed_plugin(kind, best[kind])}


def _typical(model: FittedModel) -> pd.DataFrame | None:
    """The covariates or, of a table that is read by eye, the numbers that tell most."""
    if model.profile is None:
        return None
    table, covariates = associations(model), model.recipe.get("always_use", ())
    if covariates or model.structure != "table" or len(table) > 10 * MOST_TYPICAL:
        table = table[table.index.isin(covariates)]
    return table.head(MOST_TYPICAL)
