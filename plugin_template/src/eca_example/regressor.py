from collections.abc import Sequence

import numpy as np

from eca_core import Integer, Regressor, argument
from eca_core.numerics import Floats, principal_axes


class PCR(Regressor):
    """Principal component regression: least squares on the leading principal components.

    Parameters
    ----------
    n_factors : int, default=5
        The number of components. All are used if the data has fewer.

    References
    ----------
    Massy (1965). Principal components regression in exploratory statistical research. Journal of
    the American Statistical Association 60(309).
    """

    family = "linear"
    exportable = True
    path = "n_factors"

    n_factors: int = argument(5, Integer(1, 40, log=True), least=1)

    def _fit(self, X: Floats, y: Floats) -> None:
        self.center_, terms = _slopes_by_component(X, y)
        self.slopes_, self.mean_ = terms[:, : self.n_factors].sum(axis=1), y.mean()

    def _predict(self, X: Floats) -> Floats:
        return self.mean_ + (X - self.center_) @ self.slopes_

    def _path(self, X: Floats, y: Floats, X_new: Floats, values: Sequence[int]) -> Floats:
        center, terms = _slopes_by_component(X, y)
        parts = (X_new - center) @ terms
        return np.array([y.mean() + parts[:, :count].sum(axis=1) for count in values])


def _slopes_by_component(X: Floats, y: Floats) -> tuple[Floats, Floats]:
    """The mean row, and what each component adds to the slopes. The components are uncorrelated."""
    center, _, axes = principal_axes(X)
    scores = (X - center) @ axes
    return center, axes * ((y - y.mean()) @ scores / (scores**2).sum(axis=0))
