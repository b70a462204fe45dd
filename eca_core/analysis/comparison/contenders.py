"""The two kinds of contender, and what each does on a split."""

import math
import time
from collections.abc import Callable, Mapping
from copy import copy
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from sklearn import get_config
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags
from sklearn.utils.metadata_routing import get_routing_for_object
from sklearn.utils.validation import has_fit_parameter

from eca_core.analysis.comparison.embedding import MOST_ROWS, around_transform, on_plane, qualities
from eca_core.analysis.runs.experiment import FAILURES, RUNTIME_SETTINGS, Experiment, LabelledRows
from eca_core.estimator import SearchEstimator
from eca_core.model.features import evenly
from eca_core.model.steps import seeded
from eca_core.pipeline import as_plain
from eca_core.registry import Contender, Kind, resolve_portfolio
from eca_core.search.journal.runs import Record
from eca_core.search.presets import PRESETS
from eca_core.tables.messages import collecting_data_warnings
from eca_core.targets import Fold, Target
from eca_core.targets.scorers import ONE_SIDED, ROW_MEANS, scorer_for

# From a fitted model and the test rows with their labels, further figures of a run.
Measure = Callable[[Any, Any, Any], Mapping[str, Any]]


@dataclass(frozen=True)
class InSlot:
    """A plugin that every candidate of the search holds.

    `item` is as in a portfolio, and `classes` has the class that it stands for. It `lacks` any of
    "ranges" for its hyperparameters, and a "dimension" that can be searched.
    """

    kind: Kind
    item: Any
    classes: tuple[type, ...] = ()
    lacks: tuple[str, ...] = ()

    def code(self, target: type[Target]) -> Any:
        """What its results depend on, beside the search."""
        try:
            (member,) = resolve_portfolio(self.kind, [self.item], task=target.task)
        except (TypeError, ValueError) as refusal:
            return str(refusal)
        return self.kind, member.prototype, member.space

    def attempt(
        self, experiment: Experiment, split: Fold, seed: int, journal: Path | None
    ) -> tuple[Any, Record]:
        params = {f"{self.kind}s": Contender(self.item)}
        model, record = _search(experiment, split, seed, journal, params)
        rows = evenly(split[1], MOST_ROWS)
        original, embedded = around_transform(model.best_pipeline_, experiment.rows.take(rows).X)
        record["params"] = model.best_config_[f"{self.kind}_params"]
        record["dimension"] = embedded.shape[1]
        if self.kind == "transform":
            record |= qualities(original, embedded)
            if seed == experiment.runs.seed(0):
                record["plane"] = {"rows": rows.tolist(), "points": on_plane(embedded).tolist()}
        return model, record


@dataclass(frozen=True)
class Whole:
    """An estimator that gets the table as it is; or several, one for each kind of target."""

    estimators: tuple[Any, ...]

    @property
    def classes(self) -> tuple[type, ...]:
        return tuple(map(type, self.estimators))

    def code(self, target: type[Target]) -> Any:
        """What its results depend on."""
        estimator = self._for(target)
        return search_code(estimator) if isinstance(estimator, SearchEstimator) else estimator

    def attempt(
        self, experiment: Experiment, split: Fold, seed: int, journal: Path | None
    ) -> tuple[Any, Record]:
        target = experiment.target
        if (estimator := self._for(target)) is None:
            raise TypeError(f"This table needs a {target.learner}.")
        if isinstance(estimator, SearchEstimator):
            own = copy(experiment)
            place = {name: getattr(experiment.estimator, name) for name in RUNTIME_SETTINGS}
            own.estimator = clone(estimator).set_params(**place)
            return _search(own, split, seed, journal, {})
        train, test = map(experiment.rows.take, split)
        model, start = seeded(estimator, seed), time.monotonic()
        names = () if train.groups is None else _arguments_for_groups(model)
        model.fit(train.X, train.y, **dict.fromkeys(names, train.groups))
        seconds = time.monotonic() - start
        return model, {"test_score": float(_score(experiment, model, test)), "seconds": seconds}

    def _for(self, target: Target | type[Target]) -> Any:
        return next((e for e in self.estimators if _type_of(e) in (target.learner, None)), None)


class _PositiveAsOne(ClassifierMixin, BaseEstimator):
    """A fitted classifier as scikit-learn's scorers of one class need it."""

    def __init__(self, model: Any, positive: Any) -> None:
        self.model, self.positive = model, positive
        self.classes_ = (np.asarray(model.classes_) == positive).astype(int)
        for method in ("decision_function", "predict_proba"):
            if hasattr(model, method):
                setattr(self, method, getattr(model, method))

    def predict(self, X: Any) -> np.ndarray:
        return (self.model.predict(X) == self.positive).astype(int)


def run_contender(
    contender: InSlot | Whole,
    measure: Measure | None,
    experiment: Experiment,
    split: Fold,
    seed: int,
    journal: Path | None,
) -> Record:
    """With its first two arguments given, this is an `Attempt`."""
    with collecting_data_warnings():
        model, record = contender.attempt(experiment, split, seed, journal)
        if not math.isfinite(record["test_score"]):
            raise ValueError(f"The test score is {record['test_score']}.")
        test = experiment.rows.take(split[1])
        figures = measure(model, test.X, test.y) if measure else {}
    return {str(name): as_plain(value) for name, value in figures.items()} | record


def search_code(search: SearchEstimator, without: Kind | None = None) -> Any:
    """What a search's results depend on: its class, its settings, and the plugins that it names."""
    settings, target = _own_settings(search), search.target_type
    group = PRESETS[search.preset].group
    for kind in ("preprocessor", "transform", target.learner):
        choice = settings.pop(f"{kind}s")
        if kind != without:
            members = resolve_portfolio(kind, choice, group, task=target.task)
            settings[kind] = [(own.prototype, own.space, own.named) for own in members]
    return type(search), settings


def _search(
    experiment: Experiment, split: Fold, seed: int, journal: Path | None, params: dict[str, Any]
) -> tuple[SearchEstimator, Record]:
    fitted, _, record = experiment.search(journal, experiment.rows, split, seed, **params)
    causes = fitted.history.loc[fitted.history["status"].isin(FAILURES), "cause"]
    record |= {"failed_candidates": len(causes), "cause": next(iter(causes), None)}
    return clone(experiment.estimator).set_params(**params).adopt(fitted), record


def _score(experiment: Experiment, model: Any, test: LabelledRows) -> float:
    """The target's own scorers take probabilities, which a stranger may lack or not decide by."""
    target, scorer = experiment.target, scorer_for(experiment.scoring)
    name = experiment.scoring if isinstance(experiment.scoring, str) else None
    if name in ONE_SIDED:
        y = (test.y == target.positive).astype(int)
        return scorer(_PositiveAsOne(model, target.positive), test.X, y)
    # Its losses are defined even if the test half lacks a class.
    return (target.scorer if name in ROW_MEANS and target.scorer else scorer)(model, test.X, test.y)


def _own_settings(search: SearchEstimator) -> dict[str, Any]:
    """All but the seed and the place of work, which are the comparison's."""
    settings = search.get_params(deep=False).items()
    return {k: value for k, value in settings if k not in (*RUNTIME_SETTINGS, "random_state")}


def _arguments_for_groups(estimator: Any) -> list[str]:
    """The keywords of `fit` by which the groups reach it or, in a pipeline, its steps."""
    if isinstance(estimator, Pipeline):
        steps = ((name, step) for name, step in estimator.steps if hasattr(step, "fit"))
        names = [f"{name}__{own}" for name, step in steps for own in _arguments_for_groups(step)]
        return ["groups"] if names and get_config()["enable_metadata_routing"] else names
    splitter = get_routing_for_object(getattr(estimator, "cv", None))
    is_taken = has_fit_parameter(estimator, "groups") or splitter.consumes("split", ["groups"])
    return ["groups"] if is_taken else []


def _type_of(estimator: Any) -> str | None:
    return get_tags(estimator).estimator_type if hasattr(estimator, "__sklearn_tags__") else None
