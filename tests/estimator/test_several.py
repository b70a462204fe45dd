"""Several targets, and the other analytes that stand beside a spectrum."""

import json
import pickle
import warnings
from dataclasses import replace

import numpy as np
import onnxruntime
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.metrics import r2_score
from sklearn.model_selection import KFold
from sklearn.preprocessing import StandardScaler

from eca_core import ECAClassifier, evaluate, explain, load, nested_estimate
from eca_core.estimator import join_targets, several
from eca_core.search.budget.clock import Clock
from eca_core.storage import RecipeRegressor, read_about
from eca_core.tables import DataWarning
from tests.estimator.lab import lab, quick

X, ALL = lab()
Y = ALL[["oil", "protein"]].copy()
Y.iloc[::4, 1] = np.nan


@pytest.fixture(scope="module")
def model():
    return quick().fit(X, Y.sample(frac=1, random_state=0))


def test_each_target_gets_the_model_that_its_own_rows_give(model):
    assert list(model.targets_) == ["oil", "protein"]
    for at, (name, y) in enumerate(Y.items()):
        alone = quick().fit(X[y.notna()], y.dropna())
        assert alone.targets_ == {name: alone}
        assert_array_equal(model.predict(X)[:, at], alone.predict(X))
        assert_array_equal(model.predict_interval(X, 0.8)[:, at], alone.predict_interval(X, 0.8))
        assert_array_equal(model.novelty(X)[:, at], alone.novelty(X))
        assert f"\n{name}\n---" in model.summary()


def test_positions_are_those_of_the_whole_table_and_given_folds_too():
    folds = list(KFold(3).split(X))
    part = quick(cv=iter(folds)).fit(X, Y).targets_["protein"]
    assert part.set_aside_.index.equals(X.index[::4])
    assert_array_equal(part.out_of_fold_["label"], Y["protein"].iloc[part.out_of_fold_["row"]])
    assert_array_equal(part.folds_[1][1], [row for row in folds[1][1] if row % 4])
    assert "no part in its search: 12." in part.summary()


def test_the_score_is_the_mean_over_the_targets_however_they_are_given(model):
    predicted, known = model.predict(X), Y["protein"].notna()
    each = r2_score(Y["oil"], predicted[:, 0]), r2_score(Y["protein"][known], predicted[known, 1])
    for y in Y, Y.to_numpy(), Y.iloc[::-1, ::-1].assign(water=0):
        assert model.score(X, y) == pytest.approx(np.mean(each))
    with pytest.raises(ValueError, match="targets are 'oil', 'protein'"):
        model.score(X, ALL.to_numpy())


def test_one_file_holds_all_targets(model, tmp_path):
    model.save(tmp_path / "model.eca")
    copies = load(tmp_path / "model.eca"), pickle.loads(pickle.dumps(model))
    for again in (*copies, join_targets(model.targets_)):
        assert again.predict_table(X).equals(model.predict_table(X))
        assert again.get_params() == model.get_params()
        assert_array_equal(again.feature_names_in_, X.columns)
    recipes = read_about(tmp_path / "model.eca")["recipe"]
    assert_allclose(
        RecipeRegressor(recipes["oil"]).fit(X, Y.oil).predict(X), model.predict(X)[:, 0]
    )
    with pytest.raises(ValueError, match="take one's recipe"):
        RecipeRegressor(recipes).fit(X, Y.oil)


@pytest.mark.filterwarnings("ignore:These columns hold text")
def test_one_onnx_file_serves_targets_that_saw_different_categories(tmp_path):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"x": rng.normal(size=60), "kind": ["a", "b", "c"] * 20})
    effect = table["x"] + np.tile([0, 3, 7], 20) + rng.normal(0, 0.5, 60)
    y = pd.DataFrame({"u": effect.mask(table["kind"] == "a"), "v": -effect})
    both = quick().fit(table, y)
    both.to_onnx(tmp_path / "model.onnx")
    session = onnxruntime.InferenceSession(tmp_path / "model.onnx")
    about = {k: json.loads(v) for k, v in session.get_modelmeta().custom_metadata_map.items()}
    coded = table.assign(kind=table["kind"].map(about["categories"]["kind"].index))
    with pytest.warns(DataWarning, match="not seen"):
        assert_allclose(session.run(None, {"X": coded.to_numpy(float)})[0], both.predict(table))
    assert about["target"] == ["u", "v"]


def test_what_needs_one_target_says_how_to_take_it(model):
    for call in lambda: model.history_, lambda: explain(model, X), lambda: evaluate(model, X, Y):
        with pytest.raises(ValueError, match=r"model.targets_\['oil'\]"):
            call()
    for call in lambda: nested_estimate(model, X, ALL), lambda: ECAClassifier().fit(X, ALL > 4):
        with pytest.raises(ValueError, match="one target at a time"):
            call()


def test_a_new_fit_replaces_the_targets():
    model = quick().fit(X, Y).fit(X, Y["oil"])
    assert model.predict(X).shape == (48,)
    assert not hasattr(model.fit(X, Y), "best_score_")


@pytest.mark.parametrize(
    ("y", "cause"),
    [
        (Y.assign(protein=np.nan), "No row has a value of 'protein'"),
        (Y.assign(protein=1.0), "'protein'.*constant"),
        (Y.assign(protein="high"), "'protein'.*'high' in row 's0'"),
        (Y.assign(protein=[1, 2] + [np.nan] * 46), "While fitting 'protein'"),
        (Y.set_axis(["oil", "oil"], axis=1), "Several targets are called 'oil'"),
        (Y[1:], "X has 48 rows and y has 47"),
    ],
)
def test_a_faulty_target_is_named(y, cause):
    with pytest.raises(ValueError, match=cause):
        quick().fit(X, y)


@pytest.mark.filterwarnings("ignore:.*give the target away")
def test_another_target_is_never_a_feature():
    few = X.iloc[:, ::8]
    table = few.assign(Oil=Y["oil"].round(1), copy=Y["protein"])
    assert_array_equal(quick().fit(table, Y).predict(few), quick().fit(few, Y).predict(few))
    unnamed = quick().fit(table.drop(columns="Oil").to_numpy(), Y.to_numpy())
    assert unnamed.targets_["y0"].columns_.unused_ == ["x5"]
    assert not quick().fit(few.assign(y0=X["1105"]), Y.to_numpy()).columns_.unused_
    for arguments in {"always_use": "Oil"}, {"first_step": StandardScaler()}:
        with pytest.raises(ValueError, match="never a feature"):
            quick(**arguments).fit(table, Y)


def test_time_that_a_search_leaves_goes_to_the_rest(monkeypatch):
    budgets, search = [], several.search_for

    def spy(part, X, y, groups, options, *rest):
        budgets.append(options.time_budget)
        return search(part, X, y, groups, replace(options, time_budget=None), *rest)

    monkeypatch.setattr(several, "search_for", spy)
    quick(time_budget=300).fit(X, ALL)
    assert_allclose(budgets, [100, 150, 300], rtol=0.2)


@pytest.mark.parametrize("budget, holds", [(24, True), (6, False)])
def test_searches_that_run_over_do_not_break_the_budget(monkeypatch, recwarn, budget, holds):
    now, record = [0.0], quick().fit(X, ALL.iloc[:, 0]).record_

    def slow(*arguments):
        now[0] += arguments[-1].time_budget + 3
        return record

    monkeypatch.setattr(several, "_search", slow)
    monkeypatch.setattr(several, "Clock", lambda seconds: Clock(seconds, lambda: now[0]))
    quick(time_budget=budget).fit(X, ALL)
    assert (now[0] <= budget + 1e-9) == holds
    assert any("For better models, raise it" in str(own.message) for own in recwarn) != holds


def test_an_interruption_keeps_a_model_of_every_target(monkeypatch):
    calls, search = [], several.search_for

    def interrupting(*arguments):
        calls.append(arguments)
        if len(calls) == 2:
            raise KeyboardInterrupt
        return search(*arguments)

    monkeypatch.setattr(several, "search_for", interrupting)
    parts = quick(max_evaluations=2, regressors="ridge,pls").fit(X, ALL).targets_.values()
    assert [len(part.history_) for part in parts] == [2, 1, 1]


def test_each_target_resumes_from_its_own_folder(tmp_path):
    y = Y.set_axis(["C/N", "c n"], axis=1)
    first, again = (quick(run_dir=tmp_path, random_state=None).fit(X, y) for _ in range(2))
    assert sorted(path.name for path in tmp_path.iterdir()) == ["C_N-1", "c_n-2"]
    assert_array_equal(first.predict(X), again.predict(X))


@pytest.mark.parametrize("structure", ["auto", "ordered", "table"])
def test_other_analytes_beside_a_spectrum_are_left_out(structure):
    y = ALL["oil"].copy()
    y.iloc[5] = -9999  # The columns are typed again without this row.
    with pytest.warns(DataWarning) as told:
        model = quick(structure=structure).fit(ALL[["water"]].join(X).join(ALL.protein), y)
    assert "left out: 'water', 'protein'" in str(told[0].message)
    assert "may lack them: 'water', 'protein'" in model.summary()
    with warnings.catch_warnings(action="ignore"):
        assert_array_equal(model.predict(X), quick(structure=structure).fit(X, y).predict(X))
    refitted = clone(model.best_pipeline_).fit(X.join(ALL[["water", "protein"]]), ALL["oil"])
    assert refitted[0].names_ == X.columns.tolist()


def test_an_array_shows_its_other_analytes_by_their_values():
    with pytest.warns(DataWarning, match="left out: 'x0', 'x1'"):
        quick().fit(np.c_[ALL[["water", "protein"]] * 10, X], ALL["oil"])


def test_covariates_flags_categories_and_a_second_signal_stay():
    second = X.iloc[:, :20].add_prefix("raman_")
    table = X.join(second).assign(warmth=ALL["water"], dried=[0, 1] * 24, site=list("abc") * 16)
    assert quick(always_use="warmth").fit(table, ALL["oil"]).columns_.unused_ == []


def test_a_coarse_analyte_names_no_specimens():
    with pytest.warns(DataWarning, match="left out: 'hardness'"):
        model = quick().fit(X.assign(hardness=np.arange(48) % 12 + 0.5), ALL["oil"])
    assert model.run_info_["groups"] is None
