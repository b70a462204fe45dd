"""Counts from a result, which the plots and the report's tables share."""

import pandas as pd

from eca_core.analysis.experiment import FAILURES
from eca_core.analysis.plots.text import natural_sort
from eca_core.estimator import ECAClassifier


def plugin_results(history: pd.DataFrame, kind: str) -> pd.DataFrame:
    """A row for each plugin that was tried, best first.

    `best` is over the candidates that finished every fold. A discarded one's score is on fewer
    folds, which may have been the easy ones, so it only orders the plugins that have no other.
    """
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


def feature_weights(model: ECAClassifier) -> pd.Series:
    """By feature, the weight of the ensemble's members that use it; the heaviest first."""
    weights = pd.Series(0.0, index=model.selected_features_)
    for member in model.recipe_["members"]:
        is_used = member["features"] == "all" or weights.index.isin(member["features"])
        weights += member["weight"] * is_used
    # Sums that differ by rounding alone keep the order of the user's columns.
    return weights.round(9).sort_values(ascending=False, kind="stable")


def confusion_counts(out_of_fold: pd.DataFrame) -> pd.DataFrame:
    """The confusion matrix, with a row for each true class and a column for each prediction."""
    counts = out_of_fold.groupby(["label", "prediction"]).size().unstack(fill_value=0)
    classes = natural_sort(counts.index.union(counts.columns))
    return counts.reindex(index=classes, columns=classes, fill_value=0)
