import numpy as np

from eca_core import FeatureTransform, Real, argument
from eca_core.interfaces import Projection
from eca_core.numerics import Floats, Indices, largest_eigenpairs, principal_axes


class MaxMargin(FeatureTransform):
    """The maximum margin criterion: axes with much scatter between classes and little within.

    Parameters
    ----------
    n_components : int, default=2
        The dimension of the embedding. Components beyond the rank of the data are zero.
    within_weight : float, default=1
        How much the scatter within classes counts against an axis.

    References
    ----------
    Li, Jiang and Zhang (2006). Efficient and robust feature extraction by maximum margin
    criterion. IEEE Transactions on Neural Networks 17(1).
    """

    family = "linear"
    out_of_sample = "projection"
    supervised = True

    within_weight: float = argument(1.0, Real(0.01, 100, log=True))

    def _fit(self, X: Floats, y: Indices) -> None:
        # In the span of the rows, the scatter matrices stay small however wide the table is.
        mean, _, span = principal_axes(X)
        rows = (X - mean) @ span
        centers = np.array([rows[y == label].mean(axis=0) for label in np.unique(y)])[y]
        between, within = centers.T @ centers, (rows - centers).T @ (rows - centers)
        _, axes = largest_eigenpairs(between - self.within_weight * within, self.n_components_)
        missing = self.n_components_ - axes.shape[1]
        self.extension_ = Projection(mean, np.pad(span @ axes, [(0, 0), (0, missing)]))
