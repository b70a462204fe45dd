"""scikit-learn's regression forests, kept as plain arrays in a fraction of their size."""

from eca_core import Categorical, Integer, argument
from eca_core.interfaces import Weighted
from eca_core.numerics import Floats
from eca_plugins._fitting.trees import BaseForest
from eca_plugins.regressors._amounts import Standardizing

TREES = Integer(20, 500, log=True)
TRIED = Categorical(["sqrt", 0.33, 0.6, 1.0], weights=[1, 2, 1, 1])


class _AveragingForest(BaseForest, Weighted, Standardizing):
    """The mean of the amounts in the leaves of independent trees."""

    exportable = True
    keeps_rows = False

    n_estimators: int = argument(50, TREES, least=1)
    max_features: str | float = argument(0.33, TRIED, least=0, most=1)
    min_samples_leaf: int = argument(1, Integer(1, 10, log=True), least=1)

    def _problem(self, y: Floats) -> tuple[Floats, Floats | None, None]:
        weights = self._row_weights(len(y))
        return self._standardized(y), weights if weights.var() else None, None

    def _predict(self, X: Floats) -> Floats:
        return self._amounts(self._summed_leaves(X)[:, 0] / len(self.forest_.roots))


class RandomForestRegressor(_AveragingForest):
    """Random forest: trees on bootstrap samples, each split the best among some of the features.

    Parameters
    ----------
    n_estimators : int, default=50
        The number of trees.
    max_features : "sqrt" or float, default=0.33
        How many features are tried at each split: the root of their number, or a share of it.
    min_samples_leaf : int, default=1
        The fewest rows in a leaf.
    random_state : int, default=None

    References
    ----------
    Breiman (2001). Random forests. Machine Learning 45(1).
    """

    _random_cuts = False


class ExtraTreesRegressor(_AveragingForest):
    """Extremely randomised trees: each split is the best among random cuts of some features.

    Parameters
    ----------
    n_estimators : int, default=100
        The number of trees.
    max_features : "sqrt" or float, default=0.6
        How many features are tried at each split: the root of their number, or a share of it.
    min_samples_leaf : int, default=1
        The fewest rows in a leaf.
    random_state : int, default=None

    References
    ----------
    Geurts, Ernst and Wehenkel (2006). Extremely randomized trees. Machine Learning 63(1).
    """

    _random_cuts = True

    n_estimators: int = argument(100, TREES, least=1)
    max_features: str | float = argument(0.6, TRIED, least=0, most=1)
