"""The base of the stages that hold a plugin."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from sklearn.pipeline import Pipeline

from eca_core.evolution import Categorical, Variable
from eca_core.pipeline.declarations import Bill
from eca_core.pipeline.portfolio import Choice, Portfolio, as_plain, params_in_words, to_code
from eca_core.pipeline.problem import Problem
from eca_core.pipeline.scope import Scope, Starter
from eca_core.pipeline.stages.base import Link, Listing, Refit, Settings, Stage, Values
from eca_core.registry import Kind, Member, identify
from eca_core.registry.grammar import parse_item
from eca_core.registry.member import paths_of


@dataclass(frozen=True)
class PluginStage(Stage):
    """A stage whose setting is the `Choice` of a plugin of this `kind`.

    Beside any `genes` of its own, each of its slots has one that names the plugin, and one for
    every hyperparameter of every plugin. Only those of the chosen plugin are expressed.
    """

    kind: Kind

    @property
    def slots(self) -> tuple[str, ...]:
        """The names of its steps."""
        return (self.name,)

    def members(self, scope: Scope) -> dict[str, Member]:
        """The plugins that it may hold."""
        if self.name not in scope.suited:
            scope.suited[self.name] = {member.name: member for member in self._suited(scope)}
        return scope.suited[self.name]

    def chosen(self, values: Values, scope: Scope) -> Member:
        return self.members(scope)[values[self.name]]

    def slot_genes(self, scope: Scope) -> dict[str, Variable]:
        weights = self._weights(scope)
        return {slot: Categorical(weights, weights.values()) for slot in self._open_slots(scope)}

    def hyperparameters(self, scope: Scope) -> Iterator[tuple[str, Member, str]]:
        """For each, the name of its gene, the plugin, and the plugin's name for it."""
        for slot in self._open_slots(scope):
            for member in self.members(scope).values():
                yield from ((_gene(slot, member.name, n), member, n) for n in scope.tuned[member])

    def expressed_by_plugins(self, values: Values, scope: Scope) -> Iterator[str]:
        for slot in self._open_slots(scope):
            yield slot
            if member := self.members(scope).get(values[slot]):
                yield from _evolving(slot, member, scope).values()

    def own_genes(self, slot: str, member: Member, scope: Scope) -> dict[str, str]:
        """The genes that set a plugin in this slot, by its own names for them."""
        return _evolving(slot, member, scope)

    def decode(self, values: Values, earlier: Settings, scope: Scope) -> Any:
        return self._choice(self.name, values, scope)

    def encode(self, settings: Settings, scope: Scope) -> Values:
        values: dict[str, Any] = {}
        for slot, choice in self.choices(settings.get(self, ())):
            values |= _genes(slot, choice.name, scope.problem.portfolio.params(choice))
        return values

    def start(self, starter: Starter, scope: Scope) -> Values | None:
        return self._start(self.name, getattr(starter, self.name, "identity"), scope)

    def choices(self, setting: Any) -> Iterable[tuple[str, Choice]]:
        return ((self.name, setting),)

    def charge(self, settings: Settings, bill: Bill) -> None:
        for slot, choice in self.choices(settings[self]):
            bill.add_plugin(slot, choice)

    def links(self, settings: Settings, problem: Problem) -> list[Link]:
        choice, portfolio = settings[self], problem.portfolio
        learns = not portfolio[choice].prototype.stateless
        return [Link(self.name, choice, lambda _: portfolio.build(choice, problem.seed), learns)]

    def in_words(self, settings: Settings, portfolio: Portfolio) -> str:
        return " > ".join(self._each_in_words(settings[self], portfolio))

    def listing(self, settings: Settings, portfolio: Portfolio) -> Listing:
        choices = dict(self.choices(settings.get(self, ())))
        params = {
            f"{slot}__{name}": as_plain(value)
            for slot, choice in choices.items()
            for name, value in portfolio.params(choice).items()
        }
        return Listing({self.name: " > ".join(c.name for c in choices.values())}, {}, params)

    def to_entry(self, setting: Any) -> Values:
        return dict(self.choices(setting))

    def to_recipe(
        self, settings: Settings, pipeline: Pipeline, portfolio: Portfolio, full: bool
    ) -> Values:
        name, params = self._described(settings[self], pipeline[self.name], portfolio, full)
        return {self.name: name, f"{self.name}_params": params}

    def from_recipe(self, member: Values, earlier: Settings, into: Refit) -> Any:
        if self.name not in member:
            return None
        return into.admit(self.kind, member[self.name], member[f"{self.name}_params"])

    def _each_in_words(self, setting: Any, portfolio: Portfolio) -> Iterator[str]:
        for _, choice in self.choices(setting):
            yield f"{choice.name}({params_in_words(portfolio.params(choice))})".removesuffix("()")

    def _suited(self, scope: Scope) -> list[Member]:
        """Those that suit the structure or that the user named; all, if there is no such one."""
        problem = scope.problem
        members, kind = [*problem.portfolio.members[self.kind].values()], problem.structure.kind
        return [m for m in members if m.named or kind in m.prototype.structures] or members

    def _open_slots(self, scope: Scope) -> tuple[str, ...]:
        return self.slots

    def _weights(self, scope: Scope) -> dict[str, float]:
        return {name: scope.weight(self.name, m) for name, m in self.members(scope).items()}

    def _choice(self, slot: str, values: Values, scope: Scope) -> Choice:
        member = self.members(scope)[values[slot]]
        codes = (
            (name, to_code(variable, values[_gene(slot, member.name, name)]))
            for name, variable in scope.tuned[member].items()
        )
        return Choice(member.kind, member.name, tuple(codes))

    def _start(self, slot: str, item: str, scope: Scope) -> dict[str, Any]:
        """The likeliest plugin stands in for one that the portfolio lacks."""
        (name, params), members = parse_item(item), self.members(scope)
        if name not in members:
            name = max(members, key=lambda other: scope.weight(self.name, members[other]))
        defaults = members[name].prototype.get_params()
        defaults.pop("class_weight", None)
        return _genes(slot, name, defaults | params)

    def _described(
        self, choice: Choice, step: Any, portfolio: Portfolio, full: bool
    ) -> tuple[str, dict[str, Any]]:
        """A plugin's name and searched hyperparameters; if `full`, its seeds and the others too."""
        params = {name: as_plain(value) for name, value in portfolio.params(choice).items()}
        if not full:
            return choice.name, params
        info = identify(type(step))  # A portfolio numbers a plugin that it holds twice.
        return info.label if info else choice.name, params | plain_arguments(step)


def plain_arguments(plugin: Any) -> dict[str, Any]:
    """By the names that `Member.build` takes. A nested estimator is there by its own."""
    values = plugin.get_params()
    own = {name: values[path] for name, path in paths_of(plugin).items()}
    return {name: as_plain(value) for name, value in own.items() if not _has_estimator(value)}


def _has_estimator(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return any(map(_has_estimator, value))
    return hasattr(value, "get_params")


def _gene(slot: str, member: str, name: str) -> str:
    return f"{slot} {member} {name}"


def _evolving(slot: str, member: Member, scope: Scope) -> dict[str, str]:
    tuned = scope.tuned[member].keys() - set(scope.paths.get(member, ())[:1])
    return {name: _gene(slot, member.name, name) for name in sorted(tuned)}


def _genes(slot: str, member: str, params: Values) -> dict[str, Any]:
    return {slot: member} | {_gene(slot, member, name): value for name, value in params.items()}
