"""A comparison survives its contenders, resumes, and is the same wherever it runs."""

import os
import subprocess
import sys
import time
from pathlib import Path
from types import ModuleType

import pandas as pd
import pytest
from sklearn.naive_bayes import GaussianNB

from eca_core import compare
from eca_core.analysis import Comparison
from eca_core.analysis.comparison.fingerprints import code_digest
from tests.analysis.searches import watch_fits
from tests.comparison.made import blobs, search, untimed

X, y = blobs()

SOURCE = """
from sklearn.preprocessing import StandardScaler

SETTINGS = {"power": 1}

def stretch(X):
    return X ** SETTINGS["power"] * 2

class Base(StandardScaler):
    shift = 0

class Mine(Base):
    def transform(self, X, gain=1):
        return stretch(super().transform(X)) + self.shift
"""

KILLED = """
import os, signal, sys
from sklearn.decomposition import PCA
from eca_core import compare
from tests.comparison.made import blobs, search

class Mine(PCA):
    def fit(self, X, y=None):
        # In the second table's search, after its first candidate.
        if len(X) == 15 and os.path.exists("armed"):
            with open("armed", "a") as file:
                file.write("x")
            if os.path.getsize("armed") == 3:
                os.kill(int(os.environ["DRIVER"]), signal.SIGKILL)
        return super().fit(X)

os.environ["DRIVER"] = str(os.getpid())
for folder in sys.argv[1:]:
    own = search(run_dir=folder, max_evaluations=4, n_jobs=1 if folder == "killed" else 2)
    tables = {"a": blobs(), "b": blobs(1, rows=60)}
    compare(own, tables, transforms=[Mine], repeats=1).save(f"{folder}.eca")
"""


def mine(source=SOURCE):
    """As a notebook defines it."""
    module = ModuleType("__main__")
    exec(source, vars(module))
    return module.Mine


@pytest.mark.parametrize(
    "edit", [('"power": 1', '"power": 3'), ("* 2", "* 3"), ("shift = 0", "shift = 1"), ("=1", "=2")]
)
def test_any_edit_that_a_contender_reaches_changes_its_digest(edit):
    assert code_digest(mine()()) != code_digest(mine(SOURCE.replace(*edit))())


def test_an_edit_that_it_does_not_reach_changes_nothing():
    assert code_digest(mine()()) == code_digest(mine(f"class Other: pass\n\n{SOURCE}")())


def test_an_edit_in_an_imported_file_changes_the_digest(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    source, digests = (
        SOURCE.replace("    return X **", "    import my_maths\n    return X **"),
        set(),
    )
    for text in ("a = 1", "a = 2"):
        (tmp_path / "my_maths.py").write_text(text)
        digests.add(code_digest(mine(source)()))
    assert len(digests) == 2


def test_only_what_is_new_or_changed_is_run(in_process, tmp_path, monkeypatch, capsys):
    fits = watch_fits(monkeypatch)

    def searches(tables, transforms, **settings):
        fits.clear()
        own = search(run_dir=tmp_path, max_evaluations=1, random_state=None, **settings)
        compare(own, tables, transforms=transforms, repeats=1)
        return len(fits)

    one, two = {"a": (X, y)}, {"a": (X, y), "b": blobs(1)}
    assert searches(one, [mine()]) == 2
    assert "[1/2] Mine on a, repeat 0: test score" in capsys.readouterr().err
    assert searches(one, [mine()]) == 0
    assert searches(one, ["pca", mine()]) == 1
    assert searches(two, [mine()]) == 2
    assert searches(one, [mine(SOURCE.replace("* 2", "* 3"))]) == 1
    assert searches(one, {"pca": "pca(n_components=1)"}) == 1
    assert searches({"a": (X + 1, y)}, ["pca"]) == 2
    assert searches(one, ["pca"], classifiers="naive_bayes") == 2


class Crashing(GaussianNB):
    def fit(self, X, y):
        os._exit(7)


class Hanging(GaussianNB):
    def fit(self, X, y):
        time.sleep(600)


def test_a_crash_or_a_hang_costs_one_run_until_the_limit_changes(tmp_path, capsys):
    own = search(run_dir=tmp_path, n_jobs=2)
    runs = compare(own, (X, y), estimators=[Crashing, Hanging], repeats=1, timeout=1).runs
    assert runs["status"].tolist() == ["crash", "timeout"]
    compare(own, (X, y), estimators=[Crashing, Hanging], repeats=1, timeout=1)
    assert "Runs to do: 0" in capsys.readouterr().err
    runs = compare(own, (X, y), estimators=[Hanging, GaussianNB], repeats=1, timeout=1.1).runs
    assert runs["cause"][0] == "TimeoutError: ran over 1.1 s"


def test_a_killed_comparison_resumes_to_what_two_workers_give(tmp_path):
    def run(*folders):
        environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[2])}
        command = [sys.executable, "-c", KILLED, *folders]
        return subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True
        )

    (tmp_path / "armed").touch()
    assert run("killed").returncode == -9
    assert list(tmp_path.glob("killed/unfinished/*/journal.jsonl"))
    (tmp_path / "armed").unlink()
    assert "Runs to do: 2 (2 more are already done)" in run("killed", "unbroken").stderr
    resumed, unbroken = (Comparison.load(tmp_path / f"{own}.eca") for own in ("killed", "unbroken"))
    pd.testing.assert_frame_equal(untimed(resumed), untimed(unbroken))
    pd.testing.assert_frame_equal(resumed.embeddings, unbroken.embeddings)


def test_a_cluster_runs_a_notebooks_contender(request):
    distributed = pytest.importorskip("distributed")
    local = {"processes": False, "threads_per_worker": 1, "dashboard_address": None}
    with distributed.Client(n_workers=1, **local) as client:
        there = compare(search(client=client), (X, y), transforms=[mine()], repeats=1)
    request.getfixturevalue("in_process")
    here = compare(search(), (X, y), transforms=[mine()], repeats=1)
    assert not here.table["failures"].any()
    pd.testing.assert_frame_equal(untimed(there), untimed(here))
