import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.model_selection import cross_val_score

from eca_core import ECAClassifier, find_panels, load
from eca_core.export import run_onnx
from eca_core.model.counts import SelectCounts
from eca_core.storage import RecipeClassifier

Y = np.arange(90) % 2
QUICK = {"classifiers": "shrinkage_lda", "transforms": "identity", "cv": 3, "random_state": 0}


def fitted(X, y=Y, **arguments):
    return ECAClassifier(**QUICK | {"max_evaluations": 1} | arguments).fit(X, y)


def pulses():
    """A pulse somewhere in noise, whose order of rise and fall tells the class."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(len(Y), 80))
    for row, start in enumerate(rng.integers(70, size=len(Y))):
        X[row, start : start + 10] += np.repeat([2, -2], 5) * (1 - 2 * Y[row])
    return X


def counts(seed, genes=40):
    """Two genes differ between the classes, and the depth varies severalfold."""
    levels = np.random.default_rng(0).normal(0, 1, genes)
    rng = np.random.default_rng(seed)
    logs = levels + rng.normal(0, 0.3, (len(Y), genes)) + 1.5 * np.outer(Y, np.arange(genes) < 2)
    return pd.DataFrame(rng.poisson(np.exp(logs + rng.normal(5, 0.6, (len(Y), 1))))).add_prefix("g")


@pytest.fixture(scope="module")
def panel():
    return fitted(counts(1), max_features=4, max_evaluations=6, scoring="accuracy")


def test_cross_validation_finds_a_noisy_series():
    model = fitted(pulses())
    assert model.structure_ == model.recipe_["structure"] == "ordered"
    assert "their order matters" in model.run_info_["structure"]
    assert fitted(pulses(), structure="table").structure_ == "table"


def test_headers_of_time_and_dependent_neighbours_make_a_series_whatever_the_labels():
    X, y = pd.DataFrame(pulses()), np.random.default_rng(0).permutation(Y)
    assert fitted(X.add_prefix("t"), y).structure_ == "ordered"
    assert fitted(X.add_prefix("gene_"), y).structure_ == "table"


def test_clusters_of_numbered_columns_stay_a_table():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(len(Y), 12)).repeat(5, axis=1) + rng.normal(size=(len(Y), 60))
    model = fitted(X, X[:, 7] > X[:, 40])
    assert model.structure_ == "table"
    assert "no gain" in model.run_info_["structure"]


def test_a_panel_of_counts_needs_only_its_own_columns_at_any_depth(panel):
    new, read = counts(2), panel.selected_features_
    depths = np.random.default_rng(0).uniform(0.1, 10, (len(Y), 1))
    assert len(read) <= 4
    assert panel.score(new, Y) > 0.9
    assert_allclose(panel.predict_proba(new[read] * depths), panel.predict_proba(new))
    assert_allclose(panel.novelty(new[read] * depths), panel.novelty(new), atol=1e-6)
    assert "no library size" in " ".join(panel.summary().split())


def test_a_panel_of_counts_is_stored_exported_and_refitted(panel, tmp_path):
    new = counts(2).astype(float)
    new.iloc[::3, 0] = np.nan
    new.iloc[1] = 0
    expected = panel.predict_proba(new)
    panel.save(tmp_path / "panel.eca")
    panel.to_onnx(tmp_path / "panel.onnx")
    exported = run_onnx((tmp_path / "panel.onnx").read_bytes(), new.to_numpy())[-1]
    assert_allclose(exported, expected, atol=1e-9)
    assert_array_equal(load(tmp_path / "panel.eca").predict_proba(new), expected)
    assert_allclose(RecipeClassifier(panel.recipe_).fit(counts(1), Y).predict_proba(new), expected)
    scores = cross_val_score(panel.best_pipeline_, counts(1), Y, cv=panel.folds_)
    assert scores.mean() == pytest.approx(panel.best_score_)


@pytest.mark.parametrize("always_use", [[], ["age"], ["age", "gene"]])
def test_a_whole_model_ignores_the_depth_and_leaves_a_covariate_alone(always_use):
    age = np.random.default_rng(0).integers(30, 70, len(Y))
    names = [f"{'x' * abs(at - 15)}{'gene' if at <= 15 else 'locus'}" for at in range(40)]
    X, new = (counts(seed).set_axis(names, axis=1) for seed in (1, 2))
    model = fitted(X.assign(age=age), max_evaluations=6, always_use=always_use)
    deep, usual = ((depth * new).assign(age=age) for depth in (4, 1))
    for member in model.estimators_:
        assert_allclose(member.predict_proba(deep), member.predict_proba(usual), atol=1e-9)


def test_no_panel_is_a_single_count():
    search = ECAClassifier(max_evaluations=5, **QUICK)
    panels = find_panels(search, counts(1), Y, sizes=[1, 2, 5])
    assert panels.table.index.tolist() == [2, 5]
    assert all(len(names) <= size for size, names in panels.table["features"].items())
    assert "no library size" in panels.summary()
    with pytest.raises(ValueError, match="one count alone"):
        fitted(counts(1), max_features=1)
    assert len(fitted(counts(1), max_features=1, structure="table").selected_features_) == 1


def test_concentrations_keep_their_level():
    X = np.random.default_rng(0).lognormal(0.7 * Y[:, None], 1, (len(Y), 30))
    model = fitted(X)
    assert model.structure_ == "counts"
    assert model.best_score_ > 0.85


def test_screened_counts_keep_their_markers_and_all_counts_give_counts_per_million():
    X = counts(1).to_numpy(float)
    kept = SelectCounts(screen=9).fit(X, Y).columns_
    assert len(kept) == 9
    assert (
        {0, 1} <= set(kept) >= set(SelectCounts(None, "anova", 4, screen=9).fit(X, Y).columns_[:2])
    )
    assert_allclose(SelectCounts().fit_transform(X, Y), 1e6 * X / X.sum(axis=1, keepdims=True))
