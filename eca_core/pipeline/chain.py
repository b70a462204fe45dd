"""Fits a configuration step by step, sharing fitted prefixes between candidates."""

import time
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from sklearn import config_context
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from eca_core.global_state import ignoring_warnings
from eca_core.interfaces import Learner
from eca_core.model.counts import SelectCounts
from eca_core.model.pretreatment import Arrange, Pretreat
from eca_core.model.skew import TransformedAmounts
from eca_core.model.steps import Rescale, Screen, SelectFeatures, feature_names
from eca_core.numerics import Floats
from eca_core.numerics.sharing import frozen
from eca_core.pipeline.configuration import Configuration, Subset, is_pretreatment
from eca_core.pipeline.problem import Problem
from eca_core.tables import TypeColumns, take_rows

# The output of these may hold anything, or missing values. That of any other step must be finite.
RAW_STEPS = ("first_step", "types", "arrange", "screen")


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


class Stage(NamedTuple):
    """The two parts of a fold after some steps, and the last of those steps.

    `earlier` gives the steps before it. As a function, it is not counted again in the cache's size.
    """

    train: Any
    validation: Any
    labels: np.ndarray
    last: tuple[tuple[str, Any], ...]
    earlier: Callable[[], list[tuple[str, Any]]] = list

    @property
    def steps(self) -> list[tuple[str, Any]]:
        return [*self.earlier(), *self.last]


class Link(NamedTuple):
    """A step to be fitted: its slot, what identifies it in the cache, and how to make it."""

    slot: str
    key: Hashable
    make: Callable[[Stage], Any] | None
    learns: bool = True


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
        The slot that is running, or that raised.
    seconds : dict of str to float
        The time for one fold of each step that was computed, and not taken from the cache.
    """

    def __init__(self, problem: Problem, fold: int | None) -> None:
        self.step = "columns"
        self.seconds: dict[str, float] = {}
        self._problem, self._fold = problem, fold
        self._steps: list[tuple[str, Any]] = []

    def type_columns(self) -> Stage:
        """Apply the user's first step, if there is one. The last step is a `TypeColumns`."""
        return self._reach(self._with_split(self._head()))

    def represent(self, configuration: Configuration) -> Stage:
        """Fit every step before the learner."""
        return self._reach(self._with_split(self._links(configuration)))

    def fit(self, configuration: Configuration) -> Floats:
        """Fit every step. Returns the predictions for the validation rows."""
        stage = self.represent(configuration)
        with self._learning(configuration) as learner:
            learner.fit(stage.train, stage.labels)
            self._steps = [*stage.steps, (self.step, learner)]
            return _checked(
                self._problem.target.predict(learner, stage.validation), stage.validation
            )

    def predict_path(self, configuration: Configuration, values: Sequence[Any]) -> Floats:
        """The predictions for the validation rows, at these values of the learner's path."""
        problem, links = self._problem, self._links(configuration)
        plugin = type(problem.portfolio[configuration.learner].prototype)
        shares_folds = plugin.cross_validate_path is not Learner.cross_validate_path
        if (
            shares_folds
            and problem.unfilled is None
            and not any(link.learns for link in links)
            and not configuration.get("target")
        ):
            outputs = problem.cache.get(
                (configuration, tuple(values)),
                partial(self._all_folds, configuration, links, values),
            )[self._fold]
            labels = problem.target.y[problem.folds[self._fold or 0][0]]
        else:
            stage = self._reach(self._with_split(links))
            with self._learning(configuration) as learner:
                labels = stage.labels
                outputs = learner.predict_path(stage.train, labels, stage.validation, values)
        _checked(outputs.reshape(len(outputs), -1), values)
        return problem.target.from_path(outputs, labels)

    def pipeline(self) -> Pipeline:
        """The steps that `fit` has fitted."""
        return Pipeline(self._steps)

    def _all_folds(
        self, configuration: Configuration, links: list[Link], values: Sequence[Any]
    ) -> Any:
        stage, folds = self._reach(links), self._problem.folds
        with self._learning(configuration) as learner:
            outputs = learner.cross_validate_path(stage.train, stage.labels, folds, values)
        self.seconds[self.step] /= len(folds)
        return outputs

    @contextmanager
    def _learning(self, configuration: Configuration) -> Iterator[Any]:
        self.step, choice = configuration.steps[-1]
        start, learner = (
            time.perf_counter(),
            self._problem.portfolio.build(choice, self._problem.seed),
        )
        function = configuration.get("target")
        yield TransformedAmounts(learner, function) if function else learner
        self.seconds[self.step] = time.perf_counter() - start

    def _head(self) -> list[Link]:
        if (first_step := self._problem.first_step) is None:
            return []
        return [
            Link("first_step", None, lambda _: clone(first_step)),
            Link("types", None, lambda _: TypeColumns(ids=())),
        ]

    def _links(self, configuration: Configuration) -> list[Link]:
        problem, links = self._problem, self._head()
        if configuration.pretreatments:
            links.append(
                Link("arrange", None, lambda _: Arrange(problem.structure), problem.has_missing)
            )
        # Every pretreatment for counts removes the depth itself.
        is_relative = problem.uncounted is not None and not configuration.pretreatments
        for slot, setting in configuration.steps[:-1]:
            if is_relative and slot == "features":
                screen = configuration.get("screen")
                make = partial(self._select_counts, setting, screen)
                links.append(Link(slot, (setting, screen), make))
            elif slot != "target" and not (is_relative and slot == "screen"):
                make = partial(self._make, slot, setting)
                links.append(Link(slot, setting, make, self._learns(slot, setting)))
        return links

    def _learns(self, slot: str, setting: Any) -> bool:
        if slot == "features":
            return bool(
                setting.ranking or self._problem.has_missing or self._problem.has_categories
            )
        if slot in ("screen", "rescale"):
            return True
        return not self._problem.portfolio[setting].prototype.stateless

    def _make(self, slot: str, setting: Any, before: Stage) -> Any:
        """The unfitted step for a slot's setting."""
        problem, task = self._problem, self._problem.target.task
        if slot == "screen":
            return Screen(
                setting, tuple(sorted({*self._categorical(before), *self._forced(before)})), task
            )
        if slot == "features":
            columns, forced = setting.columns(), self._forced(before)
            if forced and (setting.ranking or columns is not None):
                columns = np.union1d(forced, forced if columns is None else columns)
            size = setting.size if setting.ranking else None
            return SelectFeatures(columns, setting.ranking, size, self._categorical(before), task)
        if slot == "rescale":
            return Rescale(setting)
        plugin = problem.portfolio.build(setting, problem.seed)
        return Pretreat(plugin, before.steps[-1][1].structure_) if is_pretreatment(slot) else plugin

    def _select_counts(self, subset: Subset, screen: int | None, before: Stage) -> SelectCounts:
        problem, selection = self._problem, self._make("features", subset, before).get_params()
        return SelectCounts(**selection, others=problem.uncounted or (), screen=screen)

    def _categorical(self, stage: Stage) -> tuple[int, ...]:
        steps = dict(stage.steps)
        return self._moved(steps.get("types", steps["columns"]).categorical_, stage)

    def _forced(self, stage: Stage) -> tuple[int, ...]:
        return self._moved(self._problem.forced, stage)

    def _moved(self, positions: tuple[int, ...], stage: Stage) -> tuple[int, ...]:
        """Where some columns outside the structured block lie after these steps."""
        steps = dict(stage.steps)
        if "arrange" in steps:
            positions = self._problem.structure.arranged(positions)
        return tuple(map(steps["screen"].kept.index, positions)) if "screen" in steps else positions

    def _with_split(self, links: list[Link]) -> list[Link]:
        if self._fold is None:
            return links
        position = len(links)
        if self._problem.holistic:
            learning = (i for i, link in enumerate(links) if link.learns)
            position = next(learning, position) if self._problem.unfilled is None else 0
        return [*links[:position], Link("split", self._fold, None), *links[position:]]

    def _reach(self, links: list[Link]) -> Stage:
        """The stage after these links. Earlier stages are needed only if it is not in the cache."""
        problem = self._problem
        if not links:
            rows, labels = problem.whole
            # With nothing held out, a few rows still prove that the fitted steps can be applied.
            return Stage(rows, take_rows(rows, [0, -1]), labels, (("columns", problem.columns),))
        key = tuple(link[:2] for link in links)
        return problem.cache.get(key, lambda: self._run(links[-1], self._reach(links[:-1])))

    def _run(self, link: Link, before: Stage) -> Stage:
        problem, steps = self._problem, before.steps
        if link.make is None:
            return self._split(before)
        self.step, start = link.slot, time.perf_counter()
        step, parts = link.make(before), (before.train, before.validation)
        if link.slot == "first_step":
            # It may work in place, and its input is cached.
            parts = parts[0].copy(), parts[1].copy()
        if hasattr(step, "fit_transform"):
            train = step.fit_transform(parts[0], before.labels)
        else:
            train = step.fit(parts[0], before.labels).transform(parts[0])
        parts = train, step.transform(parts[1])
        if link.slot not in RAW_STEPS:
            others = len(problem.structure.others) if is_pretreatment(link.slot) else 0
            parts = (
                _checked(parts[0], before.train, others),
                _checked(parts[1], before.validation, others),
            )
        serves = len(problem.folds) if before.labels is problem.whole[1] else 1
        self.seconds[link.slot] = (time.perf_counter() - start) / max(serves, 1)
        parts = parts if link.slot == "first_step" else frozen(parts)
        return Stage(parts[0], parts[1], before.labels, ((link.slot, step),), lambda: steps)

    def _split(self, before: Stage) -> Stage:
        problem, steps = self._problem, before.steps
        fold, labels = problem.folds[self._fold or 0], problem.fold_labels[self._fold or 0]
        if problem.unfilled is None or not problem.holistic:
            train, validation = frozen(tuple(take_rows(before.train, rows) for rows in fold))
            return Stage(train, validation, labels, (), lambda: steps)
        parts = [problem.unfilled[rows] for rows in fold]
        columns = problem.columns.relearned(parts[0])
        train, validation = frozen(tuple(map(columns.fill, parts)))
        return Stage(train, validation, labels, (), lambda: [("columns", columns)])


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


def _checked(output: Any, given: Any, unchecked_columns: int = 0) -> Floats:
    output = np.ascontiguousarray(output, dtype=np.float64)
    if output.ndim != 2 or len(output) != len(given) or not output.size:
        raise ValueError(f"The output has shape {output.shape}, for {len(given)} rows.")
    if not np.isfinite(output[:, unchecked_columns:]).all():
        raise ValueError("The output is not finite: it holds NaN or infinity.")
    return output
