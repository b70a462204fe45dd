"""What a configuration will cost: the plugins' declarations, corrected by what was measured."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

from eca_core.interfaces import Cost, Plugin, Shape
from eca_core.pipeline.configuration import Choice, Configuration, Subset
from eca_core.pipeline.problem import Problem
from eca_core.registry import Kind, Member
from eca_core.search.trials import CrossValidation

# Until a plugin has run for about this long, its declaration counts for more than the clock.
PRIOR_SECONDS = 0.02
TYPICAL_DIMENSIONS = 10
# Screening passes over each cell of each fold a few times.
SCREEN_SECONDS_PER_CELL = 1e-8
REMEMBERED = 20_000

PluginKey = tuple[Kind, str]


class StepCost(NamedTuple):
    slot: str
    member: PluginKey
    cost: Cost


class Costs:
    """Estimates of time and memory. Without calls to `learn` they do not depend on any clock.

    Attributes
    ----------
    path : callable
        Gives the configurations that are evaluated together with one; by default it alone.
    """

    def __init__(self, problem: Problem, features: int, encoded: int) -> None:
        """The table has `features` columns, which become `encoded` ones with categories one-hot."""
        self._problem, self._features, self._encoded = problem, features, encoded
        self._rows = len(problem.target.y)
        self._fold_rows = max(len(train) for train, _ in problem.folds)
        self._declared: dict[PluginKey, float] = defaultdict(float)
        self._measured: dict[PluginKey, float] = defaultdict(float)
        self._selection_seconds = 0.0
        self.path: Callable[[Configuration], Sequence[Configuration]] = lambda alone: (alone,)
        # Building a plugin to ask for its declarations takes longer than proposing a candidate.
        self._declaration = lru_cache(REMEMBERED)(self._declare)
        self._steps = lru_cache(REMEMBERED // 20)(self._step_costs)
        self._dearest = lru_cache(REMEMBERED // 20)(self._dearest_end)

    def shape(self, features: int, rows: int | None = None) -> Shape:
        """What the preprocessor gets if so many features are chosen, on a fold by default."""
        columns = math.ceil(features * self._encoded / self._features)
        return Shape(rows or self._fold_rows, columns, self._problem.target.outputs)

    def width(self, pretreatments: Sequence[Choice], subset: Subset) -> int:
        """How many features reach the preprocessor."""
        if not pretreatments:
            return subset.size
        shape = self.shape(self._features)
        for choice in pretreatments:
            shape = self._declaration(choice, shape)[1]
        return min(shape.features, subset.size) if subset.ranking else shape.features

    def max_components(self, transform: Choice, features: int) -> int:
        shape = self.shape(features)
        with suppress(Exception, SystemExit):
            return int(self._problem.portfolio.build(transform).max_components(shape))
        return shape.features

    def typical_seconds(self, member: Member) -> float:
        """A member's declared time on one fold, with all features and its defaults."""
        plugin = member.build(n_components=TYPICAL_DIMENSIONS)
        return _cost(plugin, self.shape(self._features)).seconds

    def evaluation(self, configuration: Configuration) -> Cost:
        """The time of all folds, the memory of the refit, and the start-up that is still due."""
        dearest = self._dearest(configuration)
        on_fold = self._steps(dearest, self._fold_rows)
        return Cost(
            len(self._problem.folds) * self._corrected(on_fold),
            max(step.cost.memory for step in self._steps(dearest, self._rows)),
            sum(step.cost.startup for step in on_fold if step.member not in self._measured),
        )

    def refit(
        self, configuration: Configuration, evaluation: CrossValidation | None = None
    ) -> float:
        """The seconds that its plugins take on all rows; unevaluated, at most along its path."""
        dearest = self._dearest(configuration)
        if evaluation is None:
            return self._corrected(self._steps(dearest, self._rows))
        on_all = self._steps(configuration, self._rows)
        # Its own folds may have been slower than its plugins are on the whole.
        own = sum(
            evaluation.step_seconds.get(part.slot, 0) * whole.cost.seconds / part.cost.seconds
            for part, whole in zip(self._steps(dearest, self._fold_rows), on_all, strict=True)
        )
        return max(self._corrected(on_all), own)

    @property
    def shared_refit(self) -> float:
        """The seconds that the core's own steps take on all rows; refits share those."""
        return self._selection_seconds * self._rows / self._fold_rows

    def learn(self, configuration: Configuration, evaluation: CrossValidation) -> None:
        measured, plugins = evaluation.step_seconds, dict(configuration.choices())
        others = sum(seconds for step, seconds in measured.items() if step not in plugins)
        self._selection_seconds = max(self._selection_seconds, others)
        for slot, member, cost in self._steps(self._dearest(configuration), self._fold_rows):
            if slot in measured:
                self._declared[member] += cost.seconds
                self._measured[member] += measured[slot]

    def _dearest_end(self, configuration: Configuration) -> Configuration:
        """A path costs about as much as its dearer end, such as that with the least penalty."""
        path = self.path(configuration)
        return max(
            (path[-1], path[0]), key=lambda end: self._steps(end, self._fold_rows)[-1].cost.seconds
        )

    def _step_costs(self, configuration: Configuration, rows: int) -> list[StepCost]:
        shape, costs, once = self.shape(self._features, rows), [], rows < self._rows
        for slot, setting in configuration.steps:
            if isinstance(setting, Choice):
                cost, shape = self._declaration(setting, shape)
                # Leading steps that learn nothing are computed once for all folds.
                once = once and getattr(
                    self._problem.portfolio[setting].prototype, "stateless", False
                )
                share = self._rows / rows / len(self._problem.folds) if once else 1
                costs.append(
                    StepCost(slot, setting.member, cost._replace(seconds=share * cost.seconds))
                )
            elif slot == "screen":
                if costs:
                    seconds = SCREEN_SECONDS_PER_CELL * rows * shape.features
                    costs.append(StepCost(slot, ("preprocessor", ""), Cost(seconds, 0)))
                shape = shape._replace(features=min(shape.features, setting))
            elif slot == "features" and (setting.ranking or not configuration.pretreatments):
                shape = shape._replace(
                    features=min(shape.features, self.shape(setting.size).features)
                )
        return costs

    def _declare(self, choice: Choice, shape: Shape) -> tuple[Cost, Shape]:
        """A plugin's declared cost, and the shape of its output."""
        plugin, width = None, shape.features
        with suppress(Exception, SystemExit):
            plugin = self._problem.portfolio.build(choice)
            if choice.kind == "preprocessor":
                width = int(plugin.output_features(shape))
            elif choice.kind == "transform":
                width = getattr(plugin, "n_components", width)
        return _cost(plugin, shape), shape._replace(features=width)

    def _corrected(self, steps: list[StepCost]) -> float:
        return sum(
            cost.seconds
            * (self._measured.get(member, 0) + PRIOR_SECONDS)
            / (self._declared.get(member, 0) + PRIOR_SECONDS)
            for _, member, cost in steps
        )


def _cost(plugin: Any, shape: Shape) -> Cost:
    # A faulty declaration must not end the search; the default one stands in.
    with suppress(Exception, SystemExit):
        seconds, memory, startup = map(float, plugin.cost(shape))
        if math.isfinite(seconds + memory + startup):
            return Cost(max(seconds, 1e-6), memory, startup)
    return Plugin.cost(plugin, shape)
