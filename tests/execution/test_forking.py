"""Under a short budget, the first workers are copies of their parent."""

import os
import signal
import sys
import threading
from types import SimpleNamespace

import pytest
from sklearn.cluster import KMeans
from sklearn.datasets import load_digits
from threadpoolctl import threadpool_info, threadpool_limits

from eca_core.execution import open_pool
from eca_core.execution.forking import can_fork
from tests.execution import tasks
from tests.execution.tasks import MIB, PATIENCE, run

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")


@pytest.fixture(autouse=True)
def a_quiet_process(monkeypatch):
    """Whatever threads and libraries other tests have left."""
    monkeypatch.setattr(threading, "enumerate", lambda: [threading.main_thread()])
    monkeypatch.setattr(
        "eca_core.execution.forking.sys", SimpleNamespace(platform="linux", modules={})
    )


def hurried():
    return open_pool(None, workers=1, isolated=True, memory_limit=None, hurried=True)


def test_the_first_worker_is_a_copy_and_its_replacement_is_not(monkeypatch):
    def is_a_copy(_):
        return hasattr(os, "marked")

    monkeypatch.setattr(os, "marked", True, raising=False)
    with hurried() as pool:
        assert run(pool, is_a_copy).value is True
        assert run(pool, tasks.hang, timeout=0.2).status == "timeout"
        assert run(pool, is_a_copy).value is False


def test_a_copy_runs_openmp_in_one_thread_after_its_parent_used_two():
    def cluster(_):
        KMeans(3, random_state=0).fit(load_digits().data)
        return {library["num_threads"] for library in threadpool_info()}

    with threadpool_limits(2):
        cluster(None)
        with hurried() as pool:
            assert run(pool, cluster, timeout=PATIENCE).value == {1}


def test_the_parent_still_gets_its_signals():
    with hurried():
        assert not signal.pthread_sigmask(signal.SIG_BLOCK, [])


def test_there_is_no_copy_of_a_large_or_busy_process(monkeypatch):
    assert can_fork(None)
    assert not can_fork(20 * MIB)
    monkeypatch.setattr(threading, "enumerate", lambda: [threading.Thread(daemon=False)])
    assert not can_fork(None)
