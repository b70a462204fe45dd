"""Every bundled transform, for the tests that all of them must pass."""

import pytest

from eca_core import get_plugin
from eca_core.registry import list_plugins

EVERY_TRANSFORM = [
    pytest.param(
        info.name, marks=pytest.mark.skipif(not info.available, reason="its extra is not installed")
    )
    for info in list_plugins()
    if info.kind == "transform" and info.distribution == "eca-automl"
]


def build(name, **settings):
    """The seeded transform, with those of the settings that it takes."""
    learner = get_plugin("transform", name)()
    settings = {"random_state": 0} | settings
    return learner.set_params(
        **{key: settings[key] for key in settings.keys() & learner.get_params()}
    )
