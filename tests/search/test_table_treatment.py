"""How a search treats counts and signals, and that no score outlives a change in that."""

import json
import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from eca_core import ECAClassifier, ECARegressor, nested_estimate

QUICK = {"transforms": "identity", "max_evaluations": 2, "cv": 2, "random_state": 0}
y = np.arange(60) % 2


def search(**arguments):
    return ECAClassifier(classifiers="shrinkage_lda", **QUICK | arguments)


def estimated_counts(depths):
    rng = np.random.default_rng(0)
    means = rng.lognormal(3, 1.5, 80) * (1 + np.outer(y, np.arange(80) < 4)) * depths[:, None]
    counts = rng.poisson(rng.gamma(3, means / 3)) * rng.uniform(0.8, 1.2, means.shape)
    return pd.DataFrame(counts).add_prefix("gene")


def test_a_panel_from_fractional_counts_ignores_the_depth():
    X = estimated_counts(np.random.default_rng(1).lognormal(0, 0.4, 60))
    model = search(max_features=5).fit(X, y)
    assert_allclose(model.predict_proba(10 * X), model.predict_proba(X), atol=1e-9)
    assert model.run_info_["measuring"]


def test_concentrations_keep_a_level_that_follows_the_target():
    model = search().fit(estimated_counts(1 + 3 * y), y)
    assert model.structure_ == "counts" and not model.recipe_["relative_counts"]
    assert "follows the target" in model.run_info_["structure"]


def spectra():
    rng, axis = np.random.default_rng(0), np.arange(60)
    heights = rng.uniform(1, 3, (80, 4))
    bands = np.exp(-(((axis - np.array([[10], [20], [30], [45]])) / [[9], [9], [0.7], [9]]) ** 2))
    X = heights @ (bands * [[1], [1], [0.3], [1]]) + rng.normal(0, 0.002, (80, 60))
    return pd.DataFrame(X, columns=[str(1000 + 2 * at) for at in axis])


def test_no_column_of_a_signal_is_called_a_leak():
    X = spectra()
    model = ECARegressor(regressors="ridge", **QUICK)
    with pytest.warns(UserWarning, match="left out: 'copy'. "):
        model.fit(X.assign(copy=2 * X["1060"]), X["1060"])
    assert model.columns_.leaks_ == []


def test_cells_that_the_rest_of_the_signal_fills_get_no_warning():
    X = spectra()
    model = ECARegressor(regressors="ridge", preprocessors="identity", max_features=3, **QUICK)
    features = model.fit(X, X["1020"] + X["1024"]).selected_features_
    gaps = X[:3].assign(**dict.fromkeys(features, np.nan))
    with warnings.catch_warnings(action="error"):
        assert_allclose(model.predict(gaps), model.predict(X[:3]), atol=0.05)
    with pytest.warns(UserWarning, match="mean nothing|are empty"):
        model.predict(gaps[features])


def tables():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(60, 6))).add_prefix("m")
    return {
        "plain": X.assign(site=rng.choice(["Lyon", "Paris"], 60)),
        "spellings": X.assign(site=rng.choice(["Lyon", "lyon", "Paris"], 60)),
        "counter": X.assign(row=np.arange(60)),
        "code": X.assign(m0=X["m0"].mask(X["m1"] > 1, -9999)),
        "copies": X.iloc[np.arange(60) % 20].reset_index(drop=True),
        "counts": estimated_counts(np.ones(60)).round(),
        "gaps": spectra()[:60].mask(np.eye(60, dtype=bool)),
    }


@pytest.mark.filterwarnings("ignore:These columns")
@pytest.mark.parametrize("name", tables())
def test_an_early_journal_keeps_its_scores_only_if_they_hold(name, tmp_path):
    X, path = tables()[name], tmp_path / "journal.jsonl"
    scores = search(run_dir=tmp_path).fit(X, y).history_["score"].tolist()
    header, *trials = map(json.loads, path.read_text().splitlines())
    header = {key: header[key] for key in header.keys() - {"ids", "findings", "specimens"}}
    lines = [header | {"version": 2}, *(trial | {"scores": [0.125] * 2} for trial in trials)]
    path.write_text(early := "".join(f"{json.dumps(line)}\n" for line in lines))
    if name == "plain":
        assert set(search(run_dir=tmp_path).fit(X, y).history_["score"]) == {0.125}
        return
    with pytest.warns(UserWarning, match="done again"):
        assert search(run_dir=tmp_path).fit(X, y).history_["score"].tolist() == scores
    assert (tmp_path / "outdated.jsonl").read_text() == early
    assert len(path.read_text().splitlines()) == len(lines)


def test_an_early_estimate_is_made_again_if_the_table_has_replicates(tmp_path):
    def estimate():
        return nested_estimate(search(run_dir=tmp_path), tables()["copies"], y, cv=2).score

    score, settings = estimate(), json.loads((tmp_path / "settings.json").read_text())
    del settings["fingerprints"]["keep_rows"]
    (tmp_path / "settings.json").write_text(json.dumps(settings))
    for path in tmp_path.glob("fold-*.json"):
        path.write_text(json.dumps(json.loads(path.read_text()) | {"test_score": 1.0}))
    with pytest.warns(UserWarning, match="done again"):
        assert estimate() == score < 1
