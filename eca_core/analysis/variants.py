"""The variants of a study, as data."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.special import softmax
from sklearn.ensemble import RandomForestClassifier
from sklearn.svm import SVC

from eca_core.arguments import suggest
from eca_core.numerics import Floats

REFERENCE = "full"


@dataclass(frozen=True)
class Variant:
    """The user's search with some switches turned `off` and some `params` replaced."""

    description: str
    off: tuple[str, ...] = ()
    params: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Baseline:
    """A `classifier` on all features as they are, tuned over a `grid`. Runs show its `name`."""

    description: str
    name: str
    classifier: Any
    grid: Mapping[str, list[Any]]


class _SoftmaxSVC(SVC):
    """Has probabilities, for the scorers that need them."""

    def predict_proba(self, X: Floats) -> Floats:
        values = self.decision_function(X)
        return softmax(np.c_[np.zeros(len(X)), values] if values.ndim == 1 else values, axis=1)


def _decades(first: int, last: int) -> list[float]:
    return [10.0**power for power in range(first, last + 1)]


VARIANTS: dict[str, Variant | Baseline] = {
    REFERENCE: Variant("the whole search"),
    "no_feature_selection": Variant(
        "all features, always", ("feature_selection",), {"max_features": None}
    ),
    "no_preprocessing": Variant("no preprocessor", params={"preprocessors": ["identity"]}),
    "no_transform": Variant("no feature transform", params={"transforms": ["identity"]}),
    "simple_classifier": Variant("naive Bayes only", params={"classifiers": ["naive_bayes"]}),
    "default_hyperparameters": Variant("no tuning", ("hyperparameter_tuning",)),
    "no_holistic_cv": Variant("only the classifier is cross-validated", ("holistic_cv",)),
    "no_early_discarding": Variant("all folds, always", ("early_discarding",)),
    "no_importance_prior": Variant("first features drawn blindly", ("importance_prior",)),
    "baseline_svm": Baseline(
        "Gaussian SVM, grid search",
        "svm_rbf",
        _SoftmaxSVC(),
        {"C": _decades(-2, 4), "gamma": _decades(-5, 2)},
    ),
    "baseline_forest": Baseline(
        "random forest, grid search",
        "random_forest",
        RandomForestClassifier(),
        {"n_estimators": [10, 50, 150, 500]},
    ),
}


def check_variants(names: str | Iterable[str]) -> list[str]:
    """The names, each once, in the order of `VARIANTS`."""
    chosen = [names] if isinstance(names, str) else list(names)
    for name in chosen:
        if name not in VARIANTS:
            raise ValueError(f"{name!r} is not a variant. {suggest(name, VARIANTS)}")
    if not chosen:
        raise ValueError(f"The choice of variants is empty. There are: {', '.join(VARIANTS)}.")
    return [name for name in VARIANTS if name in chosen]
