"""`eca fit`: its flags, its output, its warnings and its signals."""

import errno
import os
import re
import shlex
import signal
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

import pytest
from numpy.testing import assert_array_equal

from eca_core import ECAClassifier, load
from eca_core.analysis import NestedEstimate
from eca_core.cli import main
from tests.cli.commands import QUICK, fit, predict, refusal, run, study, succeed

TABLE = study(40)
SICK = (TABLE["class"] == "sick").to_numpy()
ROLES = "table.csv --target class --id sample"


@pytest.fixture(autouse=True)
def table(scratch):
    TABLE.to_csv("table.csv", index=False)


def test_the_result_goes_to_standard_output_and_progress_to_standard_error():
    result = succeed(f"fit sklearn:wine {QUICK}")
    assert result.stdout.startswith("Corrected accuracy")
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


def test_a_warning_about_the_data_is_one_line_even_in_a_nested_estimate():
    TABLE.assign(code=SICK * 3).to_csv("table.csv", index=False)
    (line,) = fit(f"{ROLES} --nested --outer-folds 2").stderr.splitlines()
    assert line.startswith("Warning: These columns give the label away: 'code'.")


def test_the_first_line_says_how_the_file_was_read():
    Path("table.csv").write_text("Study 7\n" + TABLE.to_csv(index=False, sep=";", decimal=","))
    assert succeed(f"fit {ROLES} {QUICK}").stderr.splitlines()[:2] == [
        "Read table.csv as text with semicolons; header in row 2; decimal commas.",
        "Read 40 rows, 4 features (text in 'site') and 2 classes: sick (20), well (20).",
    ]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("absent.csv --target class", "'absent.csv' does not exist"),
        ("sklearn:beer", "sklearn:wine"),
        ("table.csv", "--target"),
        ("table.csv --target clas", "Did you mean 'class'?"),
        ("table.csv --target weight", "ECARegressor, or --task regression"),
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


@pytest.mark.parametrize(
    ("limit", "stop"),
    [("--max-evaluations 1000000", signal.SIGTERM), ("--time-budget 600", signal.SIGHUP)],
)
def test_a_stop_signal_ends_the_search_and_the_model_is_written(limit, stop):
    portfolio = "--transforms identity --classifiers naive_bayes,knn"
    arguments = shlex.split(f"fit {ROLES} {portfolio} {limit} --out model.eca")
    command = [sys.executable, "-m", "eca_core.cli", *arguments]
    with subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        # Tests that run under nohup would pass on its wish to ignore SIGHUP.
        preexec_fn=lambda: signal.signal(stop, signal.SIG_DFL),
    ) as eca:
        try:
            assert any("best accuracy" in line for line in eca.stderr)
            if stop == signal.SIGHUP:  # The terminal has gone, and the whole job is told.
                eca.stderr.close()
                os.killpg(eca.pid, stop)
            else:
                eca.send_signal(stop)
            summary = eca.stdout.read()
            eca.wait(timeout=300)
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


def test_a_failed_save_costs_neither_the_model_nor_its_summary(monkeypatch, tmp_path):
    save = ECAClassifier.save

    def save_unless_full(model, path):
        if path == Path("model.eca"):
            raise OSError(errno.ENOSPC, "No space left on device")
        save(model, path)

    monkeypatch.setattr(ECAClassifier, "save", save_unless_full)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    result = run(f"fit {ROLES} {QUICK} --quiet --out model.eca")
    assert result.exit_code == 1
    assert "The best pipeline" in result.stdout
    rescued = re.search(r"No space left on device. It was saved in (.+) instead", result.stderr)
    assert len(load(rescued[1]).predict(TABLE)) == len(TABLE)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_log_on_a_full_disk_does_not_cost_the_model():
    with (
        Path("/dev/full").open("w") as log,
        redirect_stderr(log),
        pytest.raises(SystemExit) as stopped,
    ):
        main(shlex.split(f"fit {ROLES} {QUICK} --out model.eca"))
    assert not stopped.value.code
    assert load("model.eca").classes_.tolist() == ["sick", "well"]


def test_closed_pipes_cost_neither_the_model_nor_the_estimate():
    arguments = f"fit {ROLES} {QUICK} --out a.eca --nested --outer-folds 2 --nested-out b.eca"
    reading_end, writing_end = os.pipe()
    os.close(reading_end)
    with (
        os.fdopen(writing_end, "w") as out,
        os.fdopen(os.dup(writing_end), "w") as err,
        redirect_stdout(out),
        redirect_stderr(err),
        pytest.raises(SystemExit) as stopped,
    ):
        main(shlex.split(arguments))
    assert not stopped.value.code
    assert load("a.eca").classes_.tolist() == ["sick", "well"]
    assert 0 <= NestedEstimate.load("b.eca").score <= 1
