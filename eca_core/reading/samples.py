"""A table whose columns have roles, joined to its sample sheet."""

import unicodedata
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from eca_core.reading.cells import Cells, as_text_array
from eca_core.reading.files import Reading, read_file, row_names
from eca_core.reading.layout import Expected, Layout, find_column
from eca_core.reading.numbers import read_numbers
from eca_core.reading.selection import ROW_NAMES
from eca_core.reading.values import UnclearColumn
from eca_core.tables import as_category, name_row, name_some, warn_of_data
from eca_core.tables.origin import Origin, origin_of, with_origin


@dataclass(frozen=True)
class Roles:
    """The columns that are no ordinary features. With `amounts`, the target holds numbers."""

    target: str | None = None
    group: str | None = None
    id_column: str | None = None
    ignore: tuple[str, ...] = ()
    categorical: tuple[str, ...] = ()
    amounts: bool = False

    def __post_init__(self) -> None:
        if self.target is not None and self.target in (self.group, self.id_column):
            raise ValueError(f"{self.target!r} is the target, so it cannot be --group or --id.")

    @property
    def named(self) -> list[str]:
        """The target, the group and the ID, as far as they are given."""
        return [name for name in (self.target, self.group, self.id_column) if name is not None]

    def is_text(self, name: str) -> bool:
        if self.amounts and name == self.target:
            return False
        return name in (self.target, self.group, self.id_column) or name in self.categorical


def read_samples(
    path: Path, roles: Roles, layout: Layout, labels: Path | None, labels_layout: Layout
) -> Reading:
    """The table in `path`, with the target and the group from the sample sheet `labels`, if any."""
    ignore = [name for name in roles.ignore if name not in roles.named]
    expected = Expected([*roles.named, *roles.categorical], roles.is_text, ignore)
    if labels is None:
        reading = _read_table(path, layout, expected)
    else:
        labels_layout = replace(labels_layout, missing=layout.missing if roles.amounts else ())
        reading = _read_with_sheet(path, layout, expected, labels, labels_layout, roles)
    origin = origin_of(reading.table) | Origin(id_column=roles.id_column)
    if roles.id_column is not None and labels is None and not layout.samples_in_columns:
        find_column(roles.id_column, reading.table.columns, "--id", path)
    table = assign_roles(reading.table, roles, layout, labels or path)
    return reading._replace(table=with_origin(table, origin))


def assign_roles(table: pd.DataFrame, roles: Roles, layout: Layout, owner: object) -> pd.DataFrame:
    """Check that the named columns exist, and give them their types. The table is changed."""
    for name, flag in (roles.target, "--target"), (roles.group, "--group"):
        if name is not None:
            column = table.iloc[:, find_column(name, table.columns, flag, owner)]
            marks = () if name in roles.categorical else layout.missing_marks
            table = table if column.name == name else table.rename(columns={column.name: name})
            table[name] = _unify_spellings(column.mask(column.isin(marks)))
    for name in set(roles.categorical) - set(roles.named):
        found = table.columns[find_column(name, table.columns, "--categorical", owner)]
        table[found] = table[found].astype("category")
    if roles.target is not None and not roles.amounts:
        labels = table[roles.target]
        if roles.target in roles.categorical:
            table[roles.target] = labels.map(str, na_action="ignore")
        elif labels.dtype.kind == "O":
            table[roles.target] = _type_labels(labels, layout, origin_of(table))
    return table


def _read_table(path: Path, layout: Layout, expected: Expected) -> Reading:
    try:
        return read_file(path, layout, expected)
    except UnclearColumn as error:
        raise ValueError(
            f"{error} If these are not quantities, see --categorical and --ignore."
        ) from error


def _read_with_sheet(
    path: Path,
    layout: Layout,
    expected: Expected,
    labels: Path,
    labels_layout: Layout,
    roles: Roles,
) -> Reading:
    def is_text(name: str) -> bool:
        return not (roles.amounts and name == roles.target)

    sheet = read_file(labels, labels_layout, Expected(roles.named, is_text)).table
    is_named_first = roles.id_column is None and row_names(sheet) is None
    listed = _as_ids(sheet.iloc[:, 0], labels) if is_named_first else _ids(sheet, roles, labels)
    reading = _read_table(path, layout, replace(expected, samples=dict.fromkeys(listed)))
    ids = _ids(reading.table, roles, path)
    known = _match_ids(ids, path, listed, labels)

    table = reading.table if known.all() else reading.table[known].copy()
    table.index = ids[known]
    if roles.target is not None:
        find_column(roles.target, sheet.columns, "--target", labels)
    joined = sheet.set_axis(listed).loc[table.index].filter({roles.target, roles.group})
    table = pd.concat([table.drop(columns=joined.columns, errors="ignore"), joined], axis="columns")
    return reading._replace(table=with_origin(table, origin_of(reading.table)))


def _match_ids(ids: pd.Index, path: Path, listed: pd.Index, labels: Path) -> np.ndarray:
    """Which of the table's `ids` the sheet has `listed`."""
    if listed.has_duplicates:
        repeated = name_some(listed[listed.duplicated()].unique())
        raise ValueError(f"{labels} lists these IDs more than once: {repeated}. Keep one row.")
    if not (known := ids.isin(listed)).any():
        raise ValueError(
            f"No ID matches: {path} has {name_some(ids, 3)}, and {labels} has "
            f"{name_some(listed, 3)}. Check --id and --samples-in-columns."
        )
    for unmatched, where, other in (
        (ids[~known], path, labels),
        (listed.difference(ids), labels, path),
    ):
        if len(unmatched):
            warn_of_data(
                f"These IDs of {where} are not in {other}, and are left out: "
                f"{name_some(unmatched.unique(), 20)}."
            )
    return known


def _ids(table: pd.DataFrame, roles: Roles, owner: Path) -> pd.Index:
    names = row_names(table)
    if names is not None and roles.id_column not in table:
        return _as_ids(names, owner)
    if roles.id_column is None:
        raise ValueError(
            "--labels needs --id, the column of IDs that both files have, or else "
            "--samples-in-columns."
        )
    return _as_ids(table.iloc[:, find_column(roles.id_column, table.columns, "--id", owner)], owner)


def _as_ids(column: pd.Series, owner: Path) -> pd.Index:
    if column.isna().any():
        raise ValueError(f"{owner} has no ID in {name_row(column, int(column.isna().argmax()))}.")
    return pd.Index([as_category(cell) for cell in column], name=ROW_NAMES)


def _unify_spellings(column: pd.Series) -> pd.Series:
    """Text that looks the same, spelled as it first was. Text that nearly does gets a warning."""
    if column.dtype.kind != "O":
        return column
    first: dict[str, object] = {}
    spellings = {
        cell: first.setdefault(as_category(cell), cell) for cell in column.dropna().unique()
    }
    plain = pd.Series(
        [unicodedata.normalize("NFKC", text).casefold() for text in first], list(first), object
    )
    similar = plain.index[plain.str.replace(r"\.0*$", "", regex=True).duplicated(keep=False)]
    if len(similar):
        warn_of_data(
            f"These values of {column.name!r} are kept apart, though they nearly agree: "
            f"{name_some(sorted(similar, key=str.casefold))}. If they are meant as one, spell them "
            "alike."
        )
    return column if len(first) == len(spellings) else column.map(spellings)


def _type_labels(labels: pd.Series, layout: Layout, origin: Origin) -> pd.Series:
    """Whole numbers if they are written back in the same way, amounts if any has a fraction."""
    text = labels.map(str, na_action="ignore").astype(object).fillna("")
    if text.str.fullmatch(r"0|-?[1-9][0-9]{0,17}").all():
        return text.astype(np.int64)
    cells = Cells(as_text_array([text.tolist()]), np.zeros((len(text), 1), dtype=bool))
    numbers = read_numbers(cells, layout, origin)
    if not numbers.is_other.any() and (numbers.values % 1 > 0).any():
        return pd.Series(numbers.values[:, 0], labels.index)
    return labels.astype(object).map(str, na_action="ignore")
