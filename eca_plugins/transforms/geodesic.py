"""Classical scaling of the distances along the neighbour graph."""

import math

import numpy as np

from eca_core import Cost, FeatureTransform, Real, Shape, argument
from eca_core.interfaces import Triangulation
from eca_core.numerics import Floats, Indices, geodesic_distances, kernel_axes, shared
from eca_plugins.transforms._components import batch_of, first
from eca_plugins.transforms._costs import eigen_seconds, pairs_seconds
from eca_plugins.transforms._graph import NEIGHBORS, usable_neighbors


class _Geodesic(FeatureTransform):
    family = "spectral"

    n_neighbors: int

    def max_components(self, shape: Shape) -> int:
        return shape.rows - 1

    def _cost(self, shape: Shape, landmarks: int) -> Cost:
        rows = shape.rows
        paths = rows * landmarks * (1.2e-8 * math.log2(rows) + 7e-9 * min(self.n_neighbors, rows))
        scaling = eigen_seconds(landmarks, batch_of(self.n_components))
        seconds = 5e-4 + 2 * pairs_seconds(shape) + paths + scaling
        return Cost(seconds, 8 * rows * (2 * rows + 4 * landmarks + 2 * shape.features))

    def _scale(self, X: Floats, landmarks: tuple[int, ...] | None) -> Floats:
        k = self.n_neighbors_ = usable_neighbors(self.n_neighbors, len(X))
        count = self.n_components_
        geodesics, coefficients, intercept = _scaling(X, k, landmarks, batch_of(count))
        coefficients, intercept = first(coefficients, count), first(intercept, count)
        self.extension_ = Triangulation(X, geodesics, k, coefficients, intercept)
        return intercept - geodesics**2 @ coefficients / 2


class Isomap(_Geodesic):
    """Isomap: coordinates that keep the distances along the neighbour graph.

    Parameters
    ----------
    n_components : int, default=2
        The dimension of the embedding. Components without a positive eigenvalue are zero.
    n_neighbors : int, default=12
        The number of nearest neighbours to which each row is joined. Separate parts of the graph
        are joined by the shortest edges that connect them.

    Attributes
    ----------
    n_neighbors_ : int
        The number used.

    Notes
    -----
    A search tries 3 to 30 neighbours on a log scale, since with fewer the graph falls apart. Bürger
    and Pauli's implementation tries 1 to 20.

    References
    ----------
    Tenenbaum, de Silva and Langford (2000). A global geometric framework for nonlinear
    dimensionality reduction. Science 290(5500).
    """

    out_of_sample = "geodesics, Nyström"

    n_neighbors: int = argument(12, NEIGHBORS, least=1)

    def cost(self, shape: Shape) -> Cost:
        return self._cost(shape, shape.rows)

    def _fit(self, X: Floats, y: Indices | None) -> Floats:
        return self._scale(X, None)


class LandmarkIsomap(_Geodesic):
    """Landmark Isomap: Isomap on a sample of the rows, with the others placed by triangulation.

    Parameters
    ----------
    n_components : int, default=2
        The dimension of the embedding. Components without a positive eigenvalue are zero.
    n_neighbors : int, default=12
        The number of nearest neighbours to which each row is joined. Separate parts of the graph
        are joined by the shortest edges that connect them.
    landmark_share : float, default=0.2
        The share of the rows that are landmarks. There are always more landmarks than components.
    random_state : int, optional
        Seeds the choice of landmarks.

    Attributes
    ----------
    n_neighbors_ : int
        The number used.
    landmarks_ : ndarray of shape (landmarks,)
        Their positions among the training rows.

    Notes
    -----
    A search tries 3 to 30 neighbours on a log scale, and a `landmark_share` from 0.05. Bürger and
    Pauli's implementation goes down to one neighbour and no landmarks.

    References
    ----------
    de Silva and Tenenbaum (2002). Global versus local methods in nonlinear dimensionality
    reduction. NIPS 15.
    """

    out_of_sample = "triangulation"

    n_neighbors: int = argument(12, NEIGHBORS, least=1)
    landmark_share: float = argument(0.2, Real(0.05, 1), least=0, most=1)
    random_state: int | None = argument(None)

    def cost(self, shape: Shape) -> Cost:
        return self._cost(shape, self._landmark_count(shape.rows))

    def _fit(self, X: Floats, y: Indices | None) -> Floats:
        order = np.random.default_rng(self.random_state).permutation(len(X))
        self.landmarks_ = np.sort(order[: self._landmark_count(len(X))])
        return self._scale(X, tuple(self.landmarks_.tolist()))

    def _landmark_count(self, rows: int) -> int:
        return min(rows, max(round(self.landmark_share * rows), self.n_components + 1))


@shared
def _scaling(
    X: Floats, k: int, landmarks: tuple[int, ...] | None, count: int
) -> tuple[Floats, Floats, Floats]:
    geodesics = geodesic_distances(X, k, landmarks)
    between = geodesics if landmarks is None else geodesics[list(landmarks)]
    return geodesics, *kernel_axes(between**2 / -2, count)
