"""scikit-learn's regression forests, kept as plain arrays in a fraction of their size."""

from eca_core import Categorical, Integer
from eca_core.numerics import Floats
from eca_plugins._fitting.trees import BaseForest
from eca_plugins.regressors._amounts import Standardizing

__all__ = ["ExtraTrees", "RandomForest"]


class _Averaged(BaseForest, Standardizing):
    """The mean of the amounts in the leaves of independent trees."""

    exportable = True
    keeps_rows = False
    space = {
        "n_estimators": Integer(20, 500, log=True),
        "max_features": Categorical(["sqrt", 0.33, 0.6, 1.0], weights=[1, 2, 1, 1]),
        "min_samples_leaf": Integer(1, 10, log=True),
    }

    def _problem(self, y: Floats) -> tuple[Floats, None, None]:
        return self._standardized(y), None, None

    def _predict(self, X: Floats) -> Floats:
        return self._amounts(self._summed_leaves(X)[:, 0] / len(self.forest_.roots))


class RandomForest(_Averaged):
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

    def __init__(
        self,
        n_estimators: int = 50,
        max_features: str | float = 0.33,
        min_samples_leaf: int = 1,
        random_state: int | None = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.max_features = max_features
        self.min_samples_leaf = min_samples_leaf
        self.random_state = random_state


class ExtraTrees(_Averaged):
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

    def __init__(
        self,
        n_estimators: int = 100,
        max_features: str | float = 0.6,
        min_samples_leaf: int = 1,
        random_state: int | None = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.max_features = max_features
        self.min_samples_leaf = min_samples_leaf
        self.random_state = random_state
