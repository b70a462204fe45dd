"""A sample sheet, and how its rows are joined to a table's by ID."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from eca_core.reading.files import Reading, naming_file, read_file, row_names
from eca_core.reading.layout import Expected, Layout, find_column
from eca_core.reading.selection import ROW_NAMES
from eca_core.tables import as_category, name_row, name_some, warn_of_data
from eca_core.tables.names import match_ids
from eca_core.tables.origin import Origin


@dataclass(frozen=True)
class SampleSheet:
    """The cells of a sample sheet, with the samples' IDs as the index."""

    cells: pd.DataFrame
    path: Path
    worksheet: str | None
    id_column: str | None

    @classmethod
    def read(
        cls,
        path: Path,
        layout: Layout,
        names: Sequence[str],
        is_text: Callable[[str], bool],
        id_column: str | None,
        usual: Origin,
    ) -> Self:
        """Read a sheet that may have the columns `names`. Any others are left as text."""
        expected = Expected(names, lambda name: name not in names or is_text(name), usual=usual)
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
        return cls(cells.set_axis(listed), path, worksheet, id_column)

    def advise(self, path: Path, layout: Layout, expected: Expected) -> tuple[Layout, Expected]:
        """What the sheet tells of the table in `path`, before that is read."""
        taken = self.worksheet if path.samefile(self.path) else None
        samples = dict.fromkeys(self.cells.index)
        expected = replace(expected, samples=samples, not_data=[self.path])
        return replace(layout, taken_sheet=taken), expected

    def join(self, reading: Reading, columns: Collection[str]) -> Reading:
        """The samples that both files have, with these of the sheet's `columns` at the end.

        They take the place of any of the table's columns that have the same names.
        """
        table, (ids, keys) = reading.table, self._keys(reading)
        known = self._match(keys, reading.path)
        table = (table if known.all() else table[known]).set_axis(ids[known])
        joined = self.rows_of(reading).loc[:, self.cells.columns.isin(columns)]
        table = pd.concat([table.drop(columns=joined.columns, errors="ignore"), joined], axis=1)
        table.attrs = reading.table.attrs
        return reading._replace(
            table=table, notes=[*reading.notes, *self._describe_changes(reading)]
        )

    def rows_of(self, reading: Reading) -> pd.DataFrame:
        """The sheet's row for each sample that both files have, under the sample's own ID."""
        ids, keys = self._keys(reading)
        known = keys.isin(self.cells.index)
        return self.cells.loc[keys[known]].set_axis(ids[known])

    def _keys(self, reading: Reading) -> tuple[pd.Index, pd.Index]:
        """The ID of each of the table's rows, and what this sheet would call it."""
        ids = _ids(reading.table, self.id_column, reading.path)
        keys = ids.tolist() if reading.keys is None else reading.keys
        listed = match_ids(keys, dict.fromkeys(self.cells.index))
        spelled = pd.Index([listed.get(key, key) for key in keys], name=ROW_NAMES)
        return spelled if reading.keys is None else ids, spelled

    def _describe_changes(self, reading: Reading) -> list[str]:
        """A note on the IDs that R has changed in one of the two files."""
        ids = _ids(reading.table, self.id_column, reading.path)
        changed = [
            pair for pair in zip(ids, self._keys(reading)[0], strict=True) if len({*pair}) > 1
        ]
        if not changed:
            return []
        return [
            f"{len(changed):,} IDs that R changed, such as {changed[0][0]!r} for {changed[0][1]!r}"
        ]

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
