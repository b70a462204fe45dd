"""Sampling, recombination and self-adapting mutation, as array operations on a whole space."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from eca_core.evolution.variables import Boolean, Categorical, Variable

LEARNING_RATE = 0.5
# In a sparse mutation, the chance that no further variable changes.
SPARSITY = 0.6
FIRST_STEP = FIRST_REDRAW = 0.2
FIRST_FLIP = 0.1
# A step must be able to shrink far, to settle on an optimum; a chance of redrawing must not.
STEP_BOUNDS = (1e-4, 0.5)
REDRAW_BOUNDS = (0.02, 0.5)


@dataclass(frozen=True)
class Genes:
    """One individual's heritable state.

    Numbers and categories are positions from 0 to 1. `strengths` has one entry for each of those,
    then one for each Boolean variable: the bits of a mask share theirs.
    """

    positions: NDArray[np.float64]
    bits: tuple[NDArray[np.bool_], ...]
    strengths: NDArray[np.float64]


class Genome:
    """The operators of the strategy, for one space."""

    def __init__(self, space: Mapping[str, Variable]) -> None:
        for name, variable in space.items():
            if not isinstance(variable, Variable):
                raise TypeError(
                    f"{name!r} is {variable!r}; declare it as a Real, Integer, Categorical "
                    "or Boolean."
                )
        self._scalars = {k: v for k, v in space.items() if not isinstance(v, Boolean)}
        self._masks = {k: v for k, v in space.items() if isinstance(v, Boolean)}
        self._unordered = np.array(
            [isinstance(v, Categorical) for v in self._scalars.values()], dtype=bool
        )
        self._index = {name: index for index, name in enumerate([*self._scalars, *self._masks])}
        table = [
            (FIRST_REDRAW, *REDRAW_BOUNDS) if unordered else (FIRST_STEP, *STEP_BOUNDS)
            for unordered in self._unordered
        ] + [
            (FIRST_FLIP, min(REDRAW_BOUNDS[0], 1 / (mask.size or 1)), REDRAW_BOUNDS[1])
            for mask in self._masks.values()
        ]
        self._first, self._weakest, self._strongest = np.array(table).reshape(-1, 3).T

    def sample(self, rng: np.random.Generator, given: Mapping[str, Any]) -> Genes:
        """Random genes, except for the variables whose values are `given`."""
        positions = rng.random(len(self._scalars))
        for index, (name, variable) in enumerate(self._scalars.items()):
            if name in given:
                positions[index] = variable.position(given[name])
        bits = tuple(
            np.array(given[name], dtype=bool, ndmin=1)
            if name in given
            else rng.random(mask.size or 1) < mask.probability
            for name, mask in self._masks.items()
        )
        return Genes(positions, bits, self._first)

    def recombine(
        self, rng: np.random.Generator, parents: Sequence[Genes], weights: NDArray[np.float64]
    ) -> Genes:
        """Weighted means of numbers and strengths; one parent's value for the rest."""
        if len(parents) == 1:
            return parents[0]
        weights = weights / weights.sum()
        thresholds = np.cumsum(weights)[:-1]

        def inherit(values: NDArray[Any]) -> NDArray[Any]:
            columns = np.arange(values.shape[1])
            return values[np.searchsorted(thresholds, rng.random(len(columns))), columns]

        positions = np.array([parent.positions for parent in parents])
        return Genes(
            np.where(self._unordered, inherit(positions), weights @ positions),
            tuple(inherit(np.array(m)) for m in zip(*(p.bits for p in parents), strict=True)),
            weights @ np.array([parent.strengths for parent in parents]),
        )

    def mutate(self, rng: np.random.Generator, genes: Genes, shared_noise: float) -> Genes:
        """Adapt the strengths log-normally, then mutate every variable with its new strength."""
        noise = shared_noise + rng.standard_normal(len(genes.strengths))
        strengths = np.clip(
            genes.strengths * np.exp(LEARNING_RATE * noise), self._weakest, self._strongest
        )
        count = len(self._scalars)
        stepped = np.clip(genes.positions + strengths[:count] * rng.standard_normal(count), 0, 1)
        redrawn = np.where(
            rng.random(count) < strengths[:count], rng.random(count), genes.positions
        )
        bits = tuple(
            old ^ (rng.random(len(old)) < _flip_chance(mask, old, strength))
            for mask, old, strength in zip(
                self._masks.values(), genes.bits, strengths[count:], strict=True
            )
        )
        return Genes(np.where(self._unordered, redrawn, stepped), bits, strengths)

    def mutate_few(
        self, rng: np.random.Generator, genes: Genes, names: Sequence[str]
    ) -> tuple[Genes, dict[str, Any]]:
        """Mutate one or a few of the named variables. Returns the genes, and those new values."""
        positions, bits, values = genes.positions.copy(), list(genes.bits), dict[str, Any]()
        for drawn in rng.permutation(len(names))[: rng.geometric(SPARSITY)]:
            name, index = names[drawn], self._index[names[drawn]]
            if mask := self._masks.get(name):
                old = bits[index - len(positions)]
                flips = rng.random(len(old)) < _flip_chance(mask, old, FIRST_FLIP)
                flips[rng.integers(len(old))] |= not flips.any()
                bits[index - len(positions)] = new = old ^ flips
                values[name] = bool(new[0]) if mask.size is None else new.copy()
                continue
            step = min(max(positions[index] + FIRST_STEP * rng.standard_normal(), 0), 1)
            positions[index] = rng.random() if self._unordered[index] else step
            values[name] = self._scalars[name].at(float(positions[index]))
        return Genes(positions, tuple(bits), genes.strengths), values

    def values(self, genes: Genes) -> dict[str, Any]:
        """The value of every variable, by name."""
        values = {
            name: variable.at(position)
            for (name, variable), position in zip(
                self._scalars.items(), genes.positions.tolist(), strict=True
            )
        }
        for (name, mask), bits in zip(self._masks.items(), genes.bits, strict=True):
            values[name] = bool(bits[0]) if mask.size is None else bits.copy()
        return values


def _flip_chance(mask: Boolean, bits: NDArray[np.bool_], strength: float) -> Any:
    if not mask.keep_density:
        return strength
    chosen = int(np.count_nonzero(bits))
    flips = max(1.0, strength * chosen)
    return np.where(bits, flips / max(chosen, 2), flips / max(len(bits) - chosen, 2))
