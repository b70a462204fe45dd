"""A table of coefficients gives the model's predictions, and only a linear model has one."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, softmax
from sklearn.linear_model import LinearRegression, LogisticRegression

from eca_core import ECAClassifier, ECARegressor
from eca_core.model.linear import NotLinearError, linear_model

rng = np.random.default_rng(0)
Z = rng.normal(size=(90, 4))
X = pd.DataFrame(Z * [1, 1000, 0.001, 5] + [0, 5e4, 1, -20], columns=list("abcd"))
signal = Z @ [1, -1, 0.5, 0] + rng.normal(0, 0.7, 90)
labels = {2: np.where(signal > 0, "yes", "no"), 3: np.digitize(signal, [-0.7, 0.7])}
SMALL = {"preprocessors": "standardize", "transforms": "identity", "max_evaluations": 1, "cv": 2}


def fit(estimator, X, y, **settings):
    return estimator(**SMALL | settings, random_state=0).fit(X, y)


def coefficients_of(model):
    return linear_model(model.record_)


def scores(linear, table):
    """As a reader of the table would compute them."""
    terms = [
        {"": table[name], "(missing)": table[name].isna()}.get(level, table[name] == level)
        for name, level in linear.coefficients.index
    ]
    design = np.nan_to_num(np.array(terms, dtype=float).T)
    return design @ linear.coefficients.to_numpy() + linear.intercept.to_numpy()


def test_least_squares_has_the_coefficients_of_scikit_learn():
    linear = coefficients_of(fit(ECARegressor, X, signal, regressors=LinearRegression()))
    expected = LinearRegression().fit(Z, signal).coef_ / [1, 1000, 0.001, 5]
    np.testing.assert_allclose(linear.coefficients["coefficient"], expected, rtol=1e-6)
    assert linear.caveat is None


def test_an_ensemble_with_text_and_gaps_is_reproduced():
    colour = rng.choice(["red", "green", "blue"], 90)
    y = signal + 2 * (colour == "red")
    table = X.assign(colour=colour, a=X["a"].mask(y > 2), b=X["b"].mask(np.arange(90) % 9 == 0))
    model = fit(ECARegressor, table, y, regressors="ridge")
    other = fit(ECARegressor, table, y, regressors="pls", transforms="pca", max_features=3)
    record = replace(
        model.record_,
        pipelines=model.estimators_ + other.estimators_,
        members=pd.concat([model.ensemble_, other.ensemble_]),
        recipe=model.recipe_ | {"members": [{"weight": w, "exponent": 1} for w in (0.3, 0.7)]},
    )
    model.adopt(record)
    np.testing.assert_allclose(
        scores(coefficients_of(model), table)[:, 0], model.predict(table), 1e-6
    )


@pytest.mark.parametrize("classes", [2, 3])
def test_an_undamped_classifier_is_reproduced(classes):
    model = fit(
        ECAClassifier, X, labels[classes], classifiers=LogisticRegression(), ensemble_size=1
    )
    linear = coefficients_of(model)
    found = expit(scores(linear, X)) if classes == 2 else softmax(scores(linear, X), axis=1)
    np.testing.assert_allclose(found, model.predict_proba(X)[:, -found.shape[1] :], atol=1e-6)
    assert linear.caveat is None
    assert list(linear.intercept.index) == (["yes"] if classes == 2 else [0, 1, 2])


@pytest.mark.parametrize(
    ("name", "classes"),
    [("logistic_regression", 3), ("pls_da", 3), ("shrinkage_lda", 2), ("svm_linear", 2)],
)
def test_a_bundled_classifier_gives_the_same_labels(name, classes):
    model = fit(ECAClassifier, X, labels[classes], classifiers=name)
    linear = coefficients_of(model)
    found = scores(linear, X)
    winners = (found[:, 0] > 0).astype(int) if classes == 2 else found.argmax(axis=1)
    np.testing.assert_array_equal(model.classes_[winners], model.predict(X))
    assert "label is the same" in linear.caveat


@pytest.mark.parametrize(
    "portfolio",
    [
        {"classifiers": "knn"},
        {"classifiers": "qda"},
        {"classifiers": "svm_rbf"},
        {"classifiers": "gradient_boosting"},
        {"classifiers": "logistic_regression", "preprocessors": "quantile"},
        {"classifiers": "logistic_regression", "preprocessors": "snv"},
    ],
    ids=str,
)
def test_other_models_are_refused(portfolio):
    with pytest.raises(NotLinearError, match=portfolio["classifiers"]):
        coefficients_of(fit(ECAClassifier, X, labels[2], **portfolio))


def test_an_interaction_of_text_columns_is_refused():
    table = pd.DataFrame(np.random.default_rng(0).choice(["a", "b"], (90, 2)), columns=["p", "q"])
    model = fit(ECARegressor, table, signal + 9 * (table.p == table.q), regressors="extra_trees")
    with pytest.raises(NotLinearError):
        coefficients_of(model)
