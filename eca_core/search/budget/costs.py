"""What a configuration will cost: the plugins' declarations, corrected by what was measured."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import lru_cache

from eca_core.interfaces import Cost
from eca_core.pipeline import Configuration
from eca_core.pipeline.declarations import Bill, Declarations, StepCost
from eca_core.search.trials import CrossValidation

# Until a plugin has run for about this long, its declaration counts for more than the clock.
PRIOR_SECONDS = 0.02
REMEMBERED = 1000


class Costs:
    """Estimates of time and memory. Without calls to `learn` they do not depend on any clock.

    `path` gives the configurations that are evaluated together with one.
    """

    def __init__(
        self, declarations: Declarations, path: Callable[[Configuration], Sequence[Configuration]]
    ) -> None:
        self._declarations, self._path = declarations, path
        self._rows, self._fold_rows = declarations.rows, declarations.fold_rows
        self._declared: dict[tuple[str, str], float] = defaultdict(float)
        self._measured: dict[tuple[str, str], float] = defaultdict(float)
        self._selection_seconds = 0.0
        self._steps = lru_cache(REMEMBERED)(self._step_costs)
        self._dearest = lru_cache(REMEMBERED)(self._dearest_end)

    def evaluation(self, configuration: Configuration) -> Cost:
        """The time of all folds, the memory of the refit, and the start-up that is still due."""
        dearest = self._dearest(configuration)
        on_fold = self._steps(dearest, self._fold_rows)
        return Cost(
            len(self._declarations.problem.folds) * self._corrected(on_fold),
            max(step.cost.memory for step in self._steps(dearest, self._rows)),
            sum(step.cost.startup for step in on_fold if step.source not in self._measured),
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
            evaluation.step_seconds.get(part.step, 0) * whole.cost.seconds / part.cost.seconds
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
        for step, source, cost in self._steps(self._dearest(configuration), self._fold_rows):
            if step in measured:
                self._declared[source] += cost.seconds
                self._measured[source] += measured[step]

    def _dearest_end(self, configuration: Configuration) -> Configuration:
        """A path costs about as much as its dearer end, such as that with the least penalty."""
        path = self._path(configuration)
        return max(
            (path[-1], path[0]), key=lambda end: self._steps(end, self._fold_rows)[-1].cost.seconds
        )

    def _step_costs(self, configuration: Configuration, rows: int) -> list[StepCost]:
        bill, settings = Bill(self._declarations, rows), configuration.settings
        for stage in settings:
            stage.charge(settings, bill)
        return bill.steps

    def _corrected(self, steps: list[StepCost]) -> float:
        return sum(
            cost.seconds
            * (self._measured.get(source, 0) + PRIOR_SECONDS)
            / (self._declared.get(source, 0) + PRIOR_SECONDS)
            for _, source, cost in steps
        )
