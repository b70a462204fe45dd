"""Embeddings that keep the distances between rows."""

from functools import partial

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import shortest_path
from sklearn.utils import check_random_state

from eca_core import Boolean, Cost, FeatureTransform, Integer, Shape, argument
from eca_core.interfaces import NeighborWeights
from eca_core.numerics import (
    Floats,
    Indices,
    kernel_axes,
    mean_squared_distance,
    nearest_neighbors,
    squared_distances,
)
from eca_plugins._fitting.lbfgs import minimize
from eca_plugins.transforms._costs import eigen_seconds
from eca_plugins.transforms._pairwise import (
    PLACING_NEIGHBORS,
    Seed,
    embedding_cost,
    evaluate,
    evaluation_seconds,
    starting_points,
)

# A lower bound on a distance that is a divisor, relative to the root mean square.
SHORTEST = 1e-3
TOLERANCE = 1e-5
MAX_STEPS = 200
# How often each row is SPE's pivot.
CYCLES = 10


class Sammon(FeatureTransform):
    """Sammon mapping.

    Keeps the distances between rows, and weighs the error in each by the inverse of its length.
    The stress is minimised by L-BFGS, from the principal components.

    Parameters
    ----------
    n_components : int, default=2
        The dimension of the embedding.
    random_state : int, RandomState or None, default=None
        Seeds the noise in the starting points.

    References
    ----------
    Sammon (1969). A nonlinear mapping for data structure analysis. IEEE Transactions on
    Computers 18(5).
    """

    family = "iterative"
    out_of_sample = "approximate"

    random_state: Seed = argument(None)

    def cost(self, shape: Shape) -> Cost:
        step = evaluation_seconds(shape.rows, min(self.n_components, shape.features), passes=8)
        return embedding_cost(shape, 25 * step, bytes_per_pair=40)

    def _fit(self, X: Floats, y: Indices | None) -> Floats:
        targets, unit = _relative_distances(X)
        weights = 1 / (np.maximum(targets, SHORTEST) * max(float(targets.sum()), 1))
        start = starting_points(X, self.n_components_, self.random_state).astype(np.float32)
        objective = partial(evaluate, partial(_stress, targets, weights))
        embedding = unit * minimize(objective, start, TOLERANCE, MAX_STEPS).astype(np.float64)
        self.extension_ = NeighborWeights(X, embedding, PLACING_NEIGHBORS)
        return embedding


class SPE(FeatureTransform):
    """Stochastic proximity embedding.

    Picks a row at random, and moves each other row towards its original distance from that one, by
    steps that shrink over time. It starts from classical scaling: of the distances themselves or,
    if `local`, of the shortest paths between neighbours, which saves the many cycles that unfolding
    the manifold would take.

    Parameters
    ----------
    n_components : int, default=2
        The dimension of the embedding.
    local : bool, default=False
        Keep only the distances between neighbours, and treat the others as lower bounds. This
        lets a curved manifold unroll.
    n_neighbors : int, default=12
        How many neighbours a row has, if `local`.
    random_state : int, RandomState or None, default=None
        Seeds the order of the rows and the noise in the starting points.

    Notes
    -----
    A search tries no fewer than 3 neighbours, since with fewer the graph falls apart.

    References
    ----------
    Agrafiotis and Xu (2002). A self-organizing principle for learning nonlinear manifolds.
    PNAS 99(25).

    Rassokhin and Agrafiotis (2003). A modified update rule for stochastic proximity embedding.
    Journal of Molecular Graphics and Modelling 22(2).
    """

    family = "iterative"
    out_of_sample = "approximate"

    local: bool = argument(False, Boolean())
    n_neighbors: int = argument(12, Integer(3, 20), least=1)
    random_state: Seed = argument(None)

    def cost(self, shape: Shape) -> Cost:
        rows = shape.rows
        step = 1.2e-5 + 1e-9 * rows * (4 + min(self.n_components, shape.features))
        start = 2e-7 * rows**2 + eigen_seconds(rows, self.n_components) if self.local else 0
        return embedding_cost(shape, start + CYCLES * rows * step, bytes_per_pair=48)

    def _fit(self, X: Floats, y: Indices | None) -> Floats:
        random = check_random_state(self.random_state)
        targets, unit = _relative_distances(X)
        # The least correction of each pair: zero where it may only be pushed apart.
        floors = np.full_like(targets, -np.inf)
        if self.local:
            linked = _links(X, self.n_neighbors)
            start = _unfolded(targets, linked, self.n_components_)
            floors[~linked] = 0
        else:
            start = starting_points(X, self.n_components_, random)
        # One row for each coordinate, so that numpy's inner loops are long.
        points = start.T.astype(np.float32, order="C")
        pivots = random.permutation(CYCLES * len(X)) % len(X)
        # The paper's learning rate falls linearly, which does not converge in so few cycles.
        rates = np.geomspace(1, 0.01, len(pivots))
        for pivot, rate in zip(pivots.tolist(), rates.tolist(), strict=True):
            offsets = points - points[:, pivot, None]
            distances = np.sqrt(np.einsum("ij,ij->j", offsets, offsets))
            corrections = np.maximum(targets[pivot] - distances, floors[pivot])
            offsets *= rate * corrections / (distances + 1e-10)
            points += offsets
        embedding = unit * (points.T - points.mean(axis=1)).astype(np.float64, order="C")
        self.extension_ = NeighborWeights(X, embedding, PLACING_NEIGHBORS)
        return embedding


def _links(X: Floats, n_neighbors: int) -> np.ndarray:
    """Whether either row of a pair is among the other's nearest."""
    linked = np.zeros((len(X), len(X)), dtype=bool)
    np.put_along_axis(linked, nearest_neighbors(X, n_neighbors)[0], True, axis=1)
    return linked | linked.T


def _unfolded(distances: Floats, linked: np.ndarray, dimension: int) -> Floats:
    """Classical scaling of the shortest paths. A pair without a path keeps its distance."""
    paths = shortest_path(csr_array((distances[linked], np.nonzero(linked)), linked.shape))
    kernel = -0.5 * np.where(np.isinf(paths), distances, paths) ** 2
    coefficients, intercept = kernel_axes(kernel, dimension)
    return kernel @ coefficients + intercept


def _relative_distances(X: Floats) -> tuple[Floats, float]:
    """The distances between rows as multiples of their root mean square, and that unit."""
    unit = mean_squared_distance(X) ** 0.5
    return (np.sqrt(squared_distances(X)) / unit).astype(np.float32), unit


def _stress(targets: Floats, weights: Floats, squared: Floats) -> tuple[float, Floats]:
    distances = np.sqrt(squared, out=squared)
    errors = distances - targets
    slopes = weights * errors
    value = float(np.vdot(slopes, errors))
    slopes /= np.maximum(distances, SHORTEST, out=distances)
    return value, slopes
