"""What a run folder keeps, and what it refuses."""

import shutil
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris
from sklearn.model_selection import KFold
from sklearn.preprocessing import StandardScaler

from eca_core import Categorical, ECAClassifier, Real, StrategySettings, Switches
from eca_core.search.presets import PRESETS
from eca_core.targets import Classes
from tests.execution.tasks import ROOT
from tests.faults.plugins import Centroid
from tests.faults.searches import X, assert_kept, assert_same, entries, search, y


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    return search(run_dir=tmp_path_factory.mktemp("unbroken")).fit(X, y)


@pytest.fixture
def journal(unbroken, tmp_path):
    """A copy of the unbroken run's journal, in `tmp_path`."""
    return shutil.copy(unbroken.run_dir / "journal.jsonl", tmp_path / "journal.jsonl")


def test_the_same_call_evaluates_nothing_again(unbroken, journal, tmp_path):
    before = journal.read_bytes()
    model = search(run_dir=tmp_path).fit(X, y)
    assert_same(model, unbroken)
    assert journal.read_bytes() == before


@pytest.mark.parametrize("share", [0, 0.001, 0.05, 0.5, 0.9999])
def test_a_journal_torn_anywhere_leads_to_the_same_model(unbroken, journal, tmp_path, share):
    torn = journal.read_bytes()[: int(share * journal.stat().st_size)]
    journal.write_bytes(torn)
    assert_same(search(run_dir=tmp_path).fit(X, y), unbroken)
    assert journal.read_bytes().startswith(torn[: torn.rfind(b"\n") + 1])
    assert [entry["number"] for entry in entries(tmp_path)] == list(range(70))


def test_candidates_that_were_running_at_the_end_are_made_up_for(unbroken, journal, tmp_path):
    header, *lines = journal.read_text().splitlines(keepends=True)
    journal.write_text("".join([header, *lines[:30], lines[33], lines[31]]))
    earlier = entries(tmp_path)
    model = search(run_dir=tmp_path).fit(X, y)
    assert_same(model, unbroken)
    assert_kept(earlier, model)


def test_a_larger_limit_continues_as_if_it_had_been_given_at_first(unbroken, tmp_path):
    search(run_dir=tmp_path, max_evaluations=25).fit(X, y)
    earlier = entries(tmp_path)
    model = search(run_dir=tmp_path).fit(X, y)
    assert_same(model, unbroken)
    assert_kept(earlier, model)


@pytest.mark.usefixtures("no_workers")
def test_a_timed_search_continues_a_journal_and_its_clock(journal, tmp_path):
    earlier = entries(tmp_path)
    model = search(run_dir=tmp_path, time_budget=3600, max_evaluations=75).fit(X, y)
    assert_kept(earlier, model)
    assert len(model.history_) == len(entries(tmp_path)) == 75
    assert model.history_["elapsed"].is_monotonic_increasing


def test_without_a_seed_the_run_goes_on_with_the_one_that_it_drew(tmp_path):
    first = search(run_dir=tmp_path, random_state=None, max_evaluations=5).fit(X, y)
    assert_same(search(run_dir=tmp_path, random_state=None, max_evaluations=5).fit(X, y), first)


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on the size of files")
def test_a_full_disk_loses_neither_the_search_nor_what_was_written(unbroken, tmp_path, monkeypatch):
    import resource

    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    room = (unbroken.run_dir / "journal.jsonl").stat().st_size // 2
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
    try:
        with pytest.warns(UserWarning, match="cannot be written") as caught:
            model = search(run_dir=tmp_path).fit(X, y)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert len(caught) == 1
    assert_same(model, unbroken)
    earlier = entries(tmp_path)
    assert_kept(earlier, model.fit(X, y))
    assert_same(model, unbroken)


@pytest.mark.parametrize(
    ("name", "arguments", "data"),
    [
        ("data (X)", {}, {"X": np.where(X.max() == X, 0, X)}),
        ("data (the labels, y)", {}, {"y": y[::-1]}),
        ("groups", {}, {"groups": np.arange(60) // 3}),
        ("seed", {"random_state": 1}, {}),
        ("preset", {"preset": "paper"}, {}),
        ("folds", {"cv": 4}, {}),
        ("folds", {"cv": KFold(3)}, {}),
        ("scorer", {"scoring": "f1_macro"}, {}),
        ("first_step", {"first_step": StandardScaler()}, {}),
        ("max_features", {"max_features": 2}, {}),
        ("switches", {"switches": Switches(early_discarding=False)}, {}),
        ("portfolio (transforms)", {"transforms": ["identity", "pca"]}, {}),
        ("portfolio (classifiers)", {"classifiers": [Centroid(norm=1)]}, {}),
        ("portfolio (classifiers)", {"classifiers": [(Centroid, {"power": Real(1, 2)})]}, {}),
    ],
)
def test_another_search_is_refused_by_name(journal, tmp_path, name, arguments, data):
    before = journal.read_bytes()
    with pytest.raises(ValueError, match="differs in its") as refusal:
        search(run_dir=tmp_path, **arguments).fit(**{"X": X, "y": y} | data)
    assert f"differs in its {name}" in str(refusal.value)
    assert journal.read_bytes() == before


def test_a_table_is_another_if_one_word_or_one_name_is(tmp_path):
    table = pd.DataFrame(X).add_prefix("x").assign(word=["a", "b", None] * 20)
    model = search(run_dir=tmp_path, max_evaluations=1).fit(table, y)
    model.fit(table.astype({"word": "category"}), y)
    for other in (table.replace("b", "c"), table.rename(columns={"x0": "first"})):
        with pytest.raises(ValueError, match=r"differs in its data \(X\)"):
            model.fit(other, y)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version":3', '"version":4', "has format 4.*Upgrade"),
        ("eca-journal", "diary", "not a journal of ECA"),
        ('"folds":[["', '"folds":[["AAAA', "Line 1 of .* is damaged"),
        ('{"number":3,', '{"num', "Line 5 of .* is damaged"),
    ],
)
def test_a_journal_that_cannot_be_read_is_named_and_left_alone(journal, old, new, message):
    journal.write_text(spoilt := journal.read_text().replace(old, new))
    with pytest.raises(ValueError, match=message):
        search(run_dir=journal.parent).fit(X, y)
    assert journal.read_text() == spoilt


class TestALaterRelease:
    def test_opens_the_sample_of_format_1(self, tmp_path):
        """The sample and this call never change. A new format gets a sample of its own."""
        shutil.copytree(ROOT / "tests/samples/run-1", tmp_path, dirs_exist_ok=True)
        earlier = entries(tmp_path)
        model, table, labels = sample_call(tmp_path)
        model.set_params(max_evaluations=len(earlier) + 3).fit(table, labels)
        assert_kept(earlier, model)
        assert len(model.history_) > len(earlier)
        assert model.score(table, labels) > 0.9

    def test_keeps_the_folds_and_the_work_of_a_preset_that_it_retuned(
        self, unbroken, journal, tmp_path, monkeypatch
    ):
        earlier, draw = entries(tmp_path), Classes.draw_folds
        strategy = StrategySettings(first_population=5, offspring=7, patience=None)
        monkeypatch.setitem(PRESETS, "auto", replace(PRESETS["auto"], strategy=strategy, grid=7))
        monkeypatch.setattr(Classes, "draw_folds", lambda *arguments: draw(*arguments)[::-1])
        for limit in (70, 80, 90):
            model = search(run_dir=tmp_path, max_evaluations=limit).fit(X, y)
            assert_kept(earlier, model)
            earlier = entries(tmp_path)
            assert len(model.history_) == len(earlier) == limit
        np.testing.assert_equal(model.folds_, unbroken.folds_)

    def test_may_give_a_plugin_another_hyperparameter_and_reorder_its_choices(
        self, tmp_path, monkeypatch
    ):
        with monkeypatch.context() as earlier_release:
            earlier_release.setattr(Centroid, "space", {"norm": Categorical([np.inf, 1])})
            first = search(run_dir=tmp_path, max_evaluations=10).fit(X, y).history_
        second = search(run_dir=tmp_path, max_evaluations=20).fit(X, y).history_
        columns = ["params", "score", "elapsed"]
        pd.testing.assert_frame_equal(second[columns][:10], first[columns])
        assert "classifier__shrink" in second["params"][19]

    def test_leaves_out_only_what_a_plugin_can_no_longer_do(self, journal, tmp_path, monkeypatch):
        usable = [entry for entry in entries(tmp_path) if entry["classifier"][1]["norm"] != 1]
        monkeypatch.setitem(Centroid.space, "norm", Categorical([2, np.inf]))
        with pytest.warns(UserWarning, match=f"{70 - len(usable)} candidates.*norm=1 of Centroid"):
            assert_kept(usable, search(run_dir=tmp_path).fit(X, y))


def sample_call(run_dir):
    table, labels = load_iris(return_X_y=True, as_frame=True)
    table["bed"] = ["north", "south", None] * 50
    model = ECAClassifier(
        transforms=["identity", "pca"],
        classifiers=["knn", ("svm_rbf", {"C": Real(0.1, 100, log=True)})],
        cv=2,
        max_evaluations=16,
        run_dir=run_dir,
        random_state=0,
    )
    return model, table, labels
