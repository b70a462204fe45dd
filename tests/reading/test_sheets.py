"""Columns of a sample sheet as features and as batches, and labelled tables for a model."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

from eca_core import load, read_table
from eca_core.cli.options.saved import ModelAndTable
from eca_core.reading import Layout
from eca_core.tables import DataWarning
from eca_core.tables.origin import groups_of
from tests.cli.commands import fit, predict, refusal

RNG = np.random.default_rng(3)
SICK = np.arange(24) % 2
IDS = [f"S{row}" for row in range(24)]
GENES = pd.DataFrame(RNG.normal(size=(24, 2)).round(3), IDS, ["g1", "g2"])
SHEET = pd.DataFrame(
    {
        "age": (RNG.normal(50, 8, 24) + 8 * SICK).round(1),
        "sex": RNG.choice(["f", "m"], 24),
        "kit": np.arange(24) // 8,
        "note": "1,5",
        "sick": SICK,
    },
    IDS,
)
COVARIATES = ["age", "sex", "kit"]
FLAGS = "--labels sheet.csv --target sick --covariate age --covariate sex --covariate kit"
WIDE = {"samples_in_columns": True, "labels": "sheet.csv", "target": "sick"}


@pytest.fixture(autouse=True)
def files(scratch):
    GENES.T.to_csv("wide.csv")
    GENES.to_csv("long.csv", index_label="sample")
    SHEET[::-1].to_csv("sheet.csv", sep=";", decimal=",", index_label="sample")


def test_covariates_are_joined_by_id_and_typed():
    table = read_table("wide.csv", **WIDE, covariates=COVARIATES, categorical="kit")
    expected = GENES.join(SHEET.drop(columns="note").astype({"kit": str}))
    assert table["kit"].dtype == "category"
    assert table.to_dict("index") == expected.to_dict("index")


@pytest.mark.parametrize("table", ["wide.csv --samples-in-columns", "long.csv --id sample"])
def test_predict_takes_covariates_from_a_sheet_or_from_the_table(table):
    fit(f"{table} {FLAGS} --categorical kit")
    model, name, merged = load("model.eca"), table.split()[0], GENES.join(SHEET[COVARIATES])
    assert model.selected_features_ == merged.columns.tolist()
    expected = model.predict_proba(merged)
    SHEET.drop(columns="sick").to_csv("new.csv", index_label="sample")
    merged.to_csv("merged.csv")
    for arguments in f"{name} --labels new.csv", "merged.csv":
        result = predict(f"{arguments} --probabilities")
        assert result.iloc[:, 0].tolist() == IDS
        assert_allclose(result.filter(like="probability").astype(float), expected)
    assert_allclose(model.predict_proba(read_table(name, model=model, labels="new.csv")), expected)
    assert "'age', 'sex', 'kit'. Pass the sheet" in refusal(f"predict model.eca {name}")


@pytest.mark.filterwarnings("error")
def test_the_sheet_and_the_table_may_share_a_workbook():
    with pd.ExcelWriter("book.xlsx") as book:
        SHEET.to_excel(book, sheet_name="samples", index_label="sample")
        GENES.to_excel(book, sheet_name="genes", index_label="sample")
    table = read_table("book.xlsx", labels="book.xlsx", id="sample", target="sick")
    assert table.columns.tolist() == ["g1", "g2", "sick"]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ["wide.csv", "long.csv"])
def test_replicates_under_one_id_are_one_group(name):
    twice = pd.concat([GENES, GENES[:2] + 1])
    (twice.T if name == "wide.csv" else twice).to_csv(name, index_label="sample")
    keywords = {"labels": "sheet.csv", "target": "sick", "id": "sample"}
    keywords |= {"samples_in_columns": name == "wide.csv"}
    assert groups_of(read_table(name, **keywords)).tolist() == twice.index.tolist()
    assert len(read_table(name, **keywords, group="sample")) == 26


def test_ids_that_repeat_and_are_too_few_for_groups_get_a_warning():
    Path("few.csv").write_text("who,x,y\na,1.5,p\nb,2.5,q\na,0.5,p\n")
    with pytest.warns(DataWarning, match="names several samples: 'a'. Replicates"):
        read_table("few.csv", id="who", target="y")


def test_an_unknown_covariate_is_refused_and_one_in_both_files_is_named():
    with pytest.raises(ValueError, match=r"no column 'aeg'.*Did you mean 'age'"):
        read_table("wide.csv", **WIDE, covariates="aeg")
    GENES.assign(age=0).T.to_csv("wide.csv")
    with pytest.warns(DataWarning, match="sheet.csv's are used: 'age'"):
        assert read_table("wide.csv", **WIDE, covariates="age")["age"].equals(SHEET["age"])


@pytest.mark.filterwarnings("error")
def test_a_batch_that_is_no_feature_gets_a_warning_as_the_files_are_read():
    order = (SICK + RNG.random(24)).argsort().argsort()
    batches = {"Plate": np.where(SICK, "A", "B"), "lane": SHEET["kit"], "run order": order}
    SHEET.assign(**batches).to_csv("sheet.csv")
    with pytest.warns(DataWarning, match="predict the target: 'Plate', 'run order'. A model"):
        assert read_table("wide.csv", **WIDE).columns.tolist() == ["g1", "g2", "sick"]
    GENES.assign(sick=SICK, Plate=batches["Plate"]).to_csv("long.csv")
    with pytest.warns(DataWarning, match="predict the target: 'Plate'. A model"):
        assert "Plate" not in read_table("long.csv", target="sick", ignore="plate")


def test_a_labelled_table_for_a_model_gets_the_models_labels():
    fit("wide.csv --samples-in-columns --labels sheet.csv --target sick")
    model = load("model.eca")
    SHEET.assign(sick=SICK.astype(float)).to_csv("sheet.csv")
    table = read_table("wide.csv", model=model, labels="sheet.csv", target="sick", group="kit")
    assert table["sick"].dtype == model.classes_.dtype
    assert table["sick"].tolist() == SICK.tolist()

    paths = Path("model.eca"), Path("wide.csv")
    given = ModelAndTable(*paths, None, (), Path("sheet.csv"), (), Layout(), Layout())
    rows = given.read(model, "sick", "kit", extra=["sex"])
    assert_frame_equal(rows.X, GENES, check_names=False)
    assert rows.y.equals(table["sick"])
    assert rows.groups.astype(int).equals(SHEET["kit"])
    assert rows.extra["sex"].tolist() == SHEET["sex"].tolist()


def test_a_subject_that_repeats_is_one_group():
    rows = np.arange(40)
    table = pd.DataFrame({"tube": rows + 100, "patient": rows % 10, "x": rows / 7, "y": rows % 2})
    table.to_csv("both.csv", index=False)
    table[["tube", "x"]].to_csv("tubes.csv", index=False)
    table.drop(columns="x").to_csv("patients.csv", index=False)
    for read in (
        read_table("both.csv", id="patient", target="y"),
        read_table("tubes.csv", id="tube", labels="patients.csv", target="y"),
    ):
        assert groups_of(read).tolist() == list(map(str, rows % 10))
