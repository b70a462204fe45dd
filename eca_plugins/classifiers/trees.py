"""scikit-learn's forests, kept as plain arrays in a fraction of their size."""

from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.utils import check_random_state

from eca_core import Categorical, Integer
from eca_core.interfaces import Classifier, Cost, Shape
from eca_core.numerics import Floats, Indices, shared
from eca_plugins._arguments import check_choice, check_count, check_share
from eca_plugins._fitting.forest import Forest, Tree
from eca_plugins._fitting.solvers import unchecked
from eca_plugins.classifiers._classes import CLASS_WEIGHT, ClassWeight, indexed_weights

__all__ = ["ExtraTrees", "RandomForest"]

# scikit-learn takes values within 1e-7 of each other for equal, so columns are stretched to this.
SPAN = 2.0**20
# Only so many trees are held in scikit-learn's form at once. The forest does not depend on it.
BATCH = 50


class _Averaged(Classifier):
    """The mean of the class shares in the leaves of independent trees."""

    family = "trees"
    probabilistic = True
    space = {
        "n_estimators": Integer(10, 500, log=True),
        "max_features": Categorical(["sqrt", "log2", 0.25, 0.5], weights=[3, 1, 1, 1]),
        "min_samples_leaf": Integer(1, 10, log=True),
        "class_weight": CLASS_WEIGHT,
    }

    _library: ClassVar[Any]
    _seconds_a_value: ClassVar[float]

    n_estimators: int
    max_features: str | float
    min_samples_leaf: int
    class_weight: ClassWeight
    random_state: int | None

    def cost(self, shape: Shape) -> Cost:
        cells, leaves = shape.rows * shape.features, shape.rows / (2 + self.min_samples_leaf)
        visits = shape.rows * np.log2(2 + leaves) * (2 + self._tried(shape.features))
        tree = 1e-3 + visits * self._seconds_a_value * (1 + shape.classes / 30)
        held = self.n_estimators + 2 * min(BATCH, self.n_estimators)
        memory = 24 * cells + held * leaves * (80 + 8 * shape.classes)
        return Cost(5e-4 + 2e-8 * cells + self.n_estimators * tree, memory)

    def _fit(self, X: Floats, y: Indices) -> None:
        check_count(self, "n_estimators", "min_samples_leaf")
        self.center_, self.factors_, rows = _stretched(X)
        with unchecked():
            self.forest_ = Forest.of(self._trees(rows, y))

    def _trees(self, X: Floats, y: Indices) -> Iterator[Tree]:
        grower = self._library(
            max_features=self._tried(X.shape[1]),
            min_samples_leaf=self.min_samples_leaf,
            class_weight=indexed_weights(self.class_weight, self.classes_, y),
            random_state=check_random_state(self.random_state),
        )
        for done in range(0, self.n_estimators, BATCH):
            grower.n_estimators = min(BATCH, self.n_estimators - done)
            for tree in grower.fit(X, y).estimators_:
                yield Tree.of(tree.tree_, tree.tree_.value[:, 0])

    def _tried(self, features: int) -> int:
        """How many features compete for each split."""
        if isinstance(self.max_features, str):
            check_choice(self, "max_features")
            return max(1, int((np.sqrt if self.max_features == "sqrt" else np.log2)(features)))
        check_share(self, "max_features")
        return max(1, int(self.max_features * features))

    def _scores(self, X: Floats) -> Floats:
        votes = self.forest_((X - self.center_) * self.factors_)
        return votes / votes.sum(axis=1, keepdims=True)


class RandomForest(_Averaged):
    """Random forest: trees on bootstrap samples, each split the best among a few features.

    Parameters
    ----------
    n_estimators : int, default=50
        The number of trees.
    max_features : {"sqrt", "log2"} or float, default="sqrt"
        How many features compete for each split: a function of their number, or a share of it.
    min_samples_leaf : int, default=1
        The fewest rows in a leaf.
    class_weight : {None, "balanced"} or dict, default=None
        Multiplies each row's chance to be drawn; "balanced" gives every class the same total.
    random_state : int, default=None

    Notes
    -----
    The ECA paper varies only the number of trees.

    References
    ----------
    Breiman (2001). Random forests. Machine Learning 45(1).
    """

    _library, _seconds_a_value = RandomForestClassifier, 3e-8

    def __init__(
        self,
        n_estimators: int = 50,
        max_features: str | float = "sqrt",
        min_samples_leaf: int = 1,
        class_weight: ClassWeight = None,
        random_state: int | None = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.max_features = max_features
        self.min_samples_leaf = min_samples_leaf
        self.class_weight = class_weight
        self.random_state = random_state


class ExtraTrees(_Averaged):
    """Extremely randomised trees: each split is the best among a few random cuts.

    Parameters
    ----------
    n_estimators : int, default=100
        The number of trees.
    max_features : {"sqrt", "log2"} or float, default="sqrt"
        How many features compete for each split: a function of their number, or a share of it.
    min_samples_leaf : int, default=1
        The fewest rows in a leaf.
    class_weight : {None, "balanced"} or dict, default=None
        Multiplies each row's weight; "balanced" gives every class the same total. It does little
        unless `min_samples_leaf` is above 1, since no weight changes a pure leaf.
    random_state : int, default=None

    References
    ----------
    Geurts, Ernst and Wehenkel (2006). Extremely randomized trees. Machine Learning 63(1).
    """

    _library, _seconds_a_value = ExtraTreesClassifier, 1e-8

    def __init__(
        self,
        n_estimators: int = 100,
        max_features: str | float = "sqrt",
        min_samples_leaf: int = 1,
        class_weight: ClassWeight = None,
        random_state: int | None = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.max_features = max_features
        self.min_samples_leaf = min_samples_leaf
        self.class_weight = class_weight
        self.random_state = random_state


@shared
def _stretched(X: Floats) -> tuple[Floats, Floats, Floats]:
    """Each column's median, the factor that gives it the range `SPAN`, and `X` so mapped."""
    center, ranges = np.median(X, axis=0), np.ptp(X, axis=0)
    factors = SPAN / np.where(ranges > 1e-300, ranges, np.inf)
    return center, factors, np.asfortranarray((X - center) * factors, dtype=np.float32)
