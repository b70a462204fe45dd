"""The flags for amounts, for the structure of the columns, and for a positive label."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from eca_core import ECARegressor, load, read_table
from eca_core.analysis import Study
from eca_core.tables.labels import find_label
from tests.cli.commands import fit, predict, refusal, study, succeed

TABLE = study(40)
AMOUNTS = (
    "--task regression --preprocessors standardize --transforms identity --max-evaluations 1 "
    "--cv 2 --seed 0 --quiet --out model.eca"
)


@pytest.fixture(autouse=True)
def table(scratch):
    TABLE.to_csv("table.csv", index=False, sep=";", decimal=",")


def test_a_regression_is_the_one_that_python_gives_and_has_intervals():
    roles = "table.csv --target weight --id sample"
    succeed(f"fit {roles} {AMOUNTS} --regressors ridge --structure table")
    X = read_table("table.csv", target="weight", id="sample", task="regression")
    y = X.pop("weight")
    portfolio = {"preprocessors": "standardize", "transforms": "identity", "regressors": "ridge"}
    model = ECARegressor(**portfolio, max_evaluations=1, cv=2, random_state=0).fit(X, y)
    assert load("model.eca").structure == "table"
    assert predict("table.csv").columns.tolist()[1:] == ["prediction", "lower", "upper", "verdict"]
    result = predict("table.csv --interval 0.8")[["prediction", "lower", "upper"]].astype(float)
    assert_allclose(result["prediction"], model.predict(X))
    assert_allclose(result[["lower", "upper"]], model.predict_interval(X, 0.8))
    assert "Try --interval" in refusal("predict model.eca table.csv --probabilities")


def test_a_portfolio_file_may_hold_the_learners_of_both_tasks():
    Path("both.toml").write_text('version = 1\nclassifiers = ["knn"]\nregressors = ["ridge"]\n')
    assert succeed(f"fit sklearn:diabetes {AMOUNTS} --portfolio both.toml").stderr == ""
    assert load("model.eca").regressors == ["ridge"]
    assert fit("sklearn:iris --portfolio both.toml").stderr == ""
    assert "Try --probabilities" in refusal("predict model.eca sklearn:iris --interval 0.9")
    Path("old.toml").write_text('version = 1\nclassifiers = ["knn"]\n')
    warning = succeed(f"fit sklearn:diabetes {AMOUNTS} --portfolio old.toml").stderr
    assert "classifiers in old.toml have no part in regression" in warning


@pytest.mark.parametrize(("labels", "typed"), [((0, 1), "0.0"), (("sick", "well"), "Sick")])
def test_predict_follows_the_threshold_for_a_positive_label(labels, typed):
    table = TABLE.assign(**{"class": np.where(TABLE["class"] == "sick", *labels)})
    table.to_csv("table.csv", index=False)
    fit(f"table.csv --target class --id sample --positive {typed} --sensitivity 0.95")
    model = load("model.eca")
    assert model.positive_label_ == labels[0]
    result = predict("table.csv --probabilities")
    shares = result[f"probability_{labels[0]}"].astype(float)
    is_positive = result["prediction"] == str(labels[0])
    assert is_positive.equals(shares >= model.threshold_)
    assert not is_positive.equals(shares >= 0.5)


def test_a_column_of_the_sample_sheet_is_kept_in_every_pipeline():
    TABLE[["sample", "größe", "weight"]].to_csv("table.csv", index=False)
    TABLE[["sample", "site", "class"]].to_csv("sheet.csv", index=False)
    roles = "table.csv --labels sheet.csv --target class --id sample"
    fit(f"{roles} --always-use site --max-features 2 --max-evaluations 4")
    assert load("model.eca").selected_features_ == ["größe", "site"]
    assert len(predict("table.csv --labels sheet.csv")) == len(TABLE)


def test_a_study_of_amounts():
    flags = AMOUNTS.replace("model.eca", "study.eca")
    succeed(f"study sklearn:diabetes {flags} --regressors ridge --variants full --repeats 2")
    assert Study.load("study.eca").run_info["task"] == "regression"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--target weight --regressors ridge", "--regressors needs --task regression"),
        ("--target weight --task regression --positive 1", "needs --task classification"),
        ("--target class --task regression", "ECAClassifier, or --task classification"),
        ("--target größe --task regression", "missing in row 5"),
        ("--target class --positive sik", "Did you mean 'sick'?"),
        ("--target class --sensitivity 95", "--sensitivity"),
        ("--target class --specificity 1", "--specificity"),
        ("--target class --sensitivity 0.9 --specificity 0.9", "not both"),
        ("--target class --always-use wieght", "Did you mean 'weight'?"),
        ("--target class --always-use class", "no column 'class' for --always-use"),
        ("--target class --structure spectra", "'ordered'"),
    ],
)
def test_a_mistake_is_one_line(arguments, cause):
    assert cause in refusal(f"fit table.csv --quiet --max-evaluations 1 {arguments}")


@pytest.mark.parametrize(
    ("written", "classes", "label"),
    [
        ("1", [0, 1], 1),
        ("-1,0", np.array([-1, 1]), -1),
        ("1", ["01", "1"], "1"),
        ("2", ["1.0", "2.0"], "2.0"),
        ("TRUE", [False, True], True),
        ("Sick ", ["sick", "well"], "sick"),
        ("a", ["A", "a"], "a"),
        ("1.0", ["01", "1"], None),
        ("3", [0, 1], None),
    ],
)
def test_a_written_label_finds_its_class(written, classes, label):
    assert find_label(written, classes) == label
