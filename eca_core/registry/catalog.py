"""The installed plugins by kind and name, imported when they are asked for."""

import inspect
import re
import warnings
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib.util import find_spec
from pkgutil import resolve_name
from typing import Any, Literal, NamedTuple

from sklearn.base import clone

from eca_core.arguments import in_one_line, suggest
from eca_core.registry.declared import BASES, check_base, check_space
from eca_core.registry.discovery import BUNDLED, Package, installed_packages
from eca_core.registry.hook import PLUGIN_KINDS, Declaration, Kind, check_kind


@dataclass(frozen=True)
class PluginInfo:
    """An installed plugin, and whether it can be used.

    Attributes
    ----------
    kind : {"preprocessor", "transform", "classifier", "regressor", "reader", "package"}
        "package" stands for a package that failed before it could declare its plugins.
    name : str
        As declared.
    label : str
        What chooses it: `name`, or ``distribution:name`` if another package has that name too.
    distribution, version : str
        The package that it comes from.
    reason : str or None
        Why it is unavailable.
    cls : type or None
        Its class, if that could be imported.
    requires : mapping of str to str
        As declared: the optional modules that it needs, each with its package.
    """

    kind: Kind | Literal["package"]
    name: str
    label: str
    distribution: str
    version: str
    reason: str | None = None
    cls: Any = None
    requires: Mapping[str, str] = field(default_factory=dict, compare=False)

    @property
    def available(self) -> bool:
        """Whether it can be used."""
        return self.reason is None

    @property
    def family(self) -> str | None:
        """The family that its class declares."""
        return getattr(self.cls, "family", None)

    @property
    def exportable(self) -> bool:
        """Whether its class declares that it exports to ONNX."""
        return bool(getattr(self.cls, "exportable", False))


class Offer(NamedTuple):
    """A declaration with its origin: all that is known of a plugin before it is imported."""

    declaration: Declaration
    package: Package
    label: str

    def is_named(self, word: str) -> bool:
        distribution, colon, name = word.rpartition(":")
        return name == self.declaration.name and (
            not colon or _canonical(distribution) == _canonical(self.package.distribution)
        )

    def load(self) -> PluginInfo:
        declared, package = self.declaration, self.package
        cls = reason = None
        try:
            found = resolve_name(declared.target)
            check_base(declared.kind, found)
            check_space(clone(found()))
            cls = found
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            reason = in_one_line(error)
        if missing := [pip for module, pip in declared.requires.items() if not _exists(module)]:
            reason = f"needs `pip install {' '.join(missing)}`"
        origin = package.distribution, package.version
        return PluginInfo(
            declared.kind, declared.name, self.label, *origin, reason, cls, declared.requires
        )


def offers(kind: Kind) -> list[Offer]:
    """What is declared of one kind. In a clash, only a bundled plugin keeps its bare name."""
    check_kind(kind)
    found = [(d, p) for p in installed_packages() for d in p.declarations if d.kind == kind]
    claims = Counter(declared.name for declared, _ in found)
    return [
        Offer(d, p, d.name)
        if claims[d.name] == 1 or p.distribution == BUNDLED
        else Offer(d, p, f"{p.distribution}:{d.name}")
        for d, p in found
    ]


def pick(word: str, matches: list[Offer]) -> Offer:
    """The plugin that a name means, among those that have this name."""
    if len(matches) > 1:
        options = " or ".join(f"'{o.package.distribution}:{o.declaration.name}'" for o in matches)
        clash = f"Several packages have a {matches[0].declaration.kind} {word!r}: say {options}."
        if matches[0].label != word:
            raise ValueError(clash)
        warnings.warn(f"{clash} Using the first.", stacklevel=3)
    return matches[0]


def unknown_name(kind: str, word: str, known: list[str]) -> ValueError:
    """The error for an unknown name, with suggestions."""
    hints = [suggest(word, dict.fromkeys(known))]
    for package in installed_packages():
        hints += [f"{word!r} is a {d.kind}." for d in package.declarations if d.name == word]
    hints += package_errors()
    return ValueError(f"There is no {kind} called {word!r}. {' '.join(dict.fromkeys(hints))}")


def package_errors() -> list[str]:
    """A sentence for each package that failed before it could declare its plugins."""
    broken = (package for package in installed_packages() if package.fault)
    return [f"The package {p.distribution} is unavailable: {p.fault}" for p in broken]


def require(info: PluginInfo) -> Any:
    """The class of a plugin that the user has asked for by name."""
    if not info.available:
        raise ValueError(f"The {info.kind} {info.label!r} is unavailable: {info.reason}")
    return info.cls


def get_plugin(kind: Kind, name: str) -> Any:
    """The class of an installed plugin.

    Parameters
    ----------
    kind : {"preprocessor", "transform", "classifier", "regressor", "reader"}
    name : str
        Its name, or ``distribution:name`` to pick among packages that claim the same.

    Examples
    --------
    >>> get_plugin("transform", "isomap")(n_components=3)
    Isomap(n_components=3)
    """
    declared = offers(kind)
    if matches := [offer for offer in declared if offer.is_named(name)]:
        return require(pick(name, matches).load())
    raise unknown_name(kind, name, [offer.label for offer in declared])


def list_plugins(name: str | None = None) -> list[PluginInfo]:
    """Every installed plugin, available or not, and then every package that failed as a whole.

    Parameters
    ----------
    name : str, optional
        Give only the plugins, of any kind and package, that have this name or
        ``distribution:name``. It is an error if there is none.
    """
    declared = [offer for kind in PLUGIN_KINDS for offer in offers(kind)]
    if name is not None:
        if found := [offer.load() for offer in declared if offer.is_named(name)]:
            return found
        raise unknown_name("plugin", name, [offer.label for offer in declared])
    return [offer.load() for offer in declared] + [
        PluginInfo("package", p.entry_point, p.entry_point, p.distribution, p.version, p.fault)
        for p in installed_packages()
        if p.fault
    ]


def identify(cls: type) -> PluginInfo | None:
    """The installed plugin whose class is `cls`, if there is one."""
    likely = (
        offer.load()
        for kind, base in BASES.items()
        if issubclass(cls, base)
        for offer in offers(kind)
        if offer.declaration.target.endswith(f":{cls.__name__}")
    )
    return next((info for info in likely if info.cls is cls), None)


def describe(cls: type) -> tuple[str, tuple[str, ...]]:
    """The summary line of a class's docstring, and the paragraphs of its References section."""
    text = inspect.cleandoc(cls.__doc__ or "")
    section = re.search(r"^References\n-+\n(.*?)(?=^[^\n]+\n---+$|\Z)", text, re.M | re.S)
    references = section[1].split("\n\n") if section else []
    return text.partition("\n")[0], tuple(" ".join(r.split()) for r in references if r.strip())


def _canonical(distribution: str) -> str:
    return re.sub(r"[-_.]+", "-", distribution).lower()


def _exists(module: str) -> bool:
    try:
        return find_spec(module) is not None
    except (ImportError, ValueError):
        return False
