"""Regressors that predict each row from the training rows that are near it."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from eca_core import Categorical, Integer, Real, argument
from eca_core.interfaces import Cost, Projection, Regressor, Shape
from eca_core.numerics import (
    Floats,
    Indices,
    centered_inner_products,
    in_blocks,
    shared,
    squared_distances,
)
from eca_core.tracing import is_traced, lookup
from eca_plugins._fitting.geometry import center_and_radius, kernel_cost, unit_rows
from eca_plugins._fitting.neighbors import BaseKNN, nearest, relative_distances
from eca_plugins._fitting.pls import pls_factors
from eca_plugins.regressors._amounts import Standardizing

# The number of global PLS factors among which local PLS may measure distances.
METRIC_FACTORS = 10
# Local scores below this size, on data of unit size, are rounding error.
LEAST_SCORE = 1e-12
# The least weight of a row, as a logarithm. It keeps a local model from resting on one row alone.
LEAST_LOG_WEIGHT = -12.0


class KNNRegressor(BaseKNN, Regressor):
    """The mean amount of the k nearest neighbours.

    Parameters
    ----------
    n_neighbors : int, default=5
        How many training rows are averaged; all of them if there are fewer.
    metric : {"euclidean", "mahalanobis", "manhattan"}, default="euclidean"
        The Mahalanobis distance is that of the training rows' covariance, slightly shrunk.
    weights : {"uniform", "distance"}, default="distance"
        Equal weights, or weights in inverse proportion to the distance.

    References
    ----------
    Stone (1977). Consistent nonparametric regression. The Annals of Statistics 5(4).
    """

    path = "n_neighbors"
    exportable = True

    n_neighbors: int = argument(5, Integer(1, 30, log=True), least=1)
    metric: str = argument("euclidean", Categorical(["euclidean", "mahalanobis", "manhattan"]))
    weights: str = argument("distance", Categorical(["uniform", "distance"]))

    def _predict(self, X: Floats) -> Floats:
        return self._means(X, np.array([self.n_neighbors]))[0]

    def _path(self, X: Floats, y: Floats, X_new: Floats, values: Sequence[Any]) -> Floats:
        counts = np.array(values)
        self._fit(X, y)
        return self._means(X_new, counts)

    def _means(self, X: Floats, counts: Indices) -> Floats:
        last = np.minimum(counts, len(self.rows_)) - 1

        def means(block: Floats) -> Floats:
            distances = relative_distances(block, self.rows_, self.metric)
            neighbors, distances = nearest(distances, last.max() + 1)
            weights = self._ballots(distances)
            running = (weights * lookup(self.labels_, neighbors)).cumsum(axis=1) / weights.cumsum(
                axis=1
            )
            return running[:, last]

        return in_blocks(means, self._placed(X), len(self.rows_)).T


class LocalPLS(Standardizing):
    """Locally weighted PLS: each row gets a PLS model in which near training rows count most.

    Parameters
    ----------
    n_factors : int, default=10
        The number of latent factors in each local model; fewer if the data supply no more.
    width : float, default=1
        A training row's weight is ``exp(-d / (width * s))``, where d is its distance and s is the
        standard deviation of those distances. No weight is below 6e-6 of the largest.
    metric : {"pls", "euclidean"}, default="pls"
        Distances are between the standardised scores of ten global PLS factors, or between rows.

    References
    ----------
    Kim, Kano, Nakagawa and Hasebe (2011). Estimation of active pharmaceutical ingredients content
    using locally weighted partial least squares and statistical wavelength selection.
    International Journal of Pharmaceutics 421(2).

    Lesnoff, Metz and Roger (2020). Comparison of locally weighted PLS strategies for regression
    and discrimination on agronomic NIR data. Journal of Chemometrics 34(5).
    """

    family = "neighbors"
    path = "n_factors"
    exportable = True

    n_factors: int = argument(10, Integer(1, 30, log=True), least=1)
    width: float = argument(1.0, Real(0.2, 5, log=True), above=0)
    metric: str = argument("pls", Categorical(["pls", "euclidean"]))

    def cost(self, shape: Shape) -> Cost:
        kernel, factors = kernel_cost(shape), min(self.n_factors, shape.rows, shape.features)
        each_pair = 1.2e-8 + 1e-9 * factors + 4e-11 * min(shape.rows, 2 * shape.features)
        seconds = 5e-4 + 2 * kernel.seconds + factors * (5e-5 + shape.rows**2 * each_pair)
        return Cost(seconds, kernel.memory + min(8 * factors * shape.rows**2, 4e7))

    def _fit(self, X: Floats, y: Floats) -> None:
        self.rows_, self.targets_ = X, self._standardized(y)
        self.scores_ = _pls_scores(X, y) if self.metric == "pls" else None

    def _predict(self, X: Floats) -> Floats:
        return self._predictions_by_size(X, np.array([self.n_factors]))[0]

    def _path(self, X: Floats, y: Floats, X_new: Floats, values: Sequence[Any]) -> Floats:
        counts = np.array(values)
        self._fit(X, y)
        return self._predictions_by_size(X_new, counts)

    def _predictions_by_size(self, X: Floats, counts: Indices) -> Floats:
        rows = self.rows_
        counts = np.minimum(counts, min(len(rows) - 1, rows.shape[1]))
        # The product of the training rows with their transpose, as one matrix or as two.
        scale = center_and_radius(rows)[1] ** -2
        if is_wide := 2 * rows.shape[1] > len(rows):
            inward = centered_inner_products(rows, rows) * scale
        else:
            inward = unit_rows(rows, rows)

        def predict(block: Floats) -> Floats:
            own = centered_inner_products(block, rows) * scale
            outward = None if is_wide else inward.T
            weights = self._weights(block)
            return _local_pls(inward, outward, own, weights, self.targets_, counts.max())[:, counts]

        return self._amounts(in_blocks(predict, X, len(rows) * (counts.max() + 8)).T)

    def _weights(self, X: Floats) -> Floats:
        pair = (X, self.rows_) if self.scores_ is None else map(self.scores_, (X, self.rows_))
        distances = np.sqrt(squared_distances(*pair))
        distances -= distances.min(axis=1, keepdims=True)
        reach = np.maximum(self.width * distances.std(axis=1, keepdims=True), np.finfo(float).tiny)
        weights = np.exp(np.maximum(-distances / reach, LEAST_LOG_WEIGHT))
        return weights / weights.sum(axis=1, keepdims=True)


@shared
def _pls_scores(X: Floats, y: Floats) -> Projection:
    """The map to the standardised scores of a global PLS model."""
    rows, (center, radius) = unit_rows(X, X), center_and_radius(X)
    axes = pls_factors(rows, (y - y.mean())[:, None], METRIC_FACTORS)[0].T
    deviations = (rows @ axes).std(axis=0)
    return Projection(center, axes / (radius * np.where(deviations > 0, deviations, 1)))


def _local_pls(
    inward: Floats, outward: Floats | None, own: Floats, weights: Floats, y: Floats, factors: int
) -> Floats:
    """The predictions of weighted PLS models with 0 to `factors` factors, one for each new row.

    All models advance together, by inner products alone: `inward`, or ``inward @ outward``, holds
    those of the training rows, and `own` those of the new rows with them. Each new row is carried
    along as a last training row without weight, so its residual from 0 is minus its prediction.
    """
    weights = np.pad(weights, [(0, 0), (0, 1)])
    residuals = np.append(y, 0.0) - (weights[:, :-1] @ y)[:, None]
    predictions = [-residuals[:, -1]]
    # The first score is the constant. All are orthonormal under their model's weights.
    earlier = np.ones_like(weights)[:, None]
    scores = np.ones((len(weights), factors + 1, weights.shape[1]))
    for done in range(1, factors + 1):
        pulls = (weights * residuals)[:, :-1]
        training = pulls @ inward if outward is None else pulls @ inward @ outward
        score = np.column_stack([training, np.vecdot(pulls, own)])
        score -= ((earlier @ (weights * score)[:, :, None]).mT @ earlier)[:, 0]
        sizes = np.sqrt(np.vecdot(weights * score, score))
        score /= np.where(sizes > LEAST_SCORE, sizes, np.inf)[:, None]
        residuals = residuals - np.vecdot(weights * residuals, score)[:, None] * score
        predictions.append(-residuals[:, -1])
        if is_traced(score):
            earlier = np.concatenate([earlier, score[:, None]], axis=1)
        else:
            scores[:, done], earlier = score, scores[:, : done + 1]
    return np.column_stack(predictions)
