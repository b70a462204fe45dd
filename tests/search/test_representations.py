"""Pretreatments, paths and screening in the search."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.model_selection import cross_val_score

from eca_core import Classifier, ECAClassifier, Preprocessor, Real, load
from eca_core.search.presets import AUTO
from eca_core.storage import RecipeClassifier
from tests.search.problems import blobs, quick


def spectra(rows=60, seed=0):
    """A faint peak tells the classes apart, under random gains and sloping baselines."""
    rng, axis, y = np.random.default_rng(seed), np.linspace(0, 1, 80), np.arange(rows) % 2
    peaks = np.exp(-(((axis[:, None] - [0.3, 0.7]) / 0.04) ** 2))
    pure = np.column_stack([np.ones(rows), 0.5 + 0.1 * y]) @ peaks.T
    baselines = rng.normal(size=(rows, 2)) @ [np.ones(80), axis]
    X = rng.uniform(0.3, 3, (rows, 1)) * pure + baselines + rng.normal(0, 0.002, pure.shape)
    return pd.DataFrame(X, columns=[str(1100 + 2 * i) for i in range(80)]), y


def with_a_sheet(X):
    table = X.assign(age=np.arange(len(X)) % 7 + 30.0, sex=["f", "m", "m"] * (len(X) // 3))
    table.iloc[3, 5] = table.iloc[4, -2] = np.nan
    return table[["sex", *X.columns, "age"]]


@pytest.fixture(scope="module")
def model():
    X, y = spectra()
    return ECAClassifier(max_evaluations=30, cv=3, random_state=0).fit(with_a_sheet(X), y)


def test_spectra_are_pretreated_and_compared_with_tuned_pls(model):
    X, y = spectra(seed=1)
    assert model.structure_ == "ordered"
    assert "ordered signal of 80 columns, beside 2 other" in model.summary()
    assert "error" not in set(model.history_["status"])
    assert (
        model.history_.query("baseline and classifier == 'pls_da'")["pretreatments"].nunique() == 4
    )
    assert model.ensemble_["pipeline"].str.contains("savitzky_golay").any()
    assert model.score(with_a_sheet(X), y) > 0.95


def test_a_pretreated_model_survives_its_file_and_its_recipe(model, tmp_path):
    X, y = spectra()
    table = with_a_sheet(X)
    model.save(tmp_path / "model.eca")
    expected = model.predict_proba(table)
    np.testing.assert_allclose(load(tmp_path / "model.eca").predict_proba(table), expected)
    again = RecipeClassifier(model.recipe_).fit(table, y)
    np.testing.assert_allclose(again.predict_proba(table), expected, atol=1e-6)


def test_each_member_is_the_pipeline_that_was_scored(model):
    X, y = spectra()
    for pipeline, score in zip(model.estimators_[:6], model.ensemble_["score"], strict=False):
        scores = cross_val_score(clone(pipeline), with_a_sheet(X), y, cv=model.folds_)
        assert scores.mean() == pytest.approx(score)


@pytest.mark.parametrize("arguments", [{"structure": "table"}, {"max_features": 6}])
def test_filters_get_no_time_on_a_table_or_under_a_limit_on_the_features(arguments):
    model = quick(preprocessors=None, max_evaluations=60, **arguments).fit(*spectra())
    used = {*model.history_["pretreatments"], *model.history_["preprocessor"]}
    assert not used & {"savitzky_golay", "gradients", "minirocket", "msc", "clr"}
    assert len(model.selected_features_) <= arguments.get("max_features", 80)


def test_a_filter_that_is_the_only_preprocessor_sees_every_column():
    history = quick(preprocessors="gradients").fit(*spectra()).history_
    assert set(history["preprocessor"]) == {"gradients"}
    assert set(history["n_features"]) == {80}


def test_a_structure_cannot_follow_a_first_step():
    with pytest.raises(ValueError, match="first_step"):
        quick(structure="ordered", first_step=SpyPretreatment()).fit(*spectra())


fitted_on, path_labels = [], []


class SpyPretreatment(Preprocessor):
    pretreatment, structures = True, ("ordered",)

    def _fit(self, X):
        fitted_on.append(frozenset(X[:, 0].round().astype(int).tolist()))

    def _transform(self, X):
        return X


class StatelessSpy(SpyPretreatment):
    stateless = True


class SpyPath(Classifier):
    path, space = "bias", {"bias": Real(-1, 1)}

    def __init__(self, bias=0.0):
        self.bias = bias

    def _fit(self, X, y):
        pass

    def _scores(self, X):
        return np.full(len(X), self.bias)

    def _path(self, X, y, X_new, values):
        path_labels.append((frozenset(X[:, 0].round().astype(int).tolist()), len(y)))
        return np.multiply.outer(values, np.ones(len(X_new)))


@pytest.mark.parametrize("spy", [SpyPretreatment, StatelessSpy])
def test_only_a_stateless_pretreatment_sees_validation_rows_and_a_path_never_does(spy):
    X, y = np.repeat(np.arange(40.0)[:, None], 4, axis=1), np.arange(40) % 2
    fitted_on.clear()
    path_labels.clear()
    search = quick(preprocessors=["identity", spy], transforms="identity", classifiers=[SpyPath])
    model = search.set_params(structure="ordered", ensemble_size=1).fit(X, y)
    training_sets, everything = (
        {frozenset(a.tolist()) for a, _ in model.folds_},
        frozenset(range(40)),
    )
    assert set(path_labels) == {(rows, len(rows)) for rows in training_sets}
    if spy.stateless:
        assert fitted_on == [everything]
    else:
        assert set(fitted_on[:3]) == training_sets
        assert fitted_on[3:] in ([], [everything])


@pytest.mark.parametrize("preprocessor", ["identity", "standardize"])
@pytest.mark.parametrize("classifier", ["kernel_ridge(kernel=linear)", "knn", "pls_da"])
def test_the_best_of_a_path_has_the_score_of_a_separate_fit(preprocessor, classifier):
    X, y = blobs(features=40)
    model = quick(preprocessors=preprocessor, transforms="identity", classifiers=classifier)
    model.set_params(max_evaluations=1, scoring="neg_log_loss").fit(X, y)
    name = model.best_pipeline_["classifier"].path
    variable = model.best_pipeline_["classifier"].space[name]
    grid = [variable.at(position) for position in np.linspace(0, 1, AUTO.path_length)]
    separate = [
        cross_val_score(pipeline, X, y, cv=model.folds_, scoring="neg_log_loss").mean()
        for pipeline in (
            clone(model.best_pipeline_).set_params(**{f"classifier__{name}": v}) for v in grid
        )
    ]
    assert model.best_score_ == pytest.approx(max(separate), rel=1e-6)


class TestAVeryWideTable:
    y = np.arange(40) % 2

    @pytest.fixture
    def noise(self):
        return np.random.default_rng(0).normal(size=(40, 5 * AUTO.screened + 1))

    def test_is_screened_inside_the_folds(self, noise):
        model = quick(classifiers="kernel_ridge", max_evaluations=1).fit(noise, self.y)
        assert len(model.selected_features_) == AUTO.screened
        # Screening on all rows would give 1.
        assert model.best_score_ < 0.75

    def test_keeps_the_informative_columns_under_their_own_names(self, noise):
        noise[:, [7, 20_000]] += 3 * self.y[:, None]
        model = quick(classifiers="naive_bayes", max_features=2, max_evaluations=2).fit(
            noise, self.y
        )
        assert model.selected_features_ == ["x7", "x20000"]
        again = RecipeClassifier(model.recipe_).fit(noise, self.y)
        np.testing.assert_allclose(again.predict_proba(noise), model.predict_proba(noise))
