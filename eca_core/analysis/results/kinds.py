"""The kind of model behind a result, and the kinds of plugin in its pipelines."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd
from sklearn.utils.validation import check_is_fitted

from eca_core.estimator import SearchEstimator
from eca_core.model.fitted import FittedModel
from eca_core.registry import Kind
from eca_core.targets import Target, target_type

PRETREATMENT = "pretreatment"
NO_PRETREATMENT = "none"


def check_estimator(given: Any, wanted: str, advice: str = "") -> None:
    """Refuse a first argument that is none of our estimators, and say what is `wanted`."""
    if not isinstance(given, SearchEstimator):
        name = type(given).__name__
        raise TypeError(f"The first argument must be {wanted}, not a {name}. {advice}".strip())


def check_unweighted(search: Any) -> None:
    """Refuse to repeat the search of a model without the weights that it was fitted with."""
    parts = getattr(search, "targets_", {}) if isinstance(search, SearchEstimator) else {}
    if any(part.record_.was_weighted for part in parts.values()):
        raise ValueError(
            "This model was fitted with sample_weight, but its search would be repeated without, "
            "so the scores would be another model's. For a weighted score, use "
            "model.score(X, y, sample_weight) on new rows. To search without weights, give "
            "sklearn.base.clone(model)."
        )


def record_in(model: Any) -> FittedModel:
    """What a user's model learned, if it is one of ours and is fitted."""
    wanted = "a fitted ECAClassifier or ECARegressor"
    check_estimator(model, wanted, "`load` opens a model's file.")
    check_is_fitted(model)
    return model.record_


def adaptation_mark(model: FittedModel) -> str | None:
    """What tells an adapted model from its source, whose search it shares."""
    own = model.adaptation
    return None if own is None else f"{own.source}: {own.samples} samples, {own.methods}"


def kind_of_target(run_info: Mapping[str, Any]) -> type[Target]:
    return target_type(run_info.get("task"))


def learner_kind(run_info: Mapping[str, Any]) -> Kind:
    return kind_of_target(run_info).learner


def required_kinds(run_info: Mapping[str, Any]) -> tuple[Kind, ...]:
    """The kinds of which every pipeline has exactly one, in the order in which they run."""
    return "preprocessor", "transform", learner_kind(run_info)


def all_kinds(run_info: Mapping[str, Any], pipelines: pd.DataFrame) -> tuple[str, ...]:
    """`required_kinds`, preceded by pretreatments if any of the pipelines has one."""
    is_pretreated = any(map(names_in_chain, pipelines.get("pretreatments", ())))
    return (PRETREATMENT,) * is_pretreated + required_kinds(run_info)


def chain_text(names: Iterable[str], branches: Iterable[str] = ()) -> str:
    """A chain of pretreatments, and those that are joined to it, as written in a table."""
    return " + ".join([" > ".join(names), *branches])


def names_in_chain(text: Any) -> list[str]:
    """The names in a cell of a "pretreatments" column, without their parameters."""
    steps = re.split(" [>+] ", text) if isinstance(text, str) and text else []
    return [re.split(r"\(", step)[0] for step in steps]


def by_pretreatment(pipelines: pd.DataFrame) -> pd.DataFrame:
    """The table with a "pretreatment" column, and a row for each pretreatment of a pipeline."""
    chains = pipelines.get("pretreatments", [""] * len(pipelines))
    names = [list(dict.fromkeys(names_in_chain(chain))) or [NO_PRETREATMENT] for chain in chains]
    return pipelines.assign(**{PRETREATMENT: pd.Series(names, pipelines.index, object)}).explode(
        PRETREATMENT, ignore_index=True
    )


def with_kinds(pipelines: pd.DataFrame, *kinds: str) -> pd.DataFrame:
    """A search's history or a table of winners, with a column for each of the kinds."""
    return by_pretreatment(pipelines) if PRETREATMENT in kinds else pipelines
