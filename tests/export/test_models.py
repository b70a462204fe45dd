"""A whole model gives in ONNX Runtime what `predict` gives."""

import copy
import json
import sys
from dataclasses import replace

import numpy as np
import onnx
import pandas as pd
import pytest
from click.testing import CliRunner
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler

from eca_core import Classifier, ECAClassifier, ECARegressor, FeatureTransform, Switches
from eca_core.cli import main
from eca_core.export import run_onnx
from eca_core.interfaces import Projection
from eca_core.model.skew import TransformedAmounts
from eca_core.registry import resolve_portfolio
from eca_core.storage import holds_training_rows
from eca_core.tracing import is_traced

RNG = np.random.default_rng(0)
X = RNG.normal(size=(60, 4)) * [1, 10, 100, 0.1] + 5
SIGNAL = X[:, 0] + X[:, 1] / 10 + RNG.normal(size=60)
SICK = np.median(SIGNAL) < SIGNAL
PLAIN = {
    "preprocessors": "standardize",
    "transforms": "identity",
    "switches": Switches(feature_selection=False),
    "max_evaluations": 1,
    "random_state": 0,
}


class FirstColumns(FeatureTransform):
    out_of_sample = "projection"

    def _fit(self, X, y):
        self.extension_ = Projection(X.mean(axis=0), np.eye(X.shape[1], self.n_components_))


class Correlations(Classifier):
    def _fit(self, X, y):
        self.projection_ = Projection(X.mean(axis=0), X.T @ np.eye(y.max() + 1)[y] / len(X))

    def _scores(self, X):
        return self.projection_(X)


class WrongWhenTraced(Correlations):
    def _scores(self, X):
        return self.projection_(X) + np.array([0, is_traced(X)])


class RowAfterRow(Correlations):
    def _scores(self, X):
        return np.array([self.projection_(row) for row in X])


def changed(model, **facts):
    return copy.copy(model).adopt(replace(model.record_, **facts))


@pytest.fixture
def export(tmp_path):
    def export(model):
        model.to_onnx(tmp_path / "model.onnx")
        file = (tmp_path / "model.onnx").read_bytes()
        proto = onnx.load_from_string(file)
        onnx.checker.check_model(proto, full_check=True)
        assert [opset.domain for opset in proto.opset_import] == [""]
        return file, {entry.key: json.loads(entry.value) for entry in proto.metadata_props}

    return export


@pytest.fixture(scope="module")
def linear():
    return ECAClassifier(classifiers="shrinkage_lda", ensemble_size=1, **PLAIN).fit(X, SICK)


def test_an_ensemble_on_spectra_with_gaps_agrees(export):
    y = np.arange(45) % 3
    spectra = RNG.normal(size=(45, 40)).cumsum(axis=1) + y[:, None] * np.sin(np.arange(40) / 2)
    spectra[RNG.random(spectra.shape) < 0.01] = np.nan
    model = ECAClassifier(
        preprocessors="identity, standardize, snv, savitzky_golay",
        classifiers="pls_da, shrinkage_lda, kernel_ridge, knn",
        transforms="identity, pca",
        structure="ordered",
        max_evaluations=12,
        random_state=0,
    ).fit(spectra[:30], np.array(["oak", "ash", "élm"])[y[:30]])
    assert len(model.estimators_) > 1
    file, metadata = export(model)
    labels, probabilities = run_onnx(file, spectra)
    assert_array_equal(labels, model.predict(spectra))
    assert_allclose(probabilities, model.predict_proba(spectra), rtol=0, atol=1e-9)
    assert [output.shape for output in run_onnx(file, spectra[:0])] == [(0,), (0, 3)]
    assert metadata["classes"] == ["ash", "oak", "élm"]
    assert metadata["columns"] == [f"x{at}" for at in range(40)]


@pytest.mark.parametrize("function", ["sqrt", "log"])
def test_a_regression_agrees_with_a_member_on_a_transformed_target(export, function):
    y = np.exp(SIGNAL / 2)
    model = ECARegressor(regressors="ridge", **PLAIN).fit(X, y)
    (own,), (member,) = model.estimators_, model.recipe_["members"]
    other = TransformedAmounts(resolve_portfolio("regressor", "svr")[0].build(), function)
    other.fit(own[:-1].transform(X), y)
    model = changed(
        model,
        pipelines=[own, Pipeline([*own.steps[:-1], ("regressor", other)])],
        recipe=model.recipe_ | {"members": [member | {"weight": 0.3}, member | {"weight": 0.7}]},
    )
    (amounts,) = run_onnx(export(model)[0], 2 * X)
    assert_allclose(amounts, model.predict(2 * X), rtol=1e-10)
    assert run_onnx(export(model)[0], X[:0])[0].shape == (0,)


def test_text_categories_dates_and_marks_of_missing_values_agree(export):
    table = pd.DataFrame(
        {
            "dose": np.where(SICK & (np.arange(60) % 2 == 0), -999, X[:, 0]),
            "site": RNG.choice(np.array(["north", "east", "west", None]), 60),
            "stage": pd.Categorical(RNG.choice([2, 10, 1], 60)),
            "day": pd.to_datetime(RNG.integers(0, 900, 60), unit="D"),
        }
    )
    table.attrs["eca"] = {"missing": ["-999"]}
    model = ECAClassifier(classifiers="logistic_regression", **PLAIN).fit(table, SICK)
    assert np.isnan(model.estimators_[0]["features"].encoding_.value).any()
    with pytest.warns(UserWarning, match="text: 'site'"), pytest.warns(match="durations: 'day'"):
        file, metadata = export(model)
    assert metadata["categories"] == {"site": ["east", "north", "west"]}
    assert metadata["times"] == ["day"]

    table["stage"] = np.append(7, table["stage"][1:])
    numbers = table.assign(
        site=table["site"].map({"east": 0, "north": 1, "west": 2}),
        day=(table["day"] - pd.Timestamp("1970")).dt.total_seconds(),
    )
    with pytest.warns(match="not seen"):
        expected = model.predict_proba(table)
    assert_allclose(run_onnx(file, numbers.to_numpy(float))[1], expected, rtol=0, atol=1e-9)


@pytest.mark.parametrize(
    "classes", [[False, True], np.array([3, 7], np.uint8), [1.0, 2.0], np.array([3, 7], object)]
)
def test_labels_keep_their_kind(export, linear, classes):
    model = changed(linear, classes=np.asarray(classes))
    labels, expected = run_onnx(export(model)[0], X)[0].tolist(), model.predict(X).tolist()
    assert labels == expected
    assert type(labels[0]) is type(expected[0])


@pytest.mark.parametrize(("positive", "rate"), [(False, "sensitivity"), (True, "specificity")])
def test_the_threshold_decides_the_label(export, positive, rate):
    choices = {"positive_label": positive, rate: 0.95, "always_use": ["x3"]}
    model = ECAClassifier(classifiers="shrinkage_lda", **choices, **PLAIN).fit(X, SICK)
    file, metadata = export(model)
    labels, probabilities = run_onnx(file, X)
    assert_array_equal(labels, model.predict(X))
    assert_array_equal(labels == positive, probabilities[:, int(positive)] >= metadata["threshold"])
    assert (labels != probabilities.argmax(axis=1)).any()
    assert (metadata["positive_label"], metadata["threshold"]) == (positive, model.threshold_)


def test_plugins_that_use_the_records_export_without_code_of_their_own(export):
    choices = PLAIN | {"transforms": FirstColumns, "classifiers": Correlations}
    model = ECAClassifier(**choices).fit(X, SICK)
    assert_allclose(run_onnx(export(model)[0], X)[1], model.predict_proba(X), atol=1e-9)
    assert FirstColumns.exportable


@pytest.mark.parametrize(
    ("choice", "message"),
    [
        ({"classifiers": LogisticRegression}, 'r LogisticRegression.*classifiers="exportable"'),
        ({"preprocessors": StandardScaler}, 'r StandardScaler.*preprocessors="exportable"'),
        ({"classifiers": RowAfterRow}, "Member 1 .* classifier RowAfterRow: it .* rows"),
        ({"first_step": StandardScaler()}, "first_step, StandardScaler, .* without a first_step"),
    ],
)
def test_what_cannot_be_exported_is_named_with_the_mend(tmp_path, choice, message):
    model = ECAClassifier(**PLAIN | {"classifiers": "naive_bayes"} | choice).fit(X, SICK)
    with pytest.raises(ValueError, match=message):
        model.to_onnx(tmp_path / "model.onnx")
    assert not list(tmp_path.iterdir())


def test_a_file_that_disagrees_gives_a_warning(export):
    model = ECAClassifier(classifiers=WrongWhenTraced, ensemble_size=1, **PLAIN).fit(X, SICK)
    with pytest.warns(UserWarning, match="differs from this one"):
        export(model)


def test_the_metadata_names_the_target(export, linear):
    model = changed(linear, run=replace(linear.record_.run, target="anémie"))
    assert export(model)[1]["target"] == "anémie"
    assert export(linear)[1]["target"] is None


def test_it_says_whether_the_exported_file_holds_rows(export, linear, recwarn):
    model = ECAClassifier(classifiers="knn", **PLAIN | {"preprocessors": "identity"}).fit(X, SICK)
    with pytest.warns(UserWarning, match="holds training rows.*row_free.*classifiers"):
        file, metadata = export(model)
    assert metadata["holds_training_rows"] is True
    assert {X.shape, X.T.shape} & set(shapes_in(file))

    # The winner, which the model file holds, need not be a member of the ensemble.
    model = changed(model, pipelines=linear.estimators_, recipe=linear.recipe_)
    recwarn.clear()
    file, metadata = export(model)
    assert holds_training_rows(model)
    assert metadata["holds_training_rows"] is False
    assert not recwarn.list
    assert not [shape for shape in shapes_in(file) if len(X) in shape]


def shapes_in(file):
    return [tuple(tensor.dims) for tensor in onnx.load_from_string(file).graph.initializer]


def test_it_needs_a_fitted_model_and_the_extra(export, linear, monkeypatch):
    with pytest.raises(NotFittedError):
        export(ECAClassifier())
    monkeypatch.setitem(sys.modules, "onnx", None)
    with pytest.raises(ImportError, match="pip install onnx"):
        export(linear)


class TestTheCommand:
    @pytest.fixture
    def eca_export(self, tmp_path, monkeypatch):
        monkeypatch.chdir(tmp_path)

        def run(model, *flags):
            model.save("model.eca")
            return CliRunner().invoke(main, ["export", "model.eca", *flags])

        return run

    def test_writes_onnx(self, eca_export, linear, tmp_path):
        knn = ECAClassifier(classifiers="knn", **PLAIN).fit(X, SICK)
        assert "It holds training rows." in eca_export(knn).stderr
        assert "It holds no training rows." in eca_export(linear).stderr
        assert_array_equal(
            run_onnx((tmp_path / "model.onnx").read_bytes(), X)[0], linear.predict(X)
        )

    def test_the_coefficients_give_the_amounts_and_names_stay_text(self, eca_export):
        table = pd.DataFrame(X, columns=["=1+1", "b", "c", "d"])
        model = ECARegressor(regressors="ridge", **PLAIN).fit(table, X @ [2, 0.1, 0, 9] + SICK)
        assert eca_export(model, "--out", "table.csv").exit_code == 0
        written = pd.read_csv("table.csv")
        assert written["feature"].tolist() == ["(intercept)", "'=1+1", "b", "c", "d"]
        intercept, *slopes = written["coefficient"]
        assert_allclose(intercept + X @ slopes, model.predict(table), rtol=1e-7)

    def test_the_coefficients_give_the_labels_with_a_caveat(self, eca_export, linear):
        assert "damps extreme log-odds" in eca_export(linear, "--out", "table.csv").stderr
        intercept, *slopes = pd.read_csv("table.csv")["log_odds_True"]
        assert_array_equal(intercept + X @ slopes > 0, linear.predict(X))

    def test_refuses_other_formats_and_a_table_for_a_model_that_is_not_linear(self, eca_export):
        model = ECAClassifier(classifiers="knn", **PLAIN).fit(X, SICK)
        for name, message in [("table.csv", "not linear"), ("model.pdf", "must end in")]:
            result = eca_export(model, "--out", name)
            assert (result.exit_code, message in result.stderr) == (1, True)
