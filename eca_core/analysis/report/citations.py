"""The papers behind a result, from the References sections of docstrings."""

from typing import Any, NamedTuple

from eca_core.interfaces.plugin import Plugin
from eca_core.registry import Kind, describe, get_plugin
from eca_core.registry.adapters import Adapter


class Method(NamedTuple):
    """Something that was used, what it is in one sentence, and its papers."""

    name: str
    summary: str = ""
    references: tuple[str, ...] = ()


class Bibliography:
    """Numbers each paper once, in the order in which a page first cites it."""

    def __init__(self) -> None:
        self.numbers: dict[str, int] = {}

    def cite(self, method: Method) -> list[int]:
        return sorted(self.numbers.setdefault(r, len(self.numbers) + 1) for r in method.references)


def documented(name: str, source: Any) -> Method:
    """What the docstring of a class or a function says."""
    return Method(name, *describe(source))


def fitted_plugin(name: str, step: Any) -> Method:
    """A step of a pipeline. Other libraries write references in markup, so those are left out."""
    if isinstance(step, Plugin) and not isinstance(step, Adapter):
        return documented(name, type(step))
    return Method(name)


def installed_plugin(kind: Kind, name: str) -> Method:
    """A plugin of which only the name was kept. It may be a script's, or no longer installed."""
    try:
        return documented(name, get_plugin(kind, name))
    except ValueError:
        return Method(name)
