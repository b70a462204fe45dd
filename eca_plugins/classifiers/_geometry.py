"""Coordinates and kernels that mean the same on data of any scale, shared between candidates."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from eca_core.interfaces import Cost, Shape
from eca_core.numerics import (
    Floats,
    inner_products,
    mean_squared_distance,
    principal_axes,
    shared,
    squared_distances,
)

BLOCK_CELLS = 2**22


@dataclass(frozen=True, eq=False)
class Kernel:
    """The similarity of any rows to the training rows.

    Parameters
    ----------
    name : {"rbf", "laplacian", "linear", "poly"}
        With r the distance over its root mean square on `rows`, and p the inner product of
        `unit_rows`: ``exp(-gamma * r**2)``, ``exp(-gamma * r)``, ``p`` and
        ``((1 + p) / 2)**degree``.
    rows : ndarray of shape (rows, features)
    gamma : float, default=1
    degree : int, default=1
    """

    name: str
    rows: Floats
    gamma: float = 1.0
    degree: int = 1

    def __call__(self, X: Floats) -> Floats:
        """A new matrix with one row for each of `X`, which the caller may overwrite."""
        by_distance = self.name in ("rbf", "laplacian")
        return in_blocks(self._decay if by_distance else self._power, X, len(self.rows))

    def _decay(self, X: Floats) -> Floats:
        squared = squared_distances(X) if X is self.rows else squared_distances(X, self.rows)
        values = squared * (1 / mean_squared_distance(self.rows))
        if self.name == "laplacian":
            np.sqrt(values, out=values)
        values *= -self.gamma
        return np.exp(values, out=values)

    def _power(self, X: Floats) -> Floats:
        lift = unit_rows if self.name == "linear" else _lifted
        training = lift(self.rows, self.rows)
        base = inner_products(training if X is self.rows else lift(X, self.rows), training)
        values = base.copy() if self.degree == 1 else base * base
        # Several times as quick as the power function.
        for _ in range(self.degree - 2):
            values *= base
        return values


def kernel_cost(shape: Shape) -> Cost:
    """What it takes to compute the kernel between all training rows."""
    pairs, cells = shape.rows**2, shape.rows * shape.features
    seconds = 1e-4 + 5e-9 * cells + pairs * (5e-9 + 1.5e-11 * shape.features)
    return Cost(seconds, 24 * cells + 8 * pairs + 24 * min(pairs, BLOCK_CELLS))


def axes_cost(shape: Shape) -> Cost:
    """What it takes to find the principal axes, and the rows' coordinates along them."""
    cells, rank = shape.rows * shape.features, min(shape.rows, shape.features)
    seconds = 1e-4 + 8e-9 * cells + 6e-11 * cells * rank + 5e-8 * rank**2 + 8e-11 * rank**3
    return Cost(seconds, 48 * cells + 32 * rank**2)


@shared
def center_and_radius(X: Floats) -> tuple[Floats, float]:
    """The mean row, and the root mean square distance from it (positive even if that is zero)."""
    return X[0] + (X - X[0]).mean(axis=0), (mean_squared_distance(X) / 2) ** 0.5


@shared
def unit_rows(X: Floats, reference: Floats) -> Floats:
    """`X` moved and scaled so that `reference` has zero mean and a mean squared length of 1."""
    center, radius = center_and_radius(reference)
    return (X - center) * (1 / radius)


@shared
def _lifted(X: Floats, reference: Floats) -> Floats:
    """Rows whose inner products are ``(1 + p) / 2``, where those of `unit_rows` are p."""
    return np.column_stack([unit_rows(X, reference), np.ones(len(X))]) * 0.5**0.5


@shared
def principal_coordinates(X: Floats) -> tuple[Floats, Floats]:
    """`unit_rows` along the principal axes, and the matrix that takes centred rows there."""
    center, radius = center_and_radius(X)
    axes = principal_axes(X)[2] / radius
    return (X - center) @ axes, axes


def in_blocks(function: Callable[[Floats], Floats], X: Floats, width: int) -> Floats:
    """Apply a row-wise `function` that needs `width` cells for each row, in bounded memory."""
    step = max(1, BLOCK_CELLS // width)
    if len(X) <= step:
        return function(X)
    # Copies are writeable, which keeps results that will never be asked for again unshared.
    first = function(X[:step].copy())
    result = np.empty((len(X), *first.shape[1:]))
    result[:step] = first
    for start in range(step, len(X), step):
        result[start : start + step] = function(X[start : start + step].copy())
    return result
