"""What a column is taken for: a measurement or a counter, kinds or subjects, a value or a code."""

import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.compose import make_column_transformer
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from eca_core import ECAClassifier, ECARegressor, load
from eca_core.export.runtime import run_onnx
from eca_core.tables import TypeColumns
from tests.cli.commands import predict

pytestmark = pytest.mark.filterwarnings("ignore::eca_core.tables.DataWarning")

RNG = np.random.default_rng(0)
NOISE = pd.DataFrame(RNG.normal(10, 1, (120, 3)), columns=[*"abc"])
SORTED = np.arange(120) // 60
QUICK = {"transforms": "identity", "max_evaluations": 1, "cv": 3, "random_state": 0}


def regressor(X, y):
    return ECARegressor(regressors="ridge", **QUICK).fit(X, y)


def classifier(X, y=SORTED, **arguments):
    return ECAClassifier(classifiers="shrinkage_lda", **QUICK, **arguments).fit(X, y)


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("lowest", [150, 5000])
def test_the_measurement_by_which_a_file_is_sorted_stays(order, lowest):
    table = NOISE.assign(z=np.sort(RNG.permutation(500)[:120])[::order] + lowest)
    y = 0.1 * table.z + RNG.normal(size=120)
    assert regressor(table, y).score(table, y) > 0.98


@pytest.mark.parametrize("form", [pd.DataFrame, np.array])
def test_irregular_steps_that_give_sorted_labels_away_need_the_users_word(form):
    with pytest.raises(ValueError, match=r"counts along the rows.*always_use"):
        classifier(form(NOISE.assign(z=np.cumsum(RNG.integers(1, 30, 120)))))


def test_hundreds_of_kinds_stay_with_their_rare_ones():
    kind, effects = RNG.integers(300, size=1500), RNG.normal(size=300)
    table = pd.DataFrame({"z": [f"v{own}" for own in kind], "a": RNG.normal(size=1500)})
    y = effects[kind] + RNG.normal(0, 0.3, 1500)
    model = regressor(table[:750], y[:750])
    assert model.score(table[750:], y[750:]) > 0.65
    assert set(model.columns_.categories_[0]) == set(table.z[:750])


def test_text_names_subjects_if_its_rows_stand_together_or_share_their_target():
    runs, amounts = np.arange(120) // 3, RNG.normal(size=120)
    mixed = RNG.permutation(runs)

    def is_id(codes, y, name="z", form="p{}".format):
        return name in TypeColumns().fit(NOISE.assign(**{name: [*map(form, codes)]}), y).ids_

    assert is_id(runs, amounts)
    assert is_id(mixed, amounts[mixed])
    assert is_id(mixed, mixed % 2)
    assert is_id(mixed, amounts, form=lambda code: "Ann Ma" + "y" * code)
    assert not is_id(mixed, amounts)
    assert not is_id(mixed, SORTED)
    assert not is_id(runs, amounts, "variety")


def test_a_short_word_has_no_case_but_a_formula_has():
    table = pd.DataFrame({"a": ["no", "no", "No", "nO", "yes"], "b": ["Co", "CO", *["Fe"] * 3]})
    assert TypeColumns().fit(table).categories_ == (("no", "yes"), ("CO", "Co", "Fe"))


def test_a_code_is_judged_column_by_column():
    table = NOISE.assign(income=RNG.integers(20_000, size=120), reads=0)
    table.loc[:9, "a"] = table.loc[0, "b"] = table.loc[0, "income"] = 9999
    table.loc[0, "reads"] = 99
    missing = np.isnan(TypeColumns().fit_transform(table))
    assert missing.sum(axis=0).tolist() == [10, 1, 0, 0, 0]


def test_a_negative_number_is_no_code_by_its_sign_if_it_is_real_elsewhere():
    table = NOISE.assign(high=RNG.uniform(0, 700, 120), signed=RNG.normal(0, 200, 120))
    table.loc[0, "high"] = -99
    assert np.isnan(TypeColumns().fit_transform(table)).sum() == 1
    table.loc[0, "signed"] = -99
    assert not np.isnan(TypeColumns().fit_transform(table)).any()


def test_a_code_that_is_first_seen_at_prediction_is_missing_everywhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = NOISE.assign(balance=RNG.normal(0, 5000, 120))
    regressor(table, NOISE.sum(axis=1) + table.balance / 5000).save("model.eca")
    model, new = load("model.eca"), table[:4].copy()
    new.loc[0, "a"], new.loc[1, "b"], new.loc[2, "c"] = -9999, -99.9, 99999
    new.loc[3, "balance"] = -9999
    expected = model.predict(new.mask(np.diag([True, True, True, False])))
    assert expected[3] == pytest.approx(NOISE.loc[3].sum() - 2, abs=0.2)
    assert_allclose(model.predict(new), expected)
    new.to_csv("new.csv", index=False)
    assert_allclose(predict("new.csv")["prediction"].astype(float), expected, rtol=1e-4)

    pytest.importorskip("onnxruntime")
    model.to_onnx("model.onnx")
    exported = run_onnx(Path("model.onnx").read_bytes(), new.to_numpy())[0]
    assert_allclose(exported.ravel(), expected, rtol=1e-5)


@pytest.mark.parametrize("form", [pd.DataFrame, np.array])
def test_a_first_step_learns_nothing_from_a_row_counter(form):
    table = form(NOISE.assign(z=np.arange(120)))
    model = classifier(table, first_step=StandardScaler())
    assert model.best_score_ < 0.7
    assert_array_equal(model.predict(table), model.predict(form(NOISE.assign(z=500))))
    assert np.asarray(table)[-1, -1] == 119


def test_a_first_step_still_gets_text_and_may_drop_the_counter_itself():
    table = pd.DataFrame({"no": range(120), "smiles": ["C" * (row + 1) for row in range(120)]})
    length = FunctionTransformer(lambda text: text.map(len))
    step = make_column_transformer(("drop", ["no"]), (length, ["smiles"]))
    assert classifier(table, first_step=step).best_score_ > 0.9


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("z", ["Meier", "twin of Anna Meier", "twin of Anna Meier", *["ok"] * 117]),
        ("z", [*(f"Meier number {row}" for row in range(30)), *["ok"] * 90]),
        ("notes", [*["Anna Meier refused"] * 6, *["ok"] * 57, *[None] * 57]),
    ],
)
def test_no_file_holds_a_rare_remark(name, cells, tmp_path):
    pytest.importorskip("onnx")
    model = classifier(NOISE.assign(**{name: cells}), np.arange(120) % 2)
    model.save(tmp_path / "model.eca")
    model.to_onnx(tmp_path / "model.onnx")
    with zipfile.ZipFile(tmp_path / "model.eca") as archive:
        stored = b"".join(map(archive.read, archive.namelist()))
    stored += (tmp_path / "model.onnx").read_bytes()
    assert "ok" in model.columns_.categories_[0]
    assert not any("Meier".encode(code) in stored for code in ("utf-8", "utf-32-le"))


def test_features_that_share_a_name_are_refused_in_another_order():
    table = NOISE.set_axis([*"aab"], axis="columns")
    model = classifier(table)
    assert len(model.predict(table.assign(other=1))) == 120
    for columns in [2, 1, 0], [0, 1, 1, 2]:
        with pytest.raises(ValueError, match=r"'a'\. Only their places"):
            model.predict(table.iloc[:, columns])
