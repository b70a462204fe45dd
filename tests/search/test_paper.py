"""The published search: its genotype, its discarding, its prior and its stopping rule."""

import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.inspection import permutation_importance as held_out_importance

from eca_core import StrategySettings, Switches
from eca_core.search.space.prior import permutation_importance
from tests.search.problems import blobs, quick

SMALL = StrategySettings(survivors=4, offspring=10, first_population=20)


def paper(X, y, **arguments):
    return quick(preset="paper", **{"cv": None} | arguments).fit(X, y)


def test_the_search_stops_by_its_own_rule_and_keeps_one_pipeline():
    X, y = blobs()
    model = paper(X, y, strategy=SMALL, max_evaluations=None)
    sizes = model.history_.groupby("generation").size().tolist()
    assert model.run_info_["stop_reason"] == "converged"
    assert sizes == [20] + [10] * (len(sizes) - 1)
    best = model.history_.groupby("generation")["fitness"].max().cummax().to_numpy()
    flat = [g for g in range(4, len(best)) if best[g] - best[g - 3] < 0.001]
    assert flat == [len(best) - 1]
    assert len(model.folds_) == 5
    assert np.array_equal(model.predict(X), model.best_pipeline_.predict(X))


def test_a_discarded_candidate_was_behind_and_keeps_its_mean_so_far():
    history = paper(*blobs(), max_evaluations=60).history_
    discarded = history[history["status"] == "discarded"]
    best_before = history["score"].where(history["status"] == "ok").cummax().ffill()
    assert len(discarded) > 20
    assert (discarded["folds"] < 5).all()
    assert (discarded["score"] < best_before[discarded.index]).all()
    assert discarded["fitness"].equals(discarded["score"])


def test_without_early_discarding_every_candidate_runs_every_fold():
    history = paper(*blobs(), switches=Switches(early_discarding=False)).history_
    assert set(history["folds"]) == {5}


def test_without_feature_selection_every_candidate_has_all_features():
    history = paper(*blobs(), switches=Switches(feature_selection=False)).history_
    assert set(history["n_features"]) == {8}


def test_without_tuning_only_the_dimension_varies():
    history = paper(*blobs(), switches=Switches(hyperparameter_tuning=False)).history_
    assert {name for params in history["params"] for name in params} == {"rescale__mode"}
    assert history["n_components"].nunique() > 1


@pytest.mark.parametrize(("prior", "least", "most"), [(True, 0.25, 0.36), (False, 0.47, 0.53)])
def test_the_prior_starts_useless_features_near_a_quarter_and_otherwise_at_a_half(
    prior, least, most
):
    X, y = blobs(rows=300, features=100, class_sep=2)
    history = paper(X, y, switches=Switches(importance_prior=prior)).history_
    assert least < history["n_features"].mean() / 100 < most


def test_the_importance_agrees_with_scikit_learn_on_which_features_matter():
    X, y = blobs(rows=600, class_sep=1.5)
    ours = permutation_importance(X, y, np.arange(600), np.random.default_rng(0))
    forest = RandomForestClassifier(20, random_state=0).fit(X[:400], y[:400])
    theirs = held_out_importance(forest, X[400:], y[400:], random_state=0).importances_mean
    assert np.corrcoef(ours, theirs)[0, 1] > 0.95


def test_the_target_dimension_is_at_most_fifty_in_all_features_of_those_selected():
    history = paper(*blobs(features=200), transforms="pca").history_
    assert (history["n_components"] <= (history["n_features"] * 50 / 200).round()).all()
    assert history["n_components"].min() >= 1


def test_an_embedding_reaches_the_classifier_in_the_unit_interval():
    X, y = blobs()
    embedded = paper(X, y, transforms="pca", max_evaluations=3).best_pipeline_[:-1].transform(X)
    np.testing.assert_allclose(embedded.min(axis=0), 0, atol=1e-12)
    np.testing.assert_allclose(embedded.max(axis=0), 1)
