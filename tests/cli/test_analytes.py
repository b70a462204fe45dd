"""The commands, for a model of several targets."""

import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from eca_core import load, read_table
from eca_core.analysis import Evaluation, NestedEstimate
from tests.cli.commands import refusal, succeed
from tests.estimator.lab import lab, quick

pytestmark = pytest.mark.usefixtures("scratch")

X, Y = lab(24, scans=2)
Y.loc[["s0", "s1"], "protein"] = np.nan
FIT = (
    "--target oil --target protein --id sample --preprocessors standardize --transforms identity "
    "--regressors ridge --max-evaluations 1 --cv 3 --seed 0 --out model.eca"
)


def fit(flags=""):
    pd.concat([Y, X], axis=1).to_csv("lab.csv")
    return succeed(f"fit lab.csv {FIT} {flags}")


def predict(arguments):
    return pd.read_csv(io.StringIO(succeed(f"predict model.eca {arguments}").stdout), index_col=0)


def test_one_fit_gives_one_table_from_the_spectra_alone():
    assert "left out: 'water'" in fit().stderr
    X.to_csv("new.csv")
    expected = quick().fit(X, Y[["oil", "protein"]], groups=X.index)
    pd.testing.assert_frame_equal(predict("new.csv"), expected.predict_table(X))
    by_specimen = expected.predict_table(X, per_specimen=True)
    pd.testing.assert_frame_equal(predict("new.csv --per-specimen"), by_specimen)
    X.reset_index(names="tube").to_csv("tubes.csv", index=False)
    assert_allclose(predict("tubes.csv --group tube")["lower_oil"], by_specimen["lower_oil"])
    assert "--group" in refusal("predict model.eca tubes.csv --per-specimen")

    succeed("export model.eca --out coefficients.csv")
    table = pd.read_csv("coefficients.csv", index_col="feature").query("level.isna()")
    table = table[["oil", "protein"]]
    assert_allclose(X @ table.loc[X.columns] + table.loc["(intercept)"], expected.predict(X))


def test_a_sheet_gives_the_targets_and_none_of_its_other_columns():
    X.to_csv("spectra.csv")
    sheet = Y[::2].assign(oil=Y["oil"][::2].mask(Y.index[::2].isin(["s1", "s2"])))
    sheet.to_csv("sheet.csv")
    assert "left out: 's1'." in succeed(f"fit spectra.csv --labels sheet.csv {FIT}").stderr
    model = load("model.eca")
    assert [part.run_info_["rows"] for part in model.targets_.values()] == [44, 44]
    table = read_table("spectra.csv", labels="sheet.csv", target=["oil", "water"], model=model)
    assert table.columns.tolist() == [*X.columns, "oil", "water"]


def test_each_target_gets_its_own_results():
    fit("--nested --outer-folds 2 --nested-out estimate.eca")
    assert "'protein'" in NestedEstimate.load("estimate-protein.eca").summary()
    succeed("evaluate model.eca lab.csv --out test.eca --predictions rows.csv")
    assert len(Evaluation.load("test-oil.eca").predictions) == 48
    assert pd.read_csv("rows-protein.csv")["sample"].tolist() == X.index[4:].tolist()
    succeed("evaluate model.eca lab.csv --target Oil --out one.csv")
    assert Path("one.csv").exists()
    assert "no column 'water'" in refusal("evaluate model.eca lab.csv --target water")
    assert "with --target" in refusal("explain model.eca lab.csv")
    explained = succeed("explain model.eca lab.csv --target protein --row s3 --effort 0.1")
    assert "predicted protein" in explained.stdout


def test_classes_cannot_be_several():
    assert "must be amounts" in refusal(
        "fit sklearn:iris --target a --target b --task classification"
    )
