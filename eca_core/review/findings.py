"""What a review found, as plain data that a journal can keep."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from sklearn.utils.metadata_routing import get_routing_for_object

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
        return rows, target.of(target.y[self.kept], groups).weighted(target.weights_of(self.kept))

    def cv_within(self, cv: Any, table: Table, target: Target) -> Any:
        """The user's `cv` for the table and target as they were given, for what `apply` gives."""
        if self.changes_rows and not isinstance(cv, Integral | None):
            folds = given_folds(cv, table, target.y, target.groups)
            cv = [tuple(np.flatnonzero(np.isin(self.kept, p)) for p in fold) for fold in folds]
            cv = [fold for fold in cv if all(map(len, fold))]
        return cv if self.specimens is None else for_specimens(cv, max(self.specimens) + 1)


def for_specimens(cv: Any, specimens: int) -> Any:
    """The user's `cv`, for so many groups of which they knew nothing."""
    if isinstance(cv, Integral | None):
        return None if cv is None else min(int(cv), specimens)
    takes_groups = get_routing_for_object(cv).consumes("split", ["groups"])
    return cv if takes_groups else WholeGroups(cv)


@dataclass(frozen=True)
class WholeGroups:
    """Splits as `cv` does, but each group goes where one of its rows is."""

    cv: Any

    def split(self, X: Any, y: np.ndarray, groups: Indices) -> Iterator[Fold]:
        # Were it always the first, a table of one round of scans after another would have one fold.
        order = np.random.default_rng(0).permutation(len(groups))
        _, first, codes = np.unique(groups[order], return_index=True, return_inverse=True)
        leaders = order[first][codes[np.argsort(order)]]
        for fold in given_folds(self.cv, X, y, None):
            train, test = (np.flatnonzero(np.isin(leaders, part)) for part in fold)
            if len(train) and len(test):
                yield train, test


def in_words(findings: Sequence[Finding], table: Table) -> str:
    """The first few, with the rows named as their owner knows them."""
    told = "; ".join(f"{name_row(table, f.row)} ({f.reason})" for f in findings[:ROWS_NAMED])
    return told + f"; and {len(findings) - ROWS_NAMED:,} more" * (len(findings) > ROWS_NAMED)


def warn_of_set_aside(review: Review, table: Table) -> None:
    """Name the rows that were left out of a fit, since their owner will want to correct them."""
    if gross := [finding for finding in review.findings if finding.is_gross]:
        warn_of_data(
            f"Set aside: {in_words(gross, table)}. To learn from every row, pass keep_rows=True "
            "(--keep-rows)."
        )
