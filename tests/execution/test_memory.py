import psutil
import pytest

from eca_core.execution import memory
from eca_core.execution.memory import automatic_limit, total_memory

GIB = 2**30


@pytest.fixture
def machine(monkeypatch):
    return lambda size: monkeypatch.setattr(memory, "total_memory", lambda: size)


@pytest.mark.parametrize("workers", [1, 8])
@pytest.mark.parametrize("data", [0, GIB // 2])
def test_the_limit_stays_within_a_small_container(machine, workers, data):
    machine(GIB)
    assert automatic_limit(GIB, workers, data) == 0.75 * GIB


def test_workers_share_the_machine(machine):
    machine(64 * GIB)
    assert automatic_limit(64 * GIB, 4, 1000) == 12 * GIB


def test_many_workers_still_get_room_for_their_libraries_and_data(machine):
    machine(8 * GIB)
    assert automatic_limit(8 * GIB, 64, 0) == 2 * GIB
    assert automatic_limit(8 * GIB, 64, GIB) == 6 * GIB


@pytest.mark.parametrize(
    ("membership", "files"),
    [
        ("0::/job/step", {"job/step/memory.max": "max", "job/memory.max": "4096"}),
        ("0::/", {"memory.max": "4096"}),
        ("5:cpu:/other\n4:memory:/job", {"memory/job/memory.limit_in_bytes": "4096"}),
    ],
    ids=["limit on a parent group", "container", "version 1"],
)
def test_a_control_group_lowers_the_total(tmp_path, membership, files):
    files = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in {"proc/self/cgroup": membership, **files}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    assert total_memory(tmp_path) == 4096


def test_without_control_groups_the_total_is_the_machines(tmp_path):
    assert total_memory(tmp_path) == psutil.virtual_memory().total
