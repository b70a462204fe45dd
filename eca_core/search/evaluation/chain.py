"""Fits a configuration step by step, sharing fitted prefixes between candidates."""

import time
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from eca_core.model.steps import Rescale, SelectFeatures, feature_names
from eca_core.global_state import ignoring_warnings
from eca_core.numerics import Floats
from eca_core.numerics.sharing import frozen
from eca_core.search.configuration import Choice, Configuration, Subset
from eca_core.search.evaluation.problem import Problem
from eca_core.tables import TypeColumns, take_rows

# These see the user's table, which may hold anything; later steps must give finite matrices.
RAW_STEPS = ("first_step", "types")


@contextmanager
def fitting(problem: Problem) -> Iterator[None]:
    """The setting in which plugins run: quiet, on plain arrays, and with the shared cache."""
    with (
        problem.cache.active(),
        config_context(transform_output="default"),
        ignoring_warnings(),
        np.errstate(all="ignore"),
    ):
        yield


class Chain:
    """The steps of a pipeline, as far as they are fitted on one fold.

    The search, the refit and a recipe all go through here, and `pipeline` holds the very steps
    that were fitted, so what is scored is what the user gets.

    Attributes
    ----------
    train, validation : ndarray
        The two parts of the fold after the steps so far.
    step : str
        The step that is running, or that raised.
    seconds : dict of str to float
        The time of each step that was computed, not taken from the cache.
    """

    train: Any
    validation: Any

    def __init__(self, problem: Problem, fold: int | None) -> None:
        """`fold` is a position in the problem's folds, or None to fit on all rows."""
        self.step = "columns"
        self.seconds: dict[str, float] = {}
        self._problem, self._fold = problem, fold
        self._steps = [("columns", problem.columns)]
        self._enter(fold if problem.holistic else None)

    def type_columns(self) -> Any:
        """Apply the user's first step, if any. Returns the fitted `TypeColumns`."""
        if (first_step := self._problem.first_step) is not None:
            self._add("first_step", None, partial(clone, first_step))
            self._add("types", None, TypeColumns)
        return self._steps[-1][1]

    def represent(self, configuration: Configuration) -> None:
        """Fit every step before the learner."""
        problem, categorical = self._problem, self.type_columns().categorical_
        for slot, setting in configuration.steps[:-1]:
            self._add(slot, setting, partial(self._build, setting, categorical))
        if self._fold is not None and not problem.holistic:
            train, validation = problem.folds[self._fold]
            self.train, self.validation = self.train[train], self.train[validation]
            self._labels = problem.target.y[train]

    def fit(self, configuration: Configuration) -> Floats:
        """Fit every step. Returns the predictions for the validation rows."""
        self.represent(configuration)
        self.step, choice = configuration.steps[-1]
        start, learner = time.perf_counter(), self._build(choice)
        learner.fit(self.train, self._labels)
        self._steps.append((self.step, learner))
        predictions = self._problem.target.predict(learner, self.validation)
        self.seconds[self.step] = time.perf_counter() - start
        return _checked(predictions, self.validation)

    def pipeline(self) -> Pipeline:
        return Pipeline(list(self._steps))

    def _build(self, setting: Choice | Subset | str, categorical: tuple[int, ...] = ()) -> Any:
        """The unfitted step for a slot's setting."""
        if isinstance(setting, Choice):
            return self._problem.portfolio.build(setting, self._problem.seed)
        if isinstance(setting, Subset):
            size = setting.size if setting.ranking else None
            return SelectFeatures(setting.columns(), setting.ranking, size, categorical)
        return Rescale(setting)

    def _enter(self, fold: int | None) -> None:
        problem = self._problem

        def split() -> tuple[Any, Any, np.ndarray]:
            # With nothing held out, a few rows still prove that the fitted steps can be applied.
            everything = np.arange(len(problem.target.y)), np.arange(min(2, len(problem.target.y)))
            train, validation = everything if fold is None else problem.folds[fold]
            parts = take_rows(problem.rows, train), take_rows(problem.rows, validation)
            labels = frozen(problem.target.y[train])
            return *(frozen(parts) if problem.first_step is None else parts), labels

        self._prefix: tuple[Hashable, ...] = (fold,)
        self.train, self.validation, self._labels = problem.cache.get(self._prefix, split)

    def _add(self, name: str, key: Hashable, make: Callable[[], Any]) -> None:
        self.step = name
        self._prefix += (name, key)
        step, self.train, self.validation = self._problem.cache.get(
            self._prefix, partial(self._fit, make)
        )
        self._steps.append((name, step))

    def _fit(self, make: Callable[[], Any]) -> tuple[Any, Any, Any]:
        start, step = time.perf_counter(), make()
        if self.step == "first_step":
            # It may work in place, and the fold's rows are cached.
            self.train, self.validation = self.train.copy(), self.validation.copy()
        if hasattr(step, "fit_transform"):
            train = step.fit_transform(self.train, self._labels)
        else:
            train = step.fit(self.train, self._labels).transform(self.train)
        validation = step.transform(self.validation)
        if self.step not in RAW_STEPS:
            train, validation = _checked(train, self.train), _checked(validation, self.validation)
        self.seconds[self.step] = time.perf_counter() - start
        parts = train, validation
        return step, *(parts if self.step == "first_step" else frozen(parts))


def feature_names_of(problem: Problem, fold: int | None = None) -> np.ndarray:
    """The names of the table's columns, or of what the user's first step makes of them."""
    with fitting(problem):
        chain = Chain(problem, fold)
        chain.type_columns()
        return feature_names(chain.pipeline())


def _checked(output: Any, given: Floats) -> Floats:
    output = np.ascontiguousarray(output, dtype=np.float64)
    if output.ndim != 2 or len(output) != len(given) or not output.size:
        raise ValueError(f"The output has shape {output.shape}, for {len(given)} rows.")
    if not np.isfinite(output).all():
        raise ValueError("The output is not finite: it holds NaN or infinity.")
    return output
