"""Fits a configuration step by step, sharing fitted prefixes between candidates."""

import time
import warnings
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from eca_core.model.steps import Rescale, SelectFeatures
from eca_core.numerics import Floats
from eca_core.numerics.sharing import frozen
from eca_core.search.configuration import Configuration
from eca_core.search.objective import over_all_classes
from eca_core.search.problem import Problem
from eca_core.tables import TypeColumns, take_rows

# These see the user's table, which may hold anything; later steps must give finite matrices.
RAW_STEPS = ("first_step", "types")


@contextmanager
def fitting(problem: Problem) -> Iterator[None]:
    """The setting in which plugins run: quiet, on plain arrays, and with the shared cache."""
    with (
        problem.cache.active(),
        config_context(transform_output="default"),
        warnings.catch_warnings(action="ignore"),
        np.errstate(all="ignore"),
    ):
        yield


class Chain:
    """The steps of a pipeline, as far as they are fitted on one fold.

    The search and the refit both go through here, and `pipeline` holds the very steps that were
    fitted, so what is scored is what the user gets.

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
        """Fit every step before the classifier."""
        problem, subset = self._problem, configuration.subset
        categorical = self.type_columns().categorical_
        size = subset.size if subset.ranking else None
        self._add(
            "features",
            subset,
            lambda: SelectFeatures(subset.columns(), subset.ranking, size, categorical),
        )
        for kind, choice in list(configuration.choices())[:-1]:
            self._add(kind, choice, partial(problem.portfolio.build, kind, choice, problem.seed))
        if configuration.rescale:
            self._add("rescale", configuration.rescale, partial(Rescale, configuration.rescale))
        if self._fold is not None and not problem.holistic:
            train, validation = problem.folds[self._fold]
            self.train, self.validation = self.train[train], self.train[validation]
            self._labels = problem.y[train]

    def classify(self, configuration: Configuration) -> Floats:
        """Fit the classifier. Returns the validation rows' probabilities over all classes."""
        problem, start = self._problem, time.perf_counter()
        self.step = "classifier"
        classifier = problem.portfolio.build("classifier", configuration.classifier, problem.seed)
        classifier.fit(self.train, self._labels)
        self._steps.append((self.step, classifier))
        probabilities = _checked(classifier.predict_proba(self.validation), self.validation)
        if probabilities.shape[1] != len(classifier.classes_):
            raise ValueError("The classifier did not give one column for each class.")
        self.seconds[self.step] = time.perf_counter() - start
        return over_all_classes(probabilities, classifier.classes_, problem.classes)

    def pipeline(self) -> Pipeline:
        return Pipeline(list(self._steps))

    def _enter(self, fold: int | None) -> None:
        problem = self._problem

        def split() -> tuple[Any, Any, np.ndarray]:
            # With nothing held out, a few rows still prove that the fitted steps can be applied.
            everything = np.arange(len(problem.y)), np.arange(min(2, len(problem.y)))
            train, validation = everything if fold is None else problem.folds[fold]
            parts = take_rows(problem.rows, train), take_rows(problem.rows, validation)
            labels = frozen(problem.y[train])
            return *(frozen(parts) if problem.first_step is None else parts), labels

        self._prefix: tuple[Hashable, ...] = (fold,)
        self.train, self.validation, self._labels = problem.cache.get(self._prefix, split)

    def _add(self, name: str, key: Hashable, make: Callable[[], Any]) -> None:
        self.step = name
        self._prefix += (key,)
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


def _checked(output: Any, given: Floats) -> Floats:
    output = np.ascontiguousarray(output, dtype=np.float64)
    if output.ndim != 2 or len(output) != len(given) or not output.size:
        raise ValueError(f"The output has shape {output.shape}, for {len(given)} rows.")
    if not np.isfinite(output).all():
        raise ValueError("The output is not finite: it holds NaN or infinity.")
    return output
