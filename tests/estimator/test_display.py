"""What a person sees: the summary, and the progress of a search."""

import io
import sys

import pandas as pd

from tests.search.problems import blobs, quick


class Terminal(io.StringIO):
    def isatty(self):
        return True


def test_the_summary_names_every_step_and_calls_the_score_optimistic():
    model = quick().fit(*blobs())
    summary = model.summary()
    for kind in ("preprocessor", "transform", "classifier"):
        assert f"{kind:<14}{model.best_config_[kind]}" in summary
    assert f"{model.best_score_:.3f}" in summary
    assert "optimistic" in summary


def test_a_notebook_shows_column_names_as_text():
    X, y = blobs()
    model = quick(max_features=2).fit(pd.DataFrame(X).add_prefix("<img>"), y)
    page = model._repr_mimebundle_()["text/html"]
    assert "&lt;img&gt;" in page
    assert "<img>" not in page


def test_a_search_is_silent_by_default(capfd):
    quick().fit(*blobs())
    assert capfd.readouterr() == ("", "")


def test_a_log_file_gets_a_few_plain_lines(capsys, monkeypatch):
    monkeypatch.delitem(sys.modules, "ipykernel", raising=False)
    model = quick(verbose=1).fit(*blobs())
    out, log = capsys.readouterr()
    assert not out
    assert "\r" not in log
    assert "s left" in log.splitlines()[0]
    assert log.endswith(f"best accuracy {model.best_score_:.3f}\n")
    assert log.splitlines()[-1].startswith("30 candidates")


def test_a_terminal_gets_one_line_that_is_redrawn(monkeypatch):
    monkeypatch.setattr(sys, "stderr", Terminal())
    model = quick(verbose=1).fit(*blobs())
    shown = sys.stderr.getvalue()
    assert shown.count("\n") == 1
    assert shown.split("\r")[-1].startswith("100%")
    assert f"best accuracy {model.best_score_:.3f}" in shown.split("\r")[-1]


def test_a_search_needs_no_standard_error(monkeypatch):
    monkeypatch.setattr("sys.stderr", None)
    assert len(quick(max_evaluations=2).fit(*blobs()).history_) == 2
