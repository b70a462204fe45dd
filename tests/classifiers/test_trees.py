import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_digits
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.metrics import log_loss
from sklearn.tree import DecisionTreeRegressor

from eca_core.interfaces import Forest, Tree
from eca_plugins._fitting.boosting import _regression
from eca_plugins.classifiers.boosting import GradientBoosting
from eca_plugins.classifiers.trees import ExtraTrees, RandomForest
from tests.classifiers.data import TALL, behind_winner, log_odds, table, weightings


def test_flattened_trees_sum_to_the_librarys_predictions():
    X, y, new = table(*TALL)
    targets = np.eye(4)[y]
    limits = [{"max_depth": 1}, {"min_samples_leaf": len(X)}, {}, {"max_depth": 4}]
    grown = [DecisionTreeRegressor(random_state=0, **limit).fit(X, targets) for limit in limits]
    forest = Forest.of(Tree.of(tree.tree_, tree.tree_.value[..., 0]) for tree in grown)
    assert_allclose(forest(new), sum(tree.predict(new) for tree in grown), atol=1e-6)


@weightings
@pytest.mark.parametrize("max_features", ["sqrt", "log2", 0.5])
@pytest.mark.parametrize(
    ("ours", "theirs"), [(RandomForest, RandomForestClassifier), (ExtraTrees, ExtraTreesClassifier)]
)
def test_forests_are_scikit_learns(ours, theirs, max_features, class_weight):
    # The weights are powers of two, so that rounding decides no tie between splits.
    X, _, new = table(96, 11, 2)
    y = np.searchsorted([16, 32], X[:, :3].sum(axis=1).argsort().argsort(), side="right")
    settings = {"max_features": max_features, "class_weight": class_weight, "random_state": 0}
    model, oracle = (forest(8, min_samples_leaf=2, **settings) for forest in (ours, theirs))
    assert_allclose(model.fit(X, y).predict_proba(new), oracle.fit(X, y).predict_proba(new), 1e-6)


@pytest.mark.parametrize("plugin", [RandomForest, ExtraTrees, GradientBoosting])
def test_trees_find_a_tiny_feature_beside_a_huge_one(plugin):
    rng = np.random.default_rng(0)
    y = np.arange(60) % 2
    X = np.column_stack([1 + 1e-10 * y, 1e8 * rng.random(60)])
    model = plugin(10, max_features=1.0, random_state=0).fit(X[:40], y[:40])
    assert_array_equal(model.predict(X[40:]), y[40:])


def test_one_round_of_boosting_is_a_newton_step_from_the_priors():
    X, y = np.repeat([[0.0], [1.0]], 10, axis=0), np.repeat([0, 1, 2, 2], [6, 4, 5, 5])
    prior, counts = np.array([0.3, 0.2, 0.5]), np.array([[6, 4, 0], [0, 0, 10]])
    steps = (counts - 10 * prior) / (10 * prior * (1 - prior) + 1 / 2)
    model = GradientBoosting(1, learning_rate=0.5, random_state=0).fit(X, y)
    expected = behind_winner(np.log(prior) + 0.5 * (2 / 3) * steps)
    assert_allclose(log_odds(model, [[0], [1]]), expected, atol=1e-6)


def test_boosting_samples_rows_without_bias():
    random = np.random.RandomState(0)
    pulls, curvatures = random.normal(size=(3, 1000)) ** 3, random.uniform(0, 0.25, (3, 1000))
    draws = [_regression(np.abs(pulls), curvatures, random) for _ in range(100)]
    totals = np.mean([weights @ targets for targets, weights in draws], axis=0)
    assert_allclose(totals, np.abs(pulls).sum(axis=1), rtol=0.02)
    assert max(np.count_nonzero(weights) for _, weights in draws) < 500


def test_boosting_keeps_improving_on_ten_classes():
    X, y = load_digits(return_X_y=True)
    models = [GradientBoosting(n, random_state=0).fit(X[::2], y[::2]) for n in (5, 20, 80)]
    assert np.all(np.diff([log_loss(y[1::2], m.predict_proba(X[1::2])) for m in models]) < 0)
    assert models[-1].score(X[1::2], y[1::2]) > 0.95
