"""Classification by the nearest training rows."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from eca_core import Categorical, Integer, argument
from eca_core.interfaces import Classifier
from eca_core.numerics import Floats, Indices, in_blocks, shared, softmax
from eca_core.tracing import is_traced, lookup
from eca_plugins._fitting.neighbors import LEAST_DISTANCE, BaseKNN, nearest, relative_distances
from eca_plugins.classifiers._classes import CLASS_WEIGHT, ClassWeight, class_weights, softened

# This many neighbours are always found, so that one search serves every `n_neighbors` up to it.
NEIGHBORHOOD = 20
# Less than a whole vote, so that it breaks ties and overturns no majority.
GRADED_VOTE = 0.9


class KNN(BaseKNN, Classifier):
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
    Bürger and Pauli (2016) have equal votes only.

    References
    ----------
    Cover and Hart (1967). Nearest neighbor pattern classification. IEEE Transactions on
    Information Theory 13(1).
    """

    path = "n_neighbors"
    probabilistic = True
    exportable = True

    n_neighbors: int = argument(3, Integer(1, NEIGHBORHOOD, log=True), least=1)
    metric: str = argument(
        "euclidean", Categorical(["euclidean", "mahalanobis", "manhattan", "chebyshev"])
    )
    weights: str = argument("uniform", Categorical(["uniform", "distance"]))
    class_weight: ClassWeight = argument(None, CLASS_WEIGHT)

    def _fit(self, X: Floats, y: Indices) -> None:
        super()._fit(X, y)
        self.class_weights_ = class_weights(self.class_weight, self.classes_, y)

    def _scores(self, X: Floats) -> Floats:
        return in_blocks(self._vote, self._placed(X), len(self.rows_))

    def _path(self, X: Floats, y: Indices, X_new: Floats, values: Sequence[Any]) -> Floats:
        counts = np.minimum(np.array(values), len(X))
        self._fit(X, y)
        width = max(len(X), counts.max() * len(self.classes_))
        votes = in_blocks(lambda rows: self._votes(rows, counts), self._placed(X_new), width)
        return votes.swapaxes(0, 1)

    def _vote(self, X: Floats) -> Floats:
        labels, ballots, graded = self._electorate(X, self.n_neighbors)
        labels, ballots = labels[:, : self.n_neighbors], ballots[:, : self.n_neighbors]
        votes = GRADED_VOTE * ballots[:, -1:] * graded
        if is_traced(X):
            votes += (ballots[:, None] @ lookup(np.eye(len(self.classes_)), labels))[:, 0]
        else:
            np.add.at(votes, (np.arange(len(X))[:, None], labels), ballots)
        votes *= self.class_weights_
        return votes / votes.sum(axis=1, keepdims=True)

    def _votes(self, X: Floats, counts: Indices) -> Floats:
        """The `_vote` of each number of neighbours, by row, count and class."""
        # The classes come first in memory, as sums over a short last axis are slow.
        votes = np.empty((len(self.classes_), len(X), len(counts)))
        searches = np.maximum(counts, NEIGHBORHOOD)
        for size in set(searches.tolist()):
            labels, ballots, graded = self._electorate(X, size)
            running = (ballots * (labels == np.arange(len(votes))[:, None, None])).cumsum(axis=2)
            running += GRADED_VOTE * ballots * graded.T[..., None]
            votes[..., searches == size] = running[..., counts[searches == size] - 1]
        votes *= self.class_weights_[:, None, None]
        return (votes / votes.sum(axis=0)).transpose(1, 2, 0)

    def _electorate(self, X: Floats, count: int) -> tuple[Indices, Floats, Floats]:
        """The labels and ballots of at least `count` neighbours, and the graded vote."""
        size = min(max(count, NEIGHBORHOOD), len(self.rows_))
        labels, distances, graded = _neighborhoods(X, self.rows_, self.labels_, self.metric, size)
        return labels, self._ballots(distances), graded


@shared
def _neighborhoods(
    X: Floats, rows: Floats, y: Indices, metric: str, count: int
) -> tuple[Indices, Floats, Floats]:
    """The labels and relative distances of the `count` nearest `rows`, and the graded vote."""
    distances, sizes = relative_distances(X, rows, metric), np.bincount(y)
    neighbors, near = nearest(distances, count)
    by_class = distances.take(np.argsort(y), axis=1)
    near_class = np.minimum.reduceat(by_class, sizes.cumsum() - sizes, axis=1) + LEAST_DISTANCE
    # A class's density falls as its distance to the power of the local dimension, which is
    # estimated as by Levina and Bickel (2004).
    dimension = 1 / (np.log(near[:, -1:] / near).mean(axis=1, keepdims=True) + 0.01)
    return lookup(y, neighbors), near, softmax(softened(-dimension * np.log(near_class)))
