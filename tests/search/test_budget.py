"""The budget, the reserve for refits and the timeouts, on simulated time."""

import math
from collections import defaultdict

import numpy as np
import pytest
from sklearn.model_selection import ShuffleSplit

from eca_core import ECAClassifier
from eca_core.interfaces import Cost
from eca_core.registry import list_plugins
from tests.search.problems import blobs, quick
from tests.search.simulation import SimulatedPool

X, y = blobs(rows=240)


def declare(monkeypatch, classifier, cost):
    (plugin,) = (p for p in list_plugins(classifier) if p.kind == "classifier")
    monkeypatch.setattr(plugin.cls, "cost", cost)


def timed(budget, **arguments):
    defaults = {"classifiers": "svm_rbf,naive_bayes", "max_evaluations": None}
    return quick(time_budget=budget, **defaults | arguments)


@pytest.mark.parametrize(("budget", "workers"), [(5, 1), (60, 1), (60, 3), (3600, 1)])
def test_a_search_uses_most_of_its_budget_and_no_more(monkeypatch, budget, workers):
    pool = SimulatedPool(
        monkeypatch, {"svm_rbf": budget / 90, "naive_bayes": budget / 150}, workers
    )
    model = timed(budget).fit(X, y)
    assert model.run_info_["stop_reason"] == "time_budget"
    assert 0.7 * budget < model.run_info_["seconds"] == pool.now <= budget + 0.5


@pytest.mark.filterwarnings("error")
def test_time_is_reserved_to_refit_the_winner_and_the_ensemble(monkeypatch):
    pool = SimulatedPool(monkeypatch, {"svm_rbf": 2.0, "naive_bayes": 2.0})
    model = timed(100).fit(X, y)
    assert max(job.end for job in pool.jobs("evaluate")) <= 100 - 3 * 2.0
    assert all(job.end <= 100.2 for job in pool.jobs("refit"))
    assert model.run_info_["winner"] == model.history_.query("status == 'ok'")["fitness"].idxmax()
    assert len(model.estimators_) > 2


@pytest.mark.filterwarnings("ignore:.*keeps failing")
@pytest.mark.parametrize(("given", "limit"), [(None, 25), (7, 7)])
def test_a_hang_costs_the_timeout_or_a_quarter_of_the_budget(monkeypatch, given, limit):
    pool = SimulatedPool(monkeypatch, {"svm_rbf": 1.0, "naive_bayes": math.inf})
    model = timed(100, candidate_timeout=given).fit(X, y)
    hang = next(job for job in pool.jobs("evaluate") if job.learner == "naive_bayes")
    assert hang.end - hang.start == pytest.approx(limit)
    assert set(model.history_.query("classifier == 'naive_bayes'")["status"]) == {"timeout"}
    assert pool.now <= 100.5


@pytest.mark.filterwarnings("ignore:.*keeps failing")
def test_a_first_candidate_that_hangs_leaves_time_for_others(monkeypatch):
    pool = SimulatedPool(monkeypatch, {"svm_rbf": math.inf, "naive_bayes": 3.0})
    model = timed(100, max_evaluations=4).fit(X, y)
    assert 35 < pool.jobs("evaluate")[0].end < 45
    assert model.best_config_["classifier"] == "naive_bayes"


def test_a_candidate_that_proves_too_slow_for_all_rows_does_not_end_the_search(monkeypatch):
    """The folds have a tenth of the rows, so they are quick where the refit is not."""
    SimulatedPool(monkeypatch, {"shrinkage_lda": 0.2, "kernel_ridge": 4.0})
    rows = np.random.default_rng(0).normal(size=(2000, 2))
    folds = ShuffleSplit(3, train_size=200, test_size=200, random_state=0)
    model = timed(100, classifiers="shrinkage_lda,kernel_ridge", cv=folds, max_evaluations=8)
    history = model.fit(rows, np.hypot(*rows.T) > 1.2).history_
    assert "all rows" in history.query("classifier == 'kernel_ridge'")["cause"].iloc[0]
    assert len(history) == 8


@pytest.mark.parametrize(("fold_seconds", "status"), [(5.0, "ok"), (8.0, "timeout")])
def test_a_named_plugin_may_have_all_the_time_that_is_left_for_its_refit(
    monkeypatch, fold_seconds, status
):
    """Its refit takes ten times a fold: over half of the budget, or over the time that is left."""
    SimulatedPool(monkeypatch, {"shrinkage_lda": 0.2, "kernel_ridge": fold_seconds})
    declare(monkeypatch, "kernel_ridge", lambda _, shape: Cost(shape.rows / 1e5, 0))
    rows = np.random.default_rng(0).normal(size=(500, 2))
    folds = ShuffleSplit(2, train_size=50, test_size=100, random_state=0)
    model = timed(100, classifiers="shrinkage_lda,kernel_ridge", cv=folds, max_evaluations=2)
    model.set_params(preprocessors="standardize", transforms="identity").fit(
        rows, np.hypot(*rows.T) > 1.2
    )
    assert model.history_["status"].tolist() == ["ok", status]
    assert (model.best_config_["classifier"] == "kernel_ridge") == (status == "ok")


@pytest.mark.parametrize("workers", [1, 3])
@pytest.mark.parametrize(
    "cost",
    [
        lambda *_: Cost(200, 0),
        lambda *_: Cost(0.01, 4e9),
        lambda self, _: Cost(200 * (getattr(self, self.path) < self.space[self.path].at(0.1)), 0),
    ],
    ids=["slow", "large", "slow at the start of its path"],
)
def test_a_costly_candidate_is_not_admitted_before_the_first_result(monkeypatch, workers, cost):
    def learners():
        SimulatedPool(monkeypatch, defaultdict(lambda: 1.0), workers)
        model = ECAClassifier(max_evaluations=3, cv=2, random_state=0).fit(X, y)
        return model.history_["classifier"].tolist()

    first, second, _ = learners()
    assert first != second
    declare(monkeypatch, second, cost)
    assert second not in learners()


def test_a_search_in_which_everything_hangs_still_ends_as_promised(monkeypatch):
    pool = SimulatedPool(monkeypatch, {"svm_rbf": math.inf})
    with pytest.raises(RuntimeError, match=r"TimeoutError|time_budget"):
        timed(20, classifiers="svm_rbf").fit(X, y)
    assert pool.now <= 20 * 1.05 + 1


def test_a_repeatable_search_does_not_depend_on_the_clock(monkeypatch):
    def history(seconds, workers):
        SimulatedPool(monkeypatch, {"svm_rbf": seconds, "naive_bayes": 1.0}, workers)
        return timed(None, max_evaluations=80).fit(X, y).history_["params"].tolist()

    assert history(1e-3, 1) == history(1e3, 4)
