"""`eca predict`: the types of fit, the IDs, the order of the rows, and inert text."""

import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer

from eca_core import ECAClassifier, load, read_table
from eca_core.cli.output import write_table
from tests.cli.commands import fit, predict, refusal, study, succeed
from tests.storage.test_samples import LABELS, ROWS, SAMPLES

pytestmark = pytest.mark.usefixtures("scratch")

TABLE = study()
SICK = (TABLE["class"] == "sick").to_numpy()
SHARES = ["probability_sick", "probability_well"]


def fit_on(table, flags="--id sample"):
    table.to_csv("table.csv", index=False)
    fit(f"table.csv --target class {flags}")
    return load("model.eca")


def fit_in_python(X, **arguments):
    portfolio = {"preprocessors": "identity", "transforms": "identity"}
    model = ECAClassifier(**portfolio, classifiers="naive_bayes", max_evaluations=1, **arguments)
    model.fit(X, TABLE["class"]).save("model.eca")
    return model


@pytest.mark.parametrize("name", ["new.csv", "new.xlsx", "new.parquet"])
def test_rows_keep_their_order_and_ids_and_get_the_models_answers(name):
    model = fit_on(TABLE)
    new = TABLE.drop(columns="class").assign(note="1,5").iloc[::-1, ::-1]
    {"csv": new.to_csv, "xlsx": new.to_excel, "parquet": new.to_parquet}[name[4:]](
        name, index=False
    )
    result = predict(f"{name} --probabilities")
    assert result.columns.tolist() == ["sample", "prediction", *SHARES, "verdict"]
    assert result["sample"].tolist() == new["sample"].tolist()
    assert result["prediction"].tolist() == model.predict(new).tolist()
    assert_allclose(result[SHARES].astype(float), model.predict_proba(new))


def test_without_ids_the_prediction_comes_first():
    fit("sklearn:iris")
    result = predict("sklearn:iris")
    assert result.columns.tolist() == ["prediction", "probability", "verdict"]
    assert result["prediction"][[0, 149]].tolist() == ["setosa", "virginica"]


def test_samples_in_columns_keep_their_names():
    model = fit_on(TABLE[["sample", "größe", "weight", "class"]])
    TABLE.set_index("sample")[["weight", "größe"]].T.to_csv("genes.tsv", sep="\t")
    result = predict("genes.tsv --samples-in-columns")
    assert result[["sample", "prediction"]].to_dict("list") == {
        "sample": TABLE["sample"].tolist(),
        "prediction": model.predict(TABLE).tolist(),
    }


def test_text_stays_text_in_rows_where_it_looks_like_numbers():
    fit_on(pd.DataFrame({"code": ["01", "1", "x", "1"] * 6, "class": TABLE["class"]}), "")
    Path("new.csv").write_text("code\n01\n1\n")
    assert predict("new.csv")["prediction"].tolist() == ["well", "sick"]


@pytest.mark.parametrize("mark", ["-999", "n.d."])
def test_marks_of_missing_values_are_remembered_by_the_command_and_by_python(mark):
    TABLE.to_csv("table.csv", index=False, na_rep=mark)
    fit(f"table.csv --target class --id sample --missing {mark}")
    model = load("model.eca")
    expected = model.predict_proba(TABLE)
    assert_allclose(predict("table.csv --probabilities")[SHARES].astype(float), expected)
    assert_allclose(model.predict_proba(pd.read_csv("table.csv")), expected)


def test_a_model_from_python_remembers_how_read_table_read_its_file():
    TABLE.fillna(-1).to_csv("table.csv", index=False)
    model = fit_in_python(read_table("table.csv", id="sample", missing=-1, ignore="class"))
    result = predict("table.csv --probabilities")
    assert result["sample"].tolist() == TABLE["sample"].tolist()
    assert_allclose(result[SHARES].astype(float), model.predict_proba(TABLE))


def test_grouped_digits_and_the_order_of_dates_are_remembered_unless_the_file_shows_others():
    cells = 7001 + 3000 * SICK + 37 * (np.arange(24) % 9)
    table = pd.DataFrame(
        {"cells": cells, "day": pd.Timestamp("2024-04-03"), "class": TABLE["class"]}
    )
    written = table.assign(cells=[f"{n:,}".replace(",", ".") for n in cells], day="03/04/2024")
    model = fit_on(written, "--decimal , --thousands . --date-order dmy")
    expected = model.predict_proba(table)
    table.astype({"cells": float}).to_csv("clean.csv", index=False)
    for name in "table.csv", "clean.csv":
        assert_allclose(predict(f"{name} --probabilities")[SHARES].astype(float), expected)
        assert_allclose(model.predict_proba(read_table(name, model=model)), expected)
    with pytest.warns(UserWarning, match=r"1\.234 meant 1234.*model=model"):
        model.predict(read_table("table.csv", date_order="dmy"))


def test_equal_numbers_are_equal_headers():
    spectra = TABLE[["größe", "weight", "class"]].set_axis(
        [1500.0, 1499.5, "class"], axis="columns"
    )
    model = fit_on(spectra, "")
    spectra.to_excel("new.xlsx", index=False)
    assert predict("new.xlsx")["prediction"].tolist() == model.predict(spectra).tolist()


def test_a_file_needs_only_the_columns_that_the_model_reads():
    model = fit_on(TABLE, "--id sample --max-features 1")
    (feature,) = model.selected_features_
    TABLE[["sample", feature]].to_csv("few.csv", index=False)
    others = dict.fromkeys(set(model.feature_names_in_) - {feature}, "5 %")
    TABLE.assign(**others).to_csv("spoiled.csv", index=False)
    for name in "few.csv", "spoiled.csv":
        assert predict(name)["prediction"].tolist() == model.predict(TABLE).tolist()


def test_empty_columns_and_rows_are_named():
    fit_on(TABLE)
    TABLE.assign(weight=np.nan).to_csv("column.csv", index=False)
    assert "they are empty: 'weight'" in succeed("predict model.eca column.csv").stderr
    Path("row.csv").write_text(TABLE.to_csv(index=False) + "024,,,,,\n")
    assert "mean nothing: '024'" in succeed("predict model.eca row.csv").stderr


def test_rows_unlike_the_training_rows_are_named_and_get_a_column_on_request():
    model = fit_on(TABLE)
    assert succeed("predict model.eca table.csv").stderr == ""
    new = TABLE.assign(weight=TABLE["weight"].mask(TABLE["sample"] == "007", 90_000))
    new.to_csv("new.csv", index=False)
    result = succeed("predict model.eca new.csv")
    assert result.stdout.startswith("sample,predicted_class,probability,verdict\n")
    assert result.stdout.splitlines()[8].endswith(",unlike the training samples")
    assert "1 of the 24 rows" in result.stderr
    assert ": '007'." in result.stderr
    assert_allclose(predict("new.csv --novelty")["novelty"].astype(float), model.novelty(new))


def test_a_released_model_predicts_without_novelty():
    shutil.copy(SAMPLES / "model-1.eca", "model.eca")
    ROWS.to_csv("new.csv", index=False)
    assert predict("new.csv")["prediction"].tolist() == LABELS
    assert set(predict("new.csv")["verdict"]) == {"not checked"}
    assert "Fit it again" in refusal("predict model.eca new.csv --novelty")


def test_a_model_from_python_finds_its_names_and_categories():
    X = pd.DataFrame({" region": np.where(SICK, "NA", " EU"), 7: pd.Categorical(SICK * 5)})
    model = fit_in_python(X)
    X.to_csv("new.csv", index=False)
    result = predict("new.csv --probabilities")
    assert_allclose(result[SHARES].astype(float), model.predict_proba(X), rtol=1e-9)


def test_a_first_step_sees_missing_text_as_missing():
    X = pd.DataFrame({"ward": np.where(SICK, "A", "B")})
    step = make_column_transformer((SimpleImputer(strategy="constant", fill_value="B"), ["ward"]))
    model = fit_in_python(X, first_step=step)
    Path("new.csv").write_text("ward\nNA\nB\n")
    expected = model.predict_proba(pd.DataFrame({"ward": ["B", "B"]}))
    assert_allclose(predict("new.csv --probabilities")[SHARES].astype(float), expected)


def test_a_model_without_names_says_that_it_goes_by_position():
    X = TABLE[["größe", "weight"]]
    model = fit_in_python(X.to_numpy())
    X.to_csv("new.csv", index=False)
    result = succeed("predict model.eca new.csv")
    assert "by position" in result.stderr
    assert predict("new.csv")["prediction"].tolist() == model.predict(X).tolist()


def test_an_unseen_category_gets_a_warning():
    fit_on(TABLE)
    TABLE.assign(site=["Bonn", "NA", "köln"] * 8).to_csv("new.csv", index=False)
    (warning,) = re.findall(".*not seen.*", succeed("predict model.eca new.csv").stderr)
    assert "'site'" in warning
    assert warning.endswith("count as missing: 'Bonn'.")


@pytest.mark.parametrize("labels", [("-1", "1"), ("01", "1"), ("1.0", "2.0"), ("FALSE", "TRUE")])
def test_labels_are_written_as_they_were_read(labels):
    table = pd.DataFrame({"x": SICK, "class": np.where(SICK, *labels)})
    fit_on(table, "")
    assert predict("table.csv")["prediction"].tolist() == table["class"].tolist()


def test_text_cannot_run_as_a_formula():
    ids = ["=1+1", "+A1", "-A1", "@SUM(1)", "-5", "NA"]
    table = pd.DataFrame({"=id": ids, "x": [0, 1] * 3, "class": ["=A1", "b"] * 3})
    fit_on(table, "--id =id")
    assert predict("table.csv").iloc[:, :2].to_dict("list") == {
        "'=id": ["'=1+1", "'+A1", "'-A1", "'@SUM(1)", "-5", "NA"],
        "prediction": ["'=A1", "b"] * 3,
    }


def test_out_takes_what_standard_output_would():
    fit_on(TABLE)
    assert succeed("predict model.eca table.csv --out result.csv").output == ""
    assert Path("result.csv").read_text() == succeed("predict model.eca table.csv").stdout


def test_a_mistake_is_one_line():
    fit_on(TABLE)
    TABLE.rename(columns={"weight": "mass"}).to_csv("renamed.csv", index=False)
    TABLE.assign(weight="heavy").to_csv("words.csv", index=False)
    for arguments, cause in {
        "model.eca renamed.csv": "fitted on: 'weight'. It has these others: 'class', 'mass'",
        "model.eca words.csv": "'weight' holds 'heavy' in row '000'",
        "model.eca table.csv --id name": "no column 'name' for --id",
        "model.eca table.csv --out table.csv": "is an input",
        "model.eca table.csv --out model.eca": "is an input",
        "table.csv model.eca": "table.csv",
    }.items():
        assert cause in refusal(f"predict {arguments}")


@pytest.mark.parametrize("dtype", [object, "string", "category", "large_string[pyarrow]"])
def test_text_of_any_type_stays_text_and_whole_numbers_stay_whole(dtype):
    table = pd.DataFrame({"id": pd.Series(["=1+1", "a"], dtype=dtype)})
    table["class"] = pd.Series([1, float("nan")], dtype=object)
    write_table(table, Path("out.csv"))
    assert Path("out.csv").read_bytes() == b"id,class\n'=1+1,1\na,\n"
