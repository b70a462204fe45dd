"""How a change to a stored class is described, and applied to what an older file holds."""

from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

Fields = dict[str, Any]


@dataclass(frozen=True)
class Migration:
    """One change to the name or the fields of a stored class.

    Parameters
    ----------
    names : str or tuple of str
        The stored names that it applies to: "classifier knn" for a bundled plugin,
        "eca_core.Encoding" or "eca_plugins.Forest" for another class, whatever its module, and
        "model", "study" or "estimate" for a file's own values. The name of a base class covers
        all its subclasses.
    becomes : str, optional
        The class's new stored name.
    rename : mapping of str to str
        The new name of each renamed field.
    add : mapping
        The value of each new or changed field, or a function that computes it from a dict of the
        old fields. A fitted attribute is not added to an estimator that was stored unfitted.
    remove : tuple of str
        The fields that are gone.
    replace : callable, optional
        For a class that is gone: takes a dict of the old fields and returns the object to use
        instead. With `dict`, the migration of the class that held it gets those fields.
    """

    names: str | tuple[str, ...]
    _: KW_ONLY
    becomes: str | None = None
    rename: Mapping[str, str] = field(default_factory=dict)
    add: Mapping[str, Any] = field(default_factory=dict)
    remove: tuple[str, ...] = ()
    replace: Callable[[Fields], Any] | None = None

    def covers(self, names: Collection[str]) -> bool:
        own = (self.names,) if isinstance(self.names, str) else self.names
        return any(name in names for name in own)

    def apply(self, old: Fields) -> Any:
        """The new fields, or the replacement. Objects among the old fields are already current."""
        if self.replace is not None:
            return self.replace(old)
        new = {self.rename.get(name, name): old[name] for name in old if name not in self.remove}
        is_fitted = any(name.endswith("_") for name in old)
        for name, value in self.add.items():
            if is_fitted or not name.endswith("_"):
                # A classifier that saw a single class has none of its own fitted attributes.
                with suppress(KeyError):
                    new[name] = value(old) if callable(value) else value
        return new


def current_name(name: str, migrations: Iterable[Migration]) -> str | None:
    """What a stored name is called after these migrations; None if its class is gone."""
    for migration in migrations_of(name, (), migrations):
        if migration.replace is not None:
            return None
        name = migration.becomes or name
    return name


def migrations_of(
    name: str, bases: Collection[str], migrations: Iterable[Migration]
) -> list[Migration]:
    """Those that apply to what was stored as `name`, and now derives from `bases`."""
    found = []
    for migration in migrations:
        if migration.covers([name]):
            found.append(migration)
            if migration.replace is not None:
                break
            name = migration.becomes or name
        elif migration.covers(bases):
            found.append(migration)
    return found
