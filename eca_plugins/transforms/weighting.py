"""Diagonal metrics: each feature is scaled by how informative it is about the label."""

from abc import abstractmethod

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.linalg.lapack import dpotri
from scipy.optimize import minimize

from eca_core import Cost, FeatureTransform, Integer, Real, Shape, argument
from eca_core.numerics import Floats, shared, squared_distances
from eca_plugins._fitting.geometry import standardized
from eca_plugins._fitting.least_squares import target_columns
from eca_plugins.transforms._costs import product_seconds

# A kernel machine learns its weights from at most this many rows, evenly spaced.
KERNEL_ROWS = 400
# Added to the variance within classes, as a share of the whole, so that no weight is infinite.
LEAST_WITHIN = 0.01
RFM_RIDGE = 0.03
ARD_EVALUATIONS = 25


class _FeatureWeighting(FeatureTransform):
    """Standardises, keeps the `n_components` features of largest weight, and weights them."""

    family = "weighting"
    keeps_rows = False
    out_of_sample = "projection"
    supervised = True
    targets = ("classification", "regression")
    rescale = False
    exportable = True

    def max_components(self, shape: Shape) -> int:
        return shape.features

    def _fit(self, X: Floats, y: np.ndarray) -> None:
        rows, mean, deviation = standardized(X)
        weights = np.where(rows.any(axis=0), self._weights(rows, y), 0)
        self.columns_ = np.argsort(-weights, kind="stable")[: self.n_components_]
        kept = weights[self.columns_]
        self.weights_ = kept / np.sqrt(np.mean(kept**2)) if kept.any() else np.ones(len(kept))
        self.mean_, self.deviation_ = mean[self.columns_], deviation[self.columns_]

    def _transform(self, X: Floats) -> Floats:
        return (X.take(self.columns_, axis=1) - self.mean_) * (self.weights_ / self.deviation_)

    def _inverse_transform(self, X: Floats) -> Floats:
        """The features that were dropped are zero, as with scikit-learn's selectors."""
        rows, factors = np.zeros((len(X), self.n_features_in_)), self.weights_ / self.deviation_
        rows[:, self.columns_] = self.mean_ + X / np.where(factors > 0, factors, np.inf)
        return rows

    def _names_out(self, names: np.ndarray) -> np.ndarray:
        return names[self.columns_]

    @abstractmethod
    def _weights(self, X: Floats, y: np.ndarray) -> Floats:
        """One weight for each standardised feature, on any scale."""


class FisherWeighting(_FeatureWeighting):
    """Scales each feature to unit variance within classes, then by a power of its Fisher ratio.

    For amounts, the variance between classes is that which a straight line on them explains.

    Parameters
    ----------
    n_components : int, default=2
        The number of features that are kept, which are those of largest weight.
    power : float, default=0.5
        The exponent of the ratio of the standard deviations between and within classes.
    task : {"classification", "regression"}, default="classification"
        Whether the labels are classes or amounts.

    References
    ----------
    Dudoit, Fridlyand and Speed (2002). Comparison of discrimination methods for the classification
    of tumors using gene expression data. Journal of the American Statistical Association 97.
    """

    power: float = argument(0.5, Real(0, 2), least=0)
    task: str = argument("classification")

    def cost(self, shape: Shape) -> Cost:
        cells = shape.rows * shape.features
        return Cost(2e-4 + 1e-8 * cells, 32 * cells)

    def _weights(self, X: Floats, y: np.ndarray) -> Floats:
        targets = target_columns(y)
        if self.task == "regression":
            targets = targets - targets.mean()
        sizes = np.vecdot(targets.T, targets.T)
        between = (1 / np.where(sizes > 0, sizes, 1)) @ (targets.T @ X) ** 2 / len(X)
        within = 1 - between + LEAST_WITHIN
        return (between / within) ** (self.power / 2) / np.sqrt(within)


class RFM(_FeatureWeighting):
    """A diagonal recursive feature machine: weights are a Laplace kernel machine's mean slopes.

    Parameters
    ----------
    n_components : int, default=2
        The number of features that are kept, which are those of largest weight.
    n_rounds : int, default=1
        How often the machine is fitted, each time under the weights so far.
    task : {"classification", "regression"}, default="classification"
        Whether the labels are classes or amounts.

    References
    ----------
    Radhakrishnan, Beaglehole, Pandit and Belkin (2024). Mechanism for feature learning in neural
    networks and backpropagation-free machine learning models. Science 383.
    """

    n_rounds: int = argument(1, Integer(1, 3), least=1)
    task: str = argument("classification")

    def cost(self, shape: Shape) -> Cost:
        return _kernel_cost(shape, 1.5 * self.n_rounds)

    def _weights(self, X: Floats, y: np.ndarray) -> Floats:
        return _rfm_weights(X, y, self.n_rounds)


class ARD(_FeatureWeighting):
    """Automatic relevance determination: the inverse length scales of a Gaussian process.

    They maximise the marginal likelihood of a regression on the class indicators or the amounts.

    Parameters
    ----------
    n_components : int, default=2
        The number of features that are kept, which are those of largest weight.
    penalty : float, default=0.3
        The precision of a Gaussian prior that draws the weights' logarithms to their mean.
    task : {"classification", "regression"}, default="classification"
        Whether the labels are classes or amounts.

    References
    ----------
    Williams and Rasmussen (1996). Gaussian processes for regression. NIPS.
    """

    penalty: float = argument(0.3, Real(0.1, 3, log=True), least=0)
    task: str = argument("classification")

    def cost(self, shape: Shape) -> Cost:
        return _kernel_cost(shape, ARD_EVALUATIONS)

    def _weights(self, X: Floats, y: np.ndarray) -> Floats:
        return _ard_weights(X, y, self.penalty)


def _kernel_cost(shape: Shape, fits: float) -> Cost:
    rows, cells = min(shape.rows, KERNEL_ROWS), shape.rows * shape.features
    each = 2e-4 + 2e-8 * rows**2 + 2e-11 * rows**3 + 2 * product_seconds(rows, shape.features, rows)
    return Cost(1e-8 * cells + fits * each, 48 * (cells + rows**2))


def _regression(X: Floats, y: np.ndarray) -> tuple[Floats, Floats]:
    """Some of the rows, and their class indicators or amounts with mean 0 and variance 1."""
    rows = np.linspace(0, len(X) - 1, min(len(X), KERNEL_ROWS)).astype(int)
    targets = target_columns(y)[rows]
    targets -= targets.mean(axis=0)
    return X[rows], targets / (targets.std() or 1)


@shared
def _rfm_weights(X: Floats, y: np.ndarray, rounds: int) -> Floats:
    weights = _rfm_weights(X, y, rounds - 1) if rounds > 1 else np.ones(X.shape[1])
    rows, targets = _regression(X, y)
    weights = weights * np.sqrt(_squared_slopes(rows * weights, targets))
    return weights / (weights.max() or 1)


def _squared_slopes(rows: Floats, targets: Floats) -> Floats:
    """The diagonal of the summed outer products of the machine's gradients, at its own rows."""
    distances = np.sqrt(squared_distances(rows))
    width = 2 * distances.mean() or 1
    kernel = np.exp(-distances / width)
    coefficients = cho_solve(cho_factor(kernel + RFM_RIDGE * np.eye(len(rows))), targets)
    # The kernel has a cusp at its own row, which adds no slope.
    pull = np.divide(kernel / width, distances, np.zeros_like(kernel), where=distances > 0)
    # The gradients are linear in the rows, so their squares sum to one quadratic form.
    own = pull @ coefficients
    cross = pull * (own @ coefficients.T)
    form = (pull.T @ pull) * (coefficients @ coefficients.T) - cross - cross.T
    form[np.diag_indices(len(rows))] += np.einsum("ij,ij->i", own, own)
    return np.maximum(np.einsum("ij,ij->j", form @ rows, rows), 0)


@shared
def _ard_weights(X: Floats, y: np.ndarray, penalty: float) -> Floats:
    features = X.shape[1]
    found = minimize(
        _negative_evidence,
        np.append(np.zeros(features), [0, -1.5]),
        (*_regression(X, y), penalty),
        method="L-BFGS-B",
        jac=True,
        bounds=[(-6, 5)] * features + [(-3, 5), (-5, 1)],
        options={"maxfun": ARD_EVALUATIONS},
    )
    return np.exp(found.x[:features])


def _negative_evidence(
    logs: Floats, rows: Floats, targets: Floats, penalty: float
) -> tuple[float, Floats]:
    """The loss per target and its gradient, at the logarithms of weights, signal and noise."""
    (signal, noise), classes = np.exp(logs[-2:]), targets.shape[1]
    scaled = rows * (np.exp(logs[:-2]) / np.sqrt(rows.shape[1]))
    kernel = signal * np.exp(-np.minimum(squared_distances(scaled) / 2, 100))
    factor = np.linalg.cholesky(kernel + noise * np.eye(len(rows)))
    triangle = dpotri(factor, lower=True)[0]
    inverse = triangle + np.tril(triangle, -1).T
    coefficients, spread = inverse @ targets, logs[:-2] - logs[:-2].mean()
    loss = np.vdot(coefficients, targets) / classes + penalty * spread @ spread
    by_covariance = (inverse - coefficients @ coefficients.T / classes) / 2
    pull = by_covariance * kernel
    by_weight = 2 * np.einsum(
        "ij,ij->j", pull @ scaled - pull.sum(axis=1)[:, None] * scaled, scaled
    )
    gradient = np.append(by_weight + penalty * spread, [pull.sum(), noise * by_covariance.trace()])
    return loss / 2 + np.log(factor.diagonal()).sum(), gradient
