"""The four types of variable that a search space is declared with."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Integral
from numbers import Real as RealNumber
from typing import Any

import numpy as np


@dataclass(frozen=True)
class _Range:
    low: float
    high: float
    log: bool = False

    def __post_init__(self) -> None:
        if not all(isinstance(b, RealNumber) and math.isfinite(b) for b in (self.low, self.high)):
            raise ValueError(f"{self!r} needs finite numbers as its bounds.")
        if self.low > self.high:
            raise ValueError(f"{self!r} has low above high; swap them.")
        if self.log and self.low <= 0:
            raise ValueError(f"{self!r} is on a log scale, so low must be above zero.")

    def __str__(self) -> str:
        return f"{self.low:g}..{self.high:g}" + (", log" if self.log else "")

    def _edges(self) -> tuple[float, float]:
        return self.low, self.high

    def _at(self, position: float) -> float:
        low, high = self._edges()
        value = low * (high / low) ** position if self.log else low + (high - low) * position
        return min(max(value, self.low), self.high)

    def position(self, value: float) -> float:
        """Where `value` lies in the range, from 0 to 1; values outside go to the nearer end."""
        low, high = self._edges()
        if low == high:
            return 0.5
        value = min(max(value, low), high)
        if self.log:
            return math.log(value / low) / math.log(high / low)
        return (value - low) / (high - low)


@dataclass(frozen=True)
class Real(_Range):
    """A real number in a closed range.

    Parameters
    ----------
    low, high : float
        The bounds, both included.
    log : bool, default=False
        Draw and mutate on a logarithmic scale.
    """

    def at(self, position: float) -> float:
        """The value at a position from 0 to 1."""
        return float(self._at(position))

    def __contains__(self, value: object) -> bool:
        return isinstance(value, RealNumber) and self.low <= float(value) <= self.high


@dataclass(frozen=True)
class Integer(_Range):
    """A whole number in a closed range.

    Parameters
    ----------
    low, high : int
        The bounds, both included.
    log : bool, default=False
        Draw and mutate on a logarithmic scale.
    """

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.low != int(self.low) or self.high != int(self.high):
            raise ValueError(f"{self!r} needs whole numbers as its bounds; or use Real.")

    def _edges(self) -> tuple[float, float]:
        # Half a step beyond each bound, so that rounding gives the bounds their fair share.
        return self.low - 0.5, self.high + 0.5

    def at(self, position: float) -> int:
        """The value at a position from 0 to 1."""
        return round(self._at(position))

    def __contains__(self, value: object) -> bool:
        return isinstance(value, Integral) and self.low <= int(value) <= self.high


@dataclass(frozen=True, init=False)
class Categorical:
    """One of several unordered choices.

    Parameters
    ----------
    choices : iterable
        The values, of any type.
    weights : iterable of float, optional
        How often each is drawn, relative to the others. Equal by default.
    """

    choices: tuple[Any, ...]
    weights: tuple[float, ...]

    def __init__(self, choices: Iterable[Any], weights: Iterable[float] | None = None) -> None:
        if isinstance(choices, str | set | frozenset):
            raise ValueError(f"Categorical takes a list of choices, not {choices!r}.")
        choices = tuple(choices)
        weights = (1.0,) * len(choices) if weights is None else tuple(weights)
        if not choices:
            raise ValueError("Categorical needs at least one choice.")
        if len(weights) != len(choices) or not all(0 < weight < math.inf for weight in weights):
            raise ValueError("Categorical needs one positive weight for each choice.")
        object.__setattr__(self, "choices", choices)
        object.__setattr__(self, "weights", weights)

    def __str__(self) -> str:
        return ", ".join(map(str, self.choices))

    def at(self, position: float) -> Any:
        """The choice at a position from 0 to 1; each has a stretch as long as its weight."""
        remaining = position * sum(self.weights)
        for choice, weight in zip(self.choices, self.weights, strict=True):
            remaining -= weight
            if remaining < 0:
                return choice
        return self.choices[-1]

    def position(self, value: Any) -> float:
        """The middle of the stretch that belongs to `value`."""
        index = self.choices.index(value)
        return (sum(self.weights[:index]) + self.weights[index] / 2) / sum(self.weights)

    def __contains__(self, value: object) -> bool:
        return value in self.choices


@dataclass(frozen=True)
class Boolean:
    """True or false; with `size`, a mask of that many bits in one array.

    Parameters
    ----------
    size : int, optional
        The length of the mask. Without it the value is one ``bool``.
    probability : float or array of shape (size,), default=0.5
        The chance that a bit starts as true.
    keep_density : bool, default=False
        Mutation clears a share of the set bits and sets about as many others, so that a sparse
        mask stays sparse. By default every bit flips with the same chance.
    """

    size: int | None = None
    probability: Any = 0.5
    keep_density: bool = False

    def __post_init__(self) -> None:
        if self.size is not None and (not isinstance(self.size, Integral) or self.size < 1):
            raise ValueError(f"Boolean needs a whole size of at least 1, not {self.size!r}.")
        chance = np.asarray(self.probability)
        if chance.shape not in ((), (self.size,)) or not ((chance >= 0) & (chance <= 1)).all():
            raise ValueError("Boolean needs a probability from 0 to 1, or one for each bit.")

    def __str__(self) -> str:
        return "False, True" if self.size is None else f"{self.size} bits"

    def at(self, position: float) -> bool:
        """False in the lower half of the positions from 0 to 1, true in the upper."""
        return bool(position >= 0.5)

    def __contains__(self, value: object) -> bool:
        bits = np.asarray(value)
        return bits.dtype == bool and bits.shape == (() if self.size is None else (self.size,))


Variable = Real | Integer | Categorical | Boolean
