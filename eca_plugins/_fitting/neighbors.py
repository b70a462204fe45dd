"""The neighbour search that the classifier and the regressor share."""

import numpy as np
from scipy.spatial.distance import cdist

from eca_core.interfaces import Cost, Learner, Projection, Shape
from eca_core.numerics import BLOCK_CELLS, Floats, Indices, shared, smallest, squared_distances
from eca_core.tracing import is_traced, row_by_row
from eca_plugins._fitting.geometry import axes_cost
from eca_plugins.preprocessors.values import whitening

MAHALANOBIS_SHRINKAGE = 1e-4
# Added to relative distances, so that a row that equals a training row gets no infinite weight.
LEAST_DISTANCE = 1e-9


class BaseKNN(Learner):
    """Keeps the training rows, in the space where the metric compares them, and their labels."""

    family = "neighbors"

    n_neighbors: int
    metric: str
    weights: str

    def cost(self, shape: Shape) -> Cost:
        pairs, cells = shape.rows**2, shape.rows * shape.features
        each_feature = 2e-10 if self.metric in ("manhattan", "chebyshev") else 2e-11
        seconds = 3e-4 + 3e-9 * cells + pairs * (8e-9 + each_feature * shape.features)
        if self.metric == "mahalanobis":
            seconds += axes_cost(shape).seconds
        return Cost(seconds, 48 * cells + 40 * min(pairs, BLOCK_CELLS))

    def _fit(self, X: Floats, y: np.ndarray) -> None:
        self.whitening_ = _mahalanobis_map(X) if self.metric == "mahalanobis" else None
        self.rows_, self.labels_ = self._placed(X), y

    def _placed(self, X: Floats) -> Floats:
        return X if self.whitening_ is None else _projected(self.whitening_, X)

    def _ballots(self, distances: Floats) -> Floats:
        return 1 / distances if self.weights == "distance" else np.ones_like(distances)


def relative_distances(X: Floats, rows: Floats, metric: str) -> Floats:
    """The distances from each row of `X` to the `rows`, as shares of its greatest."""
    if metric in ("euclidean", "mahalanobis"):
        distances = np.sqrt(squared_distances(X, rows))
    elif is_traced(X):
        combine = np.sum if metric == "manhattan" else np.max
        distances = row_by_row(lambda row: combine(np.abs(row[:, None] - rows), axis=2), X)
    else:
        distances = cdist(X, rows, "cityblock" if metric == "manhattan" else metric)
    distances /= np.maximum(distances.max(axis=1, keepdims=True), np.finfo(float).tiny)
    return distances


def nearest(distances: Floats, count: int) -> tuple[Indices, Floats]:
    """The positions of the `count` least distances in each row, in order, and those distances."""
    positions = smallest(distances, count)
    return positions, np.take_along_axis(distances, positions, axis=1) + LEAST_DISTANCE


@shared
def _mahalanobis_map(X: Floats) -> Projection:
    return whitening(X, MAHALANOBIS_SHRINKAGE)


@shared
def _projected(projection: Projection, X: Floats) -> Floats:
    return projection(X)
