"""Gradient boosting with one tree a round for all classes."""

import numpy as np

from eca_core import Integer, Real, argument
from eca_core.interfaces import Classifier
from eca_core.numerics import Floats, Indices
from eca_plugins._fitting.boosting import BaseBoosting
from eca_plugins.classifiers._classes import (
    CLASS_WEIGHT,
    ClassWeight,
    class_weights,
    indicators,
    softened,
)


class GradientBoosting(BaseBoosting, Classifier):
    """Gradient boosting of randomised trees, by Newton steps on the softmax loss.

    One tree a round serves all classes. It cuts the features' ranks at random places, and is grown
    on a sample that favours the rows with large gradients. All rows then set its leaves.

    Parameters
    ----------
    n_estimators : int, default=200
        The number of trees.
    learning_rate : float, default=0.1
        The share of each Newton step that is taken.
    max_depth : int, default=7
        The maximum depth of a tree.
    max_features : float, default=0.3
        The share of the features that are tried at each split.
    min_samples_leaf : int, default=3
        The fewest sampled rows in a leaf.
    class_weight : {None, "balanced"} or dict, default=None
        Multiplies each row's loss; "balanced" gives every class the same total.
    random_state : int, default=None

    References
    ----------
    Friedman (2001). Greedy function approximation: a gradient boosting machine. The Annals of
    Statistics 29(5).

    Ibragimov and Gusev (2019). Minimal variance sampling in stochastic gradient boosting.
    NeurIPS 32.

    Iosipoi and Vakhrushev (2022). SketchBoost: fast gradient boosted decision tree for
    multioutput problems. NeurIPS 35.
    """

    exportable = True

    n_estimators: int = argument(200, Integer(50, 500, log=True), least=1)
    learning_rate: float = argument(0.1, Real(0.03, 0.4, log=True), above=0)
    max_depth: int = argument(7, Integer(2, 10), least=1)
    max_features: float = argument(0.3, Real(0.05, 1.0, log=True), above=0, most=1)
    min_samples_leaf: int = argument(3, Integer(1, 20, log=True), least=1)
    class_weight: ClassWeight = argument(None, CLASS_WEIGHT)

    def _problem(self, y: Indices) -> tuple[Floats, Floats, Floats]:
        weights = class_weights(self.class_weight, self.classes_, y)[y]
        return np.ascontiguousarray(indicators(y).T), weights, np.log(np.bincount(y, weights))

    def _derivatives(
        self, scores: Floats, targets: Floats, weights: Floats
    ) -> tuple[Floats, Floats]:
        shares = np.exp(scores - scores.max(axis=0))
        shares /= shares.sum(axis=0)
        return weights * (targets - shares), weights * shares * (1 - shares)

    def _scores(self, X: Floats) -> Floats:
        return softened(self.forest_(self.ranking_.transform(X)) + self.intercept_)
