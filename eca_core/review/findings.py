"""What a review found, as plain data that a journal can keep."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from eca_core.numerics import Indices
from eca_core.tables import Table, name_row, take_rows, warn_of_data
from eca_core.targets import Fold, Target
from eca_core.targets.folds import given_folds

ROWS_NAMED = 5


class Finding(NamedTuple):
    """What is odd about one row. Unless the error `is_gross`, the row is only doubtful."""

    row: int
    reason: str
    is_gross: bool


@dataclass(frozen=True)
class Review:
    """The outcome for a table of so many `rows`.

    Attributes
    ----------
    findings : sequence of Finding
        At most one for each row, in the table's order.
    specimens : sequence of int or None
        If replicates were found, a code for each row that is kept.
    """

    rows: int
    findings: Sequence[Finding] = ()
    specimens: Sequence[int] | None = None

    @cached_property
    def kept(self) -> Indices:
        """The positions of the rows to learn from."""
        return np.delete(np.arange(self.rows), [f.row for f in self.findings if f.is_gross])

    @property
    def changes_rows(self) -> bool:
        """Whether a search must differ from one on the table as it was given."""
        return len(self.kept) < self.rows or self.specimens is not None

    def apply(self, table: Table, target: Target) -> tuple[Table, Target]:
        """The rows to learn from and their target, in which the specimens are the groups."""
        if not self.changes_rows:
            return table, target
        groups = None if target.groups is None else target.groups[self.kept]
        groups = groups if self.specimens is None else np.array(self.specimens)
        rows = table if len(self.kept) == self.rows else take_rows(table, self.kept)
        return rows, target.of(target.y[self.kept], groups)

    def cv_within(self, cv: Any, table: Table, target: Target) -> Any:
        """The user's `cv` for the table and target as they were given, for what `apply` gives."""
        if not self.changes_rows or cv is None:
            return cv
        if isinstance(cv, Integral):
            return cv if self.specimens is None else min(int(cv), max(self.specimens) + 1)
        return self._moved(given_folds(cv, table, target.y, target.groups))

    def _moved(self, folds: Iterable[Fold]) -> list[Fold]:
        """Folds of the whole table, as positions among the rows that are kept.

        Each specimen goes where its first row is, so that a partition stays one.
        """
        leaders = self.kept
        if self.specimens is not None:
            _, first, codes = np.unique(self.specimens, return_index=True, return_inverse=True)
            leaders = self.kept[first[codes]]
        moved = [tuple(np.flatnonzero(np.isin(leaders, part)) for part in fold) for fold in folds]
        return [(train, test) for train, test in moved if len(train) and len(test)]


def warn_of_set_aside(review: Review, table: Table) -> None:
    """Name the rows that were left out of a fit, since their owner will want to correct them."""
    if gross := [finding for finding in review.findings if finding.is_gross]:
        told = "; ".join(f"{name_row(table, f.row)}, as {f.reason}" for f in gross[:ROWS_NAMED])
        more = f"; and {len(gross) - ROWS_NAMED:,} more" * (len(gross) > ROWS_NAMED)
        warn_of_data(
            f"Set aside: {told}{more}. To learn from every row, pass keep_rows=True (--keep-rows)."
        )
