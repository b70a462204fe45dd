import gc
import os

import pytest
from hypothesis import settings
from threadpoolctl import threadpool_limits

# On matrices this small, more threads only wait for each other. This reaches the libraries that
# are yet to be loaded, here and in the processes that tests start.
os.environ |= {f"{library}_NUM_THREADS": "1" for library in ("MKL", "NUMBA", "OMP", "OPENBLAS")}

settings.register_profile("quick", max_examples=30, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


def pytest_collection_finish():
    """Spare the garbage collector from walking through all the imported libraries each time."""
    gc.freeze()


@pytest.fixture(scope="session", autouse=True)
def one_blas_thread():
    """A plugin of pytest may have loaded BLAS before this file was read."""
    with threadpool_limits(1):
        yield


@pytest.fixture
def no_workers(monkeypatch):
    """Keeps a timed search in this process, as a worker takes longer to start than it does."""
    from eca_core.execution.mixed import MixedPool

    monkeypatch.setattr("eca_core.search.run.open_pool", lambda problem, **_: MixedPool(problem))
