"""scikit-learn's forests, kept as plain arrays in a fraction of their size."""

from eca_core import Categorical, Integer, argument
from eca_core.numerics import Floats, Indices
from eca_plugins._fitting.trees import BaseForest
from eca_plugins.classifiers._classes import CLASS_WEIGHT, ClassWeight, WeightedClassifier

TREES = Integer(10, 500, log=True)
TRIED = Categorical(["sqrt", "log2", 0.25, 0.5], weights=[3, 1, 1, 1])


class _VotingForest(BaseForest, WeightedClassifier):
    """The mean of the class shares in the leaves of independent trees."""

    probabilistic = True
    exportable = True
    keeps_rows = False

    n_estimators: int = argument(50, TREES, least=1)
    max_features: str | float = argument("sqrt", TRIED, least=0, most=1)
    min_samples_leaf: int = argument(1, Integer(1, 10, log=True), least=1)
    class_weight: ClassWeight = argument(None, CLASS_WEIGHT)

    def _problem(self, y: Indices) -> tuple[Indices, Floats | None, int]:
        weights = self._loss_weights(y)
        return (
            y,
            None if self.class_weight is None and not weights.var() else weights,
            len(self.classes_),
        )

    def _scores(self, X: Floats) -> Floats:
        votes = self._summed_leaves(X)
        return votes / votes.sum(axis=1, keepdims=True)


class RandomForest(_VotingForest):
    """Random forest: trees on bootstrap samples, each split the best among a few features.

    Parameters
    ----------
    n_estimators : int, default=50
        The number of trees.
    max_features : {"sqrt", "log2"} or float, default="sqrt"
        How many features are tried at each split: a function of their number, or a share of it.
    min_samples_leaf : int, default=1
        The fewest rows in a leaf.
    class_weight : {None, "balanced"} or dict, default=None
        Multiplies each row's chance to be drawn; "balanced" gives every class the same total.
    random_state : int, default=None

    Notes
    -----
    Bürger and Pauli (2016) vary only the number of trees.

    References
    ----------
    Breiman (2001). Random forests. Machine Learning 45(1).
    """

    _random_cuts = False


class ExtraTrees(_VotingForest):
    """Extremely randomised trees: each split is the best among a few random cuts.

    Parameters
    ----------
    n_estimators : int, default=100
        The number of trees.
    max_features : {"sqrt", "log2"} or float, default="sqrt"
        How many features are tried at each split: a function of their number, or a share of it.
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

    _random_cuts = True

    n_estimators: int = argument(100, TREES, least=1)
