"""The kind "regressor", and transforms in a search for regression."""

import numpy as np
import pytest
from sklearn.cross_decomposition import PLSRegression
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.linear_model import Ridge, RidgeClassifier

from eca_core import Real, Regressor, get_plugin
from eca_core.registry import read_portfolio, resolve_portfolio

X = np.random.default_rng(0).normal(size=(30, 5))
y = 3 * X[:, 2] + 0.1 * X[:, 0] + 7


@pytest.mark.parametrize("estimator", [Ridge(), PLSRegression()])
def test_a_scikit_learn_regressor_works_unpackaged(estimator):
    (member,) = resolve_portfolio("regressor", [estimator], task="regression")
    plugin = member.build(random_state=0).fit(X, y)
    assert isinstance(plugin, Regressor)
    np.testing.assert_allclose(plugin.predict(X), np.ravel(estimator.fit(X, y).predict(X)))


def test_its_settings_are_searched_and_a_classifier_is_refused():
    (member,) = resolve_portfolio("regressor", (Ridge, {"alpha": Real(1, 9)}))
    assert member.build(alpha=4.0).fit(X, y).estimator_.alpha == 4
    with pytest.raises(TypeError, match="RidgeClassifier is a classifier; give a regressor"):
        resolve_portfolio("regressor", RidgeClassifier())


def test_a_package_declares_a_regressor(install):
    hook = """
    @hookimpl
    def declare_plugins():
        return [Declaration("regressor", "average", __name__ + ".plugins:Average")]
    """
    plugins = """
    from eca_core import Regressor

    class Average(Regressor):
        def _fit(self, X, y):
            self.mean_ = y.mean()

        def _predict(self, X):
            return np.full(len(X), self.mean_)
    """
    install("eca-amounts", hook=hook, plugins=plugins)
    assert get_plugin("regressor", "average")().fit(X, y).predict(X[:1]) == [y.mean()]
    assert "average" in [member.name for member in resolve_portfolio("regressor", None)]
    with pytest.raises(ValueError, match="'average' is a regressor"):
        resolve_portfolio("classifier", "average")


def test_a_transform_for_classes_is_left_out_of_groups_and_refused_by_name():
    for task, has_lda in ("classification", True), ("regression", False):
        for choice, default in ("paper", "default"), (None, "pca, lda"):
            names = [m.name for m in resolve_portfolio("transform", choice, default, task)]
            assert "pca" in names
            assert ("lda" in names) == has_lda
    with pytest.raises(ValueError, match=r"lda .* is for classification only"):
        resolve_portfolio("transform", "pca, lda", task="regression")
    with pytest.raises(TypeError, match="learns from classes"):
        resolve_portfolio("transform", LinearDiscriminantAnalysis, task="regression")


def test_a_supervised_scikit_learn_transformer_gets_the_amounts():
    (member,) = resolve_portfolio("transform", SelectKBest(f_regression, k=1), task="regression")
    np.testing.assert_array_equal(member.build().fit_transform(X, y), X[:, [2]])


def test_a_portfolio_file_lists_regressors(tmp_path):
    (path := tmp_path / "portfolio.toml").write_text('version = 1\nregressors = ["ridge, pls"]')
    assert read_portfolio(path) == {"regressors": ["ridge", "pls"]}
