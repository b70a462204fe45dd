"""Linear maps, learnt from the labels, under which a row's nearest neighbours share its class."""

from abc import abstractmethod
from functools import partial

import numpy as np
from scipy.linalg import eigh

from eca_core import Cost, FeatureTransform, Integer, Real, Shape, argument
from eca_core.interfaces import Projection
from eca_core.numerics import (
    Floats,
    Indices,
    fix_signs,
    largest_eigenpairs,
    mean_squared_distance,
    principal_axes,
    squared_distances,
)
from eca_plugins._fitting.lbfgs import Objective, minimize
from eca_plugins.transforms._costs import axes_seconds, eigen_seconds, product_seconds
from eca_plugins.transforms._pairwise import (
    SPREAD,
    Loss,
    evaluate,
    evaluation_seconds,
    gaussian_choices,
    gaussian_cross_entropy,
)

TOLERANCE = 1e-3
MAX_STEPS = 100
# Added to the scatter within classes at the start, as a share of the mean variance.
SHRINKAGE = 0.5
# Added to each row's probability of a correct class, so that no outlier dominates the loss.
LEAST_CHANCE = 0.01


class _MetricLearner(FeatureTransform):
    """Minimises a loss over linear maps of the principal coordinates, which span the rows."""

    family = "metric"
    keeps_rows = False
    out_of_sample = "projection"
    supervised = True

    def _fit(self, X: Floats, y: Indices) -> None:
        mean, _, axes = principal_axes(X)
        axes = axes / np.sqrt(mean_squared_distance(X))
        # Beyond the rank of the rows, components stay at zero.
        learnt = np.zeros((X.shape[1], self.n_components_))
        if axes.size:
            rows = (X - mean) @ axes
            start = _discriminant_axes(rows, y)[:, : self.n_components_]
            start = start * SPREAD / np.sqrt(mean_squared_distance(rows @ start))
            objective = self._objective(rows.astype(np.float32), self._loss(X, y))
            found = minimize(objective, start.astype(np.float32), TOLERANCE, MAX_STEPS)
            learnt[:, : found.shape[1]] = axes @ _balanced(found.astype(np.float64), rows)
        self.extension_ = Projection(mean, learnt)

    def _objective(self, rows: Floats, loss: Loss) -> Objective:
        return partial(_mapped_loss, rows, loss, 0.0)

    @abstractmethod
    def _loss(self, X: Floats, y: Indices) -> Loss:
        """What is minimised, as a function of the squared distances between the mapped rows."""

    def _cost(self, shape: Shape, evaluations: float, passes: float) -> Cost:
        rows, features, _ = shape
        rank = min(rows, features)
        dimension = min(self.n_components, rank)
        each = evaluation_seconds(rows, dimension, passes) + product_seconds(rows, rank, dimension)
        seconds = axes_seconds(shape) + eigen_seconds(rank, rank) + evaluations * each
        return Cost(seconds, 40 * rows * (rows + features))


class NCA(_MetricLearner):
    """Neighbourhood components analysis.

    Each row picks a neighbour at random, preferring near ones. The map maximises the mean
    log-probability that it picks its own class: the second of the paper's two objectives, which
    generalises better from few rows. The optimisation starts from regularised discriminant axes.

    Parameters
    ----------
    n_components : int, default=2
        The dimension of the embedding.
    penalty : float, default=1e-4
        The weight of the map's squared norm against the sum over rows, on data scaled to a mean
        squared distance of 1.

    Notes
    -----
    A search draws the penalty on a log scale from 1e-4, since the useful values lie near zero.

    References
    ----------
    Goldberger, Roweis, Hinton and Salakhutdinov (2004). Neighbourhood components analysis.
    NIPS 17.
    """

    penalty: float = argument(1e-4, Real(1e-4, 1, log=True), least=0)

    def cost(self, shape: Shape) -> Cost:
        return self._cost(shape, evaluations=30, passes=10)

    def _objective(self, rows: Floats, loss: Loss) -> Objective:
        return partial(_mapped_loss, rows, loss, float(self.penalty) / len(rows))

    def _loss(self, X: Floats, y: Indices) -> Loss:
        return partial(_neighborhood_loss, _classmates(y).astype(np.float32))


class LMNN(_MetricLearner):
    """Large-margin nearest neighbour.

    Pulls each row's target neighbours, the nearest of its own class, towards it. With equal weight,
    it pushes the rows of other classes a margin further away than those. The linear map is
    optimised directly, instead of the Mahalanobis matrix, starting from regularised discriminant
    axes.

    Parameters
    ----------
    n_components : int, default=2
        The dimension of the embedding.
    n_neighbors : int, default=3
        The number of target neighbours. In a smaller class, all its other rows are targets.

    References
    ----------
    Weinberger and Saul (2009). Distance metric learning for large margin nearest neighbor
    classification. JMLR 10.
    """

    n_neighbors: int = argument(3, Integer(1, 20), least=1)

    def cost(self, shape: Shape) -> Cost:
        pulled = min(self.n_neighbors, shape.rows / shape.classes)
        return self._cost(shape, evaluations=100, passes=6 + 3 * pulled)

    def _loss(self, X: Floats, y: Indices) -> Loss:
        classmates = _classmates(y)
        count = min(self.n_neighbors, classmates.sum(axis=1).max())
        order = np.where(classmates, squared_distances(X), np.inf).argsort(axis=1, kind="stable")
        targets = order[:, :count].copy()
        real = np.take_along_axis(classmates, targets, axis=1)
        shield = np.where(y[:, None] == y, np.inf, 0).astype(np.float32)
        return partial(_margin_loss, targets, real, shield)


class MCML(_MetricLearner):
    """Maximally collapsing metric learning.

    Brings each row's Gaussian distribution over its neighbours as close as possible to the uniform
    distribution over its own class, as if each class lay on one point. The problem is convex in the
    metric. A factor of the metric with `n_components` columns is optimised, starting from
    regularised discriminant axes.

    Parameters
    ----------
    n_components : int, default=2
        The dimension of the embedding.

    References
    ----------
    Globerson and Roweis (2005). Metric learning by collapsing classes. NIPS 18.
    """

    def cost(self, shape: Shape) -> Cost:
        return self._cost(shape, evaluations=50, passes=10)

    def _loss(self, X: Floats, y: Indices) -> Loss:
        classmates = _classmates(y)
        ideal = classmates / np.maximum(classmates.sum(axis=1, keepdims=True), 1) / len(y)
        return partial(gaussian_cross_entropy, ideal.astype(np.float32), 1)


def _classmates(y: Indices) -> np.ndarray:
    return (y[:, None] == y) & ~np.eye(len(y), dtype=bool)


def _discriminant_axes(rows: Floats, y: Indices) -> Floats:
    """A basis of the principal coordinates: what separates the classes, then what varies most."""
    members = np.arange(y.max() + 1)[:, None] == y
    centers = (members @ rows / members.sum(axis=1, keepdims=True))[y]
    between, total = centers.T @ centers, np.diag(np.vecdot(rows.T, rows.T))
    within = total - between + SHRINKAGE * total.diagonal().mean() * np.eye(len(total))
    return fix_signs(eigh(between + 1e-3 * total, within, check_finite=False)[1][:, ::-1])


def _balanced(linear_map: Floats, rows: Floats) -> Floats:
    """The same metric, rotated so that its components have equal variance.

    A later step that rescales each component then leaves the learnt distances nearly intact.
    """
    points = rows @ linear_map
    variances, principal = largest_eigenpairs(points.T @ points, points.shape[1])
    turned, excess = linear_map @ principal, variances - variances.mean()
    # Each rotation fixes one component, and leaves the remaining ones uncorrelated.
    while excess.min() < 0 < excess.max():
        high, low = excess.argmax(), excess.argmin()
        cos, sin = np.sqrt(np.abs(excess[[low, high]]) / (excess[high] - excess[low]))
        turned[:, [high, low]] @= np.array([[cos, -sin], [sin, cos]])
        excess[high], excess[low] = 0, excess[high] + excess[low]
    return turned


def _mapped_loss(
    rows: Floats, loss: Loss, penalty: float, linear_map: Floats
) -> tuple[float, Floats]:
    value, gradient = evaluate(loss, rows @ linear_map)
    value += penalty * float(np.vdot(linear_map, linear_map))
    return value, rows.T @ gradient + 2 * penalty * linear_map


def _neighborhood_loss(classmates: Floats, squared: Floats) -> tuple[float, Floats]:
    chances, _ = gaussian_choices(squared, axis=1)
    correct = np.vecdot(chances, classmates)[:, None]
    chances *= classmates - correct
    chances *= 1 / (len(chances) * (correct + LEAST_CHANCE))
    return -float(np.log(correct + LEAST_CHANCE).mean()), chances


def _margin_loss(
    targets: Indices, real: np.ndarray, shield: Floats, squared: Floats
) -> tuple[float, Floats]:
    """The mean, over the pairs of a row and a `real` target, of the pull and the hinges.

    `shield` is infinite between rows of one class, and zero elsewhere.
    """
    margins = np.where(real, np.take_along_axis(squared, targets, axis=1) + 1, 0)
    rivals = squared + shield
    slopes, inside = np.zeros_like(squared), np.empty_like(squared)
    impostors, ones = np.empty_like(margins), np.ones_like(squared[0])
    for rank, margin in enumerate(margins.T):
        np.less(rivals, margin[:, None], out=inside)
        impostors[:, rank] = inside @ ones
        slopes -= inside
    slopes[np.arange(len(squared))[:, None], targets] += real + impostors
    share = 1 / max(int(real.sum()), 1)
    slopes *= share
    # Given which hinges are active, the loss is linear in the squared distances.
    return float(np.vdot(slopes, squared) + share * impostors.sum()), slopes
