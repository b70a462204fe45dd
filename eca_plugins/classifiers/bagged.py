"""Bags of classifiers, each stopped early on an inner fold."""

from eca_core import Real, argument
from eca_core.numerics import Floats, Indices
from eca_plugins._fitting.bagging import Bag, Loss
from eca_plugins._fitting.networks import BaseNetworks
from eca_plugins._fitting.symmetric_boosting import BaseSymmetricBoosting
from eca_plugins.classifiers._classes import (
    CLASS_WEIGHT,
    ClassWeight,
    WeightedClassifier,
    indicators,
)


class _ClassBag(Bag, WeightedClassifier):
    def _loss(self, y: Indices) -> Loss:
        targets = indicators(y).T
        weights = self._loss_weights(y)
        return Loss.of(targets[1:] if len(targets) == 2 else targets, weights, logistic=True)

    def _scores(self, X: Floats) -> Floats:
        scores = self._outputs(X)
        return scores[:, 0] if len(self.classes_) == 2 else scores


class BaggedBoosting(BaseSymmetricBoosting, _ClassBag):
    """The mean of several boosted models of symmetric trees, stopped early, on the log loss.

    Each member leaves out one inner fold, and the loss on those rows sets the number of rounds. A
    tree makes one cut for each level: the best of some random cuts in the features' ranks.

    Parameters
    ----------
    n_estimators : int, default=500
        The most trees in a member.
    learning_rate : float, default=0.1
        The share of each Newton step that is taken.
    depth : int, default=4
        The number of levels in a tree.
    n_cuts : int, default=48
        The number of random cuts that a tree chooses from.
    alpha : float, default=0.5
        The L2 penalty on the leaves.
    n_members : int, default=5
        The number of inner folds.
    class_weight : {None, "balanced"} or dict, default=None
        Multiplies each row's loss; "balanced" gives every class the same total.
    random_state : int, default=None

    References
    ----------
    Friedman (2001). Greedy function approximation: a gradient boosting machine. The Annals of
    Statistics 29(5).

    Lou and Obukhov (2017). BDT: gradient boosted decision tables for high accuracy and scoring
    efficiency. KDD 23.
    """

    exportable = True

    class_weight: ClassWeight = argument(None, CLASS_WEIGHT)


class BaggedNetworks(BaseNetworks, _ClassBag):
    """The mean of several small networks on piecewise-linear inputs, on the log loss.

    Each member leaves out one inner fold, and keeps the average weights of the epoch that did best
    on it. The inputs are the features, and one ramp for each of their quantile bins. Each has a
    learned gate, and training is by AdamW.

    Parameters
    ----------
    n_layers : int, default=3
        The number of hidden layers.
    n_units : int, default=48
        The width of each hidden layer.
    n_bins : int, default=12
        The most bins for a feature. All features together get at most 400.
    learning_rate : float, default=0.01
        The size of a step.
    dropout : float, default=0.1
        The share of the hidden units that each row goes without in training.
    sparsity : float, default=0.3
        How strongly the gates are drawn shut, as a share of their largest steady step.
    max_epochs : int, default=100
        The most passes over the rows.
    n_members : int, default=8
        The number of inner folds.
    class_weight : {None, "balanced"} or dict, default=None
        Multiplies each row's loss; "balanced" gives every class the same total.
    random_state : int, default=None

    References
    ----------
    Gorishniy, Rubachev and Babenko (2022). On embeddings for numerical features in tabular deep
    learning. NeurIPS 35.

    Holzmüller, Grinsztajn and Steinwart (2024). Better by default: strong pre-tuned MLPs and
    boosted trees on tabular data. NeurIPS 37.
    """

    exportable = True

    dropout: float = argument(0.1, Real(0.0, 0.4), least=0, most=0.9)
    sparsity: float = argument(0.3, Real(0.0, 0.6), least=0)
    class_weight: ClassWeight = argument(None, CLASS_WEIGHT)
