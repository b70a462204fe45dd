"""The data sets that come with scikit-learn, as tables named like ``sklearn:wine``."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

import click
import pandas as pd

from eca_core.reading.layout import find_column
from eca_core.reading.sources import Paths

DATASET_TARGET = "target"

_PREFIX = "sklearn:"
_NAMES = [_PREFIX + name for name in ("breast_cancer", "diabetes", "digits", "iris", "wine")]
_PATH = click.Path(exists=True, path_type=Path)


class _Table(click.ParamType):
    """A file or a folder becomes a Path; the name of a bundled data set stays a string."""

    name = "table"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        is_dataset = not isinstance(value, Path) and value.startswith(_PREFIX)
        return (click.Choice(_NAMES) if is_dataset else _PATH).convert(value, param, ctx)


def _one_or_list(ctx: click.Context, param: click.Parameter, given: tuple[Any, ...]) -> Any:
    if len(given) > 1 and not all(isinstance(table, Path) for table in given):
        raise click.BadParameter("a bundled data set must be the only table.")
    return list(given) if len(given) > 1 else given[0]


table_argument = click.argument(
    "table", type=_Table(), nargs=-1, required=True, callback=_one_or_list
)


def files_of(table: Paths | str) -> list[Path]:
    """The paths that the argument TABLE names."""
    if isinstance(table, str):
        return []
    return [table] if isinstance(table, Path) else list(table)


def load_dataset(name: str, ignore: Collection[str] = ()) -> pd.DataFrame:
    """The features and, in DATASET_TARGET, the names of the classes or the amounts."""
    from sklearn import datasets

    data = getattr(datasets, f"load_{name.removeprefix(_PREFIX)}")(as_frame=True)
    target = data.target_names[data.target] if "target_names" in data else data.target
    table = data.data.assign(**{DATASET_TARGET: target})
    ignored = [find_column(column, table.columns, "--ignore", name) for column in ignore]
    return table.drop(columns=table.columns[ignored])
