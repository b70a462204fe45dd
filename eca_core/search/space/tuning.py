"""Searches the hyperparameters and the dimension of one plugin that the user has named."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy.stats import qmc

from eca_core.evolution import Boolean, Integer, Real, Variable
from eca_core.pipeline.stages import SIZE, Values

# So many points cover the ranges evenly. Later ones change the best point in one value.
FIRST_SPREAD = 8
# A best value often lies at an end of its range, so each end gets about this share of the points.
END_SHARE = 0.1
# The least and the greatest step from the best point, as shares of the range.
STEPS = 0.05, 0.3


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
        self._fitness, self._directions = -math.inf, dict[str, int]()
        self._rng = np.random.default_rng([seed, 2])
        self._sequence = qmc.Halton(max(len(space), 1), scramble=False)
        self._shift = self._rng.random(self._sequence.d)

    def suggest(self) -> dict[str, Any]:
        self.suggested += 1
        if self.suggested <= FIRST_SPREAD or not self.best:
            return self._spread()
        sweep, index = divmod(self.suggested - FIRST_SPREAD - 1, len(self.space))
        name, variable = list(self.space.items())[index]
        if sweep % 2 or not isinstance(variable, Real | Integer):
            return self.best | {name: self._spread()[name]}
        position = variable.position(self.best[name])
        return self.best | {name: self._at(variable, position + self._step(name, position))}

    def _step(self, name: str, position: float) -> float:
        """Into the range from one of its ends; elsewhere, up and down by turns."""
        turn = -self._directions.get(name, -1)
        self._directions[name] = (
            1 if position < END_SHARE else -1 if position > 1 - END_SHARE else turn
        )
        return self._directions[name] * self._rng.uniform(*STEPS)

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
