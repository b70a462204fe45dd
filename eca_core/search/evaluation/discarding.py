"""Rules that stop the cross-validation of a candidate that is unlikely to win."""

from collections.abc import Callable
from typing import Protocol

import numpy as np

from eca_core.pipeline import Problem
from eca_core.search.trials import CrossValidation

# A candidate may lag by so many times what chance often gives on the rows predicted so far.
MARGIN = 2


class DiscardingRule(Protocol):
    """Made from the best evaluation so far, and sent to a worker with each candidate."""

    def discard(self, fold: int, fitness: float) -> float | None:
        """Given the fitness up to this fold, the final one to record, or None to go on."""


class BelowBest:
    """The paper's rule: discard as soon as the mean so far is below the best fitness."""

    def __init__(self, best: CrossValidation, problem: Problem) -> None:
        self._best = best.fitness

    def discard(self, fold: int, fitness: float) -> float | None:
        return fitness if fitness < self._best else None


class ClearlyBehind:
    """Discard a candidate that lags the best one by a margin, on the same folds."""

    def __init__(self, best: CrossValidation, problem: Problem) -> None:
        self._trace = best.trace
        seen = np.cumsum([len(rows) for _, rows in problem.folds])
        margins = MARGIN * problem.target.noise / np.sqrt(seen)
        if problem.target.scorer:
            # Such a score may be coarse, or on a scale of its own. Its spread shows which.
            errors = np.std(best.scores) / np.sqrt(np.arange(1, len(margins) + 1))
            margins = np.maximum(margins, errors)
        self._margins = margins.tolist()

    def discard(self, fold: int, fitness: float) -> float | None:
        if not fitness < self._trace[fold] - self._margins[fold]:
            return None
        # Extrapolate the fitness by the best pipeline's change over the remaining folds.
        return fitness + (self._trace[-1] - self._trace[fold])


RULES: dict[str, Callable[[CrossValidation, Problem], DiscardingRule]] = {
    "below_best": BelowBest,
    "clearly_behind": ClearlyBehind,
}
