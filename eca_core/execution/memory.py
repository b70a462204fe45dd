"""How much memory a worker may use."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal

import psutil

MemoryLimit = int | Literal["auto"] | None

# The rest is left to the driver and the system.
WORKERS_SHARE = 0.75
# Room for torch and numba, however small the data and however many the workers.
FLOOR = 2 * 2**30
COPIES_OF_CONTEXT = 4


def automatic_limit(total: int, workers: int, context_bytes: int) -> int:
    """The bytes for each of `workers` that share `total`; always less than the machine has."""
    wanted = max(WORKERS_SHARE * total / workers, FLOOR + COPIES_OF_CONTEXT * context_bytes)
    return int(min(wanted, WORKERS_SHARE * total_memory()))


def total_memory(root: Path = Path("/")) -> int:
    """The machine's memory in bytes, or the limit of this container or cluster job if lower."""
    limits = [psutil.virtual_memory().total]
    for file in _limit_files(root):
        # A group without a limit has no such file, or "max" in it.
        with suppress(OSError, ValueError):
            limits.append(int(file.read_text()))
    return min(limits)


def _limit_files(root: Path) -> Iterator[Path]:
    """Where Linux keeps the limits of this process's control group and of those above it."""
    membership = root / "proc/self/cgroup"
    for line in membership.read_text().splitlines() if membership.exists() else ():
        _, controllers, path = line.split(":", 2)
        group = Path(path.lstrip("/"))
        for level in (group, *group.parents):
            if not controllers:
                yield root / "sys/fs/cgroup" / level / "memory.max"
            elif "memory" in controllers.split(","):
                yield root / "sys/fs/cgroup/memory" / level / "memory.limit_in_bytes"
