"""The flags that name a saved model and a table for it, and the rows that they give."""

import sys
from collections.abc import Iterable
from contextlib import redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import click
import numpy as np
import pandas as pd
from sklearn.base import is_regressor

from eca_core.cli.options.common import INPUT_FILE, bundle, trust_option
from eca_core.cli.options.datasets import files_of, load_dataset, table_argument
from eca_core.cli.options.layout import labels_layout_options, layout_options
from eca_core.cli.options.source import complete
from eca_core.estimator import load
from eca_core.reading import Layout, Roles, read_for_model, row_names
from eca_core.reading.layout import find_column
from eca_core.reading.new_rows import assign_model_roles
from eca_core.reading.sources import Paths
from eca_core.tables import warn_of_data
from eca_core.tables.origin import groups_of, has_ids_of_its_own


class NewRows(NamedTuple):
    """A table for a model. All parts have the same index: the `ids`, if there are any."""

    X: pd.DataFrame
    y: pd.Series | pd.DataFrame | None
    groups: pd.Series | None
    ids: pd.Series | None
    extra: pd.DataFrame


def load_model(path: Path, trust: Iterable[str]) -> Any:
    # A package of plugins that prints as it is imported must not spoil the result.
    with redirect_stdout(sys.stderr):
        return load(path, trusted=trust)


def chosen_targets(model: Any, target: str | tuple[str, ...] | None) -> dict[Any, Any]:
    """The models of the targets that --target names, or of all. A lone one goes by any name."""
    parts = model.targets_
    if target is None or len(parts) == 1:
        return parts
    names = list(parts)
    found = (find_column(n, names, "--target", "The model") for n in np.atleast_1d(target).tolist())
    return {names[at]: parts[names[at]] for at in found}


@dataclass(frozen=True)
class ModelAndTable:
    """What `model_options` gives a command, as its argument `given`."""

    model_file: Path
    table: Paths | str
    id_column: str | None
    ignore: tuple[str, ...]
    labels: Path | None
    trust: tuple[str, ...]
    layout: Layout
    labels_layout: Layout
    jobs: int | None = None

    @property
    def files(self) -> list[Path]:
        """The files that are read, for `check_output`."""
        return [self.model_file, *files_of(self.table), *filter(None, [self.labels])]

    def load(self) -> Any:
        return load_model(self.model_file, self.trust)

    def read(
        self,
        model: Any,
        target: str | tuple[str, ...] | None = None,
        group: str | None = None,
        extra: Iterable[str] = (),
        may_lack_labels: bool = False,
    ) -> NewRows:
        """Read the model's features and the named columns, from the table and its sample sheet.

        For a model of several targets, `y` is a table, in which a row may lack some.
        """
        if isinstance(target, tuple) and len(model.targets_) == 1:
            raise click.UsageError("The model has one target, so give --target once.")
        columns, extra = model.columns_, tuple(extra)
        carried = self.id_column or columns.origin_.get("id_column")
        roles = Roles(target, group, carried, self.ignore, (), is_regressor(model), extra)
        table = self._read_table(model, roles)
        ids, specimens = self._find_ids(table, carried), groups_of(table)
        if ids is not None:
            table = table.set_axis(pd.Index(ids))  # Messages then name the samples.
            ids = ids.set_axis(table.index)
        others = {*roles.named, *extra}.difference(columns.needed_names())
        X = table.drop(columns=list(others), errors="ignore")
        if not isinstance(self.table, str) and not columns.named_:
            warn_of_data(
                "The model was fitted without column names, so columns are matched by position."
            )
            X = X.set_axis(range(X.shape[1]), axis="columns")
        y: pd.Series | pd.DataFrame | None = None
        if target is not None:
            is_one = len(model.targets_) == 1
            y = table[target] if is_one else table[list(roles.targets)]
            y = complete(y, "label") if isinstance(y, pd.Series) and not may_lack_labels else y
        groups = None if specimens is None else specimens.set_axis(table.index)
        if group is not None:
            groups = complete(table[group], "group")
        return NewRows(X, y, groups, ids, table[list(extra)])

    def _read_table(self, model: Any, roles: Roles) -> pd.DataFrame:
        if isinstance(self.table, str):
            if self.labels is not None:
                raise click.UsageError(f"{self.table} has no IDs to join --labels by.")
            table = load_dataset(self.table, self.ignore)
            return assign_model_roles(table, model, roles, self.layout, self.table)
        layout = self.layout.with_workers(self.jobs, progress=True)
        reading = read_for_model(self.table, model, roles, layout, self.labels, self.labels_layout)
        if not reading.is_plain:
            click.echo(reading.describe(), err=True)
        return reading.table

    def _find_ids(self, table: pd.DataFrame, name: str | None) -> pd.Series | None:
        """The column `name` if it is there, or else any names that the file gave the rows."""
        if name is not None and has_ids_of_its_own(table) and name not in table:
            return table.index.to_series(name=name)
        if name is not None and (self.id_column is not None or name in table):
            return table.iloc[:, find_column(name, table.columns, "--id", self.table)]
        return row_names(table)


model_options = bundle(
    "given",
    ModelAndTable,
    click.argument("model_file", metavar="MODEL", type=INPUT_FILE),
    table_argument,
    click.option(
        "--id", "id_column", metavar="COLUMN", help="Names the rows. By default, as at fit."
    ),
    click.option("--ignore", multiple=True, metavar="COLUMN", help="Leave it out. Repeatable."),
    click.option("--labels", type=INPUT_FILE, help="A sample sheet, joined to TABLE by ID."),
    trust_option,
    click.option("--jobs", type=int, metavar="N", help="Processes that read a folder; -1 for all."),
    layout_options,
    labels_layout_options,
)
