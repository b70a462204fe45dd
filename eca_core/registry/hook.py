"""What a package needs to declare its plugins."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import Literal, get_args

import pluggy

from eca_core.arguments import suggest

# A package states the version that it was written for in a variable of this name, beside its hook.
PLUGIN_API = 1

Kind = Literal["preprocessor", "transform", "classifier", "regressor", "reader"]
PLUGIN_KINDS: tuple[Kind, ...] = get_args(Kind)
# The kinds that a portfolio chooses from.
SEARCHED_KINDS = PLUGIN_KINDS[:4]
# No plugin may be called by the name of a group that the presets or the export rely on.
EXPORTABLE, ROW_FREE = "exportable", "row_free"
GROUPS = ("all", "default", "paper", EXPORTABLE, ROW_FREE)

hookimpl = pluggy.HookimplMarker("eca")


@dataclass(frozen=True)
class Declaration:
    """A plugin that a package offers. Nothing is imported until it is used.

    Parameters
    ----------
    kind : {"preprocessor", "transform", "classifier", "regressor", "reader"}
    name : str
        What users call it: lower-case letters, digits and underscores.
    target : str
        Where the class is, as ``"package.module:Class"``.
    requires : mapping of str to str, optional
        Optional top-level modules that it needs, each with the package to install: ``{"umap":
        "umap-learn"}``. Without them the plugin is listed as unavailable.
    default : bool, default=True
        Whether it joins the group ``default``. A reader that does not is used only by name.
    groups : tuple of str, default=()
        Further groups that it joins: words by which a portfolio chooses it with others.
    """

    kind: Kind
    name: str
    target: str
    _: KW_ONLY
    requires: Mapping[str, str] = field(default_factory=dict)
    default: bool = True
    groups: tuple[str, ...] = ()

    @property
    def all_groups(self) -> tuple[str, ...]:
        """`groups`, with ``all`` and ``default`` as they apply."""
        return ("all", *["default"] * self.default, *self.groups)

    def __post_init__(self) -> None:
        check_kind(self.kind)
        if not re.fullmatch(r"[a-z][a-z0-9_]*", self.name) or self.name in GROUPS:
            raise ValueError(
                f"{self.name!r} cannot name a plugin: use lower-case letters, digits and "
                f"underscores, and none of {', '.join(GROUPS)}."
            )
        if not (isinstance(self.target, str) and re.fullmatch(r"[\w.]+:\w+", self.target)):
            raise ValueError(f"Give {self.name}'s class as text: 'package.module:Class'.")
        if isinstance(self.groups, str) or not all(map(str.isidentifier, self.groups)):
            raise ValueError(f"Give the groups of {self.name} as a tuple of words.")
        # Looking for a dotted module would import its parents, which a listing must not do.
        if not isinstance(self.requires, Mapping) or not all(
            isinstance(module, str) and module.isidentifier() and isinstance(package, str)
            for module, package in self.requires.items()
        ):
            raise ValueError(
                f"Give what {self.name} requires as {{'module': 'package'}}, by top-level modules."
            )


class Hooks:
    """The hooks that a module in the entry-point group ``eca`` may implement."""

    @pluggy.HookspecMarker("eca")
    def declare_plugins(self) -> Iterable[Declaration]:
        """Return or yield the package's plugins."""
        return ()


def check_kind(kind: str) -> None:
    if kind not in PLUGIN_KINDS:
        hint = suggest(kind, PLUGIN_KINDS)
        raise ValueError(f"There is no kind of plugin called {kind!r}. {hint}")
