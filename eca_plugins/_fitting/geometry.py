"""Coordinates and kernels that mean the same on data of any scale, shared between candidates."""

import numpy as np

from eca_core.interfaces import Cost, GaussianKernel, LaplacianKernel, PolynomialKernel, Shape
from eca_core.numerics import (
    BLOCK_CELLS,
    Floats,
    in_blocks,
    mean_squared_distance,
    principal_axes,
    shared,
)

Kernel = GaussianKernel | LaplacianKernel | PolynomialKernel


def scaled_kernel(name: str, X: Floats, gamma: float = 1.0, degree: int = 1) -> Kernel:
    """The kernel "rbf", "laplacian", "linear" or "poly", scaled so that its diagonal is about 1.

    With r the distance over its root mean square on `X`, and p the inner product of `unit_rows`,
    they are ``exp(-gamma * r**2)``, ``exp(-gamma * r)``, ``p`` and ``((1 + p) / 2)**degree``.
    """
    if name == "rbf":
        return GaussianKernel.scaled_to(X, gamma)
    if name == "laplacian":
        return LaplacianKernel(mean_squared_distance(X) ** 0.5 / float(gamma))
    if name == "linear":
        return PolynomialKernel.scaled_to(X, 1, 0)
    return PolynomialKernel(mean_squared_distance(X), int(degree), 0.5)


def kernel_matrix(kernel: Kernel, X: Floats) -> Floats:
    """The kernel between all rows of `X`, which the caller may overwrite."""
    return np.require(in_blocks(lambda block: kernel(block, X), X, len(X)), requirements="W")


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
def principal_coordinates(X: Floats) -> tuple[Floats, Floats]:
    """`unit_rows` along the principal axes, and the matrix that takes centred rows there."""
    center, radius = center_and_radius(X)
    axes = principal_axes(X)[2] / radius
    return (X - center) @ axes, axes


@shared
def standardized(X: Floats) -> tuple[Floats, Floats, Floats]:
    """`X` with columns of mean 0 and variance 1, and the means and deviations that they had."""
    # Subtracting a row first leaves a constant column at exactly zero.
    centered = X - X[0]
    offset = centered.mean(axis=0)
    centered -= offset
    deviation = centered.std(axis=0)
    deviation[deviation == 0] = 1
    return centered / deviation, X[0] + offset, deviation
