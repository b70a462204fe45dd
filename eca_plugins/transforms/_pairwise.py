"""Losses that depend on points only through their distances, and their starting points."""

from collections.abc import Callable

import numpy as np
from sklearn.utils import check_random_state

from eca_core import Cost, Shape
from eca_core.numerics import Floats, mean_squared_distance, principal_axes, shared
from eca_plugins.transforms._components import first
from eca_plugins.transforms._costs import axes_seconds, pairs_seconds

# Takes the squared distances, which it may overwrite. Gives the loss and its gradient in them.
Loss = Callable[[Floats], tuple[float, Floats]]
Seed = int | np.random.RandomState | None

# A new row is embedded from this many nearest training rows.
PLACING_NEIGHBORS = 8
# The root mean squared distance at which to start, for kernels and margins of unit width.
SPREAD = 3.0
JITTER = 1e-4
# Weights further below the largest change no sum, and subnormal numbers are slow to multiply.
LOWEST_EXPONENT = -40.0


def evaluate(loss: Loss, points: Floats) -> tuple[float, Floats]:
    """The loss of `points`, and its gradient in their coordinates."""
    rows, columns = points.shape
    # With two more columns, one product gives |a|² + |b|² - 2ab, and another the sums of slopes.
    left, right = np.ones((2, rows, columns + 2), dtype=points.dtype)
    left[:, :columns], right[:, :columns] = points, -2 * points
    left[:, -2] = right[:, -1] = np.vecdot(points, points)
    squared = left @ right.T
    np.abs(squared, out=squared)
    np.fill_diagonal(squared, 0)
    value, slopes = loss(squared)
    sums = slopes @ left + slopes.T @ left
    return float(value), 2 * (sums[:, -1:] * points - sums[:, :columns])


def gaussian_choices(squared: Floats, axis: int | None) -> tuple[Floats, Floats]:
    """Turn squared distances, in place, into the probabilities of picking a neighbour.

    They sum to 1 in each row if `axis` is 1, and over all pairs if it is None. The second result
    holds the logarithms of the sums that they were divided by.
    """
    np.fill_diagonal(squared, np.inf)
    nearest = squared.min(axis=axis, keepdims=True)
    chances = np.subtract(nearest, squared, out=squared)
    np.exp(np.maximum(chances, LOWEST_EXPONENT, out=chances), out=chances)
    totals = chances.sum(axis=axis, keepdims=True)
    chances *= 1 / totals
    return chances, np.log(totals) - nearest


def gaussian_cross_entropy(
    affinities: Floats, axis: int | None, squared: Floats
) -> tuple[float, Floats]:
    """The loss -Σ p log q, for the affinities p and the Gaussian choices q along `axis`."""
    attraction = np.vdot(affinities, squared)
    chances, log_totals = gaussian_choices(squared, axis)
    masses = affinities.sum(axis=axis, keepdims=True)
    chances *= masses
    value = float(attraction + np.vdot(masses, log_totals))
    return value, np.subtract(affinities, chances, out=chances)


@shared
def principal_coordinates(X: Floats) -> Floats:
    """The rows on all their principal axes, scaled to a mean squared distance of 1."""
    mean, _, axes = principal_axes(X)
    return (X - mean) @ axes / np.sqrt(mean_squared_distance(X))


def starting_points(X: Floats, dimension: int, random_state: Seed) -> Floats:
    """The leading principal coordinates, with a little noise.

    The noise separates rows that fall on one point, and fills any dimensions beyond the rank.
    """
    noise = check_random_state(random_state).normal(0, JITTER, (len(X), dimension))
    return first(principal_coordinates(X), dimension) + noise


def evaluation_seconds(rows: int, dimension: int, passes: float) -> float:
    """The time of one optimiser step, for a loss that makes `passes` passes over all pairs."""
    return 1e-4 + 3e-8 * rows * dimension + rows**2 * (3e-10 * passes + 6e-11 * dimension)


def embedding_cost(shape: Shape, seconds: float, bytes_per_pair: float) -> Cost:
    """The cost of an optimisation of `seconds`, plus its initialisation and mapping the rows."""
    rows, features, _ = shape
    placing = PLACING_NEIGHBORS * rows * features
    seconds += axes_seconds(shape) + 2 * pairs_seconds(shape) + 5e-9 * placing
    return Cost(seconds, bytes_per_pair * rows**2 + 40 * rows * features)
