"""From what a user lists to named contenders."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import count
from typing import Any

from sklearn.base import clone

from eca_core.analysis.comparison.contenders import InSlot, Whole
from eca_core.analysis.results.kinds import check_unweighted
from eca_core.estimator import SearchEstimator
from eca_core.pipeline.stages import SIZE
from eca_core.registry import Kind, Member, resolve_portfolio
from eca_core.registry.adapters import Adapter
from eca_core.registry.grammar import parse_choice, parse_item

IDENTITY = "identity"


def plugins_in(kind: Kind, given: Any, tasks: Collection[str], baseline: bool) -> dict[str, InSlot]:
    """The contenders for a slot. With `baseline`, one leaves it empty if that can be done."""
    if isinstance(given, Mapping):
        named = [(str(name), item) for name, item in given.items()]
    else:
        named = list(_expanded(kind, _items(given), tasks))
    members = [_only_member(kind, name, item, tasks) for name, item in named]
    contenders = [
        (name, InSlot(kind, item, (_class_of(member),), tuple(_lacks(member))))
        for (name, item), member in zip(named, members, strict=True)
    ]
    may_be_empty = baseline and kind in ("preprocessor", "transform")
    if may_be_empty and all(member.name != IDENTITY for member in members):
        contenders.append((f"no {kind}", InSlot(kind, IDENTITY)))
    return _distinct(contenders)


def estimators_in(given: Any, searches: tuple[SearchEstimator, ...]) -> dict[str, Whole]:
    """The whole estimators. A lone one is compared with the search itself."""
    if isinstance(given, Mapping):
        named = [(str(name), _whole(own)) for name, own in given.items()]
    else:
        wholes = map(_whole, given if isinstance(given, list | tuple) else [given])
        named = [(type(own.estimators[0]).__name__, own) for own in wholes]
    return _distinct([("eca", Whole(searches))] * (len(named) == 1) + named)


def _items(given: Any) -> list[Any]:
    if isinstance(given, str):
        return parse_choice(given)
    if not isinstance(given, list | tuple) or (len(given) == 2 and isinstance(given[1], Mapping)):
        return [given]
    return [item for part in given for item in _items(part)]


def _expanded(kind: Kind, items: list[Any], tasks: Collection[str]) -> Iterator[tuple[str, Any]]:
    """Each item with its name, and for a group or a family, each plugin that is not left out."""
    excluded = [item for item in items if isinstance(item, str) and item.startswith("-")]
    chosen = [item for item in items if not any(item is other for other in excluded)]
    # Whether the slot is also left empty is not for a group to say.
    texts = {IDENTITY, *(item for item in chosen if isinstance(item, str))}
    for item in chosen or ["default"] * bool(excluded):
        for member in _members(kind, [item, *excluded], tasks):
            if member.named:
                yield item if isinstance(item, str) else member.name, item
                continue
            settings = parse_item(item)[1] if isinstance(item, str) else item[1]
            own = {key: value for key, value in settings.items() if member.takes(key)}
            if own or member.name not in texts:
                texts.add(member.name)
                yield member.name, (member.name, own)


def _members(kind: Kind, choice: list[Any], tasks: Collection[str]) -> list[Member]:
    """For any of the tasks. A choice that suits none is a mistake, and not a failed run."""
    members: dict[str, Member] = {}
    refusals = []
    for task in tasks:
        try:
            members |= {own.name: own for own in resolve_portfolio(kind, choice, task=task)}
        except (TypeError, ValueError) as refusal:
            refusals.append(refusal)
    if not members:
        raise refusals[0]
    return list(members.values())


def _only_member(kind: Kind, name: str, item: Any, tasks: Collection[str]) -> Member:
    if isinstance(item, SearchEstimator):
        raise TypeError(f"{name!r} is a whole search, and no {kind}. Give them all as estimators=.")
    member, *others = _members(kind, [item], tasks)
    if others or not member.named:
        raise ValueError(
            f"The contender {name!r} must be one {kind}. To compare all of a group, give its name "
            "in a list, not in a dict."
        )
    return member


def _class_of(member: Member) -> type:
    plugin = member.prototype
    return type(plugin.estimator if isinstance(plugin, Adapter) else plugin)


def _lacks(member: Member) -> Iterator[str]:
    plugin, size = member.prototype, member.space.get(SIZE)
    settings = plugin.estimator.get_params() if isinstance(plugin, Adapter) else {}
    if settings.keys() - {SIZE, "random_state"} and not member.space.keys() - {SIZE}:
        yield "ranges"
    is_fixed = size.at(0) == size.at(1) if size else not member.takes(SIZE)
    if member.kind == "transform" and member.name != IDENTITY and is_fixed:
        yield "dimension"


def _whole(given: Any) -> Whole:
    estimators = []
    for own in given if isinstance(given, list | tuple) else [given]:
        if not (hasattr(own, "get_params") and hasattr(own, "fit")):
            raise TypeError(
                f"{own!r} is no scikit-learn estimator. A plugin's name belongs in classifiers= "
                "or regressors=."
            )
        check_unweighted(own)
        estimators.append(own() if isinstance(own, type) else clone(own))
    return Whole(tuple(estimators))


def _distinct(named: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    contenders: dict[str, Any] = {}
    for name, contender in named:
        names = (name if number == 1 else f"{name} ({number})" for number in count(1))
        contenders[next(own for own in names if own not in contenders)] = contender
    if len(contenders) < 2:
        raise ValueError(f"A comparison needs at least two contenders, not {len(contenders)}.")
    return contenders
