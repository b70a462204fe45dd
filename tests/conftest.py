import pytest
from hypothesis import settings
from threadpoolctl import threadpool_limits

settings.register_profile("quick", max_examples=30, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def one_blas_thread():
    """On matrices this small, more threads only wait for each other."""
    with threadpool_limits(1):
        yield
