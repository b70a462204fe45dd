"""Counts from a result, which the plots and the report's tables share."""

import numpy as np
import pandas as pd

from eca_core.analysis.experiment import FAILURES
from eca_core.analysis.kinds import Model, with_kinds
from eca_core.analysis.metrics import amount_measures
from eca_core.analysis.plots.text import natural_sort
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


def feature_weights(model: Model) -> pd.Series:
    """By feature, the weight of the ensemble's members that use it; the heaviest first."""
    weights = pd.Series(0.0, index=model.selected_features_)
    for member, pipeline in zip(model.recipe_["members"], model.estimators_, strict=True):
        is_used = member["features"] == "all" or weights.index.isin(member["features"])
        if span := Span.of(pipeline):
            is_used &= ~weights.index.isin(span.dropped)
        weights += member["weight"] * is_used
    # Sums that differ by rounding alone keep the order of the user's columns.
    return weights.round(9).sort_values(ascending=False, kind="stable")


def one_per_row(out_of_fold: pd.DataFrame) -> pd.DataFrame:
    """Each row's first prediction. Repeated folds predict a row several times."""
    return out_of_fold.drop_duplicates("row")


def amount_metrics(out_of_fold: pd.DataFrame) -> dict[str, float]:
    """The values of a regression's metrics."""
    measures = amount_measures(
        *(out_of_fold[name].to_numpy(float) for name in ("label", "prediction"))
    )
    return {name: float(own.shown(np.array(own.value))) for name, own in measures.items()}


def confusion_counts(out_of_fold: pd.DataFrame) -> pd.DataFrame:
    """The confusion matrix, with a row for each true class and a column for each prediction."""
    counts = one_per_row(out_of_fold).groupby(["label", "prediction"]).size().unstack(fill_value=0)
    classes = natural_sort(counts.index.union(counts.columns))
    return counts.reindex(index=classes, columns=classes, fill_value=0)
