"""UMAP, by umap-learn."""

import numpy as np
from sklearn.utils import check_random_state

from eca_core import Cost, FeatureTransform, Integer, Real, Shape, argument
from eca_core.interfaces import NeighborWeights, ignoring_warnings
from eca_core.numerics import Floats, Indices, mean_squared_distance, nearest_neighbors
from eca_plugins.transforms._pairwise import (
    PLACING_NEIGHBORS,
    Seed,
    embedding_cost,
    starting_points,
)

EPOCHS = 200
# Seconds that numba takes to compile umap-learn, unless it finds the result on disk.
STARTUP = 30.0


class UMAP(FeatureTransform):
    """Uniform manifold approximation and projection (UMAP).

    umap-learn lays out the exact neighbour graph, starting from the principal components. New
    rows are placed by their neighbours' weights, because that library's own map gives a row a
    result that depends on its batch. A fitted model does not need umap-learn.

    Parameters
    ----------
    n_components : int, default=2
        The dimension of the embedding.
    n_neighbors : int, default=15
        The size of a row's neighbourhood, the row included.
    min_dist : float, default=0.1
        How tightly points may pack in the embedding, from 0 to 1.
    random_state : int, RandomState or None, default=None
        Seeds the layout.

    Attributes
    ----------
    n_neighbors_ : int
        The size used, which is below the number of rows.

    References
    ----------
    McInnes, Healy and Melville (2018). UMAP: uniform manifold approximation and projection for
    dimension reduction. arXiv:1802.03426.
    """

    family = "iterative"
    out_of_sample = "approximate"

    n_neighbors: int = argument(15, Integer(3, 50, log=True), least=2)
    min_dist: float = argument(0.1, Real(0, 0.9), least=0, most=1)
    random_state: Seed = argument(None)

    def cost(self, shape: Shape) -> Cost:
        edges = shape.rows * min(self.n_neighbors, shape.rows) ** 0.5
        epoch = 5e-5 + edges * (2e-7 + 4e-9 * min(self.n_components, shape.features))
        cost = embedding_cost(shape, EPOCHS * epoch, bytes_per_pair=24)
        return cost._replace(startup=STARTUP)

    def _fit(self, X: Floats, y: Indices | None) -> Floats:
        import umap

        random = check_random_state(self.random_state)
        self.n_neighbors_ = min(self.n_neighbors, max(len(X) - 1, 2))
        layout = umap.UMAP(
            n_components=self.n_components_,
            n_neighbors=self.n_neighbors_,
            min_dist=self.min_dist,
            precomputed_knn=_neighborhoods(X, self.n_neighbors_),
            init=starting_points(X, self.n_components_, random),
            n_epochs=EPOCHS,
            # Its kernels are cached on disk; those of the older optimiser compile in each process.
            optimizer="adam",
            random_state=random,
            n_jobs=1,
        )
        with (
            ignoring_warnings(message="precomputed_knn.*transform will be unavailable"),
            ignoring_warnings(message="n_neighbors is larger than the dataset size"),
        ):
            embedding = layout.fit_transform(X).astype(np.float64)
        self.extension_ = NeighborWeights(X, embedding, PLACING_NEIGHBORS)
        return embedding


def _neighborhoods(X: Floats, size: int) -> tuple[Indices, Floats]:
    """Each row and then its neighbours, with their distances on a scale of about 1."""
    neighbors, squared = nearest_neighbors(X, size - 1)
    distances = np.sqrt(squared / mean_squared_distance(X))
    return (
        np.column_stack([np.arange(len(X)), neighbors]),
        np.column_stack([np.zeros(len(X)), distances]).astype(np.float32),
    )
