"""A sample sheet, and how its rows are joined to a table's by ID."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self, cast

import numpy as np
import pandas as pd

from eca_core.reading.annotations import are_row_numbers
from eca_core.reading.general import read_file
from eca_core.reading.layout import Expected, Layout, find_column
from eca_core.reading.result import ROW_NAMES, Reading, naming_file, row_names
from eca_core.reading.sources import Paths, path_of, read_source
from eca_core.tables import as_category, name_row, name_some, warn_of_data
from eca_core.tables.cells import is_number
from eca_core.tables.names import match_ids
from eca_core.tables.origin import Origin


@dataclass(frozen=True)
class SampleSheet:
    """The cells of a sample sheet, with the samples' IDs as the index, and its `unused` columns."""

    cells: pd.DataFrame
    path: Path
    worksheet: str | None
    id_column: str | None
    unused: Collection[str] = ()

    @classmethod
    def read(
        cls,
        path: Path,
        layout: Layout,
        table_layout: Layout,
        expected: Expected,
        id_column: str | None,
    ) -> Self:
        """Read a sheet that may have the expected columns. Any others are left as text.

        The flags for the table's numbers and dates settle what the sheet leaves open.
        """
        flags = {key: getattr(table_layout, key) for key in ("decimal", "thousands", "date_order")}
        usual = expected.usual | cast(Origin, {key: flag for key, flag in flags.items() if flag})
        names, is_text = expected.names, expected.is_text
        expected = Expected(names, lambda name: name not in names or is_text(name), usual=usual)
        layout = replace(layout, missing=table_layout.missing)
        with naming_file(path):
            reading = read_file(path, layout, expected)
        cells, worksheet = reading.table, reading.worksheet
        if id_column is None and row_names(cells) is None:
            listed = _as_ids(cells.iloc[:, 0], path)
        else:
            listed = _ids(cells, id_column, path)
        if listed.has_duplicates:
            repeated = name_some(listed[listed.duplicated()].unique())
            raise ValueError(f"{path} lists these IDs more than once: {repeated}. Keep one row.")
        unused = [name for name in cells.columns if name not in names]
        return cls(cells.set_axis(listed), path, worksheet, id_column, unused)

    def read_joined(
        self,
        source: Paths,
        layout: Layout,
        expected: Expected,
        columns: Collection[str],
        features: Collection[str] = (),
    ) -> tuple[Reading, pd.DataFrame]:
        """The samples that both files have, with the sheet's `columns`, and its row for each.

        Those columns take the place of any of the table's that have the same names, with a warning
        if they are `features`.
        """
        if (named := self._by_names()) is not None:
            with suppress(ValueError):
                return named._join(named._read_table(source, layout, expected), columns, features)
        return self._join(self._read_table(source, layout, expected), columns, features)

    def _by_names(self) -> Self | None:
        """If the IDs only number the rows, the sheet with its first column of names as the IDs."""
        if self.id_column is not None or not are_row_numbers(self.cells.index.tolist()):
            return None
        for name in self.unused:
            cells = self.cells[name]
            if cells.is_unique and cells.notna().all() and not any(map(is_number, map(str, cells))):
                return replace(self, cells=self.cells.set_axis(_as_ids(cells, self.path)))
        return None

    def _read_table(self, source: Paths, layout: Layout, expected: Expected) -> Reading:
        """The sheet's IDs show where the samples are."""
        taken = self.worksheet if path_of(source).samefile(self.path) else None
        samples = dict.fromkeys(self.cells.index)
        expected = replace(expected, samples=samples, not_data=[self.path])
        return read_source(source, replace(layout, taken_sheet=taken), expected)

    def _join(
        self, reading: Reading, columns: Collection[str], features: Collection[str]
    ) -> tuple[Reading, pd.DataFrame]:
        table, notes = reading.table, reading.notes
        ids = _ids(table, self.id_column, reading.path)
        written = ids.tolist() if reading.keys is None else reading.keys
        listed = match_ids(written, dict.fromkeys(self.cells.index))
        keys = pd.Index([listed.get(key, key) for key in written], name=ROW_NAMES)
        if reading.keys is None and (changed := ids != keys).any():
            example = f"{ids[changed][0]!r} for {keys[changed][0]!r}"
            ids, notes = keys, [*notes, f"{changed.sum():,} IDs that R changed, such as {example}"]
        known = self._match(keys, reading.path)
        rows = self.cells.loc[keys[known]].set_axis(ids[known])
        joined = rows.loc[:, rows.columns.isin(columns)]
        if replaced := [name for name in joined if name in table and name in features]:
            warn_of_data(
                f"Both files have these columns, and {self.path}'s are used: {name_some(replaced)}."
            )
        table = (table if known.all() else table[known]).set_axis(rows.index)
        table = pd.concat([table.drop(columns=joined.columns, errors="ignore"), joined], axis=1)
        table.attrs = reading.table.attrs
        return reading._replace(table=table, notes=notes), rows

    def _match(self, ids: pd.Index, path: Path) -> np.ndarray:
        """Which of the table's `ids` the sheet lists."""
        listed = self.cells.index
        if not (known := ids.isin(listed)).any():
            raise ValueError(
                f"No ID matches: {path} has {name_some(ids, 3)}, and {self.path} has "
                f"{name_some(listed, 3)}. Check --id and --samples-in-columns."
            )
        for unmatched, where, other in (
            (ids[~known], path, self.path),
            (listed.difference(ids), self.path, path),
        ):
            if len(unmatched):
                warn_of_data(
                    f"These IDs of {where} are not in {other}, and are left out: "
                    f"{name_some(unmatched.unique(), 20)}."
                )
        return known


def _ids(table: pd.DataFrame, id_column: str | None, owner: Path) -> pd.Index:
    names = row_names(table)
    if names is not None and id_column not in table:
        return _as_ids(names, owner)
    if id_column is None:
        raise ValueError(
            "--labels needs --id, the column of IDs that both files have, or else "
            "--samples-in-columns."
        )
    return _as_ids(table.iloc[:, find_column(id_column, table.columns, "--id", owner)], owner)


def _as_ids(column: pd.Series, owner: Path) -> pd.Index:
    if column.isna().any():
        raise ValueError(f"{owner} has no ID in {name_row(column, int(column.isna().argmax()))}.")
    return pd.Index([as_category(cell) for cell in column], name=ROW_NAMES)
