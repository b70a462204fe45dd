"""Embeddings that keep the geometry of each neighbourhood, and their linear variants."""

import math
from abc import abstractmethod

import numpy as np

from eca_core import Cost, FeatureTransform, Shape, argument
from eca_core.interfaces import NeighborWeights, Projection
from eca_core.numerics import Floats, Indices, shared, smallest_eigenpairs
from eca_plugins.transforms._alignment import (
    hessian_form,
    reconstruction_form,
    tangent_form,
    tangent_seconds,
    weights_seconds,
)
from eca_plugins.transforms._components import batch_of, first
from eca_plugins.transforms._costs import axes_seconds, eigen_seconds, product_seconds
from eca_plugins.transforms._graph import NEIGHBORS, usable_neighbors, whitening


class _Local(FeatureTransform):
    """Minimises a quadratic form over uncorrelated coordinates of unit variance."""

    family = "spectral"
    out_of_sample = "neighbour weights"

    n_neighbors: int = argument(12, NEIGHBORS, least=1)

    def cost(self, shape: Shape) -> Cost:
        count = max(1, min(self.n_components, self.max_components(shape)))
        k = usable_neighbors(self.n_neighbors, shape.rows, self._fewest_neighbors(count))
        seconds = 3e-4 + self._form_seconds(shape, k) + self._minimize_seconds(shape, k, count)
        return Cost(seconds, 8 * shape.rows * (4 * shape.rows + 4 * shape.features) + 4e6)

    def _fit(self, X: Floats, y: Indices | None) -> Floats | None:
        fewest = self._fewest_neighbors(self.n_components_)
        self.n_neighbors_ = usable_neighbors(self.n_neighbors, len(X), fewest)
        return self._minimize(X, self._form(X))

    def _fewest_neighbors(self, count: int) -> int:
        return 1

    @abstractmethod
    def _form(self, X: Floats) -> Floats:
        """The rows-by-rows matrix of the form, which is zero for a constant coordinate."""

    @abstractmethod
    def _form_seconds(self, shape: Shape, k: int) -> float:
        """The time that `_form` takes."""

    def _minimize(self, X: Floats, form: Floats) -> Floats | None:
        embedding = first(_minimizers(form, batch_of(self.n_components_)), self.n_components_)
        self.extension_ = NeighborWeights(X, embedding, self.n_neighbors_)
        return embedding

    def _minimize_seconds(self, shape: Shape, k: int, count: int) -> float:
        return eigen_seconds(shape.rows, batch_of(count)) + weights_seconds(shape, k)


class _Linearized(_Local):
    """Allows only coordinates that are linear in the features."""

    family = "linear"
    keeps_rows = False
    out_of_sample = "projection"

    def max_components(self, shape: Shape) -> int:
        return min(super().max_components(shape), shape.features)

    def _minimize(self, X: Floats, form: Floats) -> None:
        mean, basis = whitening(X, self.n_components_)
        scores = (X - mean) @ basis
        _, axes = smallest_eigenpairs(scores.T @ form @ scores, self.n_components_)
        self.extension_ = Projection(mean, first(basis @ axes, self.n_components_))

    def _minimize_seconds(self, shape: Shape, k: int, count: int) -> float:
        rank = min(shape.rows, shape.features)
        return 1.5 * axes_seconds(shape) + product_seconds(rank, shape.rows, shape.rows)


class LLE(_Local):
    """Locally linear embedding: keeps the weights that rebuild each row from its neighbours.

    Parameters
    ----------
    n_components : int, default=2
        The dimension of the embedding.
    n_neighbors : int, default=12
        The number of neighbours from which each row is reconstructed.

    Attributes
    ----------
    n_neighbors_ : int
        The number used.

    Notes
    -----
    A search tries 3 to 30 neighbours on a log scale. Bürger and Pauli's implementation tries 1 to
    20.

    References
    ----------
    Roweis and Saul (2000). Nonlinear dimensionality reduction by locally linear embedding. Science
    290(5500).
    """

    def max_components(self, shape: Shape) -> int:
        return shape.rows - 1

    def _form(self, X: Floats) -> Floats:
        return reconstruction_form(X, self.n_neighbors_)

    def _form_seconds(self, shape: Shape, k: int) -> float:
        return weights_seconds(shape, k)


class LTSA(_Local):
    """Local tangent space alignment: coordinates that are affine in every tangent space.

    Parameters
    ----------
    n_components : int, default=2
        The dimension of the embedding.
    n_neighbors : int, default=12
        How many nearest rows span each tangent space. At least `n_components` + 1 are used.

    Attributes
    ----------
    n_neighbors_ : int
        The number used.

    Notes
    -----
    A search tries 3 to 30 neighbours on a log scale. Bürger and Pauli's implementation tries 1 to
    20.

    References
    ----------
    Zhang and Zha (2004). Principal manifolds and nonlinear dimensionality reduction via tangent
    space alignment. SIAM Journal on Scientific Computing 26(1).
    """

    def max_components(self, shape: Shape) -> int:
        return min(shape.rows - 2, shape.features)

    def _fewest_neighbors(self, count: int) -> int:
        return count + 1

    def _form(self, X: Floats) -> Floats:
        return tangent_form(X, self.n_neighbors_, self.n_components_)

    def _form_seconds(self, shape: Shape, k: int) -> float:
        return tangent_seconds(shape, k)


class HessianLLE(_Local):
    """Hessian locally linear embedding: the coordinates of least curvature along the manifold.

    Parameters
    ----------
    n_components : int, default=2
        The dimension of the embedding.
    n_neighbors : int, default=12
        How many nearest rows estimate each Hessian. For d components, more than d(d + 3)/2 are
        used, and d is lowered if there are too few rows for that.

    Attributes
    ----------
    n_neighbors_ : int
        The number used.

    Notes
    -----
    A search tries 3 to 30 neighbours on a log scale. Bürger and Pauli's implementation tries 1 to
    20.

    References
    ----------
    Donoho and Grimes (2003). Hessian eigenmaps: locally linear embedding techniques for
    high-dimensional data. PNAS 100(10).
    """

    def max_components(self, shape: Shape) -> int:
        # The largest d for which d(d + 3)/2 is below the number of other rows.
        return min((math.isqrt(8 * shape.rows - 7) - 3) // 2, shape.features)

    def _fewest_neighbors(self, count: int) -> int:
        return count * (count + 3) // 2 + 1

    def _form(self, X: Floats) -> Floats:
        return hessian_form(X, self.n_neighbors_, self.n_components_)

    def _form_seconds(self, shape: Shape, k: int) -> float:
        return 1.5 * tangent_seconds(shape, k)


class NPE(_Linearized, LLE):
    """Neighbourhood preserving embedding: the linear map closest to locally linear embedding.

    It combines the principal components that hold 98% of the standardised features' variance, and
    at least twice `n_components` of them.

    Parameters
    ----------
    n_components : int, default=2
        The dimension of the embedding.
    n_neighbors : int, default=12
        The number of neighbours from which each row is reconstructed.

    Attributes
    ----------
    n_neighbors_ : int
        The number used.

    Notes
    -----
    A search tries 3 to 30 neighbours on a log scale. Bürger and Pauli's implementation tries 1 to
    20.

    References
    ----------
    He, Cai, Yan and Zhang (2005). Neighborhood preserving embedding. ICCV.
    """


class LLTSA(_Linearized, LTSA):
    """Linear local tangent space alignment: the linear map that best aligns the tangent spaces.

    It combines the principal components that hold 98% of the standardised features' variance, and
    at least twice `n_components` of them.

    Parameters
    ----------
    n_components : int, default=2
        The dimension of the embedding.
    n_neighbors : int, default=12
        How many nearest rows span each tangent space. At least `n_components` + 1 are used.

    Attributes
    ----------
    n_neighbors_ : int
        The number used.

    Notes
    -----
    A search tries 3 to 30 neighbours on a log scale. Bürger and Pauli's implementation tries 1 to
    20.

    References
    ----------
    Zhang, Yang, Zhao and Ge (2007). Linear local tangent space alignment and application to face
    recognition. Neurocomputing 70(7-9).
    """


@shared
def _minimizers(form: Floats, count: int) -> Floats:
    # Raise the constant eigenvector's eigenvalue above all others. Dropping the first eigenvector
    # would fail on a disconnected graph, where several eigenvalues are zero.
    rows = len(form)
    lift = 1 + np.abs(form).sum(axis=1).max()
    return smallest_eigenpairs(form + lift / rows, min(count, rows - 1))[1] * math.sqrt(rows)
