"""Pools on a real Dask scheduler and real Dask workers."""

import os
import re
import sys

import pytest

from eca_core.execution import open_pool
from tests.execution import tasks
from tests.execution.processes import Cluster, kill_tree, script
from tests.execution.tasks import MIB, announced, gather, is_gone, run, wait_until

distributed = pytest.importorskip("distributed")
pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the faults and signals are POSIX")


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("cluster")) as cluster:
        cluster.add_worker("--nanny")
        cluster.add_worker("--no-nanny")
        yield cluster


@pytest.fixture(scope="module")
def client(cluster):
    with distributed.Client(cluster.address, set_as_default=False) as client:
        client.wait_for_workers(2, timeout=tasks.PATIENCE)
        yield client


def on(client, context="context"):
    return open_pool(context, workers=1, isolated=False, memory_limit=200 * MIB, client=client)


def traces(client):
    """The names under which pools have left something on the cluster."""
    on_scheduler = client.run_on_scheduler(
        lambda dask_scheduler: [*dask_scheduler.plugins, *dask_scheduler.worker_plugins]
    )
    on_workers = client.run(lambda dask_worker: [*dask_worker.plugins, *dask_worker.state.tasks])
    names = [name for names in (on_scheduler, *on_workers.values()) for name in names]
    return [name for name in names if name.startswith("eca")]


def occupy(pool, folder, count):
    """Fill `count` slots with tasks that last until the file "go" exists."""
    for number in range(count):
        pool.submit(number, tasks.meet, folder / str(number), folder / "go")
    return [announced(folder / str(number)) for number in range(count)]


def test_faults_are_contained_and_spare_the_dask_workers(client):
    before = client.run(os.getpid)
    with on(client) as pool:
        assert pool.slots == 2
        pool.submit("timeout: .*0.3 s", tasks.hang, timeout=0.3)
        pool.submit("crash: .*SIGSEGV", tasks.segfault)
        pool.submit("crash: .*memory_limit of 200 MiB", tasks.hoard, 300)
        pool.submit("error: KeyError: 1", tasks.throw, KeyError(1))
        pool.submit("ok: None", tasks.echo)
        for expected, outcome in gather(pool, 5).items():
            assert re.match(expected, f"{outcome.status}: {outcome.cause}")
    assert client.run(os.getpid) == before


def test_the_context_is_loaded_once_by_each_worker(client):
    with on(client, context=[]) as pool:
        for number in range(10):
            pool.submit(number, lambda seen: seen.append(0) or (os.getpid(), len(seen)))
        counts = dict(sorted(outcome.value for outcome in gather(pool, 10).values()))
    assert sum(counts.values()) == 10


def test_cancel_frees_the_cluster_and_close_leaves_nothing(client, tmp_path):
    with on(client) as pool:
        pool.submit("hung", tasks.hang, tmp_path / "hung")
        hung = announced(tmp_path / "hung")
        pool.cancel()
        wait_until(lambda: is_gone(hung))
        workers = occupy(pool, tmp_path, 2)
        assert traces(client)
    wait_until(lambda: all(map(is_gone, workers)) and not traces(client))


@pytest.mark.parametrize("gently", [False, True], ids=["killed", "terminated"])
def test_a_late_worker_is_used_and_its_loss_loses_nothing(cluster, client, tmp_path, gently):
    with on(client) as pool:
        occupy(pool, tmp_path, 2)
        pool.submit("late", tasks.meet, tmp_path / "late", tmp_path / "go")
        late = cluster.add_worker("--no-nanny")
        wait_until(lambda: pool.collect(0.05) or (tmp_path / "late").exists())
        lost = announced(tmp_path / "late")
        assert (pool.slots, lost.ppid()) == (3, late.pid)
        if gently:
            lost.terminate()
            late.terminate()
        else:
            kill_tree(late)
        wait_until(lambda: is_gone(lost) and pool.slots == 2)
        (tmp_path / "go").touch()
        assert [outcome.status for outcome in gather(pool, 3).values()] == ["ok"] * 3


def test_the_death_of_a_client_releases_the_cluster(cluster, client, tmp_path):
    source = """
        import sys, distributed
        from eca_core.execution import open_pool
        from tests.execution import tasks

        client = distributed.Client(sys.argv[1])
        pool = open_pool(None, workers=1, isolated=True, memory_limit="auto", client=client)
        pool.submit(0, tasks.hang, sys.argv[2])
        pool.collect()
    """
    with script(tmp_path, source, cluster.address, tmp_path / "hung") as process:
        hung = announced(tmp_path / "hung")
        process.kill()
    wait_until(lambda: is_gone(hung) and not traces(client))


def test_a_context_that_the_cluster_cannot_load_is_reported(client):
    class Missing:
        def __reduce__(self):
            return __import__, ("no_such_plugin",)

    with on(client, Missing()) as pool, pytest.raises(RuntimeError, match="no_such_plugin"):
        run(pool, tasks.echo)


def test_a_client_that_closes_is_reported(cluster, client):
    with distributed.Client(cluster.address, set_as_default=False) as brief, on(brief) as pool:
        pool.submit("hung", tasks.hang)
        brief.close()
        with pytest.raises(RuntimeError, match="Dask"):
            pool.collect(tasks.PATIENCE)
    with pytest.raises(ValueError, match="must be connected"):
        on(brief)


def test_an_address_is_not_a_client(cluster):
    with pytest.raises(TypeError, match=r"Client\(address\)"):
        on(cluster.address)
