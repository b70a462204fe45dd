"""How packages declare plugins, how they are found, and how a user chooses among them."""

from eca_core.registry.catalog import PluginInfo, describe, get_plugin, identify, list_plugins
from eca_core.registry.grammar import read_portfolio
from eca_core.registry.hook import Declaration, Kind, hookimpl
from eca_core.registry.member import Member
from eca_core.registry.portfolio import Contender, resolve_portfolio

__all__ = [
    "Contender",
    "Declaration",
    "Kind",
    "Member",
    "PluginInfo",
    "describe",
    "get_plugin",
    "hookimpl",
    "identify",
    "list_plugins",
    "read_portfolio",
    "resolve_portfolio",
]
