"""Tasks for the tests of pools, and ways to wait for processes."""

import ctypes
import os
import time
from contextlib import suppress
from pathlib import Path

import psutil

ROOT = Path(__file__).parents[2]
# Generous, for a loaded machine: no test waits this long unless it fails.
PATIENCE = 120
MIB = 2**20


def echo(context, value=None):
    return context, value


def pid(context):
    return os.getpid()


def throw(context, error):
    raise error


def hang(context, marker=None):
    """Sleep in C with the GIL held, so that no Python code of this process can run."""
    if marker:
        announce(marker)
    while True:
        ctypes.PyDLL(None).sleep(1000)


def segfault(context):
    ctypes.string_at(0)


def leave(context, code):
    os._exit(code)


def hoard(context, mebibytes):
    kept = [b"x" * MIB for _ in range(mebibytes)]
    time.sleep(0.2)
    return len(kept)


def meet(context, mine, other):
    """Ends only once the file `other` exists."""
    announce(mine)
    wait_until(Path(other).exists)
    return os.getpid()


def announce(marker, process=None):
    draft = Path(f"{marker}.{os.getpid()}")
    draft.write_text(str(process or os.getpid()))
    draft.replace(marker)


def announced(marker):
    """The process that has announced itself in a file, once it has."""
    wait_until(marker.exists)
    return psutil.Process(int(marker.read_text()))


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)


def is_gone(process):
    with suppress(psutil.NoSuchProcess):
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    return True


def workers_of(process=None):
    """The living worker processes below a process, this one by default."""
    found = []
    for child in (process or psutil.Process()).children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            if any("popen_loky" in word for word in child.cmdline()):
                found.append(child)
    return found


def run(pool, function, *args, timeout=None):
    pool.submit("only", function, *args, timeout=timeout)
    (outcome,) = pool.collect(PATIENCE)
    return outcome


def gather(pool, count):
    outcomes = {}
    while len(outcomes) < count:
        arrived = pool.collect(PATIENCE)
        assert arrived
        outcomes |= {outcome.key: outcome for outcome in arrived}
    return outcomes
