"""What the summary and the report say of a guess, of errors, and of the user's own names."""

import re
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.linear_model import Ridge
from sklearn.metrics import get_scorer
from sklearn.pipeline import Pipeline

from eca_core import ECAClassifier, ECARegressor, evaluate, explain, get_plugin, load
from eca_core.analysis.plots import plot_predictions
from eca_core.estimator.guess import Guess
from eca_core.model.pretreatment import Arrange, Pretreat
from eca_core.model.span import Span
from eca_core.model.structure import Structure
from tests.analysis.reported import wording
from tests.analysis.test_explain_signals import fit, ranged, spectra
from tests.analysis.test_report import Page
from tests.storage.test_samples import SAMPLES

SMALL = {"preprocessors": "standardize", "transforms": "identity", "max_evaluations": 1}
DOUBT = "not clearly better than guessing"


def table(effect):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(60, 3)), columns=list("abc")).rename(index="s{}".format)
    return X, (effect * X["a"] + rng.exponential(size=60)).rename("protein")


@cache
def regression(effect=5, **settings):
    return ECARegressor(**SMALL, regressors=Ridge(), random_state=0, **settings).fit(*table(effect))


def words(model):
    return " ".join(model.summary().split())


@pytest.mark.parametrize(
    ("scoring", "dummy"),
    [
        ("neg_root_mean_squared_error", DummyRegressor()),
        ("r2", DummyRegressor()),
        ("neg_mean_absolute_error", DummyRegressor(strategy="median")),
        ("accuracy", DummyClassifier()),
        ("balanced_accuracy", DummyClassifier()),
        ("roc_auc", DummyClassifier()),
        ("neg_log_loss", DummyClassifier()),
        ("f1", DummyClassifier(strategy="constant", constant=1)),
    ],
)
def test_a_guess_scores_as_the_best_dummy_does(scoring, dummy):
    X, y = table(5)
    if isinstance(dummy, DummyRegressor):
        model = regression(scoring=scoring)
    else:
        y = (y > 3).astype(int)
        model = ECAClassifier(**SMALL, classifiers="naive_bayes", scoring=scoring).fit(X, y)
    expected = get_scorer(scoring)(dummy.fit(X, y), X, y)
    assert Guess.of(model).score == pytest.approx(expected, abs=1e-9)


def test_a_scorer_that_reads_the_features_is_shown_no_guess():
    def weighted(model, X, y):
        return -np.average(np.abs(model.predict(X) - y), weights=np.asarray(X)[:, 0] ** 2)

    assert "constant guess" not in words(regression(scoring=weighted))


@pytest.mark.parametrize("effect", [0, 5])
def test_only_a_model_of_noise_is_called_no_better_than_guessing(effect):
    model, deviation = regression(effect), table(effect)[1].std(ddof=0)
    for text in (words(model), wording(model)["header"]):
        assert (DOUBT in text) == (effect == 0)
        shown = re.search(r"onstant guess (?:scores )?([\d.]*\d)", text)[1]
        assert float(shown) == pytest.approx(deviation, abs=0.01)


def test_a_released_model_is_compared_with_a_guess_too():
    model = load(Path(SAMPLES, "model-1.eca"))
    commonest = model.out_of_fold_["label"].value_counts(normalize=True).max()
    assert Guess.of(model).score == pytest.approx(commonest, abs=0.01)
    assert "constant guess" in words(model)


def test_errors_are_shown_as_positive_numbers(capsys):
    model = regression.__wrapped__(verbose=1)
    low, high = model.corrected_interval_
    assert f"RMSE: {-model.corrected_score_:.3f} (95% interval {-high:.3f} to {-low:.3f})" in words(
        model
    )
    assert f"cross-validated RMSE, {-model.best_score_:.3f}" in words(model)
    assert f"best RMSE {-model.best_score_:.3f}" in capsys.readouterr().err


def test_outputs_name_the_target():
    model, (X, y) = regression(), table(5)
    assert "target protein" in words(model)
    assert "The target was protein" in wording(model)["methods"]
    assert "raise protein" in explain(model, X[:5]).summary()
    for result in (model, evaluate(model, X + 1, y)):
        assert plot_predictions(result).axes[0].get_xlabel() == "measured protein"


def test_the_largest_errors_have_their_ids(monkeypatch):
    model, ids = regression(), table(5)[0].index
    monkeypatch.setattr(ECARegressor, "row_ids_", ids)
    rows = model.out_of_fold_
    worst = rows["row"][(rows["label"] - rows["prediction"]).abs().idxmax()]
    assert f"ID Measured Predicted Residual {ids[worst]} " in wording(model)["rows"]


@pytest.mark.parametrize("is_pretreatment", [True, False])
def test_the_range_of_a_signal_is_named(is_pretreatment):
    model = ranged(is_pretreatment)
    assert bool(model.best_config_["pretreatments"]) == is_pretreatment
    page = Page(model)
    for text in (words(model), page["features"], page["methods"]):
        assert "only x30 to x89 (60 of the 120 columns)" in text
    assert "uses 60 of 120" in page["features"]
    assert "x29" not in page["features"]


def test_a_range_of_bins_is_named_by_the_columns_in_them():
    X = pd.DataFrame(spectra(0)[0]).add_prefix("c")
    columns = fit(X, spectra(0)[1], regressors=Ridge()).columns_
    structure = Structure("ordered", range(120))
    bins = Pretreat(get_plugin("preprocessor", "binning")(4), structure)
    interval = Pretreat(get_plugin("preprocessor", "interval")(0.5, 0.5), structure)
    steps = [("arrange", Arrange(structure)), ("bins", bins), ("interval", interval)]
    Pipeline(steps).fit(X.to_numpy())
    assert Span.of(Pipeline([("columns", columns), *steps])).kept == list(X.columns[60:])
