"""Classifiers that model each class as a Gaussian.

Their probabilities are the posteriors, except that extreme log-odds are softened.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from eca_core import Real, argument
from eca_core.interfaces import Classifier, Cost, Projection, Shape
from eca_core.numerics import Floats, Indices, principal_axes, shared, squared_distances
from eca_plugins._fitting.geometry import axes_cost, center_and_radius, unit_rows
from eca_plugins._fitting.solvers import solve_shifted, solve_shifts
from eca_plugins.classifiers._classes import (
    CLASS_WEIGHT,
    ClassWeight,
    WeightedClassifier,
    indicators,
    log_priors,
    softened,
)

# No class is narrower, in any direction, than this share of the features' mean variance.
LEAST_VARIANCE = 1e-9
# The mean and the spread of fewer rows give those rows away.
FEWEST_HIDDEN = 3


class NaiveBayes(WeightedClassifier):
    """Gaussian naive Bayes.

    Parameters
    ----------
    smoothing : float, default=1e-2
        The share of each feature's overall variance that is added to its variance in each class.
    class_weight : {None, "balanced"} or dict, default=None
        Multiplies the priors; "balanced" makes them equal.

    Notes
    -----
    Bürger and Pauli (2016) have no smoothing, without which one feature that is constant in a
    class decides.

    References
    ----------
    Hand and Yu (2001). Idiot's Bayes: not so stupid after all? International Statistical Review
    69(3).
    """

    family = "gaussian"
    exportable = True

    smoothing: float = argument(1e-2, Real(1e-4, 1.0, log=True), above=0)
    class_weight: ClassWeight = argument(None, CLASS_WEIGHT)

    def cost(self, shape: Shape) -> Cost:
        cells = shape.rows * shape.features
        return Cost(1e-4 + 1.8e-8 * cells + 2e-8 * shape.rows * shape.classes, 40 * cells)

    def _fit(self, X: Floats, y: Indices) -> None:
        self.keeps_rows_ = bool(np.bincount(y).min() < FEWEST_HIDDEN)
        self.center_, self.radius_ = center_and_radius(X)
        means, residuals = _weighted_residuals(X, y, self._row_weights(len(y)))
        sizes = np.bincount(y, self._row_weights(len(y)))
        shares, variances = sizes / len(y), (indicators(y) / sizes).T @ residuals**2
        overall = shares @ (variances + (means - shares @ means) ** 2)
        varies = overall > 0
        variances = np.where(varies, variances + self.smoothing * overall, 1.0)
        self.precisions_ = varies / variances
        self.slopes_ = means * self.precisions_
        self.offsets_ = self._log_priors(y)
        self.offsets_ -= 0.5 * (means * self.slopes_ + np.log(variances)).sum(axis=1)

    def _scores(self, X: Floats) -> Floats:
        rows = (X - self.center_) / self.radius_
        return softened(
            rows @ self.slopes_.T - 0.5 * (rows**2 @ self.precisions_.T) + self.offsets_
        )


class ShrinkageLDA(WeightedClassifier):
    """Linear discriminant analysis, with the covariance shrunk towards a multiple of the identity.

    Parameters
    ----------
    shrinkage : float, default=0.1
        From 0, the pooled covariance, to 1, a multiple of the identity with the same trace.
    class_weight : {None, "balanced"} or dict, default=None
        Multiplies the priors; "balanced" makes them equal.

    References
    ----------
    Friedman (1989). Regularized discriminant analysis. JASA 84(405).
    """

    family = "gaussian"
    keeps_rows = False
    path = "shrinkage"
    exportable = True

    shrinkage: float = argument(0.1, Real(1e-4, 1.0, log=True), least=0, most=1)
    class_weight: ClassWeight = argument(None, CLASS_WEIGHT)

    def cost(self, shape: Shape) -> Cost:
        cells, rank = shape.rows * shape.features, min(shape.rows, shape.features)
        seconds = 3e-4 + cells * (8e-9 + 2e-11 * rank) + 2e-8 * shape.rows * shape.classes
        return Cost(seconds, 32 * cells + 16 * rank**2)

    def _fit(self, X: Floats, y: Indices) -> None:
        rows, features = X.shape
        means, residuals = _weighted_residuals(X, y, self._row_weights(len(y)))
        scatter = _smaller_scatter(residuals)
        sphere = max(self.shrinkage * scatter.trace() / rows, LEAST_VARIANCE) / features
        pooled = (1 - self.shrinkage) / rows
        if features > rows:
            # Woodbury's identity needs only a rows-by-rows matrix.
            within = solve_shifted(pooled * scatter, sphere, pooled * (residuals @ means.T))
            slopes = (means.T - residuals.T @ within) / sphere
        else:
            slopes = solve_shifted(pooled * scatter, sphere, means.T)
        center, radius = center_and_radius(X)
        self.projection_ = Projection(center, slopes / radius)
        self.offsets_ = self._log_priors(y)
        self.offsets_ -= 0.5 * np.einsum("kd,dk->k", means, slopes)

    def _scores(self, X: Floats) -> Floats:
        return softened(self.projection_(X) + self.offsets_)

    def _path(self, X: Floats, y: Indices, X_new: Floats, values: Sequence[Any]) -> Floats:
        shrinkages = np.array(values)
        rows, features = X.shape
        means, residuals = _weighted_residuals(X, y, self._row_weights(len(y)))
        scatter = _smaller_scatter(residuals).copy()
        spheres = np.maximum(shrinkages * scatter.trace() / rows, LEAST_VARIANCE) / features
        pooled = (1 - shrinkages) / rows
        # The class means are projected along with the new rows, which gives the offsets.
        points = np.concatenate([means, unit_rows(X_new, X)])
        if features > rows:
            along = points @ residuals.T
            within = solve_shifts(scatter, spheres, along[: len(means)].T, along, pooled)
            products = ((means @ points.T)[:, None] - pooled[:, None] * within) / spheres[:, None]
        else:
            products = solve_shifts(scatter, spheres, means.T, points, pooled)
        offsets = self._log_priors(y) - products.diagonal(0, 0, 2) / 2
        return softened((products[..., len(means) :] + offsets.T[..., None]).transpose(1, 2, 0))


class QDA(Classifier):
    """Quadratic discriminant analysis, regularised as by Friedman.

    Parameters
    ----------
    pooling : float, default=0.1
        How much a row of another class counts towards a class's covariance: 0 gives each class
        its own, and 1 gives linear discriminant analysis.
    shrinkage : float, default=0.1
        From 0, that covariance, to 1, a multiple of the identity with the same trace.
    class_weight : {None, "balanced"} or dict, default=None
        Multiplies the priors; "balanced" makes them equal.

    References
    ----------
    Friedman (1989). Regularized discriminant analysis. JASA 84(405).
    """

    family = "gaussian"
    exportable = True

    pooling: float = argument(0.1, Real(1e-3, 1.0, log=True), least=0, most=1)
    shrinkage: float = argument(0.1, Real(1e-4, 1.0, log=True), least=0, most=1)
    class_weight: ClassWeight = argument(None, CLASS_WEIGHT)

    def cost(self, shape: Shape) -> Cost:
        axes, rank = axes_cost(shape), min(shape.rows, shape.features)
        own_rank = min(rank, shape.rows / shape.classes)
        each_class = 1e-4 + shape.rows * rank * (2e-9 + 1e-10 * own_rank)
        return Cost(1.5 * axes.seconds + shape.classes * each_class, 2 * axes.memory)

    def _fit(self, X: Floats, y: Indices) -> None:
        self.keeps_rows_ = bool(np.bincount(y).min() < FEWEST_HIDDEN)
        self.center_, self.radius_ = center_and_radius(X)
        self.means_ = _class_residuals(X, y)[0]
        self.axes_, pooled, *roots = _class_scatters(X, y)
        self.offsets_ = log_priors(self.class_weight, self.classes_, y)
        features, rank = self.axes_.shape
        # Along the pooled axes a class's covariance is a diagonal plus its own low-rank scatter,
        # which Woodbury's identity inverts. Across them it is the sphere alone.
        self.precisions_ = []
        for index, (root, count) in enumerate(zip(roots, np.bincount(y), strict=True)):
            mass = (1 - self.pooling) * count + self.pooling * len(X)
            own, others = (1 - self.pooling) / mass, self.pooling / mass
            total = own * np.vdot(root, root) + others * pooled.sum()
            sphere = max(self.shrinkage * total, LEAST_VARIANCE) / features
            diagonal = 1 / ((1 - self.shrinkage) * others * pooled + sphere)
            root = root * np.sqrt((1 - self.shrinkage) * own)
            weighted = root * diagonal
            factor = np.linalg.cholesky(weighted @ root.T + np.eye(len(root)))
            self.precisions_.append((diagonal, np.linalg.inv(factor) @ weighted, 1 / sphere))
            self.offsets_[index] += 0.5 * (
                np.log(diagonal).sum() - (features - rank) * np.log(sphere)
            )
            self.offsets_[index] -= np.log(factor.diagonal()).sum()

    def _scores(self, X: Floats) -> Floats:
        rows = (X - self.center_) / self.radius_
        along, means = rows @ self.axes_, self.means_ @ self.axes_
        distances = squared_distances(
            rows - along @ self.axes_.T if self.axes_.size else rows,
            self.means_ - means @ self.axes_.T,
        )
        squares = []
        for index, (diagonal, correction, across) in enumerate(self.precisions_):
            squares.append(distances[:, index] * across)
            # Where no class has any spread, there is no pooled axis.
            if len(diagonal):
                offsets = along - means[index]
                explained = offsets @ correction.T
                squares[-1] += offsets**2 @ diagonal - np.einsum("ij,ij->i", explained, explained)
        return softened(self.offsets_ - 0.5 * np.column_stack(squares))


def _averaging(y: Indices) -> Floats:
    """The matrix that takes rows to the mean of each class."""
    return (indicators(y) / np.bincount(y)).T


@shared
def _class_residuals(X: Floats, y: Indices) -> tuple[Floats, Floats]:
    """The class means of `unit_rows`, and each row less the mean of its class."""
    rows = unit_rows(X, X)
    means = _averaging(y) @ rows
    return means, rows - means[y]


def _weighted_residuals(X: Floats, y: Indices, weights: Floats) -> tuple[Floats, Floats]:
    """`_class_residuals` from weighted means, each times the root of its row's weight."""
    if not weights.var():
        return _class_residuals(X, y)
    rows = unit_rows(X, X)
    means = indicators(y).T * weights @ rows / np.bincount(y, weights)[:, None]
    return means, (rows - means[y]) * np.sqrt(weights)[:, None]


@shared
def _smaller_scatter(X: Floats) -> Floats:
    return X @ X.T if X.shape[1] > len(X) else X.T @ X


@shared
def _class_scatters(X: Floats, y: Indices) -> tuple[Floats, ...]:
    """The axes of the pooled scatter, its size along them, and there a root of each class's."""
    residuals = _class_residuals(X, y)[1]
    axes = principal_axes(residuals)[2]
    along = residuals @ axes
    # A class's rows are a root too, but could be recovered from the model's factors.
    roots = (np.asarray(np.linalg.qr(along[y == index], "r")) for index in range(y.max() + 1))
    return axes, np.einsum("ij,ij->j", along, along), *roots
