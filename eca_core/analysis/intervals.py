"""The interval around a nested estimate."""

import numpy as np
import pandas as pd

from eca_core.analysis.statistics import corrected_interval, wilson_interval

STUDENT = "Student's t over the outer folds, with Nadeau and Bengio's correction for their overlap"
WILSON = ", widened where needed to hold Wilson's interval for the rows"

# How the names of scikit-learn's scorers start, if they lie between 0 and 1.
SHARES = (
    *("accuracy", "average_precision", "balanced_accuracy", "f1", "jaccard", "precision"),
    *("recall", "roc_auc", "top_k_accuracy"),
)


def interval_of(
    folds: pd.DataFrame, scoring: str, labels: np.ndarray, confidence: float
) -> tuple[tuple[float, float], str]:
    """The bounds for `NestedEstimate.folds`, and their method; `labels` are the tested rows'."""
    scores, method = folds["test_score"], STUDENT
    test_to_train = folds["test_rows"].sum() / folds["train_rows"].sum()
    low, high = corrected_interval(scores, test_to_train, confidence)
    sizes = np.unique(labels, return_counts=True)[1]
    # A mean of the classes' hit rates varies as much as one hit rate on this many rows would.
    trials = {"accuracy": len(labels), "balanced_accuracy": len(sizes) ** 2 / np.sum(1 / sizes)}
    if scoring in trials:
        # A few folds can agree by chance, which would make the interval shrink to a point.
        least = wilson_interval(scores.mean(), trials[scoring], confidence)
        low, high, method = min(low, least[0]), max(high, least[1]), method + WILSON
    if scoring.startswith(SHARES):
        low, high = max(low, 0.0), min(high, 1.0)
    return (low, high), method
