"""Ctrl-C and kill -9, sent to scripts that have no `__main__` guard."""

import itertools
import os
import signal
import sys

import psutil
import pytest

from eca_core.search.budget.schedule import Schedule
from tests.execution.processes import script
from tests.execution.tasks import PATIENCE, is_gone, wait_until
from tests.faults.plugins import Centroid, Stalls
from tests.faults.searches import X, assert_kept, assert_same, entries, search, signed_in, y

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's parent-death signal")


def test_after_kill_9_no_worker_is_left_and_the_same_call_gives_the_same_model(tmp_path):
    source = """
        import sys
        from tests.faults.plugins import Stalls
        from tests.faults.searches import X, search, y

        search(classifiers=[Stalls], run_dir=sys.argv[1], n_jobs=2).fit(X, y)
    """
    run_dir = tmp_path / "run"
    again = search(classifiers=[Stalls], run_dir=run_dir)
    with script(tmp_path, source, run_dir, STALLS=str(tmp_path)) as process:
        hung, *_ = signed_in(tmp_path, 1)
        with pytest.raises(RuntimeError, match="Another process is running a search"):
            again.fit(X, y)
        family = psutil.Process(process.pid).children(recursive=True)
        assert hung in family
        process.kill()
        wait_until(lambda: all(map(is_gone, family)))
    earlier = entries(run_dir)
    assert_kept(earlier, again.fit(X, y))
    assert len(earlier) < len(entries(run_dir)) == 70
    assert_same(again, search(classifiers=[Stalls]).fit(X, y))


@pytest.mark.parametrize(
    "arguments",
    [
        "classifiers=[Stalls], max_evaluations=None, time_budget=3600",
        "classifiers=[Centroid, Ponders], max_evaluations=2",
    ],
    ids=["timed", "repeatable"],
)
def test_ctrl_c_ends_a_hung_worker_and_leaves_the_best_model_so_far(tmp_path, arguments):
    source = f"""
        import signal
        from tests.faults.plugins import Centroid, Ponders, Stalls
        from tests.faults.searches import X, search, y

        signal.signal(signal.SIGINT, signal.default_int_handler)
        model = search({arguments}).fit(X, y)
        print(model.run_info_["stop_reason"], model.score(X, y) > 0.8)
    """
    with script(tmp_path, source, STALLS=str(tmp_path)) as process:
        (hung,) = signed_in(tmp_path, 1)
        os.killpg(process.pid, signal.SIGINT)
        output, errors = process.communicate(timeout=PATIENCE)
    assert (process.returncode, output) == (0, "interrupted True\n")
    assert "The search was interrupted" in errors
    assert "Traceback" not in errors
    assert is_gone(hung)


@pytest.fixture
def ctrl_c_at(monkeypatch):
    """Presses Ctrl-C in this process, during the fit with a given number."""

    def arrange(moment):
        def fit(self, X, y):
            if next(fits) == moment:
                signal.raise_signal(signal.SIGINT)
            plain_fit(self, X, y)

        fits, plain_fit = itertools.count(1), Centroid._fit
        monkeypatch.setattr(Centroid, "_fit", fit)

    # A job that a shell starts in the background inherits an order to ignore the signal.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield arrange
    signal.signal(signal.SIGINT, before)


def test_ctrl_c_in_process_keeps_a_model_and_the_run_can_go_on(tmp_path, ctrl_c_at):
    ctrl_c_at(30)
    with pytest.warns(UserWarning, match="interrupted"):
        model = search(run_dir=tmp_path).fit(X, y)
    assert 0 < len(model.history_) < 30
    assert model.score(X, y) > 0.8
    assert_same(model.fit(X, y), search().fit(X, y))


def test_ctrl_c_does_not_wait_for_a_long_refit_if_a_quick_one_will_do(monkeypatch, ctrl_c_at):
    monkeypatch.setattr(Schedule, "refit_seconds", lambda self, f: 99 * (f is self._trials.leader))
    ctrl_c_at(30)
    with pytest.warns(UserWarning, match="interrupted"), pytest.warns(match="a prompt stop"):
        model = search().fit(X, y)
    assert model.run_info_["winner"] != model.history_.query("status == 'ok'")["fitness"].idxmax()


def test_ctrl_c_before_there_is_a_model_reaches_the_caller(ctrl_c_at):
    ctrl_c_at(1)
    with pytest.raises(KeyboardInterrupt):
        search().fit(X, y)
