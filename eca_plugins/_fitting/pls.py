"""Partial least squares regression, which gives every number of factors in one pass."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from eca_core.interfaces import Cost, Projection, Shape
from eca_core.numerics import Floats
from eca_plugins._fitting.geometry import center_and_radius, unit_rows
from eca_plugins._fitting.least_squares import LeastSquares

# A covariance below this share of the greatest possible one is rounding error.
EXHAUSTED = 1e-12


class BasePLS(LeastSquares):
    """Weighted PLS regression on `n_factors` latent factors."""

    n_factors: int

    def cost(self, shape: Shape) -> Cost:
        cells = shape.rows * shape.features
        factor = (
            3e-5 + 4e-10 * cells + shape.classes * (3e-9 * shape.features + 1e-7 * shape.classes)
        )
        factors = min(self.n_factors, shape.rows, shape.features)
        seconds = 2e-4 + 6e-9 * cells + 2e-8 * shape.rows * shape.classes + factors * factor
        return Cost(seconds, 40 * cells)

    def _fit(self, X: Floats, y: np.ndarray) -> None:
        center, axes, responses, self.intercept_ = self._factors(X, y, self.n_factors)
        self.projection_ = Projection(center, axes.T @ responses)

    def _estimates(self, X: Floats) -> Floats:
        return self.projection_(X) + self.intercept_

    def _path(self, X: Floats, y: np.ndarray, X_new: Floats, values: Sequence[Any]) -> Floats:
        counts = np.array(values)
        center, axes, responses, intercept = self._factors(X, y, counts.max())
        included = np.arange(len(axes)) < counts[:, None]
        # The targets come first in memory, as sums over a short last axis are slow.
        estimates = (included * responses.T[:, None]) @ (axes @ (X_new - center).T)
        return self._output(estimates.transpose(1, 2, 0) + intercept)

    def _factors(self, X: Floats, y: np.ndarray, count: int) -> tuple[Floats, ...]:
        """The weighted mean of `X`, the result of `pls_factors`, and that of the targets."""
        targets, weights = self._problem(y)
        rows, (center, radius) = unit_rows(X, X), center_and_radius(X)
        intercept = weights @ targets / len(X)
        targets = targets - intercept
        if (weights != 1).any():
            mean, roots = weights @ rows / len(X), np.sqrt(weights)[:, None]
            center, rows, targets = center + radius * mean, (rows - mean) * roots, targets * roots
        axes, responses = pls_factors(rows, targets, count)
        return center, axes / radius, responses, intercept


def pls_factors(X: Floats, targets: Floats, count: int) -> tuple[Floats, Floats]:
    """Up to `count` PLS factors of centred data, by the algorithm of Dayal and MacGregor (1997).

    Returns
    -------
    axes : ndarray of shape (factors, features)
        ``X @ axes.T`` are the scores. Axes that the data cannot supply are zero.
    responses : ndarray of shape (factors, targets)
        The regression of the targets on each score.
    """
    count = min(count, len(X) - 1, X.shape[1])
    covariance = targets.T @ X
    least = EXHAUSTED * np.sqrt(np.vdot(X, X)) * np.sqrt(np.vdot(targets, targets))
    axes, loadings = np.zeros((2, count, X.shape[1]))
    responses = np.zeros((count, targets.shape[1]))
    for done in range(count):
        direction = covariance[0]
        if len(covariance) > 1:
            direction = np.linalg.eigh(covariance @ covariance.T)[1][:, -1] @ covariance
        if (strength := np.sqrt(direction @ direction)) <= least:
            break
        # Deflating the direction and the covariance has the effect of deflating the data.
        axes[done] = (direction - (loadings[:done] @ direction) @ axes[:done]) / strength
        scores = X @ axes[done]
        size = scores @ scores
        loadings[done], products = scores @ X / size, scores @ targets
        responses[done] = products / size
        covariance -= products[:, None] * loadings[done]
    return axes, responses
