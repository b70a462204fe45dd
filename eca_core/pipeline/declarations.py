"""What the steps of a pipeline declare of their cost, and of the shape of their output."""

import math
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

from eca_core.interfaces import Cost, Plugin, Shape
from eca_core.pipeline.portfolio import Choice
from eca_core.pipeline.problem import Problem
from eca_core.pipeline.subsets import Features
from eca_core.registry import Member

TYPICAL_DIMENSIONS = 10
REMEMBERED = 20_000


class Declarations:
    """Asks plugins about one problem. A faulty answer must not end a search; a default stands in.

    Attributes
    ----------
    rows, fold_rows : int
        How many rows the refit learns from, and at most a fold.
    """

    def __init__(self, problem: Problem, features: Features) -> None:
        self.problem, self.features = problem, features
        self.rows = len(problem.target.y)
        self.fold_rows = max(len(train) for train, _ in problem.folds)
        # Building a plugin to ask for its declarations takes longer than proposing a candidate.
        self.of = lru_cache(REMEMBERED)(self._of)

    def shape(self, features: int | None = None, rows: int | None = None) -> Shape:
        """So many features with their categories one-hot; by default all, on a fold."""
        count, encoded = self.features.count, self.features.encoded
        columns = encoded if features is None else math.ceil(features * encoded / count)
        return Shape(rows or self.fold_rows, columns, self.problem.target.outputs)

    def max_components(self, transform: Choice, features: int) -> int:
        shape = self.shape(features)
        with suppress(Exception, SystemExit):
            return int(self.problem.portfolio.build(transform).max_components(shape))
        return shape.features

    def typical_seconds(self, member: Member) -> float:
        """A member's time on one fold, with all features and its defaults."""
        return _cost(member.build(n_components=TYPICAL_DIMENSIONS), self.shape()).seconds

    def _of(self, choice: Choice, shape: Shape) -> tuple[Cost, Shape]:
        """A plugin's cost, and the shape of its output."""
        plugin, width = None, shape.features
        with suppress(Exception, SystemExit):
            plugin = self.problem.portfolio.build(choice)
            if choice.kind == "preprocessor":
                width = int(plugin.output_features(shape))
            elif choice.kind == "transform":
                width = getattr(plugin, "n_components", width)
        return _cost(plugin, shape), shape._replace(features=width)


class StepCost(NamedTuple):
    """The measured times of all steps with the same `source` correct its cost."""

    step: str
    source: tuple[str, str]
    cost: Cost


class Bill:
    """The `steps` of one fit on so many rows, which each stage adds to, and the `shape` so far."""

    def __init__(self, declared: Declarations, rows: int) -> None:
        self.declared, self.shape = declared, declared.shape(rows=rows)
        self.steps: list[StepCost] = []
        self._serves_all_folds = rows < declared.rows

    def add_plugin(self, step: str, choice: Choice) -> None:
        declared, problem = self.declared, self.declared.problem
        cost, self.shape = declared.of(choice, self.shape)
        # Leading steps that learn nothing are computed once for all folds.
        self._serves_all_folds &= getattr(problem.portfolio[choice].prototype, "stateless", False)
        if self._serves_all_folds:
            share = declared.rows / self.shape.rows / len(problem.folds)
            cost = cost._replace(seconds=share * cost.seconds)
        self.steps.append(StepCost(step, choice.member, cost))

    def add_branch(self, step: str, choice: Choice) -> None:
        """A plugin that reads the table itself, and whose output is joined to that so far."""
        branch = Bill(self.declared, self.shape.rows)
        branch.add_plugin(step, choice)
        self.steps += branch.steps
        self.shape = self.shape._replace(features=self.shape.features + branch.shape.features)
        self._serves_all_folds = False

    def add_own(self, step: str, cost: Cost) -> None:
        """A step of the core's."""
        self.steps.append(StepCost(step, ("", step), cost))

    def narrow(self, columns: int) -> None:
        self.shape = self.shape._replace(features=min(self.shape.features, columns))


def _cost(plugin: Any, shape: Shape) -> Cost:
    with suppress(Exception, SystemExit):
        seconds, memory, startup = map(float, plugin.cost(shape))
        if math.isfinite(seconds + memory + startup):
            return Cost(max(seconds, 1e-6), memory, startup)
    return Plugin.cost(plugin, shape)
