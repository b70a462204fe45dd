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
from tests.execution.processes import output_of, script
from tests.execution.tasks import MIB, PATIENCE, run

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")


@pytest.fixture(autouse=True)
def a_quiet_process(monkeypatch):
    """Whatever threads and libraries other tests have left."""
    monkeypatch.setattr(threading, "enumerate", lambda: [threading.main_thread()])
    monkeypatch.setattr(
        "eca_core.execution.forking.sys", SimpleNamespace(platform="linux", modules={})
    )


def forking_pool():
    return open_pool(None, workers=1, isolated=True, memory_limit=None, may_fork=True)


def test_the_first_worker_is_a_copy_and_its_replacement_is_not(monkeypatch):
    def is_a_copy(_):
        return hasattr(os, "marked")

    monkeypatch.setattr(os, "marked", True, raising=False)
    with forking_pool() as pool:
        assert run(pool, is_a_copy).value is True
        assert run(pool, tasks.hang, timeout=0.2).status == "timeout"
        assert run(pool, is_a_copy).value is False


def test_a_copy_runs_openmp_in_one_thread_after_its_parent_used_two():
    def cluster(_):
        KMeans(3, random_state=0).fit(load_digits().data)
        return {library["num_threads"] for library in threadpool_info()}

    with threadpool_limits(2):
        cluster(None)
        with forking_pool() as pool:
            assert run(pool, cluster, timeout=PATIENCE).value == {1}


def test_the_parent_still_gets_its_signals():
    with forking_pool():
        assert not signal.pthread_sigmask(signal.SIG_BLOCK, [])


def test_there_is_no_copy_of_a_large_or_busy_process(monkeypatch):
    assert can_fork(None)
    assert not can_fork(20 * MIB)
    monkeypatch.setattr(threading, "enumerate", lambda: [threading.Thread(daemon=False)])
    assert not can_fork(None)


PROLOGUE = """
        import os
        from eca_core.execution import open_pool

        def run(context, task):
            pool = open_pool(context, workers=1, isolated=True, memory_limit=None, may_fork=True)
            with pool:
                pool.submit(0, lambda context: (task(context), hasattr(os, "marked")), timeout=60)
                (outcome,) = pool.collect()
                print(outcome.cause or outcome.value)

        os.marked = True
"""


def test_numba_compiles_in_a_fork_unless_its_threads_have_started(tmp_path, monkeypatch):
    pytest.importorskip("numba")
    source = """
        import numba

        def compiled(_):
            return numba.njit(lambda x: x + 1)(1), numba.get_num_threads()

        run(None, compiled)
        numba.get_num_threads()
        from eca_core.execution.forking import can_fork
        print(can_fork(None))
    """
    # By default numba takes one thread for each core.
    source = "        import os; os.sched_getaffinity = lambda _: {0, 1}" + source
    monkeypatch.delenv("NUMBA_NUM_THREADS")
    with script(tmp_path, PROLOGUE + source) as process:
        assert output_of(process).splitlines() == ["((2, 1), True)", "False"]


def test_a_users_code_that_may_need_a_thread_gets_a_new_process(tmp_path):
    source = """
        import threading, time
        import numpy as np, pandas as pd
        from threadpoolctl import threadpool_limits

        def mine():
            return 1

        threadpool_limits(2)
        np.ones((500, 500)) @ np.ones((500, 500)), pd.Series(["text"])
        run(mine, lambda function: function())
        threading.Thread(target=time.sleep, args=(1000,), daemon=True).start()
        run(np.ones(1), len)
        run(mine, lambda function: function())
    """
    with script(tmp_path, PROLOGUE + source) as process:
        assert output_of(process).splitlines() == ["(1, True)", "(1, True)", "(1, False)"]
