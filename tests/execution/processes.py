"""Scripts and a Dask cluster as real processes, which end with the test."""

import json
import os
import subprocess
import sys
import textwrap
from contextlib import ExitStack, contextmanager, suppress

import psutil

from tests.execution.tasks import PATIENCE, ROOT, wait_until

LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


@contextmanager
def python(*arguments, output=subprocess.PIPE, **environment):
    """Python in a process group of its own, where it can import the tests' helpers."""
    with subprocess.Popen(
        [sys.executable, *map(str, arguments)],
        env=os.environ | {"PYTHONPATH": str(ROOT)} | environment,
        stdout=output,
        stderr=output,
        text=True,
        start_new_session=True,
    ) as process:
        try:
            yield process
        finally:
            if process.poll() is None:
                kill_tree(process)


def kill_tree(process):
    root = psutil.Process(process.pid)
    for member in [root, *root.children(recursive=True)]:
        with suppress(psutil.NoSuchProcess):
            member.kill()


def script(folder, source, *arguments, **environment):
    """Run source code as a file with no `__main__` guard."""
    path = folder / "script.py"
    path.write_text(textwrap.dedent(source))
    return python(path, *arguments, **environment)


def output_of(process):
    """What a process prints, given that it succeeds and has nothing to complain of."""
    output, errors = process.communicate(timeout=PATIENCE)
    assert (process.returncode, errors) == (0, "")
    return output.strip()


class Cluster(ExitStack):
    """A `dask scheduler` on loopback, to which `dask worker` processes can be added."""

    def __init__(self, folder):
        super().__init__()
        self._folder = folder
        self._log = self.enter_context((folder / "cluster.log").open("w"))
        self._dask("scheduler", "--port", 0, "--scheduler-file", folder / "scheduler.json")

    @property
    def address(self):
        file = self._folder / "scheduler.json"
        wait_until(lambda: file.exists() and file.read_text().rstrip().endswith("\n}"))
        return json.loads(file.read_text())["address"]

    def add_worker(self, *options):
        return self._dask("worker", self.address, "--nthreads", 1, *options)

    def _dask(self, *arguments):
        command = ("-m", "dask", *arguments, *LOOPBACK)
        folder = str(self._folder)
        return self.enter_context(
            python(*command, output=self._log, DASK_TEMPORARY_DIRECTORY=folder)
        )
