"""The out-of-sample extension of methods that align a mixture of local linear models."""

from dataclasses import dataclass

import numpy as np

from eca_core.interfaces.extensions import Projection
from eca_core.numerics import Floats


@dataclass(frozen=True, eq=False)
class Analyzers:
    """A mixture of factor analysers with one isotropic noise, also known as probabilistic PCA.

    Analyser k draws standard normal factors z, and gives ``means[k] + z @ loadings[k]`` and noise.

    Parameters
    ----------
    weights : ndarray of shape (analyzers,)
        The prior probability of each analyser.
    means : ndarray of shape (analyzers, features)
    loadings : ndarray of shape (analyzers, factors, features)
    noise : float
        The variance of the noise in each feature.

    References
    ----------
    Tipping and Bishop (1999). Mixtures of probabilistic principal component analyzers. Neural
    Computation 11.
    """

    weights: Floats
    means: Floats
    loadings: Floats
    noise: float

    def infer(self, X: Floats) -> tuple[Floats, Floats, Floats]:
        """Each analyser's posterior for each row, computed without a features-by-features matrix.

        Returns
        -------
        log_joint : ndarray of shape (analyzers, rows)
            The log of the analyser's weight times its density at the row.
        factors : ndarray of shape (analyzers, rows, factors)
            The posterior mean of the factors.
        uncertainty : ndarray of shape (analyzers, factors, factors)
            Their posterior covariance, which is the same for every row.
        """
        _, dimension, features = self.loadings.shape
        transposed = self.loadings.mT
        uncertainty = np.linalg.inv(np.eye(dimension) + self.loadings @ transposed / self.noise)
        projections = X @ transposed - self.means[:, None] @ transposed
        factors = projections @ (uncertainty / self.noise)
        distances = np.vecdot(X, X) - 2 * self.means @ X.T
        distances += np.vecdot(self.means, self.means)[:, None]
        mahalanobis = (distances - np.vecdot(factors, projections)) / self.noise
        volumes = features * np.log(2 * np.pi * self.noise) - np.linalg.slogdet(uncertainty)[1]
        log_joint = (np.log(self.weights) - volumes / 2)[:, None] - mahalanobis / 2
        return log_joint, factors, uncertainty


@dataclass(frozen=True, eq=False)
class MixtureModel:
    """Lets each analyser embed a row, and averages the results by the analysers' responsibilities.

    Parameters
    ----------
    projection : Projection
        Takes a row into the space that the analysers model.
    analyzers : Analyzers
    maps : ndarray of shape (analyzers, factors, components)
    offsets : ndarray of shape (analyzers, components)
        Analyser k embeds a row with factors z at ``offsets[k] + z @ maps[k]``.

    References
    ----------
    Teh and Roweis (2002). Automatic alignment of local representations. NIPS 15.
    """

    projection: Projection
    analyzers: Analyzers
    maps: Floats
    offsets: Floats

    def __call__(self, X: Floats) -> Floats:
        log_joint, factors, _ = self.analyzers.infer(self.projection(X))
        odds = np.exp(log_joint - log_joint.max(axis=0))
        places = factors @ self.maps + self.offsets[:, None]
        return np.einsum("kn,knd->nd", odds / odds.sum(axis=0), places)
