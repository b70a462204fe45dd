"""Applies the checks of rows to a table, and weighs what they find against the target."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from eca_core.global_state import ignoring_warnings, limiting_threads
from eca_core.model.structure import Structure, find_structure
from eca_core.numerics import Floats, Indices
from eca_core.review import views
from eca_core.review.amounts import wrong_amounts
from eca_core.review.findings import Finding, Review
from eca_core.review.measurements import distant_rows, failed_scans, strong_signals
from eca_core.review.specimens import found_specimens, joined_groups, subjects_in
from eca_core.tables import Table, TypedTable, as_typed
from eca_core.tables.cells.missing import are_codes
from eca_core.tables.totals import find_totals
from eca_core.targets import Target

# In a smaller table, nothing shows what is usual.
FEWEST_ROWS = 16
# So many columns are checked for gross errors, and so many place the rows among each other.
CHECKED_COLUMNS, COORDINATES = 4_000, 128
# So many classes are checked for rows that sum them up.
MOST_CLASSES = 10


@dataclass(frozen=True)
class Reviewer:
    """Reviews the rows of a typed matrix, whose columns have these names and this structure.

    `subjects` has a code for each row, if the table has a column of IDs that repeat.
    """

    matrix: Floats
    names: Sequence[str]
    structure: Structure
    target: Target
    subjects: Indices | None = None

    @classmethod
    def of(cls, table: Table | TypedTable, target: Target, always_use: Sequence[str] = ()) -> Self:
        """For a table as the user gave it."""
        typed = as_typed(table, always_use, y=target.y)
        if not typed.is_readable:
            # Only the user's first step can read these cells, so the target alone is reviewed.
            return cls(np.zeros((len(target.y), 1)), [""], Structure("table", range(1)), target)
        types, matrix = typed.columns, typed.matrix
        structure = find_structure(matrix, types.names_, types.categorical_)
        return cls(matrix, types.names_, structure, target, subjects_in(typed.table, types))

    def review(self, keep_rows: bool = False) -> Review:
        """Find the gross errors, and the replicates among the other rows.

        With `keep_rows`, a gross error counts as only doubtful.
        """
        with _quietly():
            found = sorted(self._findings(), key=lambda f: (f.row, not f.is_gross))
        findings = list({finding.row: finding for finding in reversed(found)}.values())[::-1]
        review = Review(len(self.matrix), findings)
        if keep_rows or len(np.unique(self.target.y[review.kept])) < 2:
            review = replace(review, findings=[f._replace(is_gross=False) for f in findings])
        specimens = self.specimens(review.kept)
        return review if specimens is None else replace(review, specimens=specimens.tolist())

    def specimens(self, rows: Indices) -> Indices | None:
        """For each of these rows, a code from 0 that replicates share; None if there are none.

        If the target has groups, it is None unless near copies join some of those.
        """
        if len(rows) < FEWEST_ROWS:
            return None
        target, subjects = self.target, None if self.subjects is None else self.subjects[rows]
        with _quietly():
            if not (seen := list(views.of_specimens(self._coordinates[rows], self.structure.kind))):
                return None
            if target.groups is not None:
                return joined_groups(seen, target.groups[rows])
            labels = np.unique(target.y[rows], return_inverse=True)[1]
            return found_specimens(seen, rows, labels, subjects, not target.is_continuous)

    def totals(self) -> Indices:
        """The rows that sum up the others, or the others of their class."""
        cells = self.matrix[:, self._columns]
        if self.target.is_continuous:
            return find_totals(np.column_stack([cells, self.target.y]))
        totals = find_totals(cells)
        for code in range(min(self.target.outputs, MOST_CLASSES)):
            rows = np.setdiff1d(np.flatnonzero(self.target.strata == code), totals)
            totals = np.union1d(totals, rows[find_totals(cells[rows], only_sums=True)])
        return totals

    def _findings(self) -> Iterator[Finding]:
        y, is_amount, totals = self.target.y, self.target.is_continuous, self.totals()
        yield from (Finding(row, "it sums up other rows", True) for row in totals.tolist())
        rows = np.delete(np.arange(len(y)), totals)
        if is_amount:
            is_code = are_codes(y[rows])
            for row in rows[is_code].tolist():
                yield Finding(row, f"its target, {y[row]:g}, is a code for a missing value", True)
            rows = rows[~is_code]
        if len(rows) < FEWEST_ROWS:
            return

        columns, kind = self._columns, self.structure.kind
        block, is_signal = self.matrix[:, columns], kind == "ordered"
        failed = _at(rows, failed_scans(block[rows], is_signal))
        failed = failed if is_amount else self._unless_a_class(failed)
        yield from failed
        if len(rows := np.setdiff1d(rows, [finding.row for finding in failed])) < FEWEST_ROWS:
            return

        cells, names = views.tamed(block[rows], kind), [self.names[column] for column in columns]
        distant = _at(rows, distant_rows(cells, names))
        distant += _at(rows, strong_signals(cells)) if is_signal else []
        distant = self._unless_extreme(distant) if is_amount else self._unless_a_class(distant)
        yield from distant
        if is_amount:
            rows = np.setdiff1d(rows, [finding.row for finding in distant if finding.is_gross])
            points = views.standardized(views.tamed(self._coordinates[rows], kind))
            yield from _at(rows, wrong_amounts(y[rows], points))

    def _unless_a_class(self, findings: list[Finding]) -> list[Finding]:
        """What half of a class has in common is a trait of that class."""
        strata, rows = self.target.strata, list({finding.row for finding in findings})
        shares = np.bincount(strata[rows], minlength=self.target.outputs) / np.bincount(strata)
        return [finding for finding in findings if shares[strata[finding.row]] < 0.5]

    def _unless_extreme(self, findings: list[Finding]) -> list[Finding]:
        """A sample that is extreme in its amount too may be real, as a strong standard is."""
        low, middle, high = np.quantile(self.target.y, [0.25, 0.5, 0.75])
        is_usual = np.abs(self.target.y - middle) <= 3.5 * (high - low)
        return [f._replace(is_gross=f.is_gross and bool(is_usual[f.row])) for f in findings]

    @cached_property
    def _columns(self) -> Indices:
        """Those that are checked for gross errors."""
        columns = np.asarray(self.structure.columns, np.intp)
        return columns[views.every(len(columns), CHECKED_COLUMNS)]

    @cached_property
    def _coordinates(self) -> Floats:
        if self.structure.kind == "ordered":
            return views.binned(self.matrix[:, np.asarray(self.structure.columns)], COORDINATES)
        return self.matrix[:, views.every(self.matrix.shape[1], 2 * COORDINATES)]


@contextmanager
def _quietly() -> Iterator[None]:
    """Blank rows divide by zero. With one thread, the result does not depend on `n_jobs`."""
    with limiting_threads(1), ignoring_warnings(category=RuntimeWarning), np.errstate(all="ignore"):
        yield


def _at(rows: Indices, findings: Iterable[Finding]) -> list[Finding]:
    """Findings among some rows, with their positions in the whole table."""
    return [finding._replace(row=int(rows[finding.row])) for finding in findings]
