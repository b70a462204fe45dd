"""Classification by the nearest training rows."""

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import softmax

from eca_core import Categorical, Integer
from eca_core.interfaces import Classifier, Cost, Projection, Shape
from eca_core.numerics import Floats, Indices, shared, squared_distances
from eca_plugins._arguments import check_choice, check_count
from eca_plugins._fitting.geometry import BLOCK_CELLS, axes_cost, in_blocks
from eca_plugins.classifiers._classes import CLASS_WEIGHT, ClassWeight, class_weights, softened
from eca_plugins.preprocessors.values import whitening

__all__ = ["KNN"]

# This many neighbours are always found, so that one search serves every `n_neighbors` up to it.
NEIGHBORHOOD = 20
# Less than a whole vote, so that it breaks ties and overturns no majority.
GRADED_VOTE = 0.9
MAHALANOBIS_SHRINKAGE = 1e-4


class KNN(Classifier):
    """k nearest neighbours.

    A further, partial vote is split between all classes by how near their nearest rows are. It
    breaks ties, and grades the probabilities even with one neighbour.

    Parameters
    ----------
    n_neighbors : int, default=3
        How many training rows vote; all of them if there are fewer.
    metric : {"euclidean", "mahalanobis", "manhattan", "chebyshev"}, default="euclidean"
        The Mahalanobis distance is that of the training rows' covariance, slightly shrunk.
    weights : {"uniform", "distance"}, default="uniform"
        Equal votes, or votes in inverse proportion to the distance.
    class_weight : {None, "balanced"} or dict, default=None
        Multiplies the votes; "balanced" gives every class the same total.

    Notes
    -----
    The ECA paper has equal votes only.

    References
    ----------
    Cover and Hart (1967). Nearest neighbor pattern classification. IEEE Transactions on
    Information Theory 13(1).
    """

    family = "neighbors"
    probabilistic = True
    space = {
        "n_neighbors": Integer(1, NEIGHBORHOOD, log=True),
        "metric": Categorical(["euclidean", "mahalanobis", "manhattan", "chebyshev"]),
        "weights": Categorical(["uniform", "distance"]),
        "class_weight": CLASS_WEIGHT,
    }

    def __init__(
        self,
        n_neighbors: int = 3,
        metric: str = "euclidean",
        weights: str = "uniform",
        class_weight: ClassWeight = None,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.metric = metric
        self.weights = weights
        self.class_weight = class_weight

    def cost(self, shape: Shape) -> Cost:
        pairs, cells = shape.rows**2, shape.rows * shape.features
        each_feature = 2e-10 if self.metric in ("manhattan", "chebyshev") else 2e-11
        seconds = 3e-4 + 3e-9 * cells + pairs * (8e-9 + each_feature * shape.features)
        if self.metric == "mahalanobis":
            seconds += axes_cost(shape).seconds
        return Cost(seconds, 48 * cells + 40 * min(pairs, BLOCK_CELLS))

    def _fit(self, X: Floats, y: Indices) -> None:
        check_count(self, "n_neighbors")
        check_choice(self, "metric", "weights")
        self.whitening_ = _mahalanobis_map(X) if self.metric == "mahalanobis" else None
        self.rows_ = X if self.whitening_ is None else _projected(self.whitening_, X)
        self.labels_ = y
        self.class_weights_ = class_weights(self.class_weight, self.classes_, y)

    def _scores(self, X: Floats) -> Floats:
        rows = X if self.whitening_ is None else _projected(self.whitening_, X)
        return in_blocks(self._vote, rows, len(self.rows_))

    def _vote(self, X: Floats) -> Floats:
        count = min(max(self.n_neighbors, NEIGHBORHOOD), len(self.rows_))
        labels, distances, graded = _neighborhoods(X, self.rows_, self.labels_, self.metric, count)
        labels, distances = labels[:, : self.n_neighbors], distances[:, : self.n_neighbors]
        ballots = 1 / distances if self.weights == "distance" else np.ones_like(distances)
        votes = GRADED_VOTE * ballots[:, -1:] * graded
        np.add.at(votes, (np.arange(len(X))[:, None], labels), ballots)
        votes *= self.class_weights_
        return votes / votes.sum(axis=1, keepdims=True)


@shared
def _mahalanobis_map(X: Floats) -> Projection:
    return whitening(X, MAHALANOBIS_SHRINKAGE)


@shared
def _projected(projection: Projection, X: Floats) -> Floats:
    return projection(X)


@shared
def _neighborhoods(
    X: Floats, rows: Floats, y: Indices, metric: str, count: int
) -> tuple[Indices, Floats, Floats]:
    """The labels and relative distances of the `count` nearest `rows`, and the graded vote."""
    if metric in ("euclidean", "mahalanobis"):
        distances = np.sqrt(squared_distances(X, rows))
    else:
        distances = cdist(X, rows, "cityblock" if metric == "manhattan" else metric)
    distances /= np.maximum(distances.max(axis=1, keepdims=True), np.finfo(float).tiny)
    # One integer holds the distance in single precision and the index. Rounding errors differ from
    # batch to batch, and must not decide between neighbours that are equally far.
    keys = distances.astype(np.float32).view(np.int32).astype(np.int64)
    keys <<= 32
    keys |= np.arange(len(rows))
    keys.partition(count - 1, axis=1)
    nearest = np.sort(keys[:, :count], axis=1) & 0xFFFFFFFF

    sizes = np.bincount(y)
    by_class = distances.take(np.argsort(y), axis=1)
    # The floor keeps a row that equals a training row from getting infinite weight.
    near = np.take_along_axis(distances, nearest, axis=1) + 1e-9
    near_class = np.minimum.reduceat(by_class, sizes.cumsum() - sizes, axis=1) + 1e-9
    # A class's density falls as its distance to the power of the local dimension, which is
    # estimated as by Levina and Bickel (2004).
    dimension = 1 / (np.log(near[:, -1:] / near).mean(axis=1, keepdims=True) + 0.01)
    return y[nearest], near, softmax(softened(-dimension * np.log(near_class)), axis=1)
