import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import NearestCentroid

from eca_plugins.classifiers.sparse import ElasticNet, NearestShrunkenCentroids
from tests.classifiers.data import (
    WIDE,
    behind_winner,
    log_odds,
    priors,
    row_weights,
    shapes,
    table,
    weightings,
)


def null_penalty(X, y, weights):
    indicators = np.eye(y.max() + 1)[y]
    return np.abs((weights * (indicators - weights @ indicators / len(y)).T) @ X).max()


@shapes
@weightings
def test_elastic_net_matches_scikit_learn_for_each_class_against_the_rest(shape, class_weight):
    X, y, new = table(*shape)
    weights = row_weights(class_weight, y)
    oracle = LogisticRegression(
        C=0.6 / (0.1 * null_penalty(X, y, weights)),
        l1_ratio=0.6,
        solver="saga",
        tol=1e-7,
        max_iter=10**4,
        random_state=0,
    )
    if oracle.get_params().get("penalty") == "l2":
        oracle.set_params(penalty="elasticnet")
    logs = [oracle.fit(X, y == k, weights).predict_log_proba(new)[:, 1] for k in range(shape[2])]
    model = ElasticNet(0.1, 0.6, class_weight).fit(X, y)
    assert_allclose(log_odds(model, new), behind_winner(np.column_stack(logs)), atol=2e-3)


@pytest.mark.parametrize(("alpha", "l1_ratio"), [(1e-3, 0.95), (1e-3, 0.05), (0.5, 0.5)])
def test_elastic_net_meets_the_conditions_of_optimality_on_a_wide_table(alpha, l1_ratio):
    X, y, _ = table(30, 600, 2, separation=0.2)
    model = ElasticNet(alpha, l1_ratio).fit(X, y)
    slopes, errors = (
        model.projection_.axes[:, 0],
        y - expit(model.projection_(X) + model.intercept_).T,
    )
    l1 = alpha * null_penalty(X, y, np.ones(len(y)))
    subgradient = errors[0] @ X / l1 - (1 / l1_ratio - 1) * slopes
    assert abs(errors.sum()) < 1e-3 * l1
    assert np.abs(subgradient).max() < 1.001
    assert_allclose(subgradient[slopes != 0], np.sign(slopes[slopes != 0]), atol=1e-3)


def test_the_penalty_is_a_share_of_the_least_that_uses_no_feature():
    X, y, _ = table(*WIDE)
    used = [np.count_nonzero(ElasticNet(a).fit(X, y).projection_.axes) for a in (0.999, 1.001)]
    assert used == [1, 0]


@shapes
@weightings
@pytest.mark.parametrize("share", [0.1, 0.6])
def test_shrunken_centroids_are_scikit_learns_scored_as_by_tibshirani(shape, class_weight, share):
    X, y, new = table(*shape)
    largest = np.abs(NearestCentroid().fit(X, y).deviations_).max()
    oracle = NearestCentroid(shrink_threshold=share * largest).fit(X, y)
    deviations = oracle.within_class_std_dev_ + np.median(oracle.within_class_std_dev_)
    distances = (((new[:, None] - oracle.centroids_) / deviations) ** 2).sum(axis=2)
    expected = behind_winner(np.log(priors(class_weight, y)) - distances / 2)
    model = NearestShrunkenCentroids(share, class_weight).fit(X, y)
    assert_allclose(log_odds(model, new), expected, atol=1e-9)
