"""What a configuration will cost: the plugins' declarations, corrected by what was measured."""

import math
from collections import defaultdict
from contextlib import suppress
from typing import Any

from eca_core.interfaces import Cost, Plugin, Shape
from eca_core.registry import Kind, Member
from eca_core.search.configuration import Choice, Configuration
from eca_core.search.evaluation.problem import Problem
from eca_core.search.trials import Evaluation

# Until a plugin has run for about this long, its declaration counts for more than the clock.
PRIOR_SECONDS = 0.02
TYPICAL_DIMENSIONS = 10

# By slot and plugin.
StepCosts = dict[tuple[str, tuple[Kind, str]], Cost]


class Costs:
    """Estimates of time and memory. Without calls to `learn` they do not depend on any clock."""

    def __init__(self, problem: Problem, features: int, encoded: int) -> None:
        """The table has `features` columns, which become `encoded` ones with categories one-hot."""
        self._problem, self._features, self._encoded = problem, features, encoded
        self._fold_rows = max(len(train) for train, _ in problem.folds)
        self._declared: dict[tuple[Kind, str], float] = defaultdict(float)
        self._measured: dict[tuple[Kind, str], float] = defaultdict(float)
        self._selection_seconds = 0.0

    def shape(self, features: int, rows: int | None = None) -> Shape:
        """What the preprocessor gets if so many features are chosen, on a fold by default."""
        columns = math.ceil(features * self._encoded / self._features)
        return Shape(rows or self._fold_rows, columns, self._problem.target.outputs)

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
        on_fold = self._steps(configuration, self._fold_rows)
        return Cost(
            len(self._problem.folds) * self._corrected(on_fold),
            max(c.memory for c in self._steps(configuration, len(self._problem.target.y)).values()),
            sum(
                cost.startup
                for (_, member), cost in on_fold.items()
                if member not in self._measured
            ),
        )

    def refit(self, configuration: Configuration, evaluation: Evaluation | None = None) -> float:
        """The seconds that its plugins take on all rows."""
        on_all = self._steps(configuration, len(self._problem.target.y))
        seconds = self._corrected(on_all)
        if evaluation is None:
            return seconds
        # Its own folds may have been slower than its plugins are on the whole.
        own = sum(
            evaluation.step_seconds.get(key[0], 0) * on_all[key].seconds / cost.seconds
            for key, cost in self._steps(configuration, self._fold_rows).items()
        )
        return max(seconds, own)

    @property
    def shared_refit(self) -> float:
        """The seconds that the steps before the plugins take on all rows; refits share those."""
        return self._selection_seconds * len(self._problem.target.y) / self._fold_rows

    def learn(self, configuration: Configuration, evaluation: Evaluation) -> None:
        measured = evaluation.step_seconds
        plugins = dict(configuration.choices())
        others = sum(seconds for step, seconds in measured.items() if step not in plugins)
        self._selection_seconds = max(self._selection_seconds, others)
        for (slot, member), cost in self._steps(configuration, self._fold_rows).items():
            if slot in measured:
                self._declared[member] += cost.seconds
                self._measured[member] += measured[slot]

    def _steps(self, configuration: Configuration, rows: int) -> StepCosts:
        shape, costs = self.shape(configuration.subset.size, rows), {}
        for slot, choice in configuration.choices():
            try:
                plugin = self._problem.portfolio.build(choice)
            except (Exception, SystemExit):
                plugin = None
            costs[slot, choice.member] = _cost(plugin, shape)
            if choice.kind == "transform":
                shape = shape._replace(features=getattr(plugin, "n_components", shape.features))
        return costs

    def _corrected(self, steps: StepCosts) -> float:
        return sum(
            cost.seconds
            * (self._measured.get(member, 0) + PRIOR_SECONDS)
            / (self._declared.get(member, 0) + PRIOR_SECONDS)
            for (_, member), cost in steps.items()
        )


def _cost(plugin: Any, shape: Shape) -> Cost:
    # A faulty declaration must not end the search; the default one stands in.
    with suppress(Exception, SystemExit):
        seconds, memory, startup = map(float, plugin.cost(shape))
        if math.isfinite(seconds + memory + startup):
            return Cost(max(seconds, 1e-6), memory, startup)
    return Plugin.cost(plugin, shape)
