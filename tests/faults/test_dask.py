"""Searches on a real Dask scheduler and real Dask workers."""

import os
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.execution.processes import Cluster, kill_tree
from tests.execution.tasks import PATIENCE
from tests.faults.plugins import Centroid, Gated, Hangs, Segfaults
from tests.faults.searches import TIMEOUT, X, assert_same, search, signed_in, y

distributed = pytest.importorskip("distributed")
pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the faults are POSIX")


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("cluster")) as cluster:
        cluster.add_worker("--no-nanny")
        cluster.add_worker("--no-nanny")
        yield cluster


@pytest.fixture(scope="module")
def client(cluster):
    with distributed.Client(cluster.address, set_as_default=False) as client:
        client.wait_for_workers(2, timeout=PATIENCE)
        yield client


def test_a_hang_and_a_crash_cost_one_candidate_each_and_no_dask_worker(client):
    before = client.run(os.getpid)
    model = search(
        classifiers=[Centroid, Hangs, Segfaults],
        max_evaluations=3,
        candidate_timeout=TIMEOUT,
        client=client,
    ).fit(X, y)
    assert model.history_["status"].tolist() == ["ok", "timeout", "crash"]
    assert model.score(X, y) > 0.8
    assert client.run(os.getpid) == before


def test_with_a_worker_lost_and_one_late_the_model_is_the_local_one(cluster, client, tmp_path):
    classifiers = [Gated(folder=str(tmp_path))]
    with ThreadPoolExecutor(1) as background:
        try:
            fit = background.submit(search(classifiers=classifiers, client=client).fit, X, y)
            busy = signed_in(tmp_path, 2)
            late = cluster.add_worker("--no-nanny")
            client.wait_for_workers(3, timeout=PATIENCE)
            kill_tree(busy[0].parent())
            (tmp_path / str(busy[0].pid)).unlink()
            assert late.pid in [process.ppid() for process in signed_in(tmp_path, 2)]
        finally:
            (tmp_path / "open").touch()
        assert_same(fit.result(), search(classifiers=classifiers).fit(X, y))
