"""Every change to a class that files store, oldest first.

A file records how many of these migrations existed when it was written, and opening it applies
the rest. So the list is only ever appended to. See "Changing a stored class" in
docs/model-files.md.
"""

from dataclasses import fields
from typing import Any

import numpy as np
import pandas as pd

from eca_core.interfaces import GaussianKernel, KernelExpansion, LaplacianKernel, PolynomialKernel
from eca_core.model.fitted import FittedModel, Rates, RunInfo, SearchLimits
from eca_core.model.intervals import Intervals
from eca_core.numerics import mean_squared_distance
from eca_core.storage.versioning import Migration, migrations_of
from eca_core.targets import Classes


def _unbound_kernel(old: dict[str, Any]) -> tuple[Any, np.ndarray]:
    """A classifier's kernel, which held its training rows, as a public kernel and those rows."""
    rows, spread = old["rows"], mean_squared_distance(old["rows"])
    kernels = {
        "rbf": GaussianKernel(spread / old["gamma"]),
        "laplacian": LaplacianKernel(spread**0.5 / old["gamma"]),
        "linear": PolynomialKernel(spread / 2, 1, 0.0),
        "poly": PolynomialKernel(spread, old["degree"], 0.5),
    }
    return kernels[old["name"]], rows


def _kernel_ridge_model(old: dict[str, Any]) -> Any:
    if not isinstance(old["model_"], tuple):
        return old["model_"]
    (kernel, rows), coefficients = old["model_"]
    return KernelExpansion(rows, kernel, coefficients, np.zeros(coefficients.shape[1]))


def _columns_that_know_the_model(old: dict[str, Any]) -> Any:
    """The column step, told which features are read and what `eca fit` had noted of the file."""
    columns, info = old["columns_"], old["run_info_"]
    columns.require(old["selected_features_"])
    if "missing" in info:
        columns.origin_ = {"missing": list(info["missing"]), "id_column": info["id_column"]}
    return columns


def _missing_shares(old: dict[str, Any]) -> Any:
    """Only the columns that were wholly missing were recorded."""
    if not old.get("empty_"):
        return None
    return np.isin(np.arange(old["n_features_in_"]), old["empty_"]).astype(np.float32)


def _no_findings(old: dict[str, Any]) -> pd.DataFrame:
    columns = {"row": int, "reason": object, "set_aside": bool}
    return pd.DataFrame(columns=list(columns)).astype(columns)


def _intervals_of_one_width(old: dict[str, Any]) -> Intervals:
    residuals, groups = (old["residuals_"][name].to_numpy() for name in ("residual", "group"))
    return Intervals(np.zeros(1), np.ones(1), residuals, groups, np.empty(0))


# The attributes in which an estimator kept what it had learned, before there was a record.
_ATTRIBUTES = (
    *("baselines_", "best_config_", "best_pipeline_", "best_score_", "classes_", "columns_"),
    *("corrected_interval_", "corrected_score_", "covariation_", "embedding_", "ensemble_"),
    *("estimators_", "findings_", "folds_", "history_", "intervals_", "novelty_", "out_of_fold_"),
    *("plugins_", "positive_label_", "profile_", "recipe_", "residuals_", "run_info_"),
    *("selected_features_", "sketch_", "structure_", "threshold_"),
)


def _record(old: dict[str, Any]) -> FittedModel:
    facts = {name.removesuffix("_"): old[name] for name in _ATTRIBUTES if name in old}
    facts["members"], facts["pipelines"] = facts.pop("ensemble"), facts.pop("estimators")
    # `eca fit` once added notes of its own, which the columns now hold.
    known = {field.name for field in fields(RunInfo)}
    run = {name: value for name, value in facts.pop("run_info").items() if name in known}
    for name, cls in (("limits", SearchLimits), ("operating_point", Rates)):
        if name in run:
            run[name] = _current(cls, run[name])
    # Format 1 had no pretreatments, and no function of the target.
    facts["best_config"] = {"pretreatments": [], "screen": None, "target": None} | old[
        "best_config_"
    ]
    for name in ("history", "baselines"):
        if "pretreatments" not in facts[name]:
            facts[name] = facts[name].assign(pretreatments="")
    return _current(FittedModel, facts | {"run": _current(RunInfo, run)})


def _current(cls: type, first_fields: dict[str, Any]) -> Any:
    """A record that a migration makes, from the fields that its class was first stored with."""
    for migration in migrations_of(f"eca_core.{cls.__name__}", (), MIGRATIONS):
        first_fields = migration.apply(first_fields)
    return cls(**first_fields)


MIGRATIONS: list[Migration] = [
    # Append new migrations below, one for each change.
    Migration("eca_plugins.Kernel", replace=_unbound_kernel),
    Migration("classifier kernel_ridge", add={"model_": _kernel_ridge_model}),
    Migration(
        ("classifier svm_linear", "classifier svm_rbf", "classifier svm_poly"),
        add={"kernel_": lambda old: old["kernel_"][0], "rows_": lambda old: old["kernel_"][1]},
    ),
    Migration(
        ("eca_core.TransformAdapter", "eca_core.SizedTransformAdapter"),
        add={"task": "classification"},
    ),
    Migration(
        ("eca_core.TypeColumns", "eca_core.MatchColumns"),
        add={"origin_": lambda old: {}, "needed_": None, "missing_shares_": _missing_shares},
    ),
    Migration("model", add={"columns_": _columns_that_know_the_model}),
    Migration(
        ("transform pls", "transform fisher_weighting", "transform rfm", "transform ard"),
        add={"task": "classification"},
    ),
    Migration("eca_core.SelectFeatures", add={"task": "classification"}),
    Migration("model", add={"structure": "auto", "structure_": "table"}),
    Migration("eca_plugins.Forest", becomes="eca_core.Forest"),
    Migration("model", add={"novelty_": None, "profile_": None}),
    Migration(
        "model", add=dict.fromkeys(("always_use", "corrected_score_", "corrected_interval_"))
    ),
    Migration(
        "model",
        add={"positive_label_": lambda old: Classes(old["classes_"]).positive}
        | dict.fromkeys(("positive_label", "sensitivity", "specificity", "threshold_")),
    ),
    Migration("model", add={"keep_rows": False, "_ids": None, "findings_": _no_findings}),
    Migration(
        ("classifier svm_linear", "classifier svm_rbf", "classifier svm_poly"),
        add={"linear_": None},
    ),
    Migration("classifier naive_bayes", add={"keeps_rows_": False}),
    # The factors of a class with fewer rows than axes were made of those rows themselves.
    Migration(
        "classifier qda",
        add={"keeps_rows_": lambda old: any(len(f) < len(d) for d, f, _ in old["precisions_"])},
    ),
    Migration("eca_core.Encoding", add={"effects": lambda old: np.zeros((1, 0))}),
    Migration(
        ("eca_core.TypeColumns", "eca_core.MatchColumns"),
        add={"ids_": lambda old: {}, "leaks_": lambda old: []},
    ),
    Migration("eca_core.TypeColumns", add={"ids": (), "keep": (), "worded_": ()}),
    Migration("model", add={"covariation_": None}),
    Migration("model", add={"sketch_": None, "intervals_": _intervals_of_one_width}),
    Migration("model", add={"record_": _record}, remove=(*_ATTRIBUTES, "_ids")),
    Migration("eca_core.TypeColumns", add={"rare_": (), "code_limits_": None}),
    Migration("eca_core.MatchColumns", add={"blanked": ()}),
    Migration("eca_core.TypeColumns", add={"unused": ()}),
    Migration(("eca_core.TypeColumns", "eca_core.MatchColumns"), add={"unused_": lambda old: []}),
    Migration("eca_core.FittedModel", add={"target_range": None}),
    Migration("eca_core.FittedModel", add={"adaptation": None}),
    Migration("estimate", add={"added_value_": None}),
    Migration("eca_core.FittedModel", add={"joint_share": None, "has_favourite": False}),
    Migration("eca_core.RunInfo", add={"weighted": False}),
]
