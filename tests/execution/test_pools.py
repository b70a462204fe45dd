"""What holds in every local pool, and what holds only in process."""

import os
import sys
import threading
from types import SimpleNamespace

import joblib
import numpy as np
import psutil
import pytest
from threadpoolctl import ThreadpoolController, threadpool_info, threadpool_limits

from eca_core import global_state
from eca_core.execution import describe_error, open_pool
from tests.execution import tasks
from tests.execution.tasks import gather, run


@pytest.fixture(scope="module", params=[False, True], ids=["in process", "isolated"])
def pool(request):
    with open_pool("context", workers=1, isolated=request.param, memory_limit="auto") as pool:
        yield pool


@pytest.fixture
def in_process():
    return open_pool(np.ones(3), workers=1, isolated=False, memory_limit=None)


def test_tasks_get_the_context_and_run_in_order(pool):
    for number in range(20):
        pool.submit(("key", number), tasks.echo, number)
    outcomes = gather(pool, 20)
    assert pool.slots == 1
    assert [(o.key, o.status, o.value, o.cause) for o in outcomes.values()] == [
        (("key", number), "ok", ("context", number), None) for number in range(20)
    ]


@pytest.mark.parametrize(
    ("error", "cause"),
    [(ValueError("a\n  b"), "ValueError: a b"), (SystemExit(2), "SystemExit: 2")],
)
def test_an_exception_costs_one_task_and_no_process(pool, error, cause):
    before = run(pool, tasks.pid).value
    outcome = run(pool, tasks.throw, error)
    assert (outcome.status, outcome.value, outcome.cause) == ("error", None, cause)
    assert run(pool, tasks.pid).value == before


def test_cancelled_tasks_are_never_collected(pool):
    for number in range(5):
        pool.submit(number, tasks.echo)
    pool.cancel()
    assert pool.collect() == []
    assert run(pool, tasks.echo, "after").value == ("context", "after")


def test_a_task_that_asks_joblib_for_workers_gets_none(pool):
    assert run(pool, lambda _: joblib.effective_n_jobs(4)).value == 1


def test_in_process_the_context_is_not_copied(in_process):
    assert run(in_process, tasks.echo).value[0] is run(in_process, tasks.echo).value[0]


def test_in_process_ctrl_c_reaches_the_caller(in_process):
    with pytest.raises(KeyboardInterrupt):
        run(in_process, tasks.throw, KeyboardInterrupt())
    assert run(in_process, tasks.echo).status == "ok"


def test_in_process_threads_are_limited_for_the_task_alone(in_process):
    def counts(_=None):
        return {library["num_threads"] for library in threadpool_info()}

    with threadpool_limits(2):
        before = counts()
        assert run(in_process, counts).value == {1}
        assert counts() == before


def test_in_process_libraries_are_scanned_only_after_an_import(in_process, monkeypatch):
    scans = []
    run(in_process, tasks.echo)
    monkeypatch.setattr(
        global_state, "ThreadpoolController", lambda: scans.append(1) or ThreadpoolController()
    )
    monkeypatch.setitem(sys.modules, "newly_imported", sys)
    for _ in range(3):
        run(in_process, tasks.echo)
    assert len(scans) == 1


def test_a_cause_is_one_short_line():
    class Mute(Exception):
        def __str__(self):
            raise TypeError

    assert describe_error(MemoryError()) == "MemoryError"
    assert describe_error(Mute()) == "Mute"
    cause = describe_error(ValueError("word\n" * 1000))
    assert cause.startswith("ValueError: word word")
    assert len(cause) <= 300


def test_only_a_long_task_leaves_this_process_and_none_overtakes_another():
    context = SimpleNamespace()
    with open_pool(context, workers=1, isolated=False, memory_limit=None) as pool:
        context.cache = threading.Lock()  # What is cached here need not reach the worker.
        for number, seconds in enumerate([0.1, 60, 0.1, 60]):
            pool.submit(number, tasks.pid, fit_seconds=seconds)
        outcomes = gather(pool, 4)
    assert list(outcomes) == [0, 1, 2, 3]
    assert [o.value == os.getpid() for o in outcomes.values()] == [True, False, True, False]
    assert not psutil.pid_exists(outcomes[1].value)


def test_a_long_task_runs_here_if_its_context_cannot_be_pickled():
    with open_pool([threading.Lock()], workers=1, isolated=False, memory_limit=None) as pool:
        pool.submit("long", tasks.pid, fit_seconds=60)
        assert gather(pool, 1)["long"].value == os.getpid()
