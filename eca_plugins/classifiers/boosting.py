"""Gradient boosting with one tree a round for all classes.

scikit-learn grows the trees. Its own boosting needs one a round for each class.
"""

from collections.abc import Iterator

import numpy as np
from scipy.special import softmax
from sklearn.tree import ExtraTreeRegressor
from sklearn.utils import check_random_state

from eca_core import Integer, Real
from eca_core.interfaces import Classifier, Cost, Shape
from eca_core.numerics import Floats, Indices, shared
from eca_plugins._arguments import check_count, check_positive, check_share
from eca_plugins._fitting.forest import Forest, Tree
from eca_plugins._fitting.solvers import unchecked
from eca_plugins.classifiers._classes import (
    CLASS_WEIGHT,
    ClassWeight,
    class_weights,
    indicators,
    softened,
)
from eca_plugins.preprocessors.values import Quantile

__all__ = ["GradientBoosting"]

# Added to the curvature in each leaf of a boosted tree.
RIDGE = 1.0
# With more classes than this, a boosted tree is grown on as many random mixtures of them.
SKETCH = 5
# The share of the rows that grows a boosted tree, and the fewest that are worth sampling.
SAMPLED_SHARE = 0.4
SAMPLED_ROWS = 300


class GradientBoosting(Classifier):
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
        The most splits on the way to a leaf.
    max_features : float, default=0.3
        The share of the features that compete for each split.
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

    family = "trees"
    space = {
        "n_estimators": Integer(50, 500, log=True),
        "learning_rate": Real(0.03, 0.4, log=True),
        "max_depth": Integer(2, 10),
        "max_features": Real(0.05, 1.0, log=True),
        "min_samples_leaf": Integer(1, 20, log=True),
        "class_weight": CLASS_WEIGHT,
    }

    def __init__(
        self,
        n_estimators: int = 200,
        learning_rate: float = 0.1,
        max_depth: int = 7,
        max_features: float = 0.3,
        min_samples_leaf: int = 3,
        class_weight: ClassWeight = None,
        random_state: int | None = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.learning_rate = learning_rate
        self.max_depth = max_depth
        self.max_features = max_features
        self.min_samples_leaf = min_samples_leaf
        self.class_weight = class_weight
        self.random_state = random_state

    def cost(self, shape: Shape) -> Cost:
        ranking, scores = Quantile().cost(shape), shape.rows * shape.classes
        tried = 2 + self.max_features * shape.features
        tree = 4e-4 + 3e-8 * scores + 1.2e-8 * _sample_size(shape.rows) * self.max_depth * tried
        leaves = self.n_estimators * min(2**self.max_depth, shape.rows) * (80 + 8 * shape.classes)
        seconds = 2 * ranking.seconds + self.n_estimators * tree
        return Cost(seconds, ranking.memory + 64 * scores + leaves)

    def _fit(self, X: Floats, y: Indices) -> None:
        check_count(self, "n_estimators", "max_depth", "min_samples_leaf")
        check_positive(self, "learning_rate", "max_features")
        check_share(self, "max_features")
        weights = class_weights(self.class_weight, self.classes_, y)[y]
        self.ranking_, ranks = _ranked(X)
        self.intercept_ = np.log(np.bincount(y, weights))
        with unchecked():
            self.forest_ = Forest.of(self._trees(ranks, y, weights))

    def _trees(self, X: Floats, y: Indices, weights: Floats) -> Iterator[Tree]:
        random = check_random_state(self.random_state)
        grower = ExtraTreeRegressor(
            max_depth=self.max_depth,
            max_features=float(self.max_features),
            min_samples_leaf=self.min_samples_leaf,
            random_state=random,
        )
        classes = len(self.classes_)
        # One column for each row of data, as sums over a short last axis are slow.
        targets = np.ascontiguousarray(indicators(y).T)
        scores = np.tile(self.intercept_[:, None], len(X))
        # Each class steps as if the others stood still, which overshoots by this much.
        rate = self.learning_rate * (classes - 1) / classes
        for _ in range(self.n_estimators):
            shares = softmax(scores, axis=0)
            pulls, curvatures = weights * (targets - shares), weights * shares * (1 - shares)
            grown = grower.fit(X, *_regression(pulls, curvatures, random), check_input=False).tree_
            reached = grown.apply(X)
            cells = (reached + grown.node_count * np.arange(classes)[:, None]).ravel()
            pull, curvature = (
                np.bincount(cells, part.ravel(), classes * grown.node_count).reshape(classes, -1)
                for part in (pulls, curvatures)
            )
            steps = rate * pull / (curvature + RIDGE / (classes - 1))
            scores += steps.take(reached, axis=1)
            yield Tree.of(grown, steps.T)

    def _scores(self, X: Floats) -> Floats:
        return softened(self.forest_(self.ranking_.transform(X)) + self.intercept_)


def _sample_size(rows: int) -> float:
    return min(rows, max(SAMPLED_ROWS, SAMPLED_SHARE * rows))


def _regression(
    pulls: Floats, curvatures: Floats, random: np.random.RandomState
) -> tuple[Floats, Floats]:
    """Targets and row weights whose least-squares tree approximates a Newton step."""
    classes, rows = pulls.shape
    sizes = np.abs(pulls).sum(axis=0) + 1e-12
    # The pull keeps a row that is confidently wrong, and so has no curvature, from dominating.
    weights = curvatures.sum(axis=0) + 0.1 * sizes
    directions = pulls[1:] if classes == 2 else pulls
    if classes > SKETCH:
        directions = random.standard_normal((SKETCH, classes)) @ pulls
    sizes += 0.1 * sizes.mean()
    chances = np.minimum(1, sizes * (_sample_size(rows) / sizes.sum()))
    drawn = random.random_sample(rows) < chances
    return (directions / weights).T, drawn * weights / chances


@shared
def _ranked(X: Floats) -> tuple[Quantile, Floats]:
    ranking = Quantile().fit(X)
    return ranking, np.asfortranarray(ranking.transform(X), dtype=np.float32)
