"""Kernels as plain values, which a model file can hold and a `shared` function can take."""

from dataclasses import dataclass
from numbers import Real
from typing import Self

import numpy as np

from eca_core.arguments import check_count
from eca_core.numerics import (
    Floats,
    centered_inner_products,
    mean_squared_distance,
    shared,
    squared_distances,
)


@dataclass(frozen=True)
class GaussianKernel:
    """The kernel ``exp(-|x - y|² / width)``.

    Parameters
    ----------
    width : float
        The squared distance at which it has fallen to 1/e.
    """

    width: float

    @classmethod
    def scaled_to(cls, X: Floats, gamma: float) -> Self:
        """The kernel whose width is the mean squared distance in `X`, divided by `gamma`."""
        if not (isinstance(gamma, Real) and 0 < gamma < np.inf):
            raise ValueError(f"gamma must be a finite number above 0, not {gamma!r}.")
        return cls(mean_squared_distance(X) / float(gamma))

    @shared
    def __call__(self, X: Floats, reference: Floats) -> Floats:
        exponents = squared_distances(X, reference) * (-1 / self.width)
        return np.exp(exponents, out=exponents)


@dataclass(frozen=True)
class LaplacianKernel:
    """The kernel ``exp(-|x - y| / width)``, with the Euclidean distance.

    Parameters
    ----------
    width : float
        The distance at which it has fallen to 1/e.
    """

    width: float

    @shared
    def __call__(self, X: Floats, reference: Floats) -> Floats:
        exponents = np.sqrt(squared_distances(X, reference))
        exponents *= -1 / self.width
        return np.exp(exponents, out=exponents)


@dataclass(frozen=True)
class PolynomialKernel:
    """The kernel ``(x·y / scale + offset) ** degree``, about the mean of the reference rows.

    Parameters
    ----------
    scale : float
    degree : int
    offset : float
    """

    scale: float
    degree: int
    offset: float

    @classmethod
    def scaled_to(cls, X: Floats, degree: int, offset: float) -> Self:
        """The kernel under which the centred rows of `X` have a mean squared length of 1."""
        if not (isinstance(offset, Real) and 0 <= offset < np.inf):
            raise ValueError(f"offset must be a finite number of at least 0, not {offset!r}.")
        return cls(mean_squared_distance(X) / 2, check_count("degree", degree), float(offset))

    @shared
    def __call__(self, X: Floats, reference: Floats) -> Floats:
        base = centered_inner_products(X, reference) * (1 / self.scale)
        base += self.offset
        # Repeated multiplication is many times quicker than `**`.
        power = base
        for _ in range(self.degree - 1):
            power = power * base
        return power
