"""The packages, with their versions, that a file's description names."""

import platform
import sys
from collections.abc import Iterable
from functools import cache
from importlib.metadata import version
from typing import Any

from eca_core.registry import identify
from eca_core.registry.member import distribution_of
from eca_core.storage.names import module_of

PACKAGES = ("eca-automl", "numpy", "pandas", "scikit-learn", "scipy")
# The modules of those, and the modules that no package installs.
ALWAYS_THERE = {
    *("eca_core", "eca_plugins", "numpy", "pandas", "sklearn", "scipy", "__main__"),
    *sys.stdlib_module_names,
}

# Each call parses the whole description of a package.
_version = cache(version)


def library_versions() -> dict[str, str]:
    """Python and the libraries that every model uses."""
    return {"python": platform.python_version()} | {name: _version(name) for name in PACKAGES}


def versions_for(definitions: Iterable[Any]) -> dict[str, str]:
    """`library_versions`, and every package that these classes and functions need for a refit.

    A module that no installed package lists is named itself, with the version "unknown".
    """
    versions = library_versions()
    modules: dict[str, str] = {}
    for definition in definitions:
        if isinstance(definition, type) and (plugin := identify(definition)):
            versions[plugin.distribution] = plugin.version
            modules |= plugin.requires
        else:
            module = (module_of(definition) or "numpy").partition(".")[0]
            modules.setdefault(module, module)
    for module in sorted(modules.keys() - ALWAYS_THERE):
        distribution, number = distribution_of(module)
        versions.setdefault(distribution or modules[module], number or "unknown")
    return versions
