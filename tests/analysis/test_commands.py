"""`eca study` and `eca fit --nested`."""

import shlex

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from eca_core import load, nested_estimate, run_study
from eca_core.analysis import NestedEstimate, Study
from eca_core.cli import main
from tests.analysis.searches import numbered, tiny, watch_fits, without_times

X, y = numbered()
TABLE, GROUPS = pd.DataFrame(X.round(3), columns=list("abcd")), np.arange(len(y)) // 4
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
    expected = nested_estimate(tiny(), TABLE, y, GROUPS, cv=2, permutations=1)
    assert result.stdout == f"{load('m.eca').summary()}\n\n{expected.summary()}\n"
    assert NestedEstimate.load("e.eca").summary() == expected.summary()
    assert "Runs to do: 4. That will take about" in result.stderr
    fits = watch_fits(monkeypatch)
    assert expected.summary() in eca("fit", flags).stdout
    assert len(fits) == 1


@pytest.mark.parametrize(
    ("command", "flags", "message"),
    [
        ("study", "--variants no_transfrom", "Did you mean 'no_transform'"),
        ("study", "--out study.docx", "must end in .csv"),
        ("study", "--out table.csv", "is an input"),
        ("study", "--variants full --out s.png", "name a variant to compare"),
        ("fit", "--permutations 9", "need --nested"),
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
