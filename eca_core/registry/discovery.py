"""Asks each installed package for its declarations, isolating the packages that fail."""

import functools
import importlib
import sys
from collections import Counter
from contextlib import suppress
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from typing import NamedTuple

import pluggy

from eca_core.arguments import in_one_line
from eca_core.registry.hook import PLUGIN_API, Declaration, Hooks

BUNDLED = "eca-automl"


class Package(NamedTuple):
    """What one entry point gave: its declarations, or the reason why there are none."""

    entry_point: str
    distribution: str
    version: str
    declarations: tuple[Declaration, ...] = ()
    fault: str | None = None


def installed_packages() -> tuple[Package, ...]:
    """The bundled package, then the others by name."""
    # Installing or removing a package changes a folder on the path, which invalidates the cache.
    folders = []
    for folder in map(Path, sys.path):
        with suppress(OSError):
            folders.append((folder.absolute(), folder.stat().st_mtime_ns))
    return _scan(tuple(folders))


@functools.lru_cache(maxsize=1)
def _scan(folders: tuple[tuple[Path, int], ...]) -> tuple[Package, ...]:
    importlib.invalidate_caches()
    packages = [_ask(entry) for entry in entry_points(group="eca")]
    return tuple(sorted(packages, key=lambda p: (p.distribution != BUNDLED, p.distribution)))


def _ask(entry: EntryPoint) -> Package:
    assert entry.dist is not None
    package = Package(entry.name, entry.dist.name, entry.dist.version)
    try:
        return package._replace(declarations=_declarations(entry.load()))
    except KeyboardInterrupt:
        raise
    except BaseException as error:
        return package._replace(fault=in_one_line(error))


def _declarations(provider: object) -> tuple[Declaration, ...]:
    if (api := getattr(provider, "PLUGIN_API", 1)) != PLUGIN_API:
        raise ImportError(
            f"It needs version {api!r} of the plugin API, and this {BUNDLED} has version "
            f"{PLUGIN_API}; upgrade the older of the two."
        )
    manager = pluggy.PluginManager("eca")
    manager.add_hookspecs(Hooks)
    manager.register(provider)
    found = tuple(item for answer in manager.hook.declare_plugins() for item in answer)
    if not found or not all(isinstance(item, Declaration) for item in found):
        raise TypeError("It needs a function declare_plugins, under @hookimpl, of Declarations.")
    for (kind, name), count in Counter((item.kind, item.name) for item in found).items():
        if count > 1:
            raise ValueError(f"It declares the {kind} {name!r} {count} times.")
    return found
