"""`eca explain` gives the numbers of `explain`, under the rows' names."""

from pathlib import Path

import pandas as pd
import pytest
from numpy.testing import assert_allclose

from tests.cli.commands import fit, predict, refusal, study, succeed

pytestmark = pytest.mark.usefixtures("scratch")


@pytest.fixture(autouse=True)
def model(scratch):
    study().rename(columns={"größe": "=size"}).to_csv("study.csv", index=False)
    fit("study.csv --target class --id sample --positive sick")


def test_the_files_agree_with_the_predictions():
    files = "--out why.csv --out why.eca --contributions rows.csv"
    output = succeed(f"explain model.eca study.csv --probability {files}").stdout
    assert "higher values raise sick" in output.splitlines()[1]
    importances = pd.read_csv("why.csv")
    assert list(importances) == ["feature", "group", "importance", "direction_sick"]
    assert importances["feature"][0] == "'=size"
    rows, expected = (
        pd.read_csv("rows.csv", dtype={"sample": str}),
        predict("study.csv --probabilities"),
    )
    assert list(rows["sample"]) == list(expected["sample"])
    sums = rows.loc[:, "base_value":].sum(axis=1)
    assert_allclose(sums, expected["probability_sick"].astype(float), atol=1e-6)
    succeed("report why.eca")
    assert "=size matters most" in Path("report.html").read_text("utf-8")


def test_one_row_is_explained_for_one_label():
    line = "explain model.eca study.csv --row 007 --label well --probability"
    expected = float(predict("study.csv --probabilities")["probability_well"][7])
    assert f"The row has {expected:.4g} as the probability of well" in succeed(line).stdout


def test_mistakes_are_named():
    for flags, message in {
        "--row 7": "No row is called '7'",
        "--label ill": "no class 'ill'",
        "--out why.pdf": "must end in .csv",
        "--out study.csv": "is an input",
        "--out a.csv --contributions a.csv": "the same file",
    }.items():
        assert message in refusal(f"explain model.eca study.csv {flags}")
