"""The flags that name a labelled table, and the features, labels and groups that they give."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import click
import pandas as pd

from eca_core.cli.options.common import INPUT_FILE, bundle, target_option
from eca_core.cli.options.datasets import DATASET_TARGET, files_of, load_dataset, table_argument
from eca_core.cli.options.layout import labels_layout_options, layout_options
from eca_core.reading import Layout, Roles, read_samples
from eca_core.reading.samples import assign_roles
from eca_core.reading.sources import Paths, is_folder
from eca_core.tables import name_row, name_some
from eca_core.tables.origin import groups_of
from eca_core.tables.targets import check_targets
from eca_core.targets import Classes, Target

# What the names of subfolders are called as a target.
SUBFOLDERS = "class"


class Samples(NamedTuple):
    """The arguments of `fit`."""

    X: pd.DataFrame
    y: pd.Series | pd.DataFrame
    groups: pd.Series | None


@dataclass(frozen=True)
class Source:
    """What `source_options` gives a command, as its argument `source`."""

    table: Paths | str
    target: str | tuple[str, ...] | None
    group: str | None
    id_column: str | None
    ignore: tuple[str, ...]
    categorical: tuple[str, ...]
    labels: Path | None
    covariates: tuple[str, ...]
    layout: Layout
    labels_layout: Layout

    @property
    def files(self) -> list[Path]:
        """The files that are read, for `check_output`."""
        return [*files_of(self.table), *filter(None, [self.labels])]

    def read(
        self, kind: type[Target] = Classes, quiet: bool = True, jobs: int | None = None
    ) -> Samples:
        """Read the table and the sample sheet, and take the features apart from the rest.

        Unless `quiet`, say what was read, so that a misreading shows before the search has run.
        """
        target = self.target or default_target(self.table, self.labels)
        if target is None:
            raise click.UsageError("Missing option '--target': name the column to predict.")
        named = target, self.group, self.id_column, self.ignore, self.categorical
        roles = Roles(*named, kind.is_continuous, self.covariates)
        if not isinstance(self.table, str):
            layout = self.layout.with_workers(jobs, progress=not quiet)
            reading = read_samples(self.table, roles, layout, self.labels, self.labels_layout)
            table = reading.table
            if not quiet:
                click.echo(reading.describe(), err=True)
        elif self.labels is not None:
            raise click.UsageError(f"{self.table} has no IDs to join --labels by.")
        else:
            table = load_dataset(self.table, [n for n in self.ignore if n not in roles.named])
            table = assign_roles(table, roles, self.layout, self.table)

        X = table.drop(columns=roles.named, errors="ignore")
        if X.columns.empty:
            raise ValueError(f"{self.table} has no column left to learn from.")
        groups = groups_of(table) if self.group is None else complete(table[self.group], "group")
        y: pd.Series | pd.DataFrame
        if isinstance(target, tuple):
            y = check_targets(table[list(target)])
        else:
            y = table[target] if kind.is_continuous else complete(table[target], "label")
            kind.checked(y, len(y))
        if self.id_column is not None and self.id_column in table:
            ids = pd.Index(table[self.id_column])  # Results then name the rows as the user does.
            X, y = X.set_axis(ids), y.set_axis(ids)
            groups = None if groups is None else groups.set_axis(ids)
        samples = Samples(X, y, groups)
        if not quiet:
            click.echo(_describe(samples, kind), err=True)
        return samples


def default_target(table: Paths | str, labels: Path | None) -> str | None:
    """The target that needs no flag: a bundled data set's, or the subfolders of a folder."""
    if isinstance(table, str):
        return DATASET_TARGET
    return SUBFOLDERS if labels is None and is_folder(table) else None


def complete(column: pd.Series, noun: str) -> pd.Series:
    """The labels or the groups, if every row has one."""
    if (missing := column.isna()).any():
        raise ValueError(
            f"The {noun} is missing in {name_row(column, int(missing.argmax()))}. Give every row a "
            f"{noun}, or remove the rows that have none. If text such as 'NA' is a {noun}, fit "
            f"with --categorical {column.name!r}."
        )
    return column


def _describe(samples: Samples, kind: type[Target]) -> str:
    X, y, groups = samples
    text = [name for name, dtype in X.dtypes.items() if dtype.kind == "O"]
    return (
        f"Read {len(X):,} rows"
        + ("" if groups is None else f" in {groups.nunique():,} groups")
        + f", {X.shape[1]:,} feature{'s' * (X.shape[1] > 1)}"
        + (f" (text in {name_some(text)})" if text else "")
        + f" and {_targets_in_words(y, kind)}."
    )


def _targets_in_words(y: pd.Series | pd.DataFrame, kind: type[Target]) -> str:
    if isinstance(y, pd.Series):
        return kind.in_words(y)
    each = (
        f"{name!r} in {own.count():,} rows{kind.in_words(own.dropna()).removeprefix('a target')}"
        for name, own in y.items()
    )
    return f"{y.shape[1]} targets: {'; '.join(each)}"


source_options = bundle(
    "source",
    Source,
    table_argument,
    target_option("The labels or amounts to learn. For `eca fit`, repeat it for several amounts."),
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
    click.option(
        "--covariate",
        "--covariates",
        "covariates",
        multiple=True,
        metavar="COLUMN",
        help="A column of the sample sheet to use as a feature. Repeatable.",
    ),
    layout_options,
    labels_layout_options,
)
