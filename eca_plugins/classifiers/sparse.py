"""Linear classifiers that use few of the features, for tables with thousands of them."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from eca_core import Real, argument
from eca_core.interfaces import Classifier, Cost, Projection, Shape
from eca_core.numerics import Floats, Indices, shared
from eca_plugins._fitting.elastic_net import BaseElasticNet
from eca_plugins._fitting.geometry import center_and_radius
from eca_plugins._fitting.solvers import soft_threshold
from eca_plugins.classifiers._classes import (
    CLASS_WEIGHT,
    ClassWeight,
    WeightedClassifier,
    indicators,
    log_priors,
    softened,
)

# No feature's deviation counts as less than this share of the range of its class means.
LEAST_DEVIATION = 1e-3


class ElasticNet(BaseElasticNet, WeightedClassifier):
    """Logistic regression with the elastic net penalty, which sets most coefficients to zero.

    With more than two classes, each is fitted against the rest, and the probabilities are scaled
    to sum to 1. The features are scaled together to a mean variance of 1.

    Parameters
    ----------
    alpha : float, default=0.05
        The L1 penalty, as a share of the least one that leaves every coefficient at zero.
    l1_ratio : float, default=0.5
        The L1 penalty's share of the sum of both, above 0 and below 1. The lower it is, the more
        evenly correlated features share a coefficient.
    class_weight : {None, "balanced"} or dict, default=None
        Multiplies each row's loss; "balanced" gives every class the same total.

    References
    ----------
    Zou and Hastie (2005). Regularization and variable selection via the elastic net. Journal of
    the Royal Statistical Society B 67(2).
    """

    path = "alpha"
    exportable = True
    keeps_rows = False

    _logistic = True

    alpha: float = argument(0.05, Real(1e-3, 0.7, log=True), above=0)
    l1_ratio: float = argument(0.5, Real(0.05, 0.95), above=0, below=1)
    class_weight: ClassWeight = argument(None, CLASS_WEIGHT)

    def _problems(self, y: Indices) -> tuple[Floats, Floats]:
        targets = np.ascontiguousarray(indicators(y).T)
        weights = self._loss_weights(y)
        return targets[1:] if len(targets) == 2 else targets, weights

    def _output(self, estimates: Floats) -> Floats:
        if estimates.shape[-1] == 1:
            estimates = np.concatenate([-estimates, estimates], axis=-1)
        return softened(-np.logaddexp(0, -estimates))

    def _scores(self, X: Floats) -> Floats:
        return self._output(self.projection_(X) + self.intercept_)


class NearestShrunkenCentroids(Classifier):
    """Nearest shrunken centroids: each class's mean is shrunk towards the overall mean.

    Differences are measured as t statistics, with the median deviation added to each feature's.
    A feature whose differences all shrink to zero is not used.

    Parameters
    ----------
    threshold : float, default=0.3
        How far the t statistics are shrunk, as a share of the largest of them.
    class_weight : {None, "balanced"} or dict, default=None
        Multiplies the priors; "balanced" makes them equal.

    References
    ----------
    Tibshirani, Hastie, Narasimhan and Chu (2002). Diagnosis of multiple cancer types by shrunken
    centroids of gene expression. PNAS 99(10).
    """

    family = "gaussian"
    keeps_rows = False
    path = "threshold"
    exportable = True

    threshold: float = argument(0.3, Real(0, 0.9), least=0, most=1)
    class_weight: ClassWeight = argument(None, CLASS_WEIGHT)

    def cost(self, shape: Shape) -> Cost:
        cells, means = shape.rows * shape.features, shape.classes * shape.features
        return Cost(2e-4 + 1e-8 * cells + 2e-8 * means, 32 * cells + 40 * means)

    def _fit(self, X: Floats, y: Indices) -> None:
        statistics, errors, deviations = _t_statistics(X, y)
        centroids = errors * soft_threshold(statistics, self.threshold * np.abs(statistics).max())
        self.projection_ = Projection(center_and_radius(X)[0], (centroids / deviations).T)
        self.offsets_ = log_priors(self.class_weight, self.classes_, y)
        self.offsets_ -= 0.5 * np.vecdot(centroids, centroids)

    def _scores(self, X: Floats) -> Floats:
        return softened(self.projection_(X) + self.offsets_)

    def _path(self, X: Floats, y: Indices, X_new: Floats, values: Sequence[Any]) -> Floats:
        shares = np.array(values)
        statistics, errors, deviations = _t_statistics(X, y)
        # In order of their largest statistic, the features in use at any threshold come last.
        peaks = np.abs(statistics).max(axis=0)
        order = peaks.argsort()
        statistics, thresholds = statistics.take(order, axis=1), shares * peaks.max()
        new = ((X_new - center_and_radius(X)[0]) / deviations).take(order, axis=1)
        scores = np.empty((len(statistics), len(shares), len(new)))
        for index, unused in enumerate(np.searchsorted(peaks[order], thresholds)):
            centroids = errors * soft_threshold(statistics[:, unused:], thresholds[index])
            scores[:, index] = centroids @ new[:, unused:].T
            scores[:, index] -= 0.5 * np.vecdot(centroids, centroids)[:, None]
        priors = log_priors(self.class_weight, self.classes_, y)
        return softened(scores.transpose(1, 2, 0) + priors)


@shared
def _t_statistics(X: Floats, y: Indices) -> tuple[Floats, Floats, Floats]:
    """The statistics by class and feature, and the two factors of their standard errors."""
    sizes, centered = np.bincount(y)[:, None], X - center_and_radius(X)[0]
    means = indicators(y).T @ centered / sizes
    centered -= means[y]
    deviations = np.sqrt(np.einsum("ij,ij->j", centered, centered) / max(1, len(X) - len(sizes)))
    deviations += np.median(deviations)
    deviations = np.maximum(deviations, LEAST_DEVIATION * np.ptp(means, axis=0))
    deviations[deviations == 0] = np.inf
    errors = np.sqrt(1 / sizes - 1 / len(X))
    return means / (errors * deviations), errors, deviations
