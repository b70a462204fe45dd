"""The corrected score, the operating point, forced columns and stopping on few rows."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm
from sklearn.datasets import load_diabetes
from sklearn.dummy import DummyClassifier
from sklearn.metrics import f1_score, make_scorer, recall_score
from sklearn.model_selection import RepeatedStratifiedKFold, cross_val_predict

from eca_core import ECAClassifier, ECARegressor, nested_estimate
from eca_core.model.ranking import anova, stagewise
from eca_core.search.ensemble import selection
from eca_core.search.ensemble.resamples import Resamples
from eca_core.search.presets import AUTO, PRESETS
from eca_core.storage import RecipeClassifier
from eca_core.tables import check_labels
from eca_core.targets.classes.decisions import OperatingPoint
from eca_core.targets.classes.target import FLOOR, Classes
from tests.search.problems import blobs, quick
from tests.search.simulation import SimulatedPool


def patients(rows, seed=0, shift=1.5):
    """The first of three columns is raised in the sick."""
    rng, sick = np.random.default_rng(seed), np.arange(rows) % 2
    X = pd.DataFrame(rng.normal(size=(rows, 3)), columns=["marker", "age", "noise"])
    return X.assign(marker=X["marker"] + shift * sick), np.where(sick, "sick", "well")


def resampled_blends(target, predictions):
    """Each bootstrap sample's counts of the rows, and its plain mean of these predictions."""
    rows = np.arange(len(target.y))
    problem = SimpleNamespace(
        target=target, validated=rows, folds=[(None, rows)], seed=0, refined=True
    )
    resamples = Resamples(
        problem, [SimpleNamespace(predictions=p, scores=[0]) for p in predictions], target
    )
    weights = np.full(resamples.fitness.shape, 1 / len(predictions))
    return resamples.counts, resamples.blends(weights)


class TestTheCorrectedScore:
    def test_is_near_chance_on_noise_where_the_best_score_is_not(self):
        scores = []
        for seed in range(6):
            rng = np.random.default_rng(seed)
            model = quick(max_evaluations=40, random_state=seed)
            model.fit(rng.normal(size=(40, 120)), np.arange(40) % 2)
            scores.append((model.best_score_, model.corrected_score_))
        best, corrected = np.mean(scores, axis=0)
        assert abs(corrected - 0.5) < 0.07 < best - 0.5

    def test_learns_nothing_from_temperatures_that_saw_the_rows_left_out(self):
        """Models that guess at random, and independently, are worth a half however combined."""
        scores = []
        for seed in range(20):
            target, rows = Classes(np.arange(40) % 2), np.arange(40)
            guesses = np.random.default_rng(seed).dirichlet([1, 1], (25, 40))
            best = target.exponents[target.losses(guesses, rows)[0].argmin(axis=1)]
            calibrated = np.array(list(map(target.calibrated, guesses, best)))
            counts, blends = resampled_blends(target, calibrated)
            hits = blends.argmax(axis=2) == target.y
            scores.append((hits[0].mean(), hits[counts == 0].mean()))
        seen, left_out = np.mean(scores, axis=0)
        assert seen > 0.65
        assert left_out == pytest.approx(0.5, abs=0.05)

    def test_judges_ensembles_that_are_no_surer_than_the_model_can_be(self):
        """Otherwise the model's last temperature, which is fitted to them, makes it too unsure."""
        y = np.arange(40) % 2
        timid = 0.2 + 0.6 * np.eye(2)[np.where(np.arange(40) == 0, 1, y)]
        _, blends = resampled_blends(Classes(y), [timid])
        assert 0.95 < blends.max() <= (1 + FLOOR / 2) / (1 + FLOOR) + 1e-6

    def test_has_an_interval_that_holds_the_bayes_accuracy_and_leads_the_summary(self):
        model = quick(max_evaluations=10).fit(*patients(400))
        low, high = model.corrected_interval_
        assert low < norm.cdf(1.5 / 2) < high < low + 0.2
        assert model.summary().startswith(f"Corrected accuracy: {model.corrected_score_:.3f}")

    def test_is_chance_for_a_constant_guess_though_a_class_is_rare(self):
        model = quick(
            classifiers=[DummyClassifier()], scoring="balanced_accuracy", max_evaluations=1
        )
        model.fit(patients(60)[0], np.arange(60) < 3)
        assert model.corrected_score_ == 0.5
        assert np.ptp(model.corrected_interval_) > 0.4

    def test_leaves_out_rows_and_not_just_one_of_their_repeats(self, monkeypatch):
        seen, correct = [], selection.correct_bias
        monkeypatch.setattr(selection, "correct_bias", lambda *a: seen.append(a) or correct(*a))
        repeated = RepeatedStratifiedKFold(n_splits=3, n_repeats=2, random_state=0)
        model = quick(scoring="roc_auc", cv=repeated, max_evaluations=3).fit(*patients(90))
        problem, resamples, _ = seen[0]
        counts = resamples.counts[:, np.argsort(problem.validated)]
        assert (counts[:, ::2] == counts[:, 1::2]).all()
        assert model.corrected_score_ == pytest.approx(norm.cdf(1.5 / 2**0.5), abs=0.08)

    def test_gains_no_certainty_from_replicates(self):
        X, y = patients(60)
        subjects = np.arange(60).repeat(8)
        rows = X.iloc[subjects] + np.random.default_rng(0).normal(0, 0.01, (480, 3))
        search = quick(classifiers="naive_bayes", max_evaluations=1)
        alone = np.ptp(search.fit(X, y).corrected_interval_)
        grouped = np.ptp(search.fit(rows, y[subjects], subjects).corrected_interval_)
        assert grouped == pytest.approx(alone, rel=0.3)


@pytest.mark.parametrize("label", ["sick", "well"])
def test_a_scorer_is_about_the_positive_label(label):
    X, y = patients(90)
    model = quick(scoring="f1", positive_label=label, max_evaluations=2).fit(X, y)
    pooled = cross_val_predict(model.best_pipeline_, X, y, cv=model.folds_)
    assert model.best_score_ == pytest.approx(f1_score(y, pooled, pos_label=label))


@pytest.mark.parametrize(("rate", "counted"), [("sensitivity", "sick"), ("specificity", "well")])
def test_a_wanted_rate_holds_on_new_rows_and_for_the_recipe(rate, counted):
    search = quick(positive_label="sick", max_evaluations=3, **{rate: 0.95})
    model, (new, truth) = search.fit(*patients(1000)), patients(4000, seed=1)
    predicted = model.predict(new)
    assert recall_score(truth, predicted, pos_label=counted) == pytest.approx(0.95, abs=0.025)
    assert ((model.predict_proba(new)[:, 0] >= model.threshold_) == (predicted == "sick")).all()
    assert (RecipeClassifier(model.recipe_).fit(*patients(1000)).predict(new) == predicted).all()


@pytest.mark.parametrize("rate", ["sensitivity", "specificity"])
def test_a_threshold_between_separate_classes_gives_away_no_row(rate):
    model = quick(max_evaluations=3, positive_label="sick", **{rate: 0.8})
    model.fit(*patients(60, shift=20))
    assert model.score(*patients(400, seed=1, shift=20)) == 1


def test_repeats_do_not_make_few_rows_enough_for_a_threshold():
    repeated = RepeatedStratifiedKFold(n_splits=3, n_repeats=3, random_state=0)
    with pytest.warns(UserWarning, match="10 rows or groups of that class are too few"):
        model = quick(sensitivity=0.95, positive_label="sick", cv=repeated, max_evaluations=1)
        model.fit(*patients(20))
    assert "at the threshold" in model.summary()


def test_a_scorer_that_may_miss_the_positive_label_gets_a_warning():
    search = quick(scoring=make_scorer(recall_score), positive_label=0, max_evaluations=1)
    with pytest.warns(UserWarning, match="pos_label=0"):
        search.fit(patients(30)[0], np.arange(30) % 2)


def test_a_scorer_for_the_label_one_judges_permuted_text_labels():
    search = quick(scoring=make_scorer(f1_score), positive_label="sick", max_evaluations=1)
    assert nested_estimate(search, *patients(60, shift=3), cv=2, permutations=1).p_value == 0.5


def test_folds_that_validate_on_training_rows_get_a_warning():
    with pytest.warns(UserWarning, match="rows that it trains on"):
        quick(cv=[(np.arange(30), np.arange(10))], max_evaluations=1).fit(*patients(30))


def test_whole_amounts_given_as_classes_get_a_warning():
    with pytest.warns(UserWarning, match="84 of the 214 classes have one row.*ECARegressor"):
        check_labels(load_diabetes().target, 442)


def test_a_discarded_regression_on_groups_has_its_own_error():
    rng, groups = np.random.default_rng(0), np.arange(20).repeat(3)
    X = rng.normal(size=(20, 5))[groups]
    search = ECARegressor(
        regressors="ridge, knn", transforms="pca", max_evaluations=40, random_state=0
    )
    history = search.fit(X + rng.normal(0, 0.05, X.shape), X[:, 0], groups).history_
    assert (history["score"][history["status"] == "discarded"] < 0).agg(["all", "any"]).all()


def test_a_threshold_from_few_rows_reaches_its_rate_on_average():
    """With uniform probabilities, the true sensitivity is one less the threshold."""
    rng, point = np.random.default_rng(0), OperatingPoint("sensitivity", 0.9)
    rows = np.arange(19)
    thresholds = [point.threshold(rng.random(19), np.ones(19, bool), rows) for _ in range(2000)]
    assert 1 - np.mean(thresholds) == pytest.approx(0.9, abs=0.005)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"positive_label": "Sick"}, "not one of the classes"),
        ({"sensitivity": 95}, "between 0 and 1"),
        ({"sensitivity": 0.9, "specificity": 0.9}, "not both"),
        ({"always_use": ["Age "]}, "not a column"),
    ],
)
def test_a_mistake_is_refused_before_the_search(arguments, message):
    with pytest.raises(ValueError, match=message):
        ECAClassifier(**arguments).fit(*patients(20))


def test_a_forced_column_is_in_every_pipeline_and_counts_towards_the_limit():
    model = quick(always_use=["age"], max_features=2).fit(*patients(200))
    assert model.selected_features_ == ["marker", "age"]
    assert all(member["features"] == ["marker", "age"] for member in model.recipe_["members"])


@pytest.mark.parametrize(("rows", "repeats"), [(60, 3), (160, 1)])
def test_a_search_stops_early_and_on_few_rows_turns_to_fresh_folds(monkeypatch, rows, repeats):
    monkeypatch.setitem(PRESETS, "auto", replace(AUTO, patience=2))
    pool = SimulatedPool(monkeypatch, {"knn": 0.01, "naive_bayes": 0.01})
    search = quick(classifiers="knn,naive_bayes", time_budget=1000, max_evaluations=200)
    model = search.fit(*blobs(rows))
    assert model.run_info_["stop_reason"] == "settled"
    assert "stopped early" in model.summary()
    assert bool(pool.jobs("evaluate_afresh")) == (repeats > 1)
    assert model.run_info_["repeats"] == repeats


def test_the_stagewise_ranking_puts_a_second_cause_before_many_copies_of_the_first():
    rng = np.random.default_rng(0)
    first, second = rng.normal(size=(2, 500))
    X = np.column_stack([first[:, None] + rng.normal(0, 0.05, (500, 10)), second])
    amount = first + 0.8 * second
    assert np.argsort(-anova(X, amount))[-1] == 10
    assert 10 in np.argsort(-stagewise(X, amount))[:5]
