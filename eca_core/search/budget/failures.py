"""Excludes plugins that keep failing from the rest of a search."""

import warnings
from collections import Counter

from eca_core.pipeline import Configuration, Portfolio
from eca_core.registry import Kind
from eca_core.search.trials import CrossValidation, Status

# An exception is one strike. A hang or a crash costs a worker too, and is three.
STRIKES, HARD_FAULT = 6, 3
# With nothing else of its kind to fall back on, a plugin gets this many.
LAST_STRIKES = 30


class Failures:
    """A plugin is excluded once it has `STRIKES` strikes, and more of them than successes.

    Attributes
    ----------
    fatal : bool
        Whether some step has no plugin left that has ever worked.
    """

    def __init__(self, portfolio: Portfolio) -> None:
        self.fatal = False
        self._portfolio = portfolio
        self._allowed = {kind: set(members) for kind, members in portfolio.members.items()}
        self._strikes: Counter[tuple[str, str]] = Counter()
        self._successes: Counter[tuple[str, str]] = Counter()

    def allows(self, configuration: Configuration) -> bool:
        return all(
            choice.name in self._allowed[choice.kind] for _, choice in configuration.choices()
        )

    def note(self, configuration: Configuration, evaluation: CrossValidation) -> None:
        members = {slot: choice.member for slot, choice in configuration.choices()}
        if evaluation.cause is None:
            self._successes.update(members.values())
            return
        if evaluation.step == "budget":
            return
        if evaluation.step is None:
            kind, name = min(reversed(members.values()), key=self._track_record)
        elif evaluation.step in members:
            kind, name = members[evaluation.step]
        else:
            self._strikes["", evaluation.step] += 1
            self.fatal = not self._successes and self._strikes.total() >= LAST_STRIKES
            return
        self._strikes[kind, name] += 1 if evaluation.status is Status.ERROR else HARD_FAULT
        strikes, successes = self._strikes[kind, name], self._successes[kind, name]
        if self._is_last(kind, name):
            self.fatal = not self._successes and strikes >= LAST_STRIKES
        elif name in self._allowed[kind] and strikes >= STRIKES and strikes > successes:
            self._allowed[kind].remove(name)
            warnings.warn(
                f"The {kind} {name!r} keeps failing, so the search goes on without it. "
                f"The last cause: {evaluation.cause}",
                stacklevel=2,
            )

    def _is_last(self, kind: Kind, name: str) -> bool:
        """Whether a slot that every pipeline has would be empty without this plugin."""
        members = self._portfolio.members[kind]
        general = {n for n in self._allowed[kind] if "table" in members[n].prototype.structures}
        return (general or self._allowed[kind]) == {name}

    def _track_record(self, member: tuple[Kind, str]) -> tuple[int, bool, bool]:
        """A dead worker cannot say which step it was in; the least proven plugin is blamed."""
        kind, name = member
        named = self._portfolio.members[kind][name].named
        return self._successes[member], self._is_last(kind, name), not named
