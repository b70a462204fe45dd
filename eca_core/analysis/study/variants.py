"""The variants of a study, as data."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR

from eca_core.arguments import suggest
from eca_core.interfaces.plugin import STRUCTURES

REFERENCE = "full"

# Stands among the structures for a plain table with more columns than rows, as omics have.
WIDE = "wide"
ANY = (*STRUCTURES, WIDE)

# Pretreatments in the order in which they run, each as a plugin's name and its parameters.
Chain = Sequence[tuple[str, Mapping[str, Any]]]


@dataclass(frozen=True)
class Variant:
    """The user's search with some switches turned `off` and some `params` replaced.

    A study runs it by default if the table has one of the `structures`.
    """

    description: str
    off: tuple[str, ...] = ()
    params: Mapping[str, Any] = field(default_factory=dict)
    structures: tuple[str, ...] = ANY


@dataclass(frozen=True)
class GridBaseline:
    """One classifier or regressor on all features, tuned by a grid search.

    Attributes
    ----------
    name : str
        The plugin or, if `estimator` is given, only the name that the runs show.
    grid : mapping
        The values to try for each of its parameters.
    estimator : scikit-learn estimator, optional
    preprocessors : tuple of str
        Each of these is tried.
    pretreatments : mapping
        By structure, the chains that are tried. Any other structure gets no pretreatment.
    structures : tuple of str
        A study runs it by default if the table has one of these.
    """

    description: str
    name: str
    grid: Mapping[str, list[Any]]
    estimator: Any = None
    preprocessors: tuple[str, ...] = ("identity",)
    pretreatments: Mapping[str, Sequence[Chain]] = field(default_factory=dict)
    structures: tuple[str, ...] = ANY


def _decades(first: int, last: int) -> list[float]:
    return [10.0**power for power in range(first, last + 1)]


_DERIVATIVES = [
    [("savitzky_golay", {"window": window, "derivative": derivative})]
    for derivative in (1, 2)
    for window in (11, 21)
]
_SCATTER_CORRECTIONS: list[Any] = [[], [("snv", {})]]
_USUAL_PRETREATMENTS: dict[str, Sequence[Chain]] = {
    "ordered": [first + second for first in _SCATTER_CORRECTIONS for second in [[], *_DERIVATIVES]],
    "counts": [[("log_cpm", {})], [("clr", {})]],
}

_PLS = GridBaseline(
    "PLS-DA, grid search over factors and pretreatments",
    "pls_da",
    {"n_factors": list(range(1, 26))},
    preprocessors=("identity", "standardize"),
    pretreatments=_USUAL_PRETREATMENTS,
    structures=("ordered",),
)
_ELASTIC_NET = GridBaseline(
    "elastic net, grid search",
    "elastic_net",
    {"alpha": np.geomspace(1, 0.01, 12).tolist(), "l1_ratio": [0.1, 0.5, 0.9]},
    preprocessors=("standardize",),
    pretreatments={"counts": _USUAL_PRETREATMENTS["counts"]},
    structures=(WIDE, "counts"),
)

_ABLATIONS = {
    REFERENCE: Variant("the whole search"),
    "no_feature_selection": Variant(
        "all features, always", ("feature_selection",), {"max_features": None}
    ),
    "no_preprocessing": Variant("no preprocessor", params={"preprocessors": ["identity"]}),
    "no_transform": Variant("no feature transform", params={"transforms": ["identity"]}),
}
_SIMPLIFICATIONS = {
    "default_hyperparameters": Variant("no tuning", ("hyperparameter_tuning",)),
    "no_holistic_cv": Variant("only the last step is cross-validated", ("holistic_cv",)),
    "no_early_discarding": Variant("all folds, always", ("early_discarding",)),
    "no_importance_prior": Variant("first features drawn at random", ("importance_prior",)),
}

VARIANTS: dict[str, Variant | GridBaseline] = {
    **_ABLATIONS,
    "simple_classifier": Variant("naive Bayes only", params={"classifiers": ["naive_bayes"]}),
    **_SIMPLIFICATIONS,
    "baseline_svm": GridBaseline(
        "Gaussian SVM, grid search",
        "svm_rbf",
        {"C": _decades(-2, 4), "gamma": _decades(-5, 2)},
        SVC(),
    ),
    "baseline_forest": GridBaseline(
        "random forest, grid search",
        "random_forest",
        {"n_estimators": [10, 50, 150, 500]},
        RandomForestClassifier(),
    ),
    "baseline_pls": _PLS,
    "baseline_elastic_net": _ELASTIC_NET,
    "baseline_centroids": replace(
        _ELASTIC_NET,
        description="nearest shrunken centroids, grid search",
        name="nearest_shrunken_centroids",
        grid={"threshold": np.linspace(0, 0.95, 20).tolist()},
        preprocessors=("identity",),
    ),
}

REGRESSION_VARIANTS: dict[str, Variant | GridBaseline] = {
    **_ABLATIONS,
    "simple_regressor": Variant("ridge regression only", params={"regressors": ["ridge"]}),
    **_SIMPLIFICATIONS,
    "baseline_svm": GridBaseline(
        "Gaussian support vector regression, grid search",
        "svr",
        {"regressor__C": _decades(-1, 2), "regressor__gamma": _decades(-5, 0)},
        TransformedTargetRegressor(SVR(), transformer=StandardScaler(), check_inverse=False),
        preprocessors=("standardize",),
    ),
    "baseline_forest": GridBaseline(
        "random forest, grid search",
        "random_forest",
        {"n_estimators": [10, 50, 150, 500]},
        # A third of the features at each split is the usual choice for regression.
        RandomForestRegressor(max_features=1 / 3),
    ),
    "baseline_pls": replace(
        _PLS,
        description="PLS, grid search over factors and pretreatments",
        name="pls",
        structures=ANY,
    ),
    "baseline_elastic_net": _ELASTIC_NET,
}

# By the kind of plugin that ends a pipeline.
BY_LEARNER = {"classifier": VARIANTS, "regressor": REGRESSION_VARIANTS}
ALL_VARIANTS = VARIANTS | REGRESSION_VARIANTS


def check_variants(
    names: str | Iterable[str], known: Mapping[str, Any] = ALL_VARIANTS
) -> list[str]:
    """The names, each once, in the order of `known`."""
    chosen = [names] if isinstance(names, str) else list(names)
    for name in chosen:
        if name not in known:
            scope = " for this kind of target" if name in ALL_VARIANTS else ""
            raise ValueError(f"{name!r} is not a variant{scope}. {suggest(name, known)}")
    if not chosen:
        raise ValueError(f"The choice of variants is empty. Choose from {', '.join(known)}.")
    return [name for name in known if name in chosen]
