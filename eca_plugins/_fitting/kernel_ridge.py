"""Kernel ridge regression, with its path over the ridge and cross-validation along that path."""

from collections.abc import Iterable, Sequence
from copy import copy
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from eca_core.interfaces import Cost, KernelExpansion, Projection, Shape
from eca_core.numerics import (
    Floats,
    Indices,
    centered_inner_products,
    in_blocks,
    mean_squared_distance,
    shared,
    squared_distances,
)
from eca_plugins._fitting.geometry import (
    center_and_radius,
    kernel_cost,
    kernel_matrix,
    scaled_kernel,
    unit_rows,
)
from eca_plugins._fitting.least_squares import LeastSquares
from eca_plugins._fitting.solvers import dual_ridge, dual_ridge_path, ridge, ridge_path

Fold = tuple[Indices, Indices]

# A fold with less than this share of all rows' spread would lose digits in their common matrix.
LEAST_SPREAD = 1e-2


class BaseKernelRidge(LeastSquares):
    """Ridge regression with a free intercept, on a kernel that is scaled to the training rows."""

    alpha: float
    kernel, gamma = "linear", 1.0

    def cost(self, shape: Shape) -> Cost:
        if self._is_primal(shape.rows, shape.features):
            cells = shape.rows * shape.features
            seconds = cells * (8e-9 + 2e-11 * shape.features) + 2e-8 * shape.rows * shape.classes
            return Cost(2e-4 + seconds, 40 * cells)
        kernel = kernel_cost(shape)
        return Cost(1e-4 + 2 * kernel.seconds + 5e-12 * shape.rows**3, kernel.memory)

    def cross_validate_path(
        self, X: ArrayLike, y: ArrayLike, folds: Iterable[Fold], values: Iterable[Any]
    ) -> list[Floats]:
        """The result of `predict_path` for each fold, with the rows' products computed once.

        With a linear kernel and many small folds, one eigendecomposition serves all of them.
        """
        learner, values, labels = copy(self), self._path_values(values), np.asarray(y)
        rows, alphas = learner._training_rows(X), np.array(values)
        learner._targets(labels, len(rows))
        positions = np.arange(len(rows))
        pairs = [(positions[train], positions[held]) for train, held in folds]
        shared_work = _Folds(learner, rows, pairs, alphas)
        results = []
        for train, held in pairs:
            outputs = partial(shared_work.outputs, train, held)
            outputs = partial(outputs, learner._targets(labels[train], len(train)))
            results.append(learner._predictions(outputs, (len(alphas), len(held))))
        return results

    def _fit(self, X: Floats, y: np.ndarray) -> None:
        targets, weights, mean = self._centered_problem(y)
        self.model_: Projection | KernelExpansion
        if self.kernel == "linear":
            center, radius = center_and_radius(X)
            slopes, intercept = ridge(unit_rows(X, X), targets, weights, self.alpha)
            self.model_ = Projection(center, slopes / radius)
        else:
            kernel = scaled_kernel(self.kernel, X, self.gamma)
            duals, intercept = dual_ridge(kernel_matrix(kernel, X), targets, weights, self.alpha)
            self.model_ = KernelExpansion(X, kernel, duals, np.zeros_like(intercept))
        self.intercept_ = mean + intercept

    def _estimates(self, X: Floats) -> Floats:
        width = len(self.model_.rows) if isinstance(self.model_, KernelExpansion) else 1
        return in_blocks(self.model_, X, width) + self.intercept_

    def _path(self, X: Floats, y: np.ndarray, X_new: Floats, values: Sequence[Any]) -> Floats:
        alphas = np.array(values)
        targets, weights, mean = self._centered_problem(y)
        if self._is_primal(*X.shape):
            ridges = alphas * mean_squared_distance(X) / 2
            estimates = ridge_path(X, X_new, targets, weights, ridges)
        else:
            kernel = scaled_kernel(self.kernel, X, self.gamma)
            matrices = kernel_matrix(kernel, X), kernel(X_new, X)
            estimates = dual_ridge_path(*matrices, targets, weights, alphas)
        return self._output(estimates + mean)

    def _centered_problem(self, y: np.ndarray) -> tuple[Floats, Floats, Floats]:
        # A small ridge would magnify the rounding error in a large mean.
        targets, weights = self._problem(y)
        mean = targets.sum(axis=0) / len(targets)
        return targets - mean, weights, mean

    def _is_primal(self, rows: int, features: int) -> bool:
        return self.kernel == "linear" and features < rows


class _Folds:
    """Predicts the validation rows of any fold from matrices that all folds share.

    Distances do not depend on the fold. Inner products depend on its mean, but with a free
    intercept the predictions do not. So only the kernel's scale is found anew for each fold.
    """

    def __init__(
        self, learner: BaseKernelRidge, X: Floats, folds: Sequence[Fold], alphas: Floats
    ) -> None:
        self.learner, self.X, self.alphas = learner, X, alphas
        self.is_linear = learner.kernel == "linear"
        self.matrix: Floats | None = None
        self.spectrum: tuple[Floats, Floats] | None = None
        decomposes = self.is_linear and _decomposing_is_quicker(X.shape, folds, len(alphas))
        if decomposes or not learner._is_primal(*X.shape):
            self.matrix = centered_inner_products(X, X) if self.is_linear else squared_distances(X)
            self.spread = self._spread(self.matrix)
            self.spectrum = _spectrum(self.matrix) if decomposes else None

    def outputs(self, train: Indices, held: Indices, y: np.ndarray) -> Floats:
        """The learner's `_path` on one fold, given the encoded labels of its training rows."""
        learner = self.learner
        if self.matrix is not None:
            block = self.matrix.take(np.concatenate([train, held]), axis=0).take(train, axis=1)
            spread = self._spread(block[: len(train)])
        if self.matrix is None or spread <= LEAST_SPREAD * self.spread:
            return learner._path(self.X[train], y, self.X[held], self.alphas.tolist())
        targets, weights, mean = learner._centered_problem(y)
        is_partition = (
            np.bincount(np.concatenate([train, held]), minlength=len(self.X)) == 1
        ).all()
        if self.spectrum is not None and is_partition and (weights == 1).all():
            estimates = _held_out(*self.spectrum, train, held, targets, spread * self.alphas)
        else:
            block *= 1 / spread
            if not self.is_linear:
                if learner.kernel == "laplacian":
                    np.sqrt(block, out=block)
                block *= -learner.gamma
                np.exp(block, out=block)
            kernels = block[: len(train)], block[len(train) :]
            estimates = dual_ridge_path(*kernels, targets, weights, self.alphas)
        return learner._output(estimates + mean)

    def _spread(self, square: Floats) -> float:
        """What `scaled_kernel` divides these rows' inner products or squared distances by."""
        mean = square.sum() / square.size
        return square.trace() / len(square) - mean if self.is_linear else mean


def _decomposing_is_quicker(shape: tuple[int, ...], folds: Sequence[Fold], count: int) -> bool:
    """Compare the measured seconds of `_held_out` with those of one reduction for each fold."""
    rows, features = shape
    once = 1.2e-10 * rows**3 + 9e-8 * rows**2
    for train, held in folds:
        size = min(len(train), features)
        once += count * (3e-6 + len(held) * rows * (2e-9 + 4e-11 * len(held)))
        once -= 1e-4 + 3e-11 * size**3 + 1.5e-8 * size * len(train)
    return once < 0


@shared
def _spectrum(products: Floats) -> tuple[Floats, Floats]:
    """The eigenpairs of centred inner products, without the constant eigenvector."""
    # The added constant makes that vector's eigenvalue the largest, apart from the other zeros.
    values, vectors = np.linalg.eigh(products + 2 * products.trace() / len(products))
    return np.maximum(values[:-1], 0), vectors[:, :-1]


def _held_out(
    values: Floats, vectors: Floats, train: Indices, held: Indices, targets: Floats, ridges: Floats
) -> Floats:
    """What ridge regression on `train` predicts for all other rows, without refitting.

    The fit on all rows has the residuals ``R @ targets``, up to a factor, where R is the inverse
    of the shifted inner products. The held-out predictions are the targets that would leave those
    rows no residual (An, Liu and Venkatesh, 2007). Their own targets are never read.
    """
    own = vectors[held]
    weighted = own / (values + ridges[:, None, None])
    return -np.linalg.solve(weighted @ own.T, weighted @ (vectors[train].T @ targets))
