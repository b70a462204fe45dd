"""IDs and row counters are no features, and no file holds them."""

import zipfile

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.preprocessing import StandardScaler

from eca_core import ECAClassifier, explain, load
from eca_core.export.runtime import run_onnx
from eca_core.storage import RecipeClassifier
from eca_core.tables import DataWarning, TypeColumns

pytestmark = pytest.mark.filterwarnings("ignore::eca_core.tables.DataWarning")

RNG = np.random.default_rng(0)
ROWS = np.arange(120)
Y = ROWS // 60
TABLE = pd.DataFrame(RNG.normal(size=(120, 3)) + np.outer(Y, [2, 0, 0]), columns=[*"abc"])
SHUFFLED = RNG.permutation(120)

NAMELESS = {
    "offset": ROWS + 5001,
    "floats": ROWS + 1.0,
    "numerals": (ROWS + 1).astype(str),
    "gaps": np.cumsum(np.maximum(1, RNG.integers(1, 30, 120) - 20)),
    "descending": -ROWS,
    "shuffled": SHUFFLED,
    "shuffled with gaps": RNG.permutation(240)[:120],
    "empty cells": np.where(ROWS % 50 == 3, np.nan, ROWS),
    "starting again": ROWS % 70,
    "after a total": np.append(ROWS.sum(), ROWS[1:]),
    "subjects": ROWS // 4,
    "subjects with some visits": np.repeat(ROWS, 1 + ROWS % 4)[:120],
    "accessions": [f"GSM{number}" for number in RNG.permutation(10**5)[:120]],
    "padded": [f"{row:04}" for row in SHUFFLED],
    "subjects as text": [f"P{row // 3}" for row in SHUFFLED],
    "names, some unknown": [f"Name {row}" if row % 3 else "unknown" for row in ROWS],
}
NAMED = {
    "Unnamed: 0": SHUFFLED // 2,
    "MRN": RNG.integers(10**6, 10**7, 120),
    "PatientID": SHUFFLED // 20,
    "subject": [f"S{row}" for row in SHUFFLED // 15],
    "sample_id": ROWS // 3 + ROWS % 3 / 10,
    "Tube (no.)": ROWS + 1,
    "Name of patient": [f"Ann {'BCDEFG'[row % 6]}ay" for row in ROWS],
    "owner": [f"Ann {'BCD'[row % 3]}ay" for row in ROWS],
    "tube_id": RNG.integers(10**6, size=120),
}
MEASUREMENTS = {
    "dose": ROWS,
    "Year": 1900 + ROWS,
    "NaCl (mM)": ROWS + 1,
    "nitrogen": 5 * ROWS,
    "sorted, with ties": np.sort(RNG.integers(18, 90, 120)),
    "sorted, without ties": np.sort(RNG.lognormal(12, 1, 120)).round(),
    "replicated": ROWS // 20,
    "platelets": RNG.permutation(400_000)[:120],
    "ID1": RNG.poisson(300, 120),
    "NO": RNG.integers(150, size=120),
    "Index": np.arange(120) * 7919 % 10_007,
    "operator": ["A", "B"] * 60,
    "sample": RNG.choice(["blood", "urine"], 120),
    "site_id": RNG.integers(4, size=120),
    "taken": np.datetime64("2024-01-01") + ROWS,
}


def fit(X, groups=None, **arguments):
    portfolio = {"classifiers": "shrinkage_lda", "transforms": "identity"}
    model = ECAClassifier(**portfolio, max_evaluations=1, cv=3, random_state=0, **arguments)
    return model.fit(X, Y, groups)


@pytest.mark.parametrize("kind", NAMELESS)
def test_an_id_is_found_by_its_values(kind):
    table = TABLE.assign(z=NAMELESS[kind])
    assert_array_equal(TypeColumns().fit_transform(table), TABLE)
    assert TypeColumns().fit(table.to_numpy()).ids_ == {"x3": 3}


@pytest.mark.parametrize("name", NAMED)
def test_an_id_is_found_by_its_name(name):
    assert TypeColumns().fit(TABLE.assign(**{name: NAMED[name]})).ids_ == {name: 3}


def test_measurements_stay():
    assert TypeColumns().fit(TABLE.assign(**MEASUREMENTS)).ids_ == {}
    assert TypeColumns().fit(ROWS[:, None] + 1).ids_ == {}
    assert TypeColumns().fit(TABLE.assign(d=TABLE.a * TABLE.b).rank().assign(e=0.5)).ids_ == {}
    assert TypeColumns().fit(RNG.poisson(50, (12, 20_000))).ids_ == {}


@pytest.mark.parametrize("form", ["{}.5%", "{},25", "{}.1 kg", "13/03/19{}", "1{}/80"])
def test_measurements_as_text_are_refused_and_not_left_out(form):
    table = TABLE[:80].assign(z=[form.format(row + 10) for row in range(80)])
    with pytest.raises(ValueError, match="'z' holds text such as"):
        TypeColumns().fit(table)
    assert list(TypeColumns().fit(table.rename(columns={"z": "sample_no"})).ids_) == ["sample_no"]


@pytest.mark.parametrize("series", [10 * ROWS, np.datetime64("2024-01-01") + ROWS])
def test_a_series_that_gives_sorted_labels_away_needs_the_users_word(series):
    with pytest.raises(ValueError, match=r"'z' counts along the rows.*always_use"):
        fit(TABLE.assign(z=series))
    assert "z" in fit(TABLE.assign(z=series), always_use=["z"]).selected_features_


def test_a_copy_of_the_index_or_of_the_groups_is_an_id():
    table = TABLE.assign(z=RNG.permutation(10**6)[:120], who=[*"klmnop"] * 20)
    assert TypeColumns().fit(table).ids_ == {}
    assert list(fit(table.set_index("z", drop=False), table.who).columns_.ids_) == ["z", "who"]


def test_a_table_of_nothing_but_ids_is_refused():
    with pytest.raises(ValueError, match=r"Every column is an ID.*always_use"):
        fit(pd.DataFrame({"id": ROWS}))


def test_the_model_is_that_of_the_table_without_its_ids(tmp_path):
    table = pd.concat([pd.Series(ROWS, name="no"), TABLE], axis="columns")
    with pytest.warns(DataWarning, match="are left out: 'no'"):
        fit(table).save(tmp_path / "model.eca")
    model, expected = load(tmp_path / "model.eca"), fit(TABLE).predict_proba(TABLE)
    assert "Left out as IDs, unless always_use names them: 'no'" in model.summary()
    assert model.feature_names_in_.tolist() == ["no", *"abc"]
    for new in table, TABLE, table.to_numpy(), TABLE.to_numpy():
        assert_allclose(model.predict_proba(new), expected)
    assert_allclose(RecipeClassifier(model.recipe_).fit(table, Y).predict_proba(TABLE), expected)
    assert clone(model.columns_).fit(table[58:62]).names_ == [*"abc"]
    assert explain(model, table[:3]).contributions.columns.tolist() == [*"abc"]

    pytest.importorskip("onnxruntime")
    model.to_onnx(tmp_path / "model.onnx")
    exported = run_onnx((tmp_path / "model.onnx").read_bytes(), table.to_numpy())[-1]
    assert_allclose(exported, expected, atol=1e-6)


def test_an_id_is_used_if_the_user_asks():
    assert "no" in fit(TABLE.assign(no=ROWS), always_use=["no"]).selected_features_
    with pytest.warns(DataWarning, match="first_step gets zeros in their place: 'no'"):
        fit(TABLE.assign(no=ROWS), first_step=StandardScaler())


def test_no_file_holds_a_name_a_group_the_index_or_a_column_that_is_not_read(tmp_path):
    pytest.importorskip("onnx")
    table = TABLE.assign(
        who=[f"Secret name {row}" for row in ROWS],
        doctor=[f"Secret doctor {row % 3}" for row in ROWS],
        family=[f"Secret family {row % 12}" for row in ROWS],
    ).set_axis([f"Secret record {row}" for row in ROWS])
    model = fit(table, table.family, max_features=1, run_dir=tmp_path / "run")
    model.save(tmp_path / "model.eca")
    model.to_onnx(tmp_path / "model.onnx")
    stored = b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    with zipfile.ZipFile(tmp_path / "model.eca") as archive:
        stored += b"".join(map(archive.read, archive.namelist()))
    assert not any("Secret".encode(code) in stored for code in ("utf-8", "utf-32-le"))
