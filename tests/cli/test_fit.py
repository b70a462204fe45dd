"""`eca fit`: its flags, its output, its warnings and its signals."""

import shlex
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from eca_core import ECAClassifier, load
from tests.cli.commands import QUICK, fit, predict, refusal, run, study, succeed

TABLE = study(40)
SICK = (TABLE["class"] == "sick").to_numpy()
NOISE = np.random.default_rng(1).normal(size=len(TABLE))
ROLES = "table.csv --target class --id sample"


@pytest.fixture(autouse=True)
def table(scratch):
    TABLE.to_csv("table.csv", index=False)


def test_the_result_goes_to_standard_output_and_progress_to_standard_error():
    result = succeed(f"fit sklearn:wine {QUICK}")
    assert result.stdout.startswith("The best pipeline")
    assert all(words in result.stdout for words in ("all 13", "naive_bayes", "optimistic"))
    read, *_, progress, note = result.stderr.splitlines()
    assert read == (
        "Read 178 rows, 13 features and 3 classes: class_0 (59), class_1 (71), class_2 (48)."
    )
    assert "best accuracy" in progress
    assert "--out" in note


def test_the_model_is_the_one_that_python_gives():
    assert fit(f"{ROLES} --max-evaluations 6 --scoring f1_macro --max-features 3").stderr == ""
    X = TABLE.drop(columns=["sample", "class"])
    model = ECAClassifier(
        preprocessors="standardize",
        transforms="identity",
        classifiers="naive_bayes",
        scoring="f1_macro",
        cv=2,
        max_evaluations=6,
        max_features=3,
        random_state=0,
    ).fit(X, TABLE["class"])
    saved = load("model.eca")
    assert_array_equal(saved.history_["score"], model.history_["score"])
    assert_array_equal(saved.predict_proba(X), model.predict_proba(X))


def test_groups_ids_and_ignored_columns_are_no_features():
    fit(f"{ROLES} --group site --ignore weight")
    model = load("model.eca")
    assert model.feature_names_in_.tolist() == ["größe", "smoker"]
    for train, validation in model.folds_:
        assert set(TABLE["site"][train]).isdisjoint(TABLE["site"][validation])


@pytest.mark.parametrize(
    ("name", "column", "warning"),
    [
        ("name", [f"P{row}" for row in range(40)], "look like IDs"),
        ("row", NOISE.argsort(), "look like IDs"),
        ("record", 1000 + 7 * np.arange(40), "look like IDs"),
        ("patient_id", np.arange(40) // 4, "look like IDs"),
        ("code", SICK * 3, "give the label away"),
        ("ward", np.where(SICK, np.where(NOISE > 0, "A", "B"), "C"), "give the label away"),
        ("dose", np.where(SICK, NOISE, np.nan), "give the label away"),
        ("bill", SICK + NOISE / 100, "give the label away"),
        ("mass", [f"{number:.2f} kg" for number in NOISE], "read as categories"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_suspect_column_gets_one_warning(name, column, warning):
    TABLE.assign(**{name: column}).to_csv("table.csv", index=False)
    (line,) = (line for line in fit(ROLES).stderr.splitlines() if warning in line)
    assert line.startswith("Warning: ")
    assert f": {name!r}." in line


def test_ordinary_columns_get_no_warning():
    ordinary = {
        "fluid": (NOISE * 1000).round(),
        "day": np.datetime64("2024-01-01") + np.arange(40),
        "length": 9 * SICK + NOISE,
        "width": 9 * SICK - NOISE,
    }
    TABLE.assign(**ordinary).to_csv("table.csv", index=False)
    assert fit(ROLES).stderr == ""


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("absent.csv --target class", "'absent.csv' does not exist"),
        ("sklearn:beer", "sklearn:wine"),
        ("table.csv", "--target"),
        ("table.csv --target Class", "Did you mean 'class'?"),
        ("table.csv --target weight", "continuous"),
        ("table.csv --target sample", "like an ID"),
        (f"{ROLES} --group class", "cannot be --group"),
        (f"{ROLES} --group ward", "no column 'ward' for --group"),
        (f"{ROLES} --group größe", "group is missing in row 5"),
        (f"{ROLES} --group site --cv 4", "fewer than the 4 folds"),
        (f"{ROLES} --ignore wieght", "Did you mean 'weight'?"),
        (f"{ROLES} --scoring acuracy", "Did you mean 'accuracy'?"),
        (f"{ROLES} --classifiers svm_rfb", "svm_rbf"),
        (f"{ROLES} --time-budget 0", "--time-budget"),
        (f"{ROLES} --budget 5", "--budget"),
        (f"{ROLES} --out absent/model.eca", "make the folder"),
    ],
)
def test_a_mistake_is_one_line(arguments, cause):
    assert cause in refusal(f"fit {QUICK} --quiet {arguments}")


def test_an_unknown_command_is_one_line():
    assert "Choose from fit, predict" in refusal("train")


def test_a_traceback_is_there_for_the_asking():
    with pytest.raises(ValueError, match="no column 'ward'"):
        run("--traceback fit table.csv --target ward")


def test_no_input_is_overwritten_under_any_name():
    Path("link.csv").symlink_to("table.csv")
    TABLE.to_csv("sheet.csv", index=False)
    for out in "table.csv", "link.csv", "./sheet.csv":
        assert "is an input" in refusal(f"fit {ROLES} --labels sheet.csv {QUICK} --out {out}")
        assert Path(out).read_text() == TABLE.to_csv(index=False)


@pytest.mark.parametrize("limit", ["--max-evaluations 1000000", "--time-budget 600"])
def test_sigterm_ends_the_search_and_the_model_is_written(limit):
    portfolio = "--transforms identity --classifiers naive_bayes,knn"
    arguments = shlex.split(f"fit {ROLES} {portfolio} {limit} --out model.eca")
    command = [sys.executable, "-m", "eca_core.cli", *arguments]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as eca:
        try:
            assert any("best accuracy" in line for line in eca.stderr)
            eca.send_signal(signal.SIGTERM)
            summary, _ = eca.communicate(timeout=300)
        finally:
            eca.kill()
    assert eca.returncode == 0
    assert "interrupted" in summary
    assert load("model.eca").run_info_["stop_reason"] == "interrupted"
    assert len(predict("table.csv")) == len(TABLE)


def test_a_second_sigterm_does_not_cost_the_model(monkeypatch):
    search, before = ECAClassifier.fit, signal.getsignal(signal.SIGTERM)

    def search_between_signals(*arguments, **named):
        with pytest.raises(KeyboardInterrupt):
            signal.raise_signal(signal.SIGTERM)
        signal.raise_signal(signal.SIGTERM)
        return search(*arguments, **named)

    monkeypatch.setattr(ECAClassifier, "fit", search_between_signals)
    fit(ROLES)
    assert load("model.eca").classes_.tolist() == ["sick", "well"]
    assert signal.getsignal(signal.SIGTERM) == before
