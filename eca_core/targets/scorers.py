"""From the `scoring` argument to a scikit-learn scorer, and how one sees stored predictions."""

import math
import re
from collections.abc import Callable
from inspect import signature
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin

from eca_core.arguments import suggest
from eca_core.numerics import Floats

# The scores that are a mean over rows, and so are unbiased on any fold.
ROW_MEANS = {
    "accuracy",
    "neg_brier_score",
    "neg_log_loss",
    "neg_mean_absolute_error",
    "neg_mean_squared_error",
}
# The scores that improve as the squared error of the calibrated predictions falls.
SMOOTH = {
    *("neg_brier_score", "neg_log_loss", "roc_auc", "roc_auc_ovo", "roc_auc_ovr"),
    *("neg_mean_squared_error", "r2"),
}
# The scores of two classes that change if the classes trade places.
ONE_SIDED = {
    *("average_precision", "f1", "jaccard", "precision", "recall"),
    *("positive_likelihood_ratio", "neg_negative_likelihood_ratio"),
}
SHARE = (0.0, 1.0)
# The range of scikit-learn's scorers, by the start of their names. The first match counts.
RANGES = {
    (
        *("accuracy", "average_precision", "balanced_accuracy", "f1", "jaccard", "precision"),
        *("recall", "roc_auc", "top_k_accuracy"),
    ): SHARE,
    ("matthews_corrcoef",): (-1.0, 1.0),
    ("d2_", "explained_variance", "r2"): (-math.inf, 1.0),
    ("neg_",): (-math.inf, 0.0),
    ("positive_likelihood_ratio",): (0.0, math.inf),
}
SHORT_NAMES = {
    "neg_root_mean_squared_error": "RMSE",
    "neg_mean_squared_error": "MSE",
    "neg_mean_absolute_error": "MAE",
    "neg_median_absolute_error": "median absolute error",
    "neg_mean_absolute_percentage_error": "mean relative error",
    "neg_max_error": "largest error",
    "neg_log_loss": "log loss",
    "neg_brier_score": "Brier score",
    "r2": "R²",
}


class Recorded(BaseEstimator):
    """Shows a scorer the predictions that were made for the rows `X`, with their `Output`."""

    def __init__(self, X: Any, predictions: Floats, output: Any) -> None:
        self._X, self._predictions, self._output = X, predictions, output

    def predict(self, X: Any) -> np.ndarray:
        return self._output.labels(self._for(X))

    def _for(self, X: Any) -> Floats:
        if X is not self._X:
            raise LookupError("The scorer asks for predictions of other rows.")
        return self._predictions


class RecordedClassifier(ClassifierMixin, Recorded):
    @property
    def classes_(self) -> np.ndarray:
        return self._output.classes

    def predict_proba(self, X: Any) -> Floats:
        return self._for(X)


class RecordedRegressor(RegressorMixin, Recorded):
    pass


def name_of(scoring: Any) -> str:
    return (
        scoring if isinstance(scoring, str) else getattr(scoring, "__name__", "") or repr(scoring)
    )


def range_of(scoring: Any) -> tuple[float, float]:
    """The least and the most that a score can be. Nothing is assumed about a callable."""
    name = scoring if isinstance(scoring, str) else ""
    known = (bounds for prefixes, bounds in RANGES.items() if name.startswith(prefixes))
    return next(known, (-math.inf, math.inf))


def scorer_for(scoring: Any) -> Callable[..., float]:
    from sklearn.metrics import check_scoring, get_scorer_names

    if isinstance(scoring, str) and scoring not in get_scorer_names():
        hint = suggest(scoring, get_scorer_names())
        raise ValueError(f"scoring={scoring!r} is not a scorer's name. {hint}")
    if not (isinstance(scoring, str) or callable(scoring)):
        raise TypeError(f"scoring takes one scorer, by name or as a callable, not {scoring!r}.")
    return check_scoring(scoring=scoring)


def weighs_rows(scorer: Callable[..., float]) -> bool:
    parameters = signature(scorer).parameters.values()
    return any(own.name == "sample_weight" or own.kind is own.VAR_KEYWORD for own in parameters)


def shown(scoring: str, score: float) -> tuple[str, float]:
    """A score's name and value as people read them, such as ``("RMSE", 0.44)``.

    scikit-learn negates errors, so that more is always better. This undoes that, and so may turn
    the ends of an interval round.
    """
    if negated := re.match(r"make_scorer\((.*?), greater_is_better=False", scoring):
        scoring = f"neg_{negated[1]}"
    name = SHORT_NAMES.get(scoring, scoring.removeprefix("neg_"))
    return name, 0.0 - score if scoring.startswith("neg_") else score
