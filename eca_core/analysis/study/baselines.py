"""Runs a study's baseline: one learner, tuned by a grid search on the user's kind of folds."""

import time
from dataclasses import dataclass
from itertools import product
from typing import Any, Self, cast

import numpy as np
from joblib import Parallel, delayed
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.model_selection import ParameterGrid
from sklearn.pipeline import Pipeline

from eca_core.analysis.results.kinds import chain_text
from eca_core.analysis.runs.experiment import RARE_CLASSES, Experiment, LabelledRows, cpu_seconds
from eca_core.analysis.study.variants import Chain, GridBaseline
from eca_core.estimator.operating import point_of
from eca_core.global_state import ignoring_warnings, limiting_threads
from eca_core.model.filling import FillSignal
from eca_core.model.pretreatment import Arrange, Pretreat
from eca_core.model.structure import Structure
from eca_core.numerics import Floats
from eca_core.registry import get_plugin
from eca_core.search.journal.runs import Record
from eca_core.tables import Encoding, MatchColumns, TypeColumns
from eca_core.targets import Classes, Fold, FoldPlan, Target


class _Representation(TransformerMixin, BaseEstimator):
    """Pretreats, imputes and encodes as a search does, and then applies a preprocessor."""

    def __init__(
        self, types: TypeColumns, structure: Structure, chain: Chain, preprocessor: str
    ) -> None:
        self.types = types
        self.structure = structure
        self.chain = chain
        self.preprocessor = preprocessor

    def fit(self, X: Any, y: Any) -> Self:
        self.fit_transform(X, y)
        return self

    def fit_transform(self, X: Any, y: Any) -> Floats:
        self.types_ = clone(self.types)
        matrix, categorical = self.types_.fit_transform(X), self.types_.categorical_
        if self.structure.kind == "ordered":
            self.types_ = FillSignal.extending(self.types_, self.structure, matrix)
            matrix = self.types_.fill(matrix)
        self.steps_: list[Any] = []
        if self.chain:
            self.steps_.append(Arrange(self.structure))
            matrix, categorical = (
                self.steps_[0].fit_transform(matrix),
                self.structure.arranged(categorical),
            )
        for name, params in self.chain:
            step = Pretreat(get_plugin("preprocessor", name)(**params), self.steps_[-1].structure_)
            matrix = step.fit_transform(matrix)
            self.steps_.append(step)
        self.encoding_ = Encoding.learn(matrix, categorical, y)
        encoded = self.encoding_.of_training_rows(matrix, y)
        self.scaling_ = get_plugin("preprocessor", self.preprocessor)().fit(encoded)
        return self.scaling_.transform(encoded)

    def transform(self, X: Any) -> Floats:
        matrix = self.types_.transform(X)
        for step in self.steps_:
            matrix = step.transform(matrix)
        return self.scaling_.transform(self.encoding_(matrix))


@dataclass(frozen=True)
class _Grid:
    """The settings of a learner. Those that differ only along its path come from one fit."""

    learner: Any
    values: dict[str, list[Any]]

    @property
    def path(self) -> str | None:
        path = getattr(self.learner, "path", None)
        return path if isinstance(path, str) and path in self.values else None

    @property
    def settings(self) -> list[dict[str, Any]]:
        steps = [{self.path: value} for value in self.values[self.path]] if self.path else [{}]
        return [others | step for others in self._others() for step in steps]

    def build(self, setting: dict[str, Any]) -> Any:
        return clone(self.learner).set_params(**setting)

    def try_all(self, head: Pipeline, rows: LabelledRows, fold: Fold, target: Target) -> list[Any]:
        """Each setting's predictions for the fold, or its score if the scorer needs the model."""
        train, held = map(rows.take, fold)
        with limiting_threads(1), ignoring_warnings():
            head = clone(head)
            X, X_held = head.fit_transform(train.X, train.y), head.transform(held.X)
            if self.path and not target.needs_model:
                paths = (
                    self.build(others).predict_path(X, train.y, X_held, self.values[self.path])
                    for others in self._others()
                )
                return [own for path in paths for own in target.from_path(path, train.y)]
            models = (self.build(setting).fit(X, train.y) for setting in self.settings)
            if target.needs_model and target.scorer:
                pipelines = (Pipeline([*head.steps, (target.learner, own)]) for own in models)
                return [target.scorer(own, held.X, held.y) for own in pipelines]
            return [target.predict(model, X_held) for model in models]

    def _others(self) -> ParameterGrid:
        return ParameterGrid({name: own for name, own in self.values.items() if name != self.path})


def run_baseline(experiment: Experiment, baseline: GridBaseline, split: Fold, seed: int) -> Record:
    """What `Experiment.search` records, for a grid search with the user's first step and scorer."""
    start, cpu, workers = time.monotonic(), cpu_seconds(), experiment.options.workers
    train = experiment.rows.take(split[0])
    target = experiment.target_of(train)
    with ignoring_warnings(message=RARE_CLASSES):
        folds = target.draw_folds(
            experiment.splitter(experiment.estimator.cv), train.X, FoldPlan(len(train.y)), seed
        )
    heads, grid = _heads(experiment, baseline), _grid(baseline, target, seed)
    scores = []
    with Parallel(workers) as parallel:
        for head in heads:
            by_fold = parallel(delayed(grid.try_all)(head, train, fold, target) for fold in folds)
            scores += [
                np.mean(own) if target.needs_model else target.score_folds(own, folds, train.X)
                for own in zip(*by_fold, strict=True)
            ]
    best = int(np.nan_to_num(scores, nan=-np.inf).argmax())
    head, setting = list(product(heads, grid.settings))[best]
    model = Pipeline([*head.steps, (target.learner, grid.build(setting))])
    with limiting_threads(1), ignoring_warnings():
        model.fit(train.X, train.y)
    threshold = _threshold(experiment, model, train, folds, target)
    seconds, cpu, chosen = time.monotonic() - start, cpu_seconds() - cpu, model["representation"]
    return {
        "cv_score": float(scores[best]),
        "test_score": experiment.test(model, experiment.rows, split[1], threshold)[1],
        "seconds": seconds,
        # joblib keeps its workers alive, so their time is not counted yet.
        "cpu_seconds": cpu if workers == 1 else None,
        "candidates": len(scores),
        "first_failed": None,
        "stop_reason": "grid",
        "n_features": len(chosen.types_.names_),
        "pretreatments": chain_text(name for name, _ in chosen.chain),
        "preprocessor": chosen.preprocessor,
        "transform": "identity",
        target.learner: baseline.name,
        "train_rows": len(split[0]),
        "test_rows": len(split[1]),
    }


def _threshold(
    experiment: Experiment, model: Pipeline, rows: LabelledRows, folds: list[Fold], target: Target
) -> float | None:
    """That which reaches the search's sensitivity or specificity out of fold, if it has one."""
    if (point := point_of(experiment.estimator.get_params(deep=False), target)) is None:
        return None
    with limiting_threads(1), ignoring_warnings():
        predictions = [
            target.predict(clone(model).fit(train.X, train.y), held.X)
            for train, held in (map(rows.take, fold) for fold in folds)
        ]
    validated = np.concatenate([held for _, held in folds])
    output, _ = cast(Classes, target).operating_at(point, np.vstack(predictions), validated)
    return output.threshold


def _heads(experiment: Experiment, baseline: GridBaseline) -> list[Pipeline]:
    """Each choice of the steps before the learner."""
    first_step, structure = experiment.estimator.first_step, experiment.structure
    # The few rows of a fold may not show that a column holds categories.
    types = experiment.typed.columns.settle() if first_step is None else TypeColumns(ids=())
    if first_step is not None:
        matched = MatchColumns(experiment.typed.numeric_ids)
        first_step = Pipeline([("columns", matched), ("step", first_step)])
    choices = product(baseline.pretreatments.get(structure.kind, [[]]), baseline.preprocessors)
    representations = (_Representation(types, structure, *choice) for choice in choices)
    return [
        Pipeline([("first_step", clone(first_step, safe=False)), ("representation", own)])
        for own in representations
    ]


def _grid(baseline: GridBaseline, target: Target, seed: int) -> _Grid:
    given = baseline.estimator
    learner = get_plugin(target.learner, baseline.name)() if given is None else clone(given)
    if "random_state" in learner.get_params():
        learner.set_params(random_state=seed)
    return _Grid(learner, dict(baseline.grid))
