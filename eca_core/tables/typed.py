"""A training table that is typed once, for all the checks and for the search."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

from eca_core.numerics import Floats, Indices
from eca_core.tables.columns import TypeColumns
from eca_core.tables.extraction import are_numeric
from eca_core.tables.ids import find_ids
from eca_core.tables.raw import Table, column_names


@dataclass(eq=False)
class TypedTable:
    """A `table`, whose `columns` and `matrix` are found when they are first asked for.

    `keep`, `ids` and `unused` are as in `TypeColumns`, `groups` has a code for each row, and `y`
    its target.
    """

    table: Table
    keep: Collection[str] = ()
    groups: Indices | None = None
    y: Any = None
    ids: Collection[str] | None = None
    unused: Collection[str] = ()

    def of_rows(self, table: Table, groups: Indices | None, y: Any) -> Self:
        """The same choice of columns, for some of the rows."""
        return replace(self, table=table, groups=groups, y=y)

    @property
    def columns(self) -> TypeColumns:
        return self._typed[0]

    @property
    def matrix(self) -> Floats:
        return self._typed[1]

    @cached_property
    def is_readable(self) -> bool:
        """If not, `columns` and `matrix` raise, and only the user's first step may read it."""
        try:
            return bool(self._typed)
        except (TypeError, ValueError):
            return False

    @cached_property
    def numeric_ids(self) -> tuple[str, ...]:
        """The IDs that a first step must not see. If there is nothing else, it looks them up."""
        names, numeric = column_names(self.table), are_numeric(self.table)
        ids = tuple(names[at] for at in find_ids(self.table, names, self.groups) if numeric[at])
        return ids if len(ids) < len(names) else ()

    @cached_property
    def _typed(self) -> tuple[TypeColumns, Floats]:
        columns = TypeColumns(ids=self.ids, keep=tuple(self.keep), unused=tuple(self.unused))
        return columns, columns.fit_transform(self.table, self.y, self.groups)


def as_typed(
    table: Table | TypedTable,
    keep: Collection[str] = (),
    groups: Indices | None = None,
    y: Any = None,
) -> TypedTable:
    """The table itself if it is typed already, so that a caller of several checks types it once."""
    return table if isinstance(table, TypedTable) else TypedTable(table, keep, groups, y)
