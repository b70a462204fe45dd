"""Growing trees with scikit-learn's compiled builder, and the base of the averaged forests."""

from abc import abstractmethod
from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np
from sklearn.tree._criterion import MSE, Gini
from sklearn.tree._splitter import BestSplitter, RandomSplitter
from sklearn.tree._tree import DepthFirstTreeBuilder
from sklearn.tree._tree import Tree as GrownTree
from sklearn.utils import check_random_state

from eca_core import argument
from eca_core.interfaces import Cost, Forest, Learner, Shape, Tree
from eca_core.numerics import Floats, shared

# scikit-learn takes values within 1e-7 of each other for equal, so columns are stretched to this.
SPAN = 2.0**20
LARGEST_INT = np.iinfo(np.int32).max


class Grower:
    """Grows the same trees as scikit-learn's estimators, without their checks for each tree.

    On a hundred rows, those checks take several times as long as growing the tree.

    Parameters
    ----------
    X : ndarray of shape (rows, features), in single precision
    random : RandomState
        Each tree draws one number from it.
    random_cuts : bool
        Whether each feature offers one random cut, instead of its best.
    tried, min_samples_leaf, max_depth : int
        The number of features that compete for a split, and the limits on the tree's size.
    classes : int, optional
        Splits then minimise the Gini impurity of a column of class indices.
    outputs : int, default=1
        Otherwise they minimise the squared error of this many columns of targets.
    """

    def __init__(
        self,
        X: Floats,
        random: np.random.RandomState,
        *,
        random_cuts: bool,
        tried: int,
        min_samples_leaf: int,
        max_depth: int = LARGEST_INT,
        classes: int | None = None,
        outputs: int = 1,
    ) -> None:
        self._X, self._widths = X, np.full(outputs, classes or 1, dtype=np.intp)
        criterion = Gini(1, self._widths) if classes else MSE(outputs, len(X))
        splitter = (RandomSplitter if random_cuts else BestSplitter)(
            criterion, tried, min_samples_leaf, 0.0, random, None
        )
        self._builder = DepthFirstTreeBuilder(
            splitter, 2 * min_samples_leaf, min_samples_leaf, 0.0, max_depth, 0.0
        )

    def __call__(self, targets: Floats, weights: Floats | None) -> Any:
        """The `tree_` that an estimator would have, after fitting to a matrix of targets."""
        grown = GrownTree(self._X.shape[1], self._widths, len(self._widths))
        self._builder.build(grown, self._X, np.ascontiguousarray(targets, np.float64), weights)
        return grown


class BaseForest(Learner):
    """The mean of the leaves of independent trees: a random forest, or extra trees."""

    family = "trees"

    # Trees differ by their random cuts, or else by their bootstrap samples.
    _random_cuts: ClassVar[bool]

    n_estimators: int
    max_features: str | float
    min_samples_leaf: int
    random_state: int | None = argument(None)

    @abstractmethod
    def _problem(self, y: np.ndarray) -> tuple[np.ndarray, Floats | None, int | None]:
        """The targets, the rows' weights if they differ, and the number of classes if any."""

    def cost(self, shape: Shape) -> Cost:
        cells = shape.rows * shape.features
        # A tree for amounts splits until each leaf is small, as no leaf is pure before that.
        leaves = shape.rows / (self.min_samples_leaf + (2 if shape.classes > 1 else 0.5))
        visits = shape.rows * np.log2(2 + leaves) * (2 + self._tried(shape.features))
        each_visit = (1e-8 if self._random_cuts else 1.6e-8) * (1 + shape.classes / 30)
        memory = 24 * cells + self.n_estimators * leaves * (240 + 8 * shape.classes)
        tree = 1e-4 + 5e-7 * leaves + visits * each_visit
        return Cost(5e-4 + 2e-8 * cells + self.n_estimators * tree, memory)

    def _fit(self, X: Floats, y: np.ndarray) -> None:
        self.center_, self.factors_, rows = _stretched(X)
        self.forest_ = Forest.of(self._trees(rows, *self._problem(y)))

    def _summed_leaves(self, X: Floats) -> Floats:
        return self.forest_((X - self.center_) * self.factors_)

    def _trees(
        self, X: Floats, y: np.ndarray, weights: Floats | None, classes: int | None
    ) -> Iterator[Tree]:
        seeds = check_random_state(self.random_state).randint(LARGEST_INT, size=self.n_estimators)
        random, rows, targets = np.random.RandomState(0), len(X), y[:, None].astype(np.float64)
        grow = Grower(
            X,
            random,
            random_cuts=self._random_cuts,
            tried=self._tried(X.shape[1]),
            min_samples_leaf=self.min_samples_leaf,
            classes=classes,
        )
        chances = None if weights is None else weights / weights.sum()
        # Seeded as in scikit-learn's forests, so that these are the very same trees.
        for seed in seeds.tolist():
            if not self._random_cuts:
                random.seed(seed)
                drawn = random.choice(rows, rows, p=chances)
                weights = np.bincount(drawn, minlength=rows).astype(np.float64)
            random.seed(seed)
            grown = grow(targets, weights)
            yield Tree.of(grown, grown.value[:, 0])

    def _tried(self, features: int) -> int:
        """How many features are tried at each split."""
        if isinstance(self.max_features, str):
            return max(1, int((np.sqrt if self.max_features == "sqrt" else np.log2)(features)))
        return max(1, int(self.max_features * features))


@shared
def _stretched(X: Floats) -> tuple[Floats, Floats, Floats]:
    """Each column's median, the factor that gives it the range `SPAN`, and `X` so mapped."""
    center, ranges = np.median(X, axis=0), np.ptp(X, axis=0)
    factors = SPAN / np.where(ranges > 1e-300, ranges, np.inf)
    return center, factors, np.asfortranarray((X - center) * factors, dtype=np.float32)
