"""Every bundled plugin keeps the contract."""

import pytest

from eca_core.registry import describe, list_plugins
from eca_core.testing import check_plugin

BUNDLED = [info for info in list_plugins() if info.distribution == "eca-automl"]

# These repeat one step, and at full length would take most of the test run. `eca check` has no cap.
SHORTER = {"n_estimators": 2, "n_epochs": 2}


@pytest.mark.parametrize("info", BUNDLED, ids=lambda info: f"{info.kind}-{info.name}")
def test_keeps_the_contract(info):
    assert info.available, info.reason
    plugin = info.cls()
    check_plugin(plugin.set_params(**{k: SHORTER[k] for k in SHORTER.keys() & plugin.get_params()}))


def test_each_exports_so_that_any_default_model_does():
    assert [info.name for info in BUNDLED if not info.exportable and info.kind != "reader"] == []


def test_each_has_a_family_and_a_summary():
    assert [i.name for i in BUNDLED if i.family == "other" or not describe(i.cls)[0]] == []
