"""A weighted score is called so, and nothing repeats a weighted fit without its weights."""

from functools import cache

import numpy as np
import pytest
from sklearn.metrics import accuracy_score

from eca_core import ECARegressor, adapt, compare, evaluate, find_panels, load, nested_estimate
from eca_core.analysis import run_study
from eca_core.estimator.guess import Guess
from eca_core.storage import RecipeClassifier
from eca_core.tables import DataWarning
from tests.analysis.reported import search, wording

X, y = np.random.default_rng(0).normal(size=(200, 3)), np.arange(200) % 2
WEIGHTS = 1 + 19.0 * y


@cache
def on_noise():
    return search(2).fit(X, y, sample_weight=WEIGHTS)


def test_the_guess_is_weighted_like_the_score_also_after_saving(tmp_path):
    on_noise().save(tmp_path / "m.eca")
    for model in on_noise(), load(tmp_path / "m.eca"):
        truth = accuracy_score(y, np.ones_like(y), sample_weight=WEIGHTS)
        assert Guess.of(model) == (pytest.approx(truth, abs=1e-3), False)
        text = " ".join(model.summary().split())
        assert text.startswith("Corrected weighted accuracy")
        assert "not clearly better than guessing" in text
        assert "to publish, score rows that the model never saw, with their weights" in text


def test_the_guess_of_an_amount_is_the_weighted_mean_of_the_rows_that_count():
    amounts, weights = X[:, 0] + 3 * y, WEIGHTS * (np.arange(200) > 20)
    model = ECARegressor(regressors="ridge", max_evaluations=1, cv=3, random_state=0)
    model.fit(X[:, 1:], amounts, sample_weight=weights)
    variance = np.cov(amounts, aweights=weights, bias=True)
    assert Guess.of(model).score == pytest.approx(-np.sqrt(variance))
    assert "weighted RMSE" in wording(model)["header"]


def test_the_report_says_which_scores_are_weighted():
    page = wording(on_noise())
    assert "weighted accuracy 0.95" in page["header"]
    assert "Constant guess 0.952" in page["header"]
    assert "The rows had weights" in page["methods"]
    with pytest.warns(DataWarning, match="every row counts once"):
        test = evaluate(on_noise(), X + 0.1, y)
    header = wording(on_noise(), include=[test])["header"]
    assert "accuracy 0.5" in header
    assert "Each sample counts once here" in header
    assert "Standard method weighted accuracy" in header


def test_an_estimate_without_weights_is_not_the_models_score():
    estimate = nested_estimate(search(1), X, y, cv=2, verbose=False)
    header = wording(on_noise(), include=[estimate])["header"]
    assert "weighted accuracy 0.95" in header
    assert "no part in this score" in header


@pytest.mark.parametrize(
    "repeat",
    [
        nested_estimate,
        run_study,
        find_panels,
        lambda model, *table: compare(model, table, transforms=["pca"]),
        lambda model, *table: compare(search(1), table, estimators={"own": model}),
        lambda model, *table: RecipeClassifier(model.recipe_).fit(*table),
    ],
)
def test_a_weighted_model_is_not_repeated_without_its_weights(repeat):
    for model in on_noise(), search(1).fit(X, y, sample_weight=np.arange(200) > 9):
        with pytest.raises(ValueError, match="fitted with sample_weight"):
            repeat(model, X, y)


def test_the_recipe_with_the_weights_gives_the_model():
    weights = WEIGHTS * (np.arange(200) > 9)
    model = search(3, classifiers=["naive_bayes", "kernel_ridge"]).fit(X, y, sample_weight=weights)
    again = RecipeClassifier(model.recipe_).fit(X, y, weights)
    np.testing.assert_allclose(again.predict_proba(X), model.predict_proba(X))


def test_equal_weights_are_none():
    assert "weighted" not in search(1).fit(X, y, sample_weight=np.full(200, 3.0)).summary()


def test_the_new_samples_of_an_adapted_model_count_once():
    model = search(1).fit(X + y[:, None], y, sample_weight=WEIGHTS)
    header = wording(adapt(model, X[:30] + y[:30, None] + 2, y[:30]))["header"]
    assert "Each sample counts once here" in header
    assert "weighted accuracy" not in header
