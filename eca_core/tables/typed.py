"""A training table that is typed once, for all the checks and for the search."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

from eca_core.numerics import Floats, Indices
from eca_core.tables.columns import TypeColumns
from eca_core.tables.raw import Table


@dataclass(eq=False)
class TypedTable:
    """A `table`, whose `columns` and `matrix` are found when they are first asked for.

    `keep` and `ids` are as in `TypeColumns`, and `groups` has a code for each row.
    """

    table: Table
    keep: Collection[str] = ()
    groups: Indices | None = None
    ids: Collection[str] | None = None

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
    def _typed(self) -> tuple[TypeColumns, Floats]:
        columns = TypeColumns(ids=self.ids, keep=tuple(self.keep))
        return columns, columns.fit_transform(self.table, groups=self.groups)


def as_typed(
    table: Table | TypedTable, keep: Collection[str] = (), groups: Indices | None = None
) -> TypedTable:
    """The table itself if it is typed already, so that a caller of several checks types it once."""
    return table if isinstance(table, TypedTable) else TypedTable(table, keep, groups)
