"""A table whose columns have roles, joined to its sample sheet."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from eca_core.reading.layout import Expected, Layout, find_column
from eca_core.reading.result import Reading, row_names
from eca_core.reading.sheets import SampleSheet
from eca_core.reading.sources import Paths, path_of, read_source
from eca_core.tables import name_some, warn_of_data
from eca_core.tables.batches import is_batch_name, warn_of_batch_columns
from eca_core.tables.cells.parsing import UnclearColumn, parse_labels
from eca_core.tables.diagnostics import warn_of_similar_values
from eca_core.tables.headings import names_subjects
from eca_core.tables.names import name_key
from eca_core.tables.origin import (
    Origin,
    groups_of,
    has_ids_of_its_own,
    origin_of,
    with_groups,
    with_origin,
)
from eca_core.tables.spellings import unify_spellings
from eca_core.targets import Amounts, Classes

# Fewer could not fill the folds.
_FEWEST_SUBJECTS = 8


@dataclass(frozen=True)
class Roles:
    """The columns that are no ordinary features.

    With `amounts`, the `target` holds numbers, and may be several. `covariates` are taken from a
    sample sheet, if it has them.
    """

    target: str | tuple[str, ...] | None = None
    group: str | None = None
    id_column: str | None = None
    ignore: tuple[str, ...] = ()
    categorical: tuple[str, ...] = ()
    amounts: bool = False
    covariates: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for name in self.targets:
            if name in (self.group, self.id_column):
                raise ValueError(f"{name!r} is the target, so it cannot be --group or --id.")
        if len(self.targets) > 1 and not self.amounts:
            raise ValueError(
                "Several targets must be amounts, as with --task regression. For classes, fit a "
                "model for each --target."
            )

    @property
    def targets(self) -> tuple[str, ...]:
        return (self.target,) if isinstance(self.target, str) else self.target or ()

    @property
    def first_target(self) -> str | None:
        return next(iter(self.targets), None)

    @property
    def named(self) -> list[str]:
        """The targets, the group and the ID, as far as they are given."""
        return [name for name in (*self.targets, self.group, self.id_column) if name is not None]

    @property
    def listed(self) -> list[str]:
        """The columns that a sample sheet may give."""
        return list(dict.fromkeys([*self.named, *self.covariates]))

    @property
    def joined(self) -> list[str]:
        """Those of them that the table gets: the ID only as the group."""
        return [name for name in self.listed if name != self.id_column or name == self.group]

    def is_text(self, name: str) -> bool:
        if self.amounts and name in self.targets:
            return False
        return name in self.named or name in self.categorical


def default_task(target: object) -> str:
    """Only amounts can be several targets."""
    return (Amounts if isinstance(target, tuple) else Classes).name


def read_samples(
    source: Paths, roles: Roles, layout: Layout, labels: Path | None, labels_layout: Layout
) -> Reading:
    """The table in `source`, with what `roles` names in the sample sheet `labels`, if any.

    There is a warning if a batch that is no feature predicts the target, since `fit` cannot know.
    """
    path = path_of(source)
    ignore = [name for name in roles.ignore if name not in roles.named]
    batches = [] if layout.samples_in_columns else list(filter(is_batch_name, ignore))
    keys = set(map(name_key, batches))
    expected = Expected(
        [*roles.named, *roles.categorical, *roles.covariates],
        lambda name: roles.is_text(name) or (bool(keys) and name_key(name) in keys),
        [name for name in ignore if name not in batches],
        target=roles.first_target,
    )
    if labels is None:
        with _offering_flags():
            reading, unused = read_source(source, layout, expected), None
        if roles.id_column is not None and not has_ids_of_its_own(reading.table):
            find_column(roles.id_column, reading.table.columns, "--id", path)
    else:
        listed = Expected(roles.listed, roles.is_text)
        sheet = SampleSheet.read(labels, labels_layout, layout, listed, roles.id_column)
        reading, unused = _read_with_sheet(source, layout, expected, sheet, roles)
        if roles.targets:
            marks = () if roles.target in roles.categorical else layout.missing_marks
            if not (known := _have_target(reading.table[[*roles.targets]], marks, labels)).all():
                reading, unused = reading._replace(table=reading.table[known]), unused[known]
    table, origin = reading.table, origin_of(reading.table) | Origin(id_column=roles.id_column)
    offered = [*reading.metadata, *table.columns.tolist()]
    for name in roles.covariates:
        find_column(name, offered, "--covariate or --always-use", path)
    for name in roles.targets if reading.metadata else ():
        find_column(name, offered, "--target", path)
    ignored = [offered[find_column(name, offered, "--ignore", path)] for name in batches]
    ignored = [name for name in ignored if name in table]
    if ignored:
        unused = pd.concat([table[ignored], unused], axis="columns")
        table = table.drop(columns=ignored)
    table = assign_roles(table, roles, layout, labels or path)
    if roles.targets and roles.group is None:
        # A class that is one group could never be learned in the fold that tests it.
        fewest = max(_FEWEST_SUBJECTS, 0 if roles.amounts else 2 * table[roles.target].nunique())
        _group_subjects(table, table.get(roles.id_column, row_names(table)), unused, fewest)
    if unused is not None:
        unused = unused.loc[:, [is_batch_name(name) for name in unused]]
        for name in roles.targets:
            rows = table[name].notna().to_numpy()
            groups = table[roles.group][rows] if roles.group else None
            warn_of_batch_columns(unused[rows], table[name][rows], groups)
    return reading._replace(table=with_origin(table, origin))


def assign_roles(table: pd.DataFrame, roles: Roles, layout: Layout, owner: object) -> pd.DataFrame:
    """Check that the named columns exist, and give them their types. The table is changed."""
    for name, flag in *((name, "--target") for name in roles.targets), (roles.group, "--group"):
        if name is not None:
            column = table.iloc[:, find_column(name, table.columns, flag, owner)]
            marks = () if name in roles.categorical else layout.missing_marks
            table = table if column.name == name else table.rename(columns={column.name: name})
            cells = column.mask(column.isin(marks))
            table[name] = _unify_spellings(cells, name in roles.categorical)
    for name in set(roles.categorical) - set(roles.named):
        found = table.columns[find_column(name, table.columns, "--categorical", owner)]
        table[found] = table[found].astype("category")
    if roles.target is not None and not roles.amounts:
        labels = table[roles.target]
        if roles.target in roles.categorical:
            table[roles.target] = labels.map(str, na_action="ignore").astype("category")
        elif labels.dtype.kind == "O":
            table[roles.target] = parse_labels(labels, layout, origin_of(table))
    return table


def _read_with_sheet(
    source: Paths, layout: Layout, expected: Expected, sheet: SampleSheet, roles: Roles
) -> tuple[Reading, pd.DataFrame]:
    """The joined table, and the columns of the sheet that were not joined."""
    for name in roles.targets:
        find_column(name, sheet.cells.columns, "--target", sheet.path)
    covariates = [name for name in roles.listed if name in sheet.cells and name not in roles.named]
    with _offering_flags():
        reading, rows = sheet.read_joined(source, layout, expected, roles.joined, covariates)
    for name in set(roles.covariates) - {*sheet.cells.columns}:
        columns, both = [*sheet.cells, *reading.table], f"{reading.path}, with {sheet.path},"
        find_column(name, columns, "--covariate or --always-use", both)
    if covariates:
        origin = Origin(covariates=covariates, sheet=origin_of(sheet.cells))
        with_origin(reading.table, origin_of(reading.table) | origin)
    return reading, rows.loc[
        :, ~rows.columns.isin([*roles.listed, *reading.table.columns.tolist()])
    ]


def _have_target(targets: pd.DataFrame, marks: Collection[str], sheet: Path) -> np.ndarray:
    """A sample without any reference value is as one that the sheet does not list."""
    is_given = targets.notna() & ~targets.isin(list(marks))
    for name in targets.columns[~is_given.any()]:
        raise ValueError(f"Column {name!r} of {sheet} is empty for all the samples.")
    if not (known := is_given.any(axis="columns").to_numpy()).all():
        warn_of_data(
            f"These samples have no {name_some(targets.columns)} in {sheet}, and are left out: "
            f"{name_some(targets.index[~known].unique(), 20)}."
        )
    return known


@contextmanager
def _offering_flags() -> Iterator[None]:
    try:
        yield
    except UnclearColumn as error:
        raise ValueError(
            f"{error} If these are not quantities, see --categorical and --ignore."
        ) from error


def _group_subjects(
    table: pd.DataFrame, ids: pd.Series | None, sheet: pd.DataFrame | None, fewest: int
) -> None:
    """Rows that share an ID or a sheet's subject become a group, if there are `fewest` groups."""
    columns = [] if sheet is None else [sheet[name] for name in sheet if names_subjects(str(name))]
    specimens = groups_of(table)
    for subjects in sorted([*columns, *([] if ids is None else [ids])], key=pd.Series.nunique):
        if fewest <= subjects.nunique() < subjects.count():
            alone = table.index.map("row {}".format) if specimens is None else specimens
            with_groups(table, np.where(subjects.isna(), alone, subjects))
            return
    if ids is not None and len(repeated := ids[ids.duplicated() & ids.notna()].unique()):
        warn_of_data(
            f"Each of these IDs names several samples: {name_some(repeated.tolist())}. Replicates "
            "on both sides of a split inflate every score, so keep them together with --group."
        )


def _unify_spellings(column: pd.Series, declared: bool) -> pd.Series:
    """Text that means the same, spelled alike. Text that nearly does gets a warning."""
    if column.dtype.kind != "O":
        return column
    cells = unify_spellings(column.to_numpy(object), declared)
    unified = pd.Series(cells, column.index, column.dtype, column.name)
    warn_of_similar_values({column.name: map(str, unified.dropna().unique())})
    return unified
