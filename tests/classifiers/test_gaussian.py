import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import multivariate_normal
from sklearn.covariance import ShrunkCovariance
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.naive_bayes import GaussianNB

from eca_plugins.classifiers.gaussian import QDA, NaiveBayes, ShrinkageLDA
from tests.classifiers.data import TALL, behind_winner, log_odds, priors, shapes, table, weightings


@shapes
@weightings
def test_naive_bayes_matches_scikit_learn(shape, class_weight):
    X, y, new = table(*shape)
    oracle = GaussianNB(priors=priors(class_weight, y), var_smoothing=0.05).fit(X, y)
    model = NaiveBayes(0.05, class_weight).fit(X, y)
    expected = behind_winner(oracle.predict_joint_log_proba(new))
    assert_allclose(log_odds(model, new), expected, atol=1e-8)


def test_naive_bayes_is_blind_to_each_features_unit():
    X, y, new = table(*TALL)
    units = np.logspace(-8, 8, X.shape[1])
    rescaled = NaiveBayes().fit(X * units, y).predict_proba(new * units)
    assert_allclose(rescaled, NaiveBayes().fit(X, y).predict_proba(new), atol=1e-10)


@shapes
@weightings
@pytest.mark.parametrize("shrinkage", [1e-4, 0.3, 1])
def test_shrinkage_lda_matches_scikit_learn(shape, class_weight, shrinkage):
    X, y, new = table(*shape)
    covariance = ShrunkCovariance(shrinkage=shrinkage)
    oracle = LinearDiscriminantAnalysis("lsqr", covariance_estimator=covariance).fit(X, y)
    scores = oracle.decision_function(new)
    if scores.ndim == 1:
        scores = np.column_stack([np.zeros(len(new)), scores])
    scores += np.log(priors(class_weight, y) / oracle.priors_)
    model = ShrinkageLDA(shrinkage, class_weight).fit(X, y)
    assert_allclose(log_odds(model, new), behind_winner(scores), rtol=1e-6, atol=1e-8)


@shapes
@weightings
@pytest.mark.parametrize(("pooling", "shrinkage"), [(0, 0.2), (0.3, 1e-3), (1, 0.1), (0.1, 1)])
def test_qda_matches_friedmans_equations(shape, class_weight, pooling, shrinkage):
    X, y, new = table(*shape)
    groups = [X[y == index] for index in range(shape[2])]
    scatters = [len(rows) * np.cov(rows.T, bias=True) for rows in groups]
    scores = []
    for rows, scatter, prior in zip(groups, scatters, priors(class_weight, y), strict=True):
        blend = (1 - pooling) * scatter + pooling * sum(scatters)
        blend /= (1 - pooling) * len(rows) + pooling * len(X)
        sphere = np.eye(len(blend)) * blend.trace() / len(blend)
        density = multivariate_normal(
            rows.mean(axis=0), (1 - shrinkage) * blend + shrinkage * sphere
        )
        scores.append(density.logpdf(new) + np.log(prior))
    model = QDA(pooling, shrinkage, class_weight).fit(X, y)
    expected = behind_winner(np.column_stack(scores))
    assert_allclose(log_odds(model, new), expected, rtol=1e-6, atol=1e-8)
