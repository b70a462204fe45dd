"""What a configuration will cost: the plugins' declarations, corrected by what was measured."""

import math
from collections import defaultdict
from contextlib import suppress
from typing import Any

from eca_core.interfaces import Cost, Plugin, Shape
from eca_core.registry import Kind, Member
from eca_core.search.configuration import KINDS, Choice, Configuration
from eca_core.search.evaluation import Evaluation
from eca_core.search.problem import Problem
from eca_core.search.survey import Survey

# Until a plugin has run for about this long, its declaration counts for more than the clock.
PRIOR_SECONDS = 0.02
TYPICAL_DIMENSIONS = 10


class Costs:
    """Estimates of time and memory. Without calls to `learn` they do not depend on any clock."""

    def __init__(self, problem: Problem, survey: Survey) -> None:
        self._problem, self._survey = problem, survey
        self._fold_rows = max(len(train) for train, _ in problem.folds)
        self._declared: dict[tuple[Kind, str], float] = defaultdict(float)
        self._measured: dict[tuple[Kind, str], float] = defaultdict(float)
        self._selection_seconds = 0.0

    def shape(self, features: int, rows: int | None = None) -> Shape:
        """What the preprocessor gets if so many features are chosen, on a fold by default."""
        columns = math.ceil(features * self._survey.encoded / self._survey.features)
        return Shape(rows or self._fold_rows, columns, len(self._problem.classes))

    def max_components(self, transform: Choice, features: int) -> int:
        shape = self.shape(features)
        with suppress(Exception, SystemExit):
            return int(self._problem.portfolio.build("transform", transform).max_components(shape))
        return shape.features

    def typical_seconds(self, member: Member) -> float:
        """A member's declared time on one fold, with all features and its defaults."""
        plugin = member.build(n_components=TYPICAL_DIMENSIONS)
        return _cost(plugin, self.shape(self._survey.features)).seconds

    def evaluation(self, configuration: Configuration) -> Cost:
        """The time of all folds, the memory of the refit, and the start-up that is still due."""
        on_fold = self._steps(configuration, self._fold_rows)
        return Cost(
            len(self._problem.folds) * self._corrected(on_fold),
            max(c.memory for c in self._steps(configuration, len(self._problem.y)).values()),
            sum(cost.startup for key, cost in on_fold.items() if key not in self._measured),
        )

    def refit(self, configuration: Configuration, evaluation: Evaluation | None = None) -> float:
        """The seconds that its plugins take on all rows."""
        on_all = self._steps(configuration, len(self._problem.y))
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
        return self._selection_seconds * len(self._problem.y) / self._fold_rows

    def learn(self, configuration: Configuration, evaluation: Evaluation) -> None:
        measured = evaluation.step_seconds
        others = sum(seconds for step, seconds in measured.items() if step not in KINDS)
        self._selection_seconds = max(self._selection_seconds, others)
        for key, cost in self._steps(configuration, self._fold_rows).items():
            if key[0] in measured:
                self._declared[key] += cost.seconds
                self._measured[key] += measured[key[0]]

    def _steps(self, configuration: Configuration, rows: int) -> dict[tuple[Kind, str], Cost]:
        shape, costs = self.shape(configuration.subset.size, rows), {}
        for kind, choice in configuration.choices():
            try:
                plugin = self._problem.portfolio.build(kind, choice)
            except (Exception, SystemExit):
                plugin = None
            costs[kind, choice.name] = _cost(plugin, shape)
            if kind == "transform":
                shape = shape._replace(features=getattr(plugin, "n_components", shape.features))
        return costs

    def _corrected(self, steps: dict[tuple[Kind, str], Cost]) -> float:
        return sum(
            cost.seconds
            * (self._measured.get(key, 0) + PRIOR_SECONDS)
            / (self._declared.get(key, 0) + PRIOR_SECONDS)
            for key, cost in steps.items()
        )


def _cost(plugin: Any, shape: Shape) -> Cost:
    # A faulty declaration must not end the search; the default one stands in.
    with suppress(Exception, SystemExit):
        seconds, memory, startup = map(float, plugin.cost(shape))
        if math.isfinite(seconds + memory + startup):
            return Cost(max(seconds, 1e-6), memory, startup)
    return Plugin.cost(plugin, shape)
