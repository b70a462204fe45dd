"""`eca study`, `eca fit --nested` and `eca evaluate`."""

import shlex

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from eca_core import evaluate, load, nested_estimate, run_study
from eca_core.analysis import Evaluation, NestedEstimate, Study
from eca_core.cli import main
from tests.analysis.searches import numbered, tiny, watch_fits, without_times

X, y = numbered()
TABLE, GROUPS = pd.DataFrame(X.round(3), columns=list("abcd")), np.arange(len(y)) // 4
LABELS = pd.Series(y, name="label")
SEARCH = (
    "table.csv --target label --group subject --preset paper --max-evaluations 4 --cv 2 --seed 0 "
    "--preprocessors identity,standardize --transforms identity,pca --classifiers knn,naive_bayes"
)


@pytest.fixture
def eca(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    TABLE.assign(label=y, subject=[f"s{g:02}" for g in GROUPS]).to_csv("table.csv", index=False)
    return lambda command, flags: CliRunner().invoke(
        main, shlex.split(f"{command} {SEARCH} {flags}")
    )


def test_study_gives_what_the_function_gives_and_resumes(eca, tmp_path, monkeypatch):
    flags = "--variants no_transform,no_preprocessing --repeats 2 --run-dir runs"
    result = eca("study", f"{flags} --out s.eca --out s.csv --out s.md --out s.tex")
    assert result.exit_code == 0, result.stderr
    assert "[6/6] no_transform-1" in result.stderr
    saved, variants = Study.load("s.eca"), ["full", "no_preprocessing", "no_transform"]
    expected = run_study(tiny(), TABLE, y, GROUPS, variants=variants, repeats=2)
    pd.testing.assert_frame_equal(without_times(saved.runs), without_times(expected.runs))
    texts = [(tmp_path / f"s.{end}").read_text(encoding="utf-8") for end in ("csv", "md", "tex")]
    assert texts == [saved.to_csv(), saved.to_markdown(), saved.to_latex()]

    fits = watch_fits(monkeypatch)
    again = eca("study", f"{flags} --quiet --out s.svg --out s.html")
    assert (fits, again.stderr, again.stdout) == ([], "", f"{saved.summary()}\n")
    for drawn in ("s.svg", "s.html"):
        assert "no_preprocessing" in (tmp_path / drawn).read_text(encoding="utf-8")


def test_fit_adds_a_nested_estimate_and_resumes(eca, monkeypatch):
    flags = (
        "--nested --outer-folds 2 --permutations 1 --out m.eca --nested-out e.eca --run-dir runs"
    )
    result = eca("fit", flags)
    assert result.exit_code == 0, result.stderr
    expected = nested_estimate(tiny(), TABLE, LABELS, GROUPS, cv=2, permutations=1)
    assert result.stdout == f"{load('m.eca').summary()}\n\n{expected.summary()}\n"
    assert NestedEstimate.load("e.eca").summary() == expected.summary()
    assert "Runs to do: 4. That will take about" in result.stderr
    fits = watch_fits(monkeypatch)
    assert expected.summary() in eca("fit", flags).stdout
    assert len(fits) == 1


@pytest.mark.parametrize(
    "flags, features", [("", "abcd"), ("--always-use site", [*"abcd", "site"])]
)
def test_a_batch_gets_its_metrics_and_is_a_feature_only_on_request(eca, flags, features):
    sites = np.where(GROUPS % 2, "north", "south")
    pd.read_csv("table.csv").assign(site=sites).to_csv("table.csv", index=False)
    nested = "--nested --outer-folds 2 --batch site --out m.eca --nested-out e.eca"
    result = eca("fit", f"{nested} {flags}")
    assert result.exit_code == 0, result.stderr
    assert list(load("m.eca").feature_names_in_) == list(features)
    rows = NestedEstimate.load("e.eca").out_of_fold
    assert list(rows["batch"]) == list(sites[rows["row"]])


@pytest.fixture
def evaluating(tmp_path, monkeypatch):
    """`eca evaluate` on new rows, whose labels and sites are in a sheet in another order."""
    monkeypatch.chdir(tmp_path)
    tiny().fit(TABLE[24:], y[24:]).save("m.eca")
    ids = pd.Index([f"=s{row}" for row in range(24)], name="sample")
    TABLE[:24].set_axis(ids).to_csv("new.csv")
    pd.DataFrame({"label": y[:24], "site": GROUPS[:24] % 2}, ids)[::-1].to_csv("sheet.csv")
    command = "evaluate m.eca new.csv --labels sheet.csv --id sample"
    return lambda flags: CliRunner().invoke(main, shlex.split(f"{command} {flags}"))


def test_evaluate_gives_what_the_function_gives(evaluating):
    result = evaluating("--target label --batch site --out e.eca --out e.csv --predictions p.csv")
    assert result.exit_code == 0, result.stderr
    expected = evaluate(load("m.eca"), TABLE[:24], LABELS[:24], batches=GROUPS[:24] % 2)
    assert result.stdout == f"{expected.summary()}\n" == f"{Evaluation.load('e.eca').summary()}\n"
    metrics = pd.read_csv("e.csv").set_index("scope")[["value", "low", "high"]]
    np.testing.assert_allclose(metrics.loc["all"], expected.metrics)
    np.testing.assert_allclose(metrics.loc["batch"], expected.batch_metrics)
    rows = pd.read_csv("p.csv")
    assert list(rows["sample"]) == [f"'=s{row}" for row in range(24)]
    np.testing.assert_allclose(rows["probability_1"], expected.probabilities[1])
    for flags, message in {
        "": "Missing option '--target'",
        "--target label --out e.pdf": "must end in .csv",
        "--target label --out sheet.csv": "is an input",
        "--target label --out p.csv --predictions p.csv": "the same file",
    }.items():
        assert message in evaluating(flags).stderr


@pytest.mark.parametrize(
    ("command", "flags", "message"),
    [
        ("study", "--variants no_transfrom", "Did you mean 'no_transform'"),
        ("study", "--out study.docx", "must end in .csv"),
        ("study", "--out table.csv", "is an input"),
        ("study", "--variants full --out s.png", "name a variant to compare"),
        ("fit", "--permutations 9", "need --nested"),
        ("fit", "--batch a", "needs --nested"),
        ("fit", "--nested --batch label", "cannot be the target"),
        ("fit", "--nested --out m.eca --nested-out m.eca", "the same file"),
        ("fit", "--nested --nested-out absent/e.eca", "make the folder"),
    ],
)
def test_mistakes_are_named_before_any_search(eca, command, flags, message, monkeypatch):
    fits = watch_fits(monkeypatch)
    result = eca(command, flags)
    assert result.exit_code != 0
    assert message in result.stderr
    assert not fits
