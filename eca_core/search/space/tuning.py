"""Searches the hyperparameters and the dimension of one plugin that the user has named."""

import math
from collections import deque
from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy.stats import qmc, rankdata

from eca_core.evolution import Boolean, Integer, Real, Variable
from eca_core.numerics import Floats
from eca_core.pipeline.stages import SIZE, Values

# So many points cover the ranges evenly. Later ones are the most promising of so many offers.
FIRST_SPREAD, OFFERS = 8, 24
# A best value often lies at an end of its range, so each end gets about this share of the points.
END_SHARE = 0.1
# An offer moves the best point by about this share of each range, and draws some values anew.
STEP, REDRAWN = 0.15, 0.25
# The process sees so many of the last results, with this length scale and this share of noise.
REMEMBERED, LENGTH, NOISE = 100, 0.12, 0.2
# Two choices of a category are this far apart; and a promise is so many deviations above the mean.
CHOICE_GAP, OPTIMISM = 0.3, 2


class Tuner:
    """Suggests points that cover the `space`, and then those that its results make promising.

    The promise is the upper confidence bound of a Gaussian process on the results' ranks, in which
    failures come last. It knows neither the plugin's name nor its defaults, so equal spaces get
    equal suggestions.

    Attributes
    ----------
    best : dict
        The fittest point so far; empty until one has been told.
    suggested : int
        How many points it has given.

    References
    ----------
    Srinivas, Krause, Kakade and Seeger (2010). Gaussian process optimization in the bandit setting:
    no regret and experimental design. ICML.
    """

    def __init__(self, space: Mapping[str, Variable], seed: int) -> None:
        self.space, self.best, self.suggested = space, dict[str, Any](), 0
        self._fitness, self._results = -math.inf, deque[tuple[Floats, float]](maxlen=REMEMBERED)
        self._rng = np.random.default_rng([seed, 2])
        self._sequence = qmc.Halton(max(len(space), 1), scramble=False)
        self._shift = self._rng.random(self._sequence.d)
        self._is_ordered = np.array([isinstance(own, Real | Integer) for own in space.values()])

    def suggest(self) -> dict[str, Any]:
        self.suggested += 1
        if self.suggested <= FIRST_SPREAD or not self.best:
            return self._spread()
        shape = OFFERS, len(self.space)
        near = self._positions(self.best) + self._rng.normal(0, STEP, shape)
        positions = np.where(self._rng.random(shape) < REDRAWN, self._rng.random(shape), near)
        offers = [self._at(own) for own in positions]
        return offers[self._promise(np.array([self._positions(own) for own in offers])).argmax()]

    def tell(self, point: Values, fitness: float) -> bool:
        """Returns whether the point is the best so far."""
        self._results.append((self._positions(point), -math.inf if np.isnan(fitness) else fitness))
        if is_best := fitness > self._fitness:
            self.best, self._fitness = dict(point), fitness
        return is_best

    def _promise(self, positions: Floats) -> Floats:
        known, fitness = map(np.array, zip(*self._results, strict=True))
        # Squared, so that the order among poor results counts little.
        ranks = rankdata(fitness) ** 2
        covariances = self._kernel(positions, known)
        matrix = self._kernel(known, known) + NOISE * np.eye(len(known))
        weights = np.linalg.solve(matrix, covariances.T).T
        doubt = np.sqrt(1 - np.sum(weights * covariances, axis=1))
        return weights @ (ranks - ranks.mean()) / (ranks.std() or 1) + OPTIMISM * doubt

    def _kernel(self, positions: Floats, others: Floats) -> Floats:
        """Matérn's, of order 3/2."""
        gaps = positions[:, None] - others
        gaps = np.where(self._is_ordered, gaps, CHOICE_GAP * (gaps != 0))
        distances = np.sqrt(np.mean(gaps**2, axis=2)) / LENGTH
        return (1 + distances) * np.exp(-distances)

    def _spread(self) -> dict[str, Any]:
        positions = ((self._sequence.random()[0] + self._shift) % 1)[: len(self.space)]
        # On a log scale, half the points would keep too few dimensions to be of use.
        positions = np.where([name == SIZE for name in self.space], np.sqrt(positions), positions)
        stretched = (positions - END_SHARE) / (1 - 2 * END_SHARE)
        return self._at(np.where(self._is_ordered, stretched, positions))

    def _at(self, positions: Floats) -> dict[str, Any]:
        return {
            name: self._rng.random(variable.size) < variable.probability
            if isinstance(variable, Boolean) and variable.size is not None
            else variable.at(position)
            for (name, variable), position in zip(
                self.space.items(), positions.clip(0, 1).tolist(), strict=True
            )
        }

    def _positions(self, point: Values) -> Floats:
        return np.array(
            [
                np.mean(point[name]) if isinstance(own, Boolean) else own.position(point[name])
                for name, own in self.space.items()
            ]
        )
