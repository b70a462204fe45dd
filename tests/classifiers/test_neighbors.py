import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.neighbors import KNeighborsClassifier

from eca_plugins.classifiers.neighbors import KNN
from tests.classifiers.data import TALL, row_weights, table


@pytest.mark.parametrize("metric", KNN.space["metric"].choices)
@pytest.mark.parametrize("k", [1, 5, 30])
def test_whole_votes_match_scikit_learn(metric, k):
    X, y, new = table(*TALL)
    settings = {"VI": np.linalg.inv(np.cov(X.T))} if metric == "mahalanobis" else None
    oracle = KNeighborsClassifier(k, algorithm="brute", metric=metric, metric_params=settings)
    votes = np.round(k * oracle.fit(X, y).predict_proba(new))
    whole = np.floor((k + 0.9) * KNN(k, metric).fit(X, y).predict_proba(new) + 1e-9)
    # The slight shrinkage may swap two rows that are almost equally far.
    assert np.sum((whole != votes).any(axis=1)) <= (metric == "mahalanobis")


def test_distance_weights_match_scikit_learn_up_to_the_graded_vote():
    X, y, new = table(*TALL)
    oracle = KNeighborsClassifier(7, weights="distance").fit(X, y)
    ballots = 1 / oracle.kneighbors(new)[0]
    total, graded = ballots.sum(axis=1, keepdims=True), 0.9 * ballots[:, -1:]
    votes = (total + graded) * KNN(7, weights="distance").fit(X, y).predict_proba(new)
    assert np.min(votes - total * oracle.predict_proba(new)) > -1e-6


def test_class_weights_multiply_the_votes():
    X, y, new = table(*TALL)
    votes = KNN(9).fit(X, y).predict_proba(new)
    votes *= np.bincount(y, row_weights("balanced", y)) / np.bincount(y)
    weighted = KNN(9, class_weight="balanced").fit(X, y).predict_proba(new)
    assert weighted == pytest.approx(votes / votes.sum(axis=1, keepdims=True))


def test_a_tie_goes_to_the_nearer_class():
    model = KNN(2).fit([[0.0], [1.0], [9.0]], ["a", "b", "a"])
    assert model.predict([[0.4], [0.6]]).tolist() == ["a", "b"]


def test_a_training_row_outvotes_all_others_by_distance():
    X, y, _ = table(*TALL)
    assert_array_equal(KNN(15, weights="distance").fit(X, y).predict(X), y)
