"""From a user's choice to the members of a portfolio."""

import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import count
from typing import Any

from eca_core.arguments import suggest
from eca_core.registry.catalog import (
    Offer,
    PluginInfo,
    identify,
    offers,
    package_errors,
    pick,
    require,
    unknown_name,
)
from eca_core.registry.declared import tasks_of
from eca_core.registry.grammar import parse_choice, parse_item
from eca_core.registry.groups import members_of, plugins_named
from eca_core.registry.hook import EXPORTABLE, GROUPS, Kind
from eca_core.registry.member import Member, make_member

Item = tuple[Any, dict[str, Any]]


@dataclass(frozen=True)
class Contender:
    """A portfolio of one plugin, which asks for a search that is fair to it and to its rivals.

    Every candidate holds the plugin, whose defaults are not used. With one seed, the candidates
    have the same choices in all other slots, whatever the plugin.

    Parameters
    ----------
    item : item
        A name, a class or an instance, alone or paired with settings.
    """

    item: Any


@dataclass
class _Request:
    """A class or an instance with its settings; `info` is there if it is an installed plugin."""

    source: Any
    settings: dict[str, Any]
    info: PluginInfo | None


def resolve_portfolio(
    kind: Kind, choice: Any, default: Any = "default", task: str = "classification"
) -> tuple[Member, ...]:
    """The members that a choice stands for.

    Parameters
    ----------
    kind : {"preprocessor", "transform", "classifier", "regressor"}
    choice : item, list of items, Contender or None
        An item is a name, a group, a family, one of those after "-" to leave it out, a class, an
        instance, or a pair of an item and a dict from hyperparameters to variables or values.
    default : item or list of items, default="default"
        What None stands for, and what a list of nothing but exclusions starts from.
    task : {"classification", "regression"}, default="classification"
        Supervised transforms are set up for this kind of target. One that does not take it is left
        out of its groups, and is an error if the user chose it by name.
    """
    if isinstance(choice, Contender):
        first, *others = resolve_portfolio(kind, choice.item, default, task)
        if others:
            raise ValueError(
                f"A contender is one {kind}, but {choice.item!r} stands for {1 + len(others)}. "
                "Name each on its own."
            )
        return (replace(first, named=True, contends=True),)
    declared = offers(kind)
    items = list(_items(choice)) if choice is not None else []
    by_user = not all(_is_exclusion(thing) for thing, _ in items)
    if not by_user and (items or choice is None):
        items = [*_items(default), *items]

    grouped: dict[str, _Request] = {}
    single: list[_Request] = []
    excluded: set[str] = set()
    for thing, settings in items:
        if not isinstance(thing, str):
            info = identify(thing if isinstance(thing, type) else type(thing))
            single.append(_Request(thing, settings, info))
        elif _is_exclusion(thing):
            if settings:
                raise ValueError(f"{thing!r} leaves something out, so it takes no settings.")
            excluded.add(thing[1:])
        elif matches := plugins_named(thing, declared):
            info = pick(thing, matches).load()
            single.append(_Request(info.cls, settings, info))
        else:
            _join(grouped, thing, _group(kind, thing, declared), settings)

    for word in sorted(excluded):
        by_name = {offer.label for offer in plugins_named(word, declared)}
        labels = by_name or {info.label for info in _group(kind, word, declared)}
        grouped = {label: request for label, request in grouped.items() if label not in labels}
        # What the user names survives the exclusion of its group.
        gone = by_name if by_user else labels
        single = [
            request for request in single if not (request.info and request.info.label in gone)
        ]

    # A plugin that is also chosen on its own takes the place of its group's copy.
    for request in single:
        if request.info and request.info.label in grouped:
            request.settings = grouped[request.info.label].settings | request.settings
        if request.info and by_user:
            require(request.info)
    taken = {request.info.label for request in single if request.info}
    requests = [(request, False) for label, request in grouped.items() if label not in taken]
    members = _members(kind, requests + [(request, by_user) for request in single], task)
    if any(thing in ("all", "default", EXPORTABLE) for thing, _ in items if isinstance(thing, str)):
        for fault in package_errors():
            warnings.warn(fault, stacklevel=2)
    return members


def _items(choice: Any) -> Iterator[Item]:
    if isinstance(choice, str):
        yield from map(parse_item, parse_choice(choice))
    elif not isinstance(choice, list | tuple):
        yield choice, {}
    elif len(choice) == 2 and isinstance(choice[1], Mapping):
        yield from ((thing, {**settings, **choice[1]}) for thing, settings in _items(choice[0]))
    else:
        yield from (item for part in choice for item in _items(part))


def _is_exclusion(thing: Any) -> bool:
    return isinstance(thing, str) and thing.startswith("-")


def _group(kind: Kind, word: str, declared: list[Offer]) -> list[PluginInfo]:
    if (found := members_of(word, declared)) or word in GROUPS:
        return found
    everything = members_of("all", declared)
    families = [info.family for info in everything if info.family]
    groups = [group for offer in declared for group in offer.declaration.all_groups]
    raise unknown_name(
        kind, word, [*(info.label for info in everything), *GROUPS, *groups, *families]
    )


def _join(
    grouped: dict[str, _Request], word: str, group: list[PluginInfo], settings: dict[str, Any]
) -> None:
    """Add a group's plugins; each gets those of the settings that it has a hyperparameter for."""
    known: dict[str, Any] = {}
    for info in group:
        own = info.cls().get_params() if settings and info.cls else {}
        request = grouped.setdefault(info.label, _Request(info.cls, {}, info))
        request.settings |= {key: value for key, value in settings.items() if key in own}
        known |= own
    for key in settings:
        if key not in known:
            raise ValueError(f"Nothing in {word!r} has {key!r}. {suggest(key, known)}")


def _suits(request: _Request, task: str) -> bool:
    return not (request.info and request.info.cls) or task in tasks_of(request.source)


def _members(kind: Kind, requests: list[tuple[_Request, bool]], task: str) -> tuple[Member, ...]:
    members: dict[str, Member] = {}
    plain: set[int] = set()
    left_out: dict[str, list[str]] = {}
    for request, named in requests:
        if kind == "transform" and not named and not _suits(request, task):
            continue
        if request.info and request.info.reason:
            left_out.setdefault(request.info.reason, []).append(request.info.label)
        elif request.settings or id(request.source) not in plain:
            plain |= set() if request.settings else {id(request.source)}
            member = make_member(kind, request.source, request.settings, request.info, named, task)
            names = (member.name if n == 1 else f"{member.name}_{n}" for n in count(1))
            name = next(name for name in names if name not in members)
            members[name] = replace(member, name=name)
    reasons = "; ".join(f"{', '.join(labels)} ({reason})" for reason, labels in left_out.items())
    if not members:
        unavailable = f" Unavailable: {reasons}." if reasons else ""
        raise ValueError(f"The choice of {kind}s is empty; give at least one.{unavailable}")
    if reasons:
        warnings.warn(f"Going on without these {kind}s: {reasons}.", stacklevel=3)
    return tuple(members.values())
