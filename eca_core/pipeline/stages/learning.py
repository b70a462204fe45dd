"""The stages that make up a pipeline's last step."""

from collections.abc import Sequence
from typing import Any

from eca_core.model.skew import FUNCTIONS, TransformedAmounts, skewness
from eca_core.pipeline.portfolio import Choice, Portfolio
from eca_core.pipeline.problem import Problem
from eca_core.pipeline.scope import Scope, Starter
from eca_core.pipeline.stages.base import Link, OptionStage, Settings, Values
from eca_core.pipeline.stages.plugins import PluginStage

# A transformed target is worth searching from this skewness on.
SKEWED = 0.75


class TargetFunctionStage(OptionStage):
    """Lets the learner fit a function of skewed amounts, such as their logarithm."""

    parameter = "function"

    def options(self, scope: Scope) -> Sequence[str | None]:
        target = scope.problem.target
        is_skewed = target.is_continuous and abs(skewness(target.y)) > SKEWED
        return (None, *FUNCTIONS) if is_skewed else ()

    def wrap(self, setting: Any, learner: Any) -> Any:
        return TransformedAmounts(learner, setting)

    def in_words(self, settings: Settings, portfolio: Portfolio) -> str:
        return f"{settings[self]} of the target"


class LearnStage(PluginStage):
    """The classifier or the regressor, which the builder fits after all links."""

    def start(self, starter: Starter, scope: Scope) -> Values:
        return self._start(self.name, starter.learner, scope)

    def links(self, settings: Settings, problem: Problem) -> list[Link]:
        return []

    def _described(
        self, choice: Choice, step: Any, portfolio: Portfolio, full: bool
    ) -> tuple[str, dict[str, Any]]:
        plugin = step.regressor if isinstance(step, TransformedAmounts) else step
        return super()._described(choice, plugin, portfolio, full)


TARGET_FUNCTION = TargetFunctionStage("target")
