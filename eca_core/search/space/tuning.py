"""Searches the hyperparameters and the dimension of one plugin that the user has named."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy.stats import qmc

from eca_core.evolution import Boolean, Integer, Real, Variable
from eca_core.pipeline.stages import SIZE, Values

# So many points cover the ranges evenly. After them, one in a few still does.
FIRST_SPREAD, SPREAD_EVERY = 8, 3
# A best value often lies at an end of its range, so each end gets about this share of the points.
END_SHARE = 0.1
# The standard deviation of a step from the best point, as a share of the range.
STEP = 0.2


class Tuner:
    """Suggests points that cover the `space`, and then points near the best that it was told of.

    It knows neither the plugin's name nor its defaults, so equal spaces get equal suggestions.

    Attributes
    ----------
    best : dict
        The fittest point so far; empty until one has been told.
    suggested : int
        How many points it has given.
    """

    def __init__(self, space: Mapping[str, Variable], seed: int) -> None:
        self.space, self.best, self.suggested = space, dict[str, Any](), 0
        self._fitness = -math.inf
        self._rng = np.random.default_rng([seed, 2])
        self._sequence = qmc.Halton(max(len(space), 1), scramble=False)
        self._shift = self._rng.random(self._sequence.d)

    def suggest(self) -> dict[str, Any]:
        self.suggested += 1
        if self.suggested <= FIRST_SPREAD or self.suggested % SPREAD_EVERY == 0 or not self.best:
            return self._spread()
        name = list(self.space)[self._rng.integers(len(self.space))]
        variable, position = self.space[name], self._rng.random()
        if isinstance(variable, Real | Integer):
            position = variable.position(self.best[name]) + self._rng.normal(0, STEP)
        return self.best | {name: self._at(variable, position)}

    def tell(self, point: Values, fitness: float) -> bool:
        """Returns whether the point is the best so far."""
        if is_best := fitness > self._fitness:
            self.best, self._fitness = dict(point), fitness
        return is_best

    def _spread(self) -> dict[str, Any]:
        point, positions = {}, (self._sequence.random()[0] + self._shift) % 1
        for (name, variable), position in zip(self.space.items(), positions, strict=False):
            if name == SIZE:
                # On a log scale, half the points would keep too few dimensions to be of use.
                position = math.sqrt(position)
            if isinstance(variable, Real | Integer):
                position = (position - END_SHARE) / (1 - 2 * END_SHARE)
            point[name] = self._at(variable, position)
        return point

    def _at(self, variable: Variable, position: float) -> Any:
        if isinstance(variable, Boolean) and variable.size is not None:
            return self._rng.random(variable.size) < variable.probability
        return variable.at(min(max(float(position), 0), 1))
