"""Scores, tables and exports describe what `predict` does, with its threshold or its limit."""

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import make_scorer, mean_absolute_error

from eca_core import load, run_study, write_report
from eca_core.cli.commands.export import export
from eca_core.model.linear import linear_model
from eca_core.storage.recipe import RecipeRegressor
from eca_core.targets import Amounts
from tests.analysis.searches import tiny, tiny_regressor

rng = np.random.default_rng(0)
X, NEW = rng.normal(size=(300, 3)), rng.normal(size=(4000, 3))
y, TRUTH = ((own[:, 0] + rng.normal(size=len(own)) > 1).astype(int) for own in (X, NEW))
PLAIN = {"preprocessors": "standardize", "transforms": "identity", "max_evaluations": 1}


def classifier(**arguments):
    return tiny("auto", **PLAIN | {"classifiers": "logistic_regression"} | arguments)


@pytest.mark.parametrize("scoring", ["accuracy", "precision"])
def test_the_corrected_score_and_the_mistakes_are_at_the_threshold(scoring):
    model = classifier(sensitivity=0.95, scoring=scoring, cv=5).fit(X, y)
    called = model.predict(NEW)
    truth = np.mean(called == TRUTH) if scoring == "accuracy" else TRUTH[called == 1].mean()
    assert truth < 0.65
    assert model.corrected_score_ == pytest.approx(truth, abs=0.06)
    assert model.corrected_interval_[0] < truth < model.corrected_interval_[1]
    assert model.out_of_fold_.query("label == 1")["prediction"].mean() >= 0.95
    assert "not clearly better" not in model.summary()


def test_a_threshold_on_noise_is_no_better_than_guessing():
    assert "not clearly better" in classifier(sensitivity=0.9).fit(X[:, 1:], y).summary()


def test_a_baseline_of_a_study_reaches_the_sensitivity():
    search = classifier(sensitivity=0.95, scoring="recall")
    study = run_study(search, X, y, variants="baseline_centroids", repeats=1)
    assert study.runs["test_score"].item() > 0.85


@pytest.mark.parametrize("name", ["logistic_regression", "svm_linear", LogisticRegression()])
@pytest.mark.parametrize("rate", ["sensitivity", "specificity"])
def test_a_table_of_coefficients_holds_the_threshold(name, rate):
    model = classifier(classifiers=name, positive_label=0, **{rate: 0.95}).fit(X, y)
    linear = linear_model(model.record_)
    sums = NEW @ linear.coefficients[0].to_numpy() + linear.intercept[0]
    assert_array_equal(sums >= 0, model.predict(NEW) == 0)


def test_no_table_is_written_that_gives_other_labels(tmp_path):
    model = classifier(classifiers="logistic_regression, shrinkage_lda", max_evaluations=2)
    assert len(model.fit(X, y).ensemble_) == 2
    model.save(tmp_path / "m.eca")
    result = CliRunner().invoke(export, [f"{tmp_path}/m.eca", "--out", f"{tmp_path}/m.csv"])
    assert "--ensemble-size 1" in str(result.exception)
    assert not (tmp_path / "m.csv").exists()


@pytest.mark.parametrize("sign", [1, -1])
def test_amounts_that_stop_at_zero_are_never_predicted_beyond(sign, tmp_path):
    amounts = sign * np.exp(X[:, 0] / 2 + X[:, 1] / 4)
    tiny_regressor(regressors="ridge", max_evaluations=1).fit(X, amounts).save(tmp_path / "m.eca")
    model = load(tmp_path / "m.eca")
    predicted, (low, high) = model.predict(NEW), model.predict_interval(NEW).T
    linear = linear_model(model.record_)
    sums = NEW @ linear.coefficients["coefficient"].to_numpy() + linear.intercept.item()
    assert (sign * sums).min() < 0
    assert_allclose(predicted, sign * np.maximum(sign * sums, 0), atol=1e-8)
    assert ((low <= predicted) & (predicted <= high) & (sign * low >= 0) & (sign * high >= 0)).all()
    recipe = RecipeRegressor(model.recipe_)
    assert_allclose(recipe.fit(X, amounts).predict(NEW), predicted)
    assert np.ptp(np.sign(recipe.fit(X, X[:, 0]).predict(NEW))) == 2
    runtime = pytest.importorskip("onnxruntime")
    model.to_onnx(tmp_path / "m.onnx")
    (exported,) = runtime.InferenceSession(tmp_path / "m.onnx").run(None, {"X": NEW})
    assert_allclose(exported, predicted, atol=1e-9)


def test_amounts_that_are_merely_far_from_zero_have_no_limit():
    model = tiny_regressor(regressors="ridge").fit(X, 20 + 3 * X[:, 0])
    winter = np.array([[-9.0, 0, 0]])
    low, high = model.predict_interval(winter)[0]
    assert low < model.predict(winter)[0] < high < 0
    assert [Amounts(np.array(own, float)).sign for own in ([1, 2, 9], [0, 2, 9])] == [0, 1]


def test_errors_are_positive_and_amounts_keep_their_digits(tmp_path):
    scorer = make_scorer(mean_absolute_error, greater_is_better=False)
    amounts = pd.Series(1e8 + X[:, 0] + rng.normal(0, 0.3, 300)).round(1)
    model = tiny_regressor(scoring=scorer).fit(X, amounts)
    assert f"Corrected MAE: {-model.corrected_score_:.3f}" in model.summary()
    page = write_report(model, tmp_path / "page.html").read_text("utf-8")
    worst = model.out_of_fold_.eval("abs(label - prediction)").idxmax()
    assert f">{model.out_of_fold_['label'][worst]:.10g}<" in page
