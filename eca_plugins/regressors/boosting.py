"""Gradient boosting for amounts."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from eca_core import Integer, Real, argument
from eca_core.numerics import Floats
from eca_plugins._fitting.boosting import BaseBoosting
from eca_plugins.regressors._amounts import Standardizing


class GradientBoostingRegressor(BaseBoosting, Standardizing):
    """Gradient boosting of randomised trees, on the squared error.

    Each tree cuts the features' ranks at random places, and is grown on a sample that favours the
    rows with large residuals. All rows then set its leaves.

    Parameters
    ----------
    n_estimators : int, default=300
        The number of trees.
    learning_rate : float, default=0.06
        The share of each tree's correction that is applied.
    max_depth : int, default=6
        The maximum depth of a tree.
    max_features : float, default=0.5
        The share of the features that are tried at each split.
    min_samples_leaf : int, default=3
        The fewest sampled rows in a leaf.
    random_state : int, default=None

    References
    ----------
    Friedman (2001). Greedy function approximation: a gradient boosting machine. The Annals of
    Statistics 29(5).

    Ibragimov and Gusev (2019). Minimal variance sampling in stochastic gradient boosting.
    NeurIPS 32.
    """

    path = "n_estimators"
    exportable = True

    n_estimators: int = argument(300, Integer(30, 500, log=True), least=1)
    learning_rate: float = argument(0.06, Real(0.02, 0.3, log=True), above=0)
    max_depth: int = argument(6, Integer(2, 10), least=1)
    max_features: float = argument(0.5, Real(0.05, 1.0, log=True), above=0, most=1)
    min_samples_leaf: int = argument(3, Integer(1, 20, log=True), least=1)

    def _problem(self, y: Floats) -> tuple[Floats, Floats, Floats]:
        return self._standardized(y)[None], np.ones(len(y)), np.zeros(1)

    def _derivatives(
        self, scores: Floats, targets: Floats, weights: Floats
    ) -> tuple[Floats, Floats]:
        return targets - scores, weights[None]

    def _predict(self, X: Floats) -> Floats:
        return self._amounts(self.forest_(self.ranking_.transform(X))[:, 0])

    def _path(self, X: Floats, y: Floats, X_new: Floats, values: Sequence[Any]) -> Floats:
        counts = np.array(values)
        self.n_estimators = int(counts.max())
        self._fit(X, y)
        return self._amounts(self.forest_.stages(self.ranking_.transform(X_new), counts)[..., 0].T)
