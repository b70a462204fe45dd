"""Counts from a result, which the plots and the report's tables share."""

import pandas as pd

from eca_core.analysis.results.kinds import with_kinds
from eca_core.analysis.runs.experiment import FAILURES
from eca_core.model.fitted import FittedModel
from eca_core.model.span import Span


def plugin_results(history: pd.DataFrame, kind: str) -> pd.DataFrame:
    """A row for each plugin that was tried, best first.

    `best` is over the candidates that finished every fold. A discarded one's score is on fewer
    folds, which may have been the easy ones, so it only orders the plugins that have no other.
    """
    history = with_kinds(history, kind)
    is_finished = history["status"] == "ok"
    marked = history.assign(
        best=history["score"].where(is_finished),
        finished=is_finished,
        failed=history["status"].isin(FAILURES),
    )
    table = marked.groupby(kind).agg(
        best=("best", "max"),
        partial=("score", "max"),
        tried=("status", "size"),
        finished=("finished", "sum"),
        failed=("failed", "sum"),
        seconds=("seconds", "sum"),
    )
    return table.sort_values(["best", "finished", "partial"], ascending=False)


def feature_weights(model: FittedModel) -> pd.Series:
    """By feature, the weight of the ensemble's members that use it; the heaviest first."""
    weights = pd.Series(0.0, index=model.selected_features)
    for member, pipeline in zip(model.recipe["members"], model.pipelines, strict=True):
        is_used = member["features"] == "all" or weights.index.isin(member["features"])
        if span := Span.of(pipeline):
            is_used &= ~weights.index.isin(span.dropped)
        weights += member["weight"] * is_used
    # Sums that differ by rounding alone keep the order of the user's columns.
    return weights.round(9).sort_values(ascending=False, kind="stable")
