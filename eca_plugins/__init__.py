"""The bundled plugins, declared through the same hook as anybody else's."""

from eca_core.registry import Declaration, hookimpl
from eca_plugins import classifiers, preprocessors, readers, regressors, transforms

PLUGIN_API = 1


@hookimpl
def declare_plugins() -> list[Declaration]:
    """Name each plugin and where its class is, without importing any."""
    packages = preprocessors, transforms, classifiers, regressors, readers
    return [declaration for package in packages for declaration in package.DECLARATIONS]
