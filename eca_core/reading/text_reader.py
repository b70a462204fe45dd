"""The base class of readers whose formats are tables of text, and the files that they look at."""

from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from eca_core.interfaces import Reader
from eca_core.reading import parquet
from eca_core.reading.annotations import find_naming_column
from eca_core.reading.general import read_file
from eca_core.reading.grids.grid import CellGrid, read_grid, read_top
from eca_core.reading.layout import Expected, Layout
from eca_core.reading.matrix import Matrix
from eca_core.tables import warn_of_data
from eca_core.tables.messages import collecting_data_warnings
from eca_core.tables.origin import GENERAL


@dataclass
class TextFile:
    """A text file or a workbook, which is read as the user's flags say and no further than asked.

    Attributes
    ----------
    top : list of list of str
        The first cells of the first rows that are not blank. It is empty if the file is no table,
        or if the target or the model's features are its columns, so that its rows are samples.
    names : list of str
        The cells of the whole column that would name the features, were the samples in columns.
    """

    path: Path
    layout: Layout
    expected: Expected

    @cached_property
    def top(self) -> list[list[str]]:
        is_told = self.layout.samples_in_columns or self.layout.reader.name is not None
        return self._top if is_told or not any(map(self._heads_columns, self._top)) else []

    def _heads_columns(self, row: list[str]) -> bool:
        expected, usual = self.expected, self.expected.usual
        if usual.get("reader") == GENERAL and not usual["samples_in_columns"]:
            return len(set(row[1:]).intersection(expected.names)) > 1
        # Where most cells repeat, they are the samples' labels, and the target names their row.
        return (
            expected.samples is None and expected.target in row[1:] and 2 * len({*row}) > len(row)
        )

    @cached_property
    def _top(self) -> list[list[str]]:
        if self.path.suffix.lower() not in parquet.SUFFIXES:
            with suppress(ValueError), collecting_data_warnings():
                return read_top(self.path, self.layout, self.expected)
        return []

    @cached_property
    def names(self) -> list[str]:
        if not self.top or (grid := self._general[0]) is None:
            return []
        # The first rows tell which column it is, and in a long table that is far quicker.
        rows = np.arange(min(len(grid.numbers), len(self.top)))
        first, naming = grid.cells.take(rows, np.arange(len(grid.header))), 0
        with suppress(ValueError):
            naming = find_naming_column(grid.header, first.column, self.layout, self.expected)
        return [grid.header[naming], *grid.cells.column(naming)]

    @property
    def header(self) -> list[str]:
        """The row that the general reader takes for the header."""
        return [] if (grid := self._general[0]) is None else grid.header

    def matrix(
        self, is_header: Callable[[list[str]], bool] | None = None, end: str | None = None
    ) -> Matrix:
        """The table, taken to have a row for each feature and a column for each sample.

        Parameters
        ----------
        is_header : callable, optional
            Tells by a row's cells whether the table starts with it. By default that row is found.
        end : str, optional
            The first cell of a row that marks the end of the table.
        """
        layout = replace(self.layout, samples_in_columns=True)
        grid = None if is_header or self._general[1] else self._general[0]
        if grid is None or grid.above:
            grid = read_grid(self.path, layout, self.expected, is_header, end)
        grid = grid._replace(layout=replace(grid.layout, samples_in_columns=True))
        return Matrix(self.path, grid, self.expected)

    def table(self, without: Collection[str] = (), ids: str | None = None) -> pd.DataFrame:
        """The general reader's table, `without` some columns, and with `ids` as the index."""
        usual = self.expected
        expected = replace(
            usual,
            is_text=lambda name: name == ids or usual.is_text(name),
            ignore=[*usual.ignore, *without],
            features=None,
        )
        table = read_file(self.path, self.layout, expected, self.grid()).table
        if ids is not None:
            return table.set_index(ids)
        return table if table.index.name else table.reset_index(drop=True)

    def grid(self) -> CellGrid | None:
        """The general reader's view of the file, with its warnings, if a reader asked for it."""
        grid, warnings = vars(self).get("_general", (None, []))
        for warning in warnings:
            warn_of_data(warning)
        return grid

    @cached_property
    def _general(self) -> tuple[CellGrid | None, list[str]]:
        if self._top:
            with suppress(ValueError), collecting_data_warnings() as warnings:
                return read_grid(self.path, self.layout, self.expected), warnings
        return None, []


class TextReader(Reader):
    """A reader of a format that is a table of text.

    It need not mind the separator, the encoding, the decimal mark or compression, nor whether the
    file was saved again as a workbook.
    """

    # The file that the readers are asked about. It brings the user's flags, and what was read.
    file: TextFile | None = None

    def open(self, path: Path) -> TextFile:
        """The file, for `knows` and for `read`."""
        if self.file is None:
            return TextFile(path, Layout(), Expected())
        if self.file.path != path:
            self.file = replace(self.file, path=path)
        return self.file
