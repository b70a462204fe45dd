"""The bundled plugins, declared through the same hook as anybody else's."""

from eca_core.registry import Declaration, hookimpl
from eca_plugins import classifiers, preprocessors, transforms

PLUGIN_API = 1


@hookimpl
def declare_plugins() -> list[Declaration]:
    """Name each plugin and where its class is, without importing any."""
    return [*preprocessors.DECLARATIONS, *transforms.DECLARATIONS, *classifiers.DECLARATIONS]
