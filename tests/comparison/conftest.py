import pytest

from eca_core.execution.mixed import MixedPool


@pytest.fixture
def in_process(monkeypatch):
    """Does a comparison's runs in this process, where a test can watch them."""
    monkeypatch.setattr(
        "eca_core.analysis.runs.workers.open_pool", lambda runs, **_: MixedPool(runs)
    )
