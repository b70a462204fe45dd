"""Tables of any field that lack a header, hold totals or annotations, or went through R."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from eca_core import ECAClassifier, load, read_table
from eca_core.tables import DataWarning
from eca_core.tables.names import match_ids
from tests.cli.commands import fit, predict
from tests.reading.files import write

pytestmark = pytest.mark.usefixtures("scratch")

RNG = np.random.default_rng(5)
IDS = [f"{number}-b" for number in range(1, 13)]
KIND = np.array(["low", "high"] * 6)
VALUES = pd.DataFrame(RNG.normal(20, 3, (12, 4)).round(2), IDS, ["w", "x", "y", "z"])
VALUES.loc[KIND == "high", "w"] += 30
GENES = pd.DataFrame(
    RNG.lognormal(np.linspace(1, 7, 30)[:, None], 0.2, (30, 12)).round(2),
    [f"g{number}" for number in range(30)],
    IDS,
)
GENES.iloc[5:9, 1::2] *= 4


def write_sheet(rows=12):
    pd.Series(KIND, IDS, name="kind")[:rows].to_csv("sheet.csv")


@pytest.mark.parametrize("table", [VALUES, VALUES.assign(kind=KIND)], ids=["numbers", "labels"])
@pytest.mark.parametrize("index", [False, True])
def test_a_file_without_a_header_is_refused(table, index):
    table.to_csv("table.csv", header=False, index=index)
    with pytest.raises(ValueError, match=r"lacks a header.*--header-row 1"):
        read_table("table.csv")
    assert len(read_table("table.csv", header_row=1)) == 11


@pytest.mark.parametrize(
    "header",
    [[0, 1, 2, 3], [18, 19.5, 21, 22.5], [1450.2, 900, 1730.9, 2100], [20, 17, 25, "kind"]],
)
def test_numbers_may_be_a_header(header):
    table = VALUES.assign(z=KIND) if "kind" in header else VALUES
    table.to_csv("table.csv", header=header, index=False)
    assert len(read_table("table.csv")) == 12


@pytest.mark.parametrize("header", [False, [400, 410, 420, 430]])
def test_a_model_without_names_predicts_every_row(header):
    model = ECAClassifier(transforms="identity", classifiers="naive_bayes", max_evaluations=1, cv=2)
    model.fit(VALUES.to_numpy(), KIND).save("model.eca")
    for rows in 3, 12:
        VALUES[:rows].to_csv("new.csv", header=header, index=False)
        assert predict("new.csv")["prediction"].tolist() == KIND[:rows].tolist()


@pytest.mark.parametrize("position", [0, 5, 12])
@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_totals_are_left_out_wherever_they_stand_and_a_sample_called_max_stays(position, suffix):
    samples = VALUES.rename({"12-b": "Max"})
    total = samples.sum().to_frame("alle").T
    table = pd.concat([samples[:position], total, samples[position:]]).rename_axis("id")
    getattr(table, f"to_{suffix}")(f"table.{suffix}")
    with pytest.warns(DataWarning, match="totals"):
        found = read_table(f"table.{suffix}", id="id")
    assert found.index.tolist() == samples.index.tolist()


def test_a_word_for_totals_in_a_column_of_numbers_is_not_refused():
    table = VALUES.assign(w=VALUES["w"].astype(object))
    table.loc["sum"] = ["Sum", *VALUES.sum()[1:]]
    table.to_csv("table.csv", index=False)
    with pytest.warns(DataWarning, match="row 14: Sum"):
        assert_allclose(read_table("table.csv"), VALUES)


@pytest.mark.filterwarnings("ignore::eca_core.tables.DataWarning")
def test_annotations_and_totals_get_no_prediction_but_an_unlabelled_sample_does():
    write_sheet(rows=10)
    genes = GENES.rename(columns={"12-b": "pool"}).assign(tm=RNG.uniform(55, 65, 30).round(1))
    genes.to_csv("genes.csv")
    fit("genes.csv --labels sheet.csv --target kind --max-features 1")
    assert load("model.eca").columns_.origin_["annotations"] == ["tm"]
    genes = genes.assign(all=GENES.sum(axis=1), Length=range(900, 930))
    genes.to_csv("new.csv")
    assert predict("new.csv")["id"].tolist() == [*IDS[:11], "pool"]


def test_totals_under_the_features_are_no_feature():
    pd.concat([GENES, GENES.sum().to_frame("depth").T]).to_csv("genes.csv")
    with pytest.warns(DataWarning, match="totals.*'depth'"):
        assert_allclose(read_table("genes.csv", samples_in_columns=True), GENES.T)


def test_row_numbers_before_the_names_are_passed_over():
    numbered = GENES.reset_index(names="symbol").set_axis(RNG.permutation(30) * 7 + 1)
    numbered.to_csv("genes.csv")
    table = read_table("genes.csv", samples_in_columns=True)
    assert table.columns.tolist() == GENES.index.tolist()
    assert table.index.tolist() == IDS


def test_ids_that_r_changed_are_joined(capsys):
    write_sheet()
    GENES.set_axis([f"X{number}.b" for number in range(1, 13)], axis=1).to_csv("genes.csv")
    table = read_table(Path("genes.csv"), labels="sheet.csv", target="kind", verbose=True)
    assert table["kind"].to_dict() == dict(zip(IDS, KIND, strict=True))
    assert "12 IDs that R changed, such as 'X1.b' for '1-b'" in capsys.readouterr().err


def test_a_name_that_r_may_have_made_of_two_is_not_joined():
    assert match_ids(["CD4.", "a.b", "x+"], ["CD4+", "CD4-", "a b", "x-"]) == {"a.b": "a b"}


def test_features_that_r_changed_are_found():
    VALUES.set_axis(["HLA-A", "5 HT", "y", "z"], axis=1).assign(kind=KIND).to_csv("table.csv")
    fit("table.csv --target kind")
    write("new.csv", VALUES.to_csv(header=["HLA.A", "X5.HT", "y", "z"]))
    assert_array_equal(read_table("new.csv", model=load("model.eca")), VALUES)


def test_counts_with_points_between_thousands_are_not_taken_for_fractions():
    counts = GENES.mul(3).astype(int)
    counts.map(lambda count: f"{count:_}".replace("_", ".")).to_csv("genes.csv", sep=";")
    with pytest.raises(ValueError, match=r"pass --thousands '\.'"):
        read_table("genes.csv", samples_in_columns=True)
    assert_array_equal(read_table("genes.csv", samples_in_columns=True, thousands="."), counts.T)


def test_a_sample_is_never_taken_for_the_names_of_the_features():
    write_sheet()
    GENES.assign(gene=GENES.index).to_csv("genes.csv", index=False)
    assert_allclose(read_table("genes.csv", labels="sheet.csv"), GENES.T)
    GENES.to_csv("genes.csv", index=False)
    with pytest.raises(ValueError, match="no column names its features"):
        read_table("genes.csv", labels="sheet.csv")


def test_many_last_samples_with_few_cells_are_no_footer():
    table = pd.DataFrame(RNG.normal(size=(80, 6)), columns=list("abcdef"))
    table.iloc[40:, 1:] = np.nan
    table.assign(sex=["m", "f"] * 40).to_csv("table.csv", index=False)
    assert len(read_table("table.csv")) == 80
