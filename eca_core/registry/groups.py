"""The words that stand for several plugins: groups and families."""

import warnings

from eca_core.registry.catalog import Offer, PluginInfo
from eca_core.registry.discovery import BUNDLED
from eca_core.registry.hook import EXPORTABLE, ROW_FREE


def members_of(word: str, offers: list[Offer]) -> list[PluginInfo]:
    """The plugins in a group or a family, available or not."""
    if word == EXPORTABLE:
        return [info for offer in offers if (info := offer.load()).exportable]
    if word == ROW_FREE:
        loaded = (offer.load() for offer in offers)
        return [info for info in loaded if getattr(info.cls, "keeps_rows", None) is False]
    grouped = [offer for offer in offers if word in offer.declaration.all_groups]
    if grouped:
        return [offer.load() for offer in grouped]
    return [info for offer in offers if (info := offer.load()).family == word]


def plugins_named(word: str, offers: list[Offer]) -> list[Offer]:
    """The plugins that a word names. The name of a bundled family takes precedence."""
    matches = [offer for offer in offers if offer.is_named(word)]
    bundled = [offer for offer in offers if offer.package.distribution == BUNDLED]
    if matches and matches[0] not in bundled and members_of(word, bundled):
        options = " or ".join(f"'{offer.package.distribution}:{word}'" for offer in matches)
        warnings.warn(f"Using the family {word!r}. For the plugin, say {options}.", stacklevel=3)
        return []
    return matches
