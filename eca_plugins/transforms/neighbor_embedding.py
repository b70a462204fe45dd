"""Embeddings that preserve each row's probability distribution over its neighbours."""

from abc import abstractmethod
from functools import partial

import numpy as np

from eca_core import Cost, FeatureTransform, Integer, Real, Shape, argument
from eca_core.interfaces import NeighborWeights, Projection
from eca_core.numerics import (
    Floats,
    Indices,
    conditional_affinities,
    principal_axes,
    squared_distances,
)
from eca_plugins._fitting.lbfgs import minimize
from eca_plugins.transforms._components import first
from eca_plugins.transforms._pairwise import (
    PLACING_NEIGHBORS,
    SPREAD,
    Loss,
    Seed,
    embedding_cost,
    evaluate,
    evaluation_seconds,
    gaussian_cross_entropy,
    starting_points,
)

TOLERANCE = 2e-4
MAX_STEPS = 300


class _NeighborEmbedding(FeatureTransform):
    """Minimises a divergence from the data's affinities, starting at the principal components."""

    family = "iterative"
    out_of_sample = "approximate"
    # The number of passes that the loss makes over all pairs.
    _passes = 5

    perplexity: float = argument(30.0, Real(2, 100, log=True), least=1)
    random_state: Seed = argument(None)

    def cost(self, shape: Shape) -> Cost:
        step = evaluation_seconds(shape.rows, min(self.n_components, shape.features), self._passes)
        # More rows, and fewer neighbours for each, take more steps to converge.
        steps = min(MAX_STEPS, 20 * (shape.rows / self.perplexity) ** 0.5)
        return embedding_cost(shape, 6e-8 * shape.rows**2 + steps * step, bytes_per_pair=72)

    def _fit(self, X: Floats, y: Indices | None) -> Floats:
        # A perplexity near the row count makes all affinities equal, and leaves nothing to embed.
        self.perplexity_ = min(self.perplexity, len(X) / 2)
        affinities = conditional_affinities(squared_distances(X), self.perplexity_)
        objective = partial(evaluate, self._loss(affinities.astype(np.float32)))
        start = SPREAD * starting_points(X, self.n_components_, self.random_state)
        points = minimize(objective, start.astype(np.float32), TOLERANCE, MAX_STEPS)
        embedding = points.astype(np.float64)
        self.extension_ = NeighborWeights(X, embedding, PLACING_NEIGHBORS)
        return embedding

    @abstractmethod
    def _loss(self, affinities: Floats) -> Loss:
        """The divergence from these conditional affinities, up to a constant."""


class SNE(_NeighborEmbedding):
    """Stochastic neighbour embedding.

    Matches each row's Gaussian distribution over its neighbours, by Kullback-Leibler divergence.

    Parameters
    ----------
    n_components : int, default=2
        The dimension of the embedding.
    perplexity : float, default=30
        The effective number of neighbours.
    random_state : int, RandomState or None, default=None
        Seeds the noise in the starting points.

    Attributes
    ----------
    perplexity_ : float
        The perplexity used, which is at most half the number of rows.

    Notes
    -----
    A search draws the perplexity on a log scale from 2, since a perplexity cannot be below 1.

    References
    ----------
    Hinton and Roweis (2002). Stochastic neighbor embedding. NIPS 15.
    """

    def _loss(self, affinities: Floats) -> Loss:
        return partial(gaussian_cross_entropy, affinities / len(affinities), 1)


class SymmetricSNE(_NeighborEmbedding):
    """Symmetric stochastic neighbour embedding.

    Matches one Gaussian distribution over all pairs of rows, by Kullback-Leibler divergence.

    Parameters
    ----------
    n_components : int, default=2
        The dimension of the embedding.
    perplexity : float, default=30
        The effective number of neighbours.
    random_state : int, RandomState or None, default=None
        Seeds the noise in the starting points.

    Attributes
    ----------
    perplexity_ : float
        The perplexity used, which is at most half the number of rows.

    Notes
    -----
    A search draws the perplexity on a log scale from 2, since a perplexity cannot be below 1.

    References
    ----------
    Cook, Sutskever, Mnih and Hinton (2007). Visualizing similarity data with a mixture of maps.
    AISTATS 11.
    """

    def _loss(self, affinities: Floats) -> Loss:
        return partial(gaussian_cross_entropy, _joint(affinities), None)


class TSNE(_NeighborEmbedding):
    """t-distributed stochastic neighbour embedding (t-SNE).

    Symmetric SNE with a heavy-tailed kernel in the embedding: Student's t, with one degree of
    freedom fewer than there are components, and at least one. The gradient is exact, and L-BFGS
    from the principal components takes the place of momentum and early exaggeration.

    Parameters
    ----------
    n_components : int, default=2
        The dimension of the embedding.
    perplexity : float, default=30
        The effective number of neighbours.
    pca_components : int, default=30
        The rows are first reduced to this many principal components, or to `n_components` if
        that is more.
    random_state : int, RandomState or None, default=None
        Seeds the noise in the starting points.

    Attributes
    ----------
    perplexity_ : float
        The perplexity used, which is at most half the number of rows.
    reduction_ : Projection
        The map to the principal components.

    Notes
    -----
    A search draws the perplexity on a log scale from 2, since a perplexity cannot be below 1.

    References
    ----------
    van der Maaten and Hinton (2008). Visualizing data using t-SNE. JMLR 9.

    van der Maaten (2009). Learning a parametric embedding by preserving local structure.
    AISTATS 12.
    """

    exportable = True
    _passes = 14

    pca_components: int = argument(30, Integer(2, 50), least=1)

    def _fit(self, X: Floats, y: Indices | None) -> Floats:
        mean, _, axes = principal_axes(X)
        count = max(min(self.pca_components, axes.shape[1]), self.n_components_)
        self.reduction_ = Projection(mean, first(axes, count))
        return super()._fit(self.reduction_(X), y)

    def _transform(self, X: Floats) -> Floats:
        return self.extension_(self.reduction_(X))

    def _loss(self, affinities: Floats) -> Loss:
        return partial(_student_loss, _joint(affinities), max(self.n_components_ - 1, 1))


def _joint(affinities: Floats) -> Floats:
    return (affinities + affinities.T) / (2 * len(affinities))


def _student_loss(joint: Floats, freedom: int, squared: Floats) -> tuple[float, Floats]:
    power = (freedom + 1) / 2
    squared += freedom
    # Student's kernel is a Gaussian one of these warped distances.
    warped = np.log(squared * (1 / freedom))
    warped *= power
    value, slopes = gaussian_cross_entropy(joint, None, warped)
    slopes *= np.divide(power, squared, out=squared)
    return value, slopes
