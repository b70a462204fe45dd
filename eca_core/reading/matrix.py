"""A table with a row for each feature, of which a format's reader says what is what."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from eca_core.interfaces import Measurements
from eca_core.reading.annotations import NO_NAMES, find_naming_column
from eca_core.reading.general import describe_spelling, parse_cutout
from eca_core.reading.grids.grid import CellGrid
from eca_core.reading.layout import Expected
from eca_core.reading.selection import select_from_columns
from eca_core.reading.totals import without_totals
from eca_core.tables import as_category
from eca_core.tables.cells.numbers import find_words
from eca_core.tables.cells.text import as_text_array
from eca_core.tables.names import match_ids, match_names
from eca_core.tables.origin import Origin, with_origin


@dataclass(frozen=True)
class Matrix:
    """The cells of a table whose columns are samples and annotations, as text.

    Attributes
    ----------
    header : list of str
    above : list of list of str
        The rows above the header.
    lacks_header : bool
        Whether `header` is like the rows below it.
    """

    path: Path
    _grid: CellGrid
    _expected: Expected

    @property
    def header(self) -> list[str]:
        return self._grid.header

    @property
    def above(self) -> list[list[str]]:
        return [as_text_array([row.cells]).to_pylist() for row in self._grid.above]

    @property
    def lacks_header(self) -> bool:
        return self._grid.lacks_header

    def __len__(self) -> int:
        return self._grid.cells.shape[0]

    def find(self, name: str) -> int | None:
        """The position of a column, in whatever case it is written."""
        return match_names([name], self.header).get(name)

    def column(self, position: int) -> list[str]:
        """The cells of a column, under the header."""
        return self._grid.cells.column(position)

    def row(self, position: int) -> list[str]:
        """The cells of a row; the first under the header is 0."""
        everything = np.arange(len(self.header))
        return self._grid.cells.take(np.array([position]), everything).text.to_pylist()

    def count_listed(self, ids: Sequence[str]) -> int:
        """How many of these IDs the sample sheet lists, if there is one."""
        return len(match_ids(list(map(as_category, ids)), self._expected.samples or ()))

    def under(self, header: Sequence[str]) -> Self:
        """The table with this header, under which the present one is the first row.

        Such a table's columns are joined to a sample sheet later, under the names that they get.
        """
        expected = replace(self._expected, samples=None)
        return replace(self, _grid=self._grid.under(list(header)), _expected=expected)

    def measure(
        self,
        samples: Iterable[int] | None = None,
        *,
        named_by: int = 0,
        aliases: Iterable[Sequence[str]] = (),
        metadata_rows: int = 0,
        left_out: Mapping[str, Sequence[bool]] | None = None,
        missing: Collection[str] = (),
        **facts: Any,
    ) -> Measurements:
        """The samples' numbers.

        Parameters
        ----------
        samples : iterable of int, optional
            The positions of the samples. By default, annotations are told from them by the sample
            sheet or by their cells.
        named_by : int, default=0
            The column that names the features, unless the user chooses another.
        aliases : iterable of sequence of str, optional
            Other ways to write `header`. That which the sample sheet uses gives the IDs.
        metadata_rows : int, default=0
            How many of the first rows describe the samples.
        left_out : mapping of str to sequence of bool, optional
            For each kind of row that is no measurement, a flag for every row.
        missing : collection of str, optional
            The format's own marks of missing values.
        **facts
            Further arguments of `Measurements`.
        """
        cells, expected = self._grid.cells, replace(self._expected, features=None)
        layout = replace(self._grid.layout, missing=(*self._grid.layout.missing, *missing))
        rows = np.arange(metadata_rows, len(self))
        if not len(rows):
            raise ValueError("it has no rows of measurements.")
        body = cells.take(rows, np.arange(len(self.header)))
        naming = find_naming_column(self.header, body.column, layout, self._expected, named_by)

        is_candidate = np.array([bool(name) for name in self.header])
        if samples is not None:
            is_candidate &= np.isin(np.arange(len(self.header)), list(samples))
        is_candidate[naming] = False
        is_candidate[named_by] &= bool(self.count_listed([self.header[named_by]]))
        ids = self._ids(is_candidate, aliases)
        if self.count_listed([ids[naming]]):
            raise ValueError(NO_NAMES)

        labels, is_kept, dropped = body.column(naming), np.ones(len(rows), dtype=bool), {}
        for kind, flags in (left_out or {}).items():
            found = np.flatnonzero(np.asarray(flags, dtype=bool)[rows] & is_kept)
            is_kept[found], dropped[kind] = False, [labels[row] for row in found]
        others = np.setdiff1d(np.flatnonzero(~is_candidate), [naming])
        dropped["annotations"] = [self.header[at] for at in others if self.header[at]]

        described = self.column(named_by)[:metadata_rows]
        words, kept = partial(find_words, body, layout), np.flatnonzero(is_kept)
        told = naming, is_candidate, kept, [*self.header, *described]
        chosen = select_from_columns(self.path, ids, body.column, words, expected, *told)
        chosen = without_totals(self.path, body, chosen, layout)
        table, origin = parse_cutout(body, chosen, layout, expected)
        origin |= Origin(
            samples_in_columns=True, feature_names=self.header[naming] if naming else None
        )
        if metadata_rows:
            text = np.array([self.row(row) for row in range(metadata_rows)], object)
            metadata = pd.DataFrame(text.T[chosen.samples], table.index, described)
            facts["metadata"] = metadata.mask(metadata.isin(missing))
        notes = [*self._grid.notes, *describe_spelling(origin), *facts.pop("notes", ())]
        return Measurements(with_origin(table, origin), left_out=dropped, notes=notes, **facts)

    def _ids(self, is_sample: np.ndarray, aliases: Iterable[Sequence[str]]) -> list[str]:
        def listed(names: Sequence[str]) -> int:
            ids = [name for name, flag in zip(names, is_sample, strict=True) if flag]
            return self.count_listed(ids) if len(set(ids)) == len(ids) else 0

        return list(max([self.header, *aliases], key=listed))
