import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy import stats

from eca_core import ECAClassifier, ECARegressor, Switches, find_panels, load, write_report
from eca_core.analysis import Panels
from eca_core.analysis.panels.stand_ins import StandIns
from eca_core.cli import main

PLANTED = ["g0", "g1", "g2"]
SMALL = {"transforms": "identity", "max_evaluations": 40, "cv": 3, "random_state": 0}


def planted(rows=200, seed=0):
    """The amount is the sum of three genes. "copy" is nearly the first of them."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(rows, 30))).add_prefix("g")
    X["copy"] = 0.01 * rng.normal(size=rows) - X["g0"]
    return X, X[PLANTED].sum(axis=1) + 0.1 * rng.normal(size=rows)


X, amount = planted()
y = np.where(amount > 0, "sick", "well")


def as_planted(features):
    return sorted("g0" if name == "copy" else name for name in features)


@pytest.fixture(scope="module")
def panels():
    estimator = ECAClassifier(classifiers="shrinkage_lda,naive_bayes", **SMALL)
    return find_panels(estimator, X, y, sizes=[1, 2, 4, 7, 12])


def test_the_smallest_good_panel_holds_the_planted_markers(panels):
    assert panels.table.index.tolist() == [1, 2, 4, 7, 12]
    assert panels.smallest == 4
    assert set(PLANTED) <= set(as_planted(panels.table["features"][4]))
    assert panels.table["score"][1] < panels.table["score"][2] < panels.table["score"][4]


def test_each_model_reads_its_own_features_alone_and_scores_as_the_table_says(panels, tmp_path):
    new, truth = planted(2000, seed=1)
    for size, row in panels.table.iterrows():
        panels.model(size).save(tmp_path / "panel.eca")
        model = load(tmp_path / "panel.eca")
        assert model.selected_features_ == row["features"]
        assert len(row["features"]) <= size == model.max_features
        assert model.corrected_score_ == row["score"]
        accuracy = model.score(new[row["features"]], np.where(truth > 0, "sick", "well"))
        assert row["low"] - 0.02 < accuracy < row["high"] + 0.02
    assert len(panels.model(1).predict(new[panels.table["features"][1]])) == len(new)


def test_a_regression_finds_the_markers_and_the_copy_that_stands_in():
    estimator = ECARegressor(regressors="ridge", always_use=["g9"], **SMALL)
    found = find_panels(estimator, X, amount, sizes=[2, 4, 100])
    assert found.table.index.tolist()[:2] == [2, 4]
    assert as_planted(found.model().selected_features_) == [*PLANTED, "g9"]
    (row,) = found.stand_ins().itertuples()
    assert {row.feature, row.stand_in} == {"g0", "copy"}
    assert row.correlation == pytest.approx(-1, abs=1e-3)
    assert "corrected RMSE" in found.summary()


def test_the_test_of_a_stand_in_is_that_of_a_linear_model():
    rng = np.random.default_rng(3)
    target = rng.normal(size=40)
    other = target + rng.normal(size=40)
    table = pd.DataFrame({"own": other + 0.5 * rng.normal(size=40), "other": other})
    ((*_, p_value),) = StandIns(table, target[:, None]).of(["own"])
    residuals = [v - np.polyval(np.polyfit(other, v, 1), other) for v in (table["own"], target)]
    r = stats.pearsonr(*residuals).statistic
    assert p_value == pytest.approx(2 * stats.t.sf(abs(r) * np.sqrt(37 / (1 - r**2)), 37))
    # The noisy copy cannot stand in for the feature that it copies.
    table["own"] = target + 0.1 * rng.normal(size=40)
    assert StandIns(table, target[:, None]).of(["own"]) == []


def test_saved_panels_give_the_same_report_but_no_model(panels, tmp_path):
    panels.save(tmp_path / "panels.eca")
    page = write_report(panels, tmp_path / "a.html").read_text()
    assert write_report(tmp_path / "panels.eca", tmp_path / "b.html").read_text() == page
    assert all(name in page for name in panels.table["features"][4])
    with pytest.raises(ValueError, match="holds no model"):
        Panels.load(tmp_path / "panels.eca").model()


@pytest.mark.parametrize("sizes", [[], [0], [2.5], [9]])
def test_impossible_sizes_are_refused_before_the_search(sizes):
    with pytest.raises(ValueError, match="sizes"):
        find_panels(ECAClassifier(max_features=8), X, y, sizes=sizes)


def test_the_command_saves_every_panel(tmp_path):
    X.assign(state=y).to_csv(tmp_path / "genes.csv", index=False)
    flags = "--target state --sizes 1,3 --max-evaluations 6 --seed 0 -q"
    arguments = ["panels", str(tmp_path / "genes.csv"), "--out", str(tmp_path / "out")]
    result = CliRunner().invoke(main, arguments + flags.split())
    assert result.exit_code == 0, result.output
    features = pd.read_csv(tmp_path / "out/panels.csv").query("size == 3")["features"]
    assert load(tmp_path / "out/panel-3.eca").selected_features_ == features.tolist()
    assert (tmp_path / "out/panels.html").exists()


def test_the_caveat_of_a_size_is_shown(tmp_path):
    estimator = ECAClassifier(switches=Switches(holistic_cv=False), **SMALL)
    found = find_panels(estimator.set_params(max_evaluations=3), X, y, sizes=[2])
    write_report(found, tmp_path / "panels.html")
    assert "worthless" in found.summary()
    assert "worthless" in (tmp_path / "panels.html").read_text("utf-8")
