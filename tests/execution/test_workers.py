"""Worker processes, with real faults and real signals."""

import mmap
import os
import re
import signal
import sys
import threading
import time
from importlib.util import find_spec

import psutil
import pytest
from threadpoolctl import threadpool_info

from eca_core.execution import open_pool
from tests.execution import tasks
from tests.execution.processes import output_of, python, script
from tests.execution.tasks import MIB, PATIENCE, announced, gather, is_gone, run, wait_until

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the faults and signals are POSIX")


def isolated(context=None, workers=1, memory_limit=None):
    return open_pool(context, workers=workers, isolated=True, memory_limit=memory_limit)


class OnLoad:
    """Calls a function in the process that unpickles it."""

    def __init__(self, function, *args):
        self.call = function, args

    def __reduce__(self):
        return self.call


@pytest.fixture
def pool():
    with isolated(memory_limit=200 * MIB) as pool:
        yield pool


@pytest.mark.parametrize(
    ("fault", "timeout", "status", "cause"),
    [
        ((tasks.hang,), 0.3, "timeout", "ran over 0.3 s"),
        ((tasks.segfault,), None, "crash", "killed by SIGSEGV"),
        ((tasks.leave, 7), None, "crash", "exit code 7"),
        ((tasks.hoard, 300), None, "crash", r"used [23]\d\d MiB, over its memory_limit of 200 MiB"),
    ],
    ids=["hang", "segfault", "exit", "memory"],
)
def test_a_fault_ends_one_worker_which_is_replaced(tmp_path, fault, timeout, status, cause):
    with isolated(workers=2, memory_limit=200 * MIB) as pool:
        pool.submit("neighbour", tasks.meet, tmp_path / "first", tmp_path / "second")
        neighbour = announced(tmp_path / "first")
        victim = psutil.Process(run(pool, tasks.pid).value)
        outcome = run(pool, *fault, timeout=timeout)
        assert (outcome.status, outcome.value) == (status, None)
        assert re.search(cause, outcome.cause)
        assert not victim.is_running()
        pool.submit("next", tasks.meet, tmp_path / "second", tmp_path / "first")
        outcomes = gather(pool, 2)
        assert outcomes["neighbour"].value == neighbour.pid
        assert outcomes["next"].status == "ok"


def test_address_space_is_not_counted_as_memory(pool):
    def reserve(_):
        with mmap.mmap(-1, 1024 * MIB):
            time.sleep(0.2)

    assert run(pool, reserve).status == "ok"


def test_the_memory_limit_can_be_turned_off():
    with isolated(memory_limit=None) as pool:
        assert run(pool, tasks.hoard, 300).value == 300


@pytest.mark.parametrize(
    "task",
    [
        (lambda _: threading.Lock(),),
        (tasks.echo, threading.Lock()),
        (tasks.echo, OnLoad(int, "not a number")),
    ],
    ids=["result", "argument", "argument that does not load"],
)
def test_what_cannot_travel_is_an_error_of_the_task(pool, task):
    before = run(pool, tasks.pid).value
    outcome = run(pool, *task)
    assert outcome.status == "error"
    assert re.search("cannot pickle|not a number", outcome.cause)
    assert run(pool, tasks.pid).value == before


def test_a_result_that_does_not_load_is_an_error_of_the_task(pool):
    class Unloadable:
        def __reduce__(self):
            return int, ("not a number",)

    outcome = run(pool, lambda _: Unloadable())
    assert outcome.status == "error"
    assert "not a number" in outcome.cause


def test_an_unpicklable_context_is_refused():
    with pytest.raises(TypeError, match=r"must be picklable.*lock"):
        isolated(threading.Lock())


@pytest.mark.parametrize(
    ("context", "limit", "cause"),
    [
        (OnLoad(__import__, "no_such_plugin"), None, "No module named 'no_such_plugin'"),
        (OnLoad(os._exit, 3), None, "exit code 3"),
        (None, MIB, "over its memory_limit of 1 MiB"),
    ],
    ids=["exception", "crash", "limit too low"],
)
def test_a_worker_that_cannot_start_is_reported(context, limit, cause):
    with (
        isolated(context, memory_limit=limit) as pool,
        pytest.raises(RuntimeError, match=f"could not start.*{cause}"),
    ):
        run(pool, tasks.echo)


def test_workers_load_the_context_once_in_parallel_and_unasked(tmp_path):
    def meet_the_other():
        with (tmp_path / "loads").open("a") as log:
            log.write("x")
        wait_until(lambda: (tmp_path / "loads").read_text() == "xx")
        (tmp_path / "met").touch()

    with isolated(OnLoad(meet_the_other), workers=2) as pool:
        wait_until((tmp_path / "met").exists)
        for number in range(10):
            pool.submit(number, tasks.echo)
        assert {outcome.status for outcome in gather(pool, 10).values()} == {"ok"}
    assert (tmp_path / "loads").read_text() == "xx"


def test_the_clock_of_a_task_leaves_out_the_start_of_its_worker(tmp_path, monkeypatch):
    (tmp_path / "slow_import.py").write_text("import time; time.sleep(1.1)")
    monkeypatch.syspath_prepend(tmp_path)
    with isolated(OnLoad(time.sleep, 1.1)) as pool:
        outcome = run(pool, lambda *_: None, OnLoad(__import__, "slow_import"), timeout=1)
    assert outcome.status == "ok"
    assert outcome.seconds < 1


def test_a_worker_that_died_while_idle_costs_no_task(pool):
    worker = psutil.Process(run(pool, tasks.pid).value)
    worker.kill()
    wait_until(lambda: is_gone(worker))
    assert run(pool, tasks.echo).status == "ok"


def test_cancel_ends_a_hung_task_and_the_pool_goes_on(pool, tmp_path):
    pool.submit("hung", tasks.hang, tmp_path / "hung")
    pool.submit("queued", lambda _: (tmp_path / "ran").touch())
    worker = announced(tmp_path / "hung")
    assert pool.collect(0.05) == []
    pool.cancel()
    assert run(pool, tasks.echo).key == "only"
    assert not worker.is_running()
    assert not (tmp_path / "ran").exists()


def test_a_crash_is_noticed_and_ends_what_the_task_started(pool, tmp_path):
    def fork_and_crash(_):
        tasks.announce(tmp_path / "helper", os.fork() or tasks.hang(None))
        wait_until((tmp_path / "seen").exists)
        os._exit(1)

    pool.submit("crash", fork_and_crash)
    helper = announced(tmp_path / "helper")
    (tmp_path / "seen").touch()
    assert gather(pool, 1)["crash"].status == "crash"
    wait_until(lambda: is_gone(helper))


@pytest.mark.parametrize("busy", [False, True], ids=["while starting", "while hung"])
def test_close_leaves_nothing_behind(tmp_path, busy):
    def state():
        return (
            {worker.pid for worker in tasks.workers_of()},
            {thread for thread in threading.enumerate() if thread.name.startswith("eca")},
            dict(os.environ),
            signal.getsignal(signal.SIGINT),
            signal.pthread_sigmask(signal.SIG_BLOCK, ()),
        )

    before = state()
    with isolated(workers=2) as pool:
        pool.submit("hung", tasks.hang, tmp_path / "hung")
        if busy:
            announced(tmp_path / "hung")
    assert state() == before


@pytest.mark.skipif(not (find_spec("numba") and find_spec("torch")), reason="needs the extras")
def test_workers_use_one_thread_whatever_the_environment_says(monkeypatch):
    def threads(_):
        import numba
        import torch

        libraries = [library["num_threads"] for library in threadpool_info()]
        return {numba.get_num_threads(), torch.get_num_threads(), *libraries}

    for library in ("OMP", "OPENBLAS", "MKL", "NUMBA"):
        monkeypatch.setenv(f"{library}_NUM_THREADS", "2")
    with isolated(memory_limit="auto") as pool:
        assert run(pool, threads).value == {1}


def test_classes_of_a_script_come_back_as_themselves_and_untouched(tmp_path):
    source = """
        from eca_core.execution import open_pool

        class Mine:
            def read(self):
                return setting

        def make(context, cls):
            return cls(), cls is type(context)

        setting = "sent"
        with open_pool(Mine(), workers=1, isolated=True, memory_limit=None) as pool:
            pool.submit(0, make, Mine)
            instance, same_there = pool.collect()[0].value
        setting = "changed"
        print(same_there, type(instance) is Mine, Mine().read())
    """
    with script(tmp_path, source) as process:
        assert output_of(process) == "True True changed"


@pytest.mark.parametrize(
    "number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP], ids=signal.strsignal
)
def test_a_worker_ignores_the_signals_of_its_parent_from_its_birth(number):
    others = tasks.workers_of()
    with isolated() as pool:
        pool.submit("pid", tasks.pid)
        wait_until(lambda: len(tasks.workers_of()) > len(others))
        (worker,) = set(tasks.workers_of()) - set(others)
        while not (outcomes := pool.collect(0.005)):
            worker.send_signal(number)
        worker.send_signal(number)
        assert outcomes[0].value == run(pool, tasks.pid).value == worker.pid


def test_a_worker_outlives_the_thread_that_opened_its_pool():
    opened = []

    def open_and_use():
        opened.append(pool := isolated())
        opened.append(run(pool, tasks.pid).value)

    thread = threading.Thread(target=open_and_use)
    thread.start()
    thread.join()
    pool, worker = opened
    with pool:
        assert run(pool, lambda _: time.sleep(0.1) or os.getpid()).value == worker


HANGING = """
    import pathlib, sys
    from eca_core.execution import open_pool
    from tests.execution import tasks

    pool = open_pool(None, workers=1, isolated=True, memory_limit=None, may_fork=len(sys.argv) > 3)
    pool.submit(0, tasks.hang, sys.argv[1])
    tasks.wait_until(pathlib.Path(sys.argv[2]).exists)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere the worker needs the GIL to end")
@pytest.mark.parametrize("killed", [True, False], ids=["kill -9", "exit without close"])
@pytest.mark.parametrize("hurry", [(), ("hurry",)], ids=["fresh", "forked"])
def test_nothing_outlives_the_parent(tmp_path, killed, hurry):
    (temporary := tmp_path / "temporary").mkdir()
    hung, leave = tmp_path / "hung", tmp_path / "leave"
    with script(tmp_path, HANGING, hung, leave, *hurry, TMPDIR=str(temporary)) as process:
        worker = announced(hung)
        family = psutil.Process(process.pid).children(recursive=True)
        process.kill() if killed else leave.touch()
        assert worker in family
        assert process.communicate(timeout=PATIENCE) == ("", "")
        wait_until(lambda: all(map(is_gone, family)))
    assert not list(temporary.iterdir())


def test_without_linux_a_thread_ends_the_worker_of_a_dead_parent(tmp_path):
    source = """
        import sys, time
        from eca_core.execution import child

        sys.platform = "darwin"
        child._end_with(int(sys.argv[1]))
        print(flush=True)
        time.sleep(1000)
    """
    with (
        python("-c", "import time; time.sleep(1000)") as parent,
        script(tmp_path, source, parent.pid) as worker,
    ):
        worker.stdout.readline()
        assert worker.poll() is None
        parent.kill()
        assert worker.wait(PATIENCE) == 1
