"""The flags that name a labelled table, and the features, labels and groups that they give."""

import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import click
import numpy as np
import pandas as pd

from eca_core.cli.options.common import INPUT_FILE, bundle
from eca_core.cli.options.datasets import DATASET_TARGET, TABLE, load_dataset
from eca_core.cli.options.layout import Layout, labels_layout_options, layout_options
from eca_core.reading.files import read_table, require_column, row_names
from eca_core.reading.values import UnclearColumn, as_numbers
from eca_core.tables import as_category, check_labels, name_row, name_some
from eca_core.tables.diagnostics import warn_of_similar_labels, warn_of_suspect_columns

_CLASSES_SHOWN = 10


class Samples(NamedTuple):
    """The arguments of `fit`."""

    X: pd.DataFrame
    y: pd.Series
    groups: pd.Series | None

    def describe(self) -> str:
        """What was read, so that a misreading shows before the search has run."""
        text = [name for name, dtype in self.X.dtypes.items() if dtype.kind == "O"]
        counts = self.y.value_counts().sort_index()
        sizes = [f"{label} ({rows:,})" for label, rows in counts.iloc[:_CLASSES_SHOWN].items()]
        return (
            f"Read {len(self.X):,} rows"
            + ("" if self.groups is None else f" in {self.groups.nunique():,} groups")
            + f", {self.X.shape[1]:,} feature{'s' * (self.X.shape[1] > 1)}"
            + (f" (text in {name_some(text)})" if text else "")
            + f" and {len(counts):,} classes: {', '.join(sizes)}"
            + (" and more." if len(counts) > _CLASSES_SHOWN else ".")
        )


@dataclass(frozen=True)
class Source:
    """What `source_options` gives a command, as its argument `source`."""

    table: Path | str
    target: str | None
    group: str | None
    id_column: str | None
    ignore: tuple[str, ...]
    categorical: tuple[str, ...]
    labels: Path | None
    layout: Layout
    labels_layout: Layout

    @property
    def files(self) -> list[Path]:
        """The files that are read, for `check_output`."""
        return [path for path in (self.table, self.labels) if isinstance(path, Path)]

    def read(self) -> Samples:
        """Read the table and the sample sheet, and take the features apart from the rest."""
        target = self.target or (None if isinstance(self.table, Path) else DATASET_TARGET)
        if target is None:
            raise click.UsageError("Missing option '--target': name the column of labels.")
        if target in (self.group, self.id_column):
            raise click.UsageError(f"{target!r} is the target, so it cannot be --group or --id.")
        roles = [name for name in (target, self.group, self.id_column) if name is not None]
        table = self._read_table(roles)
        if self.labels is None:
            notes = table
            if self.id_column is not None and not self.layout.samples_in_columns:
                require_column(self.id_column, table.columns, "--id", self.table)
        else:
            table, notes = self._join(table, self.labels)
        require_column(target, notes.columns, "--target", self.labels or self.table)
        groups = None
        if self.group is not None:
            known = [*notes.columns, *table.columns]
            require_column(self.group, known, "--group", self.labels or self.table)
            groups = self._complete((notes if self.group in notes else table)[self.group], "group")
        X, y = self._features(table, roles), self._labels(self._complete(notes[target], "label"))
        check_labels(y, len(y))
        warn_of_suspect_columns(X, y)
        return Samples(X, y, groups)

    def _read_table(self, roles: list[str]) -> pd.DataFrame:
        ignore = [name for name in self.ignore if name not in roles]
        if not isinstance(self.table, Path):
            return load_dataset(self.table, ignore)
        text = {*roles, *self.categorical}
        try:
            return read_table(self.table, self.layout, text.__contains__, ignore)
        except UnclearColumn as error:
            raise ValueError(
                f"{error} If these are not quantities, see --categorical and --ignore."
            ) from error

    def _complete(self, column: pd.Series, noun: str) -> pd.Series:
        """The labels or the groups, if every row has one."""
        marks = () if column.name in self.categorical else self.layout.missing_marks
        if (missing := column.isna() | column.isin(marks)).any():
            row = int(missing.argmax())
            cell = column.iloc[row]
            raise ValueError(
                f"The {noun} is missing in {name_row(column, row)}. Give every row a {noun}, or "
                "remove the rows that have none."
                + (
                    ""
                    if pd.isna(cell)
                    else f" If {cell!r} is one, pass --categorical {column.name!r}."
                )
            )
        if column.dtype.kind == "O":
            # Text that looks the same is the same, and is spelled as it first was.
            column = column.groupby(column.map(as_category).to_numpy()).transform("first")
            warn_of_similar_labels(column)
        return column

    def _features(self, table: pd.DataFrame, roles: list[str]) -> pd.DataFrame:
        features = table.drop(columns=roles, errors="ignore")
        if features.columns.empty:
            raise ValueError(f"{self.table} has no column left to learn from.")
        for name in self.categorical:
            if name not in roles:
                require_column(name, features.columns, "--categorical", self.table)
                features[name] = features[name].astype("category")
        return features

    def _labels(self, labels: pd.Series) -> pd.Series:
        """Text becomes whole numbers only where those are written back in the same way."""
        if labels.name in self.categorical:
            return labels.astype(str)
        if labels.dtype.kind != "O":
            return labels
        text = labels.astype(str)
        if text.str.fullmatch(r"0|-?[1-9][0-9]{0,17}").all():
            return text.astype(np.int64)
        numbers = as_numbers(np.array(text.tolist(), np.dtypes.StringDType()), self.layout)
        if numbers is not None and (fractional := numbers != np.round(numbers)).any():
            row = int(fractional.argmax())
            raise ValueError(
                f"The target is continuous, with {text.iloc[row]} in {name_row(text, row)}. Cut it "
                f"into classes or, if these are classes, pass --categorical {labels.name!r}."
            )
        return text

    def _join(self, table: pd.DataFrame, path: Path) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The rows of the table that the sample sheet has, and the sheet's row for each."""
        sheet = read_table(path, self.labels_layout, lambda name: True)
        if self.id_column is None and row_names(sheet) is None and row_names(table) is not None:
            listed = _as_ids(sheet.iloc[:, 0], path)
        else:
            listed = self._ids(sheet, path)
        ids = self._ids(table, self.table)
        if listed.has_duplicates:
            repeated = name_some(listed[listed.duplicated()].unique())
            raise ValueError(f"{path} lists these IDs more than once: {repeated}. Keep one row.")
        known = ids.isin(listed)
        if not known.any():
            raise ValueError(
                f"No ID matches: {self.table} has {name_some(ids, 3)}, and {path} has "
                f"{name_some(listed, 3)}. Check --id and --samples-in-columns."
            )
        for strays, where, other in (
            (ids[~known], self.table, path),
            (listed[~listed.isin(ids)], path, self.table),
        ):
            if len(strays):
                warnings.warn(
                    f"These IDs of {where} are not in {other}, and are left out: "
                    f"{name_some(strays.unique(), 20)}.",
                    stacklevel=2,
                )
        notes = sheet.set_axis(listed).loc[ids[known]]
        return table[known].set_axis(notes.index), notes

    def _ids(self, table: pd.DataFrame, owner: object) -> pd.Index:
        names = row_names(table)
        if names is not None and self.id_column not in table:
            return _as_ids(names, owner)
        if self.id_column is None:
            raise click.UsageError(
                "--labels needs --id, the column of IDs that both files have, or else "
                "--samples-in-columns."
            )
        require_column(self.id_column, table.columns, "--id", owner)
        return _as_ids(table[self.id_column], owner)


def _as_ids(column: pd.Series, owner: object) -> pd.Index:
    if column.isna().any():
        raise ValueError(f"{owner} has no ID in {name_row(column, int(column.isna().argmax()))}.")
    return pd.Index([as_category(cell) for cell in column])


source_options = bundle(
    "source",
    Source,
    click.argument("table", type=TABLE),
    click.option("--target", metavar="COLUMN", help="The labels to learn."),
    click.option(
        "--group",
        "--groups",
        metavar="COLUMN",
        help="Rows that agree in it, such as one subject's, are never split.",
    ),
    click.option("--id", "id_column", metavar="COLUMN", help="Names the rows; it is no feature."),
    click.option("--ignore", multiple=True, metavar="COLUMN", help="Leave it out. Repeatable."),
    click.option(
        "--categorical",
        multiple=True,
        metavar="COLUMN",
        help="Its cells are categories, taken as they are written. Repeatable.",
    ),
    click.option(
        "--labels", type=INPUT_FILE, help="A sample sheet with the target, joined by --id."
    ),
    layout_options,
    labels_layout_options,
)
