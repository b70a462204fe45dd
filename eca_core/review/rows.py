"""Applies the checks of rows to a table, and weighs what they find against the target."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from eca_core.global_state import ignoring_warnings, limiting_threads
from eca_core.model.structure import Structure, find_structure
from eca_core.numerics import Floats, Indices
from eca_core.review import replicates, views
from eca_core.review.amounts import wrong_amounts
from eca_core.review.findings import Finding, Review
from eca_core.review.measurements import distant_rows, failed_scans, strong_signals
from eca_core.tables import Table, TypeColumns, TypedTable, as_typed
from eca_core.tables.cells.missing import are_codes
from eca_core.tables.extraction import read_columns
from eca_core.tables.totals import find_totals
from eca_core.targets import Target

# In a smaller table, nothing shows what is usual.
FEWEST_ROWS = 16
# So many columns are checked for gross errors, and so many place the rows among each other.
CHECKED_COLUMNS, COORDINATES = 4_000, 128
# In one view of a signal, only so many principal axes count. In another view of any rows, so many
# leading axes are shrunk to one length.
SIGNAL_AXES, WHITENED_AXES = 6, 10
# With fewer specimens in a class on average, they are rather its tight clusters.
SPECIMENS_PER_CLASS = 3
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
        groups = None if self.target.groups is None else self.target.groups[rows]
        before = len(rows) if groups is None else len(np.unique(groups))
        # A group for each row declares the rows independent.
        if len(rows) < FEWEST_ROWS or (groups is not None and before == len(rows)):
            return None
        labels = np.unique(self.target.y[rows], return_inverse=True)[1]
        with _quietly():
            seen = list(self._views(rows))
            in_runs = replicates.runs(seen, labels, rows) if seen and groups is None else None
            copies = replicates.near_copies(seen) if seen and in_runs is None else in_runs
            if copies is None and seen and groups is None and self.target.is_continuous:
                copies = replicates.equal_amounts(seen, labels)
        copies = self._unless_classes(copies, labels)
        known = (
            groups
            if groups is not None or self.subjects is None
            else self._unless_classes(self.subjects[rows], labels)
        )
        found = [codes for codes in (copies, known) if codes is not None]
        # IDs of something else, such as operators, would join nearly all specimens.
        for codes in (replicates.joined(*found), found[0]) if found else ():
            fewest = replicates.FEWEST_MAPS if groups is None else before / 2
            is_allowed = groups is None or codes is not copies
            if is_allowed and fewest <= len(np.unique(codes)) < before:
                return np.unique(codes, return_inverse=True)[1]
        return None

    def _unless_classes(self, codes: Indices | None, labels: Indices) -> Indices | None:
        """The codes of specimens, unless those are rather the tight clusters of the classes."""
        if codes is None or self.target.is_continuous:
            return codes
        per_class = np.bincount(np.unique([labels, codes], axis=1)[0])
        if per_class.mean() < SPECIMENS_PER_CLASS:
            return None
        # A class that is one specimen could never be learned in the fold that tests it.
        return np.where(per_class[labels] == 1, -1 - np.arange(len(codes)), codes)

    def totals(self) -> Indices:
        """The rows that sum up the others, or the others of their class."""
        cells = self.matrix[:, self._columns]
        if self.target.is_continuous:
            return find_totals(np.column_stack([cells, self.target.y]))
        totals = find_totals(cells)
        codes = self.target.strata
        classes = (
            np.setdiff1d(np.flatnonzero(codes == k), totals)
            for k in np.unique(codes)[:MOST_CLASSES]
        )
        return np.sort(
            np.concatenate(
                [totals, *(own[find_totals(cells[own], only_sums=True)] for own in classes)]
            )
        )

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

        columns = self._columns
        block, is_signal = self.matrix[:, columns], self.structure.kind == "ordered"
        failed = _at(rows, failed_scans(block[rows], is_signal))
        failed = failed if is_amount else self._unless_a_class(failed)
        yield from failed
        if len(rows := np.setdiff1d(rows, [finding.row for finding in failed])) < FEWEST_ROWS:
            return

        cells, names = self._tamed(block[rows]), [self.names[column] for column in columns]
        distant = _at(rows, distant_rows(cells, names))
        distant += _at(rows, strong_signals(cells)) if is_signal else []
        distant = self._unless_extreme(distant) if is_amount else self._unless_a_class(distant)
        yield from distant
        if is_amount:
            rows = np.setdiff1d(rows, [finding.row for finding in distant if finding.is_gross])
            points = views.standardized(self._tamed(self._coordinates[rows]))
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

    def _tamed(self, cells: Floats) -> Floats:
        """Counts have tails of any length, so they are compared by their logarithms."""
        if self.structure.kind != "counts" or not (cells > 0).any():
            return cells
        return np.arcsinh(cells / np.quantile(cells[cells > 0], 0.1))

    def _views(self, rows: Indices) -> Iterator[Floats]:
        """The rows as they are, and without what may differ between measurements of a specimen."""
        coordinates, kind = self._coordinates[rows], self.structure.kind
        if not (points := views.standardized(coordinates)).size:
            return
        yield points
        # The number of a replicate, or its day, differs between copies as much as it can.
        if 0.5 < (is_measured := views.are_measured(points)).mean() < 1:
            yield points[:, is_measured]
        if kind == "ordered":
            # The noise of a scan lies beyond its leading axes, and the first dwarfs the others.
            scores, squares = views.principal_scores(points)
            yield scores[:, :SIGNAL_AXES] / squares[:SIGNAL_AXES] ** 0.25
        # The scatter of a scan, or the depth of a sample.
        if (
            kind in ("ordered", "counts")
            and (shapes := views.shapes(self._tamed(coordinates))).size
        ):
            yield (points := shapes)
        if min(points.shape) > 2 * WHITENED_AXES:
            # A few strong directions make all rows look close that agree in them.
            scores, squares = views.principal_scores(points)
            yield scores / np.sqrt(np.maximum(squares / squares[: WHITENED_AXES + 1][-1], 1))


def subjects_in(table: Table, types: TypeColumns) -> Indices | None:
    """A code for each row, by the one of the table's IDs that repeats most; None if none does."""
    ids = [
        np.where(column.codes < 0, -1 - np.arange(len(table)), column.codes)
        for column in read_columns(table, types.ids_.values())
    ]
    if isinstance(table, pd.DataFrame):
        levels = map(table.index.get_level_values, range(table.index.nlevels))
        # Nameless numbers repeat whenever tables were put together.
        ids += [pd.factorize(own)[0] for own in levels if own.name or own.dtype.kind == "O"]
    counts = {len(np.unique(codes)): codes for codes in ids}
    repeating = [
        count for count in counts if replicates.FEWEST_SPECIMENS <= count < 0.9 * len(table)
    ]
    return counts[min(repeating)] if repeating else None


@contextmanager
def _quietly() -> Iterator[None]:
    """Blank rows divide by zero. With one thread, the result does not depend on `n_jobs`."""
    with limiting_threads(1), ignoring_warnings(), np.errstate(all="ignore"):
        yield


def _at(rows: Indices, findings: Iterable[Finding]) -> list[Finding]:
    """Findings among some rows, with their positions in the whole table."""
    return [finding._replace(row=int(rows[finding.row])) for finding in findings]
