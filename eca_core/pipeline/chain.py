"""Fits a configuration step by step, sharing fitted prefixes between candidates."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from eca_core.global_state import ignoring_warnings
from eca_core.interfaces import Learner
from eca_core.model.join import Join, unfitted
from eca_core.model.steps import feature_names
from eca_core.numerics import Floats
from eca_core.numerics.sharing import frozen, rows_of
from eca_core.pipeline.configuration import Configuration
from eca_core.pipeline.problem import Problem
from eca_core.pipeline.stages import Apart, Link, Parts
from eca_core.tables import TypeColumns, take_rows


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
    """Fits the steps of a pipeline on one fold.

    The search, the refit and a recipe all go through here, and `pipeline` holds the very steps
    that were fitted, so what is scored is what the user gets. Leading steps that learn nothing from
    the rows are computed once for the whole table, and the fold is split off after them.

    Parameters
    ----------
    problem : Problem
    fold : int or None
        A position in the problem's folds, or None to fit on all rows.

    Attributes
    ----------
    step : str
        The step that is running, or that raised.
    seconds : dict of str to float
        The time for one fold of each step that was computed, and not taken from the cache.
    """

    def __init__(self, problem: Problem, fold: int | None) -> None:
        self.step = "columns"
        self.seconds: dict[str, float] = {}
        self._problem, self._fold = problem, fold
        self._steps: list[tuple[str, Any]] = []

    def type_columns(self) -> Parts:
        """Apply the user's first step, if there is one. The last step is a `TypeColumns`."""
        return self._reach(self._with_split(self._head()))

    def represent(self, configuration: Configuration) -> Parts:
        """Fit every step before the learner."""
        return self._reach(self._with_split(self._links(configuration)))

    def fit(self, configuration: Configuration) -> Floats:
        """Fit every step. Returns the predictions for the validation rows."""
        parts = self.represent(configuration)
        with self._timing(configuration.learner.kind):
            learner = self._learner(configuration)
            learner.fit(parts.train, parts.labels, **self._weights())
            self._steps = [*parts.steps, (self.step, learner)]
            return _checked(
                self._problem.target.predict(learner, parts.validation), parts.validation
            )

    def predict_path(self, configuration: Configuration, values: Sequence[Any]) -> Floats:
        """The predictions for the validation rows, at these values of the learner's path."""
        problem, links = self._problem, self._links(configuration)
        learner = self._learner(configuration)
        method = getattr(type(learner), "cross_validate_path", None)
        shares_folds = method not in (None, Learner.cross_validate_path)
        shares_folds &= problem.unfilled is None and problem.target.weights is None
        if shares_folds and not any(link.learns for link in links):
            every = partial(self._all_folds, configuration.learner.kind, learner, links, values)
            outputs = problem.cache.get((configuration, tuple(values)), every)[self._fold]
            labels = problem.fold_labels[self._fold or 0]
        else:
            parts = self._reach(self._with_split(links))
            with self._timing(configuration.learner.kind):
                labels = parts.labels
                given = parts.train, labels, parts.validation, values
                outputs = learner.predict_path(*given, **self._weights())
        _checked(outputs.reshape(len(outputs), -1), values)
        return problem.target.from_path(outputs, labels)

    def pipeline(self) -> Pipeline:
        """The steps that `fit` has fitted."""
        return Pipeline(self._steps)

    def _weights(self) -> dict[str, Floats]:
        """The learner's `sample_weight`, if there is one, with a mean of 1 on its training rows."""
        if (weights := self._problem.target.weights) is None:
            return {}
        own = weights if self._fold is None else weights[self._problem.folds[self._fold][0]]
        return {"sample_weight": own / own.mean()}

    def _all_folds(self, kind: str, learner: Any, links: list[Link], values: Sequence[Any]) -> Any:
        parts, folds = self._reach(links), self._problem.folds
        with self._timing(kind, len(folds)):
            return learner.cross_validate_path(parts.train, parts.labels, folds, values)

    @contextmanager
    def _timing(self, step: str, folds: int = 1) -> Iterator[None]:
        self.step, start = step, time.perf_counter()
        yield
        self.seconds[step] = (time.perf_counter() - start) / folds

    def _learner(self, configuration: Configuration) -> Any:
        self.step = configuration.learner.kind
        learner = self._problem.portfolio.build(configuration.learner, self._problem.seed)
        for stage, setting in configuration.stages:
            learner = stage.wrap(setting, learner)
        return learner

    def _head(self) -> list[Link]:
        if (first_step := self._problem.first_step) is None:
            return []
        return [
            Link("first_step", None, lambda _: clone(first_step), finite_from=None, in_place=True),
            Link("types", None, lambda _: TypeColumns(ids=()), finite_from=None, moves=_typed),
        ]

    def _links(self, configuration: Configuration) -> list[Link]:
        settings = configuration.settings
        own = (link for stage in settings for link in stage.links(settings, self._problem))
        return [*self._head(), *own]

    def _with_split(self, links: list[Link]) -> list[Link]:
        if self._fold is None:
            return links
        position = len(links)
        if self._problem.holistic:
            learning = (i for i, link in enumerate(links) if link.learns)
            position = next(learning, position) if self._problem.unfilled is None else 0
        return [*links[:position], Link("split", self._fold, None), *links[position:]]

    def _reach(self, links: list[Link]) -> Parts:
        """The parts after these links. Earlier links run only if those are not in the cache."""
        problem = self._problem
        if not links:
            rows, labels = problem.whole
            # With nothing held out, a few rows still prove that the fitted steps can be applied.
            few, columns = take_rows(rows, [0, -1]), problem.columns
            apart = Apart(getattr(columns, "categorical_", ()), problem.forced)
            return Parts(rows, few, labels, apart, (("columns", columns),))
        key = tuple(link[:2] for link in links)
        return problem.cache.get(key, lambda: self._run(links[-1], self._reach(links[:-1])))

    def _run(self, link: Link, before: Parts) -> Parts:
        if link.make is None:
            return self._join(link, before) if link.branches else self._split(before)
        problem, steps, given = self._problem, before.steps, before[:2]
        serves = len(problem.folds) if before.labels is problem.whole[1] else 1
        with self._timing(link.name, max(serves, 1)):
            step = link.make(before)
            train, validation = (part.copy() for part in given) if link.in_place else given
            if hasattr(step, "fit_transform"):
                train = step.fit_transform(train, before.labels)
            else:
                train = step.fit(train, before.labels).transform(train)
            validation = step.transform(validation)
            if link.finite_from is not None:
                train = _checked(train, before.train, link.finite_from)
                validation = _checked(validation, before.validation, link.finite_from)
        if not link.in_place:
            frozen((train, validation))
        apart, last = link.moves(step, before.apart), ((link.name, step),)
        return Parts(train, validation, before.labels, apart, last, lambda: steps)

    def _join(self, link: Link, first: Parts) -> Parts:
        """Each branch is reached on its own, so it is shared as if it were a whole chain."""
        is_split = first.labels is not self._problem.whole[1]
        others = [self._reach(self._with_split(own) if is_split else own) for own in link.branches]
        common = others[0].steps[: -len(link.branches[0][1:])]
        parts = [first, *others]
        with self._timing(link.name):
            branches = [own.steps[len(common) :] for own in parts]
            step = Join(unfitted(branches))
            train = step.adopt(branches, [own.train for own in parts])
            validation = step.joined([own.validation for own in parts])
        last = ((link.name, step),)
        return Parts(*frozen((train, validation)), first.labels, first.apart, last, lambda: common)

    def _split(self, before: Parts) -> Parts:
        problem, steps = self._problem, before.steps
        fold, labels = problem.folds[self._fold or 0], problem.fold_labels[self._fold or 0]
        if problem.unfilled is None or not problem.holistic:
            # A first step may get any kind of table, of which no products are shared.
            take = rows_of if problem.first_step is None else take_rows
            train, validation = (take(before.train, rows) for rows in fold)
        else:
            columns = problem.columns.relearned(problem.unfilled[fold[0]])
            train, validation = (columns.fill(problem.unfilled[rows]) for rows in fold)
            steps = [("columns", columns)]
        return Parts(*frozen((train, validation)), labels, before.apart, (), lambda: steps)


def refit(problem: Problem, configuration: Configuration) -> Pipeline:
    """Fit on all rows."""
    with fitting(problem):
        chain = Chain(problem, None)
        chain.fit(configuration)
        return chain.pipeline()


def feature_names_of(problem: Problem, fold: int | None = None) -> np.ndarray:
    """The names of the table's columns, or of what the user's first step makes of them."""
    with fitting(problem):
        return feature_names(Pipeline(Chain(problem, fold).type_columns().steps))


def _typed(step: TypeColumns, apart: Apart) -> Apart:
    return apart._replace(categorical=step.categorical_)


def _checked(output: Any, given: Any, unchecked_columns: int = 0) -> Floats:
    output = np.ascontiguousarray(output, dtype=np.float64)
    if output.ndim != 2 or len(output) != len(given) or not output.size:
        raise ValueError(f"The output has shape {output.shape}, for {len(given)} rows.")
    if not np.isfinite(output[:, unchecked_columns:]).all():
        raise ValueError("The output is not finite: it holds NaN or infinity.")
    return output
