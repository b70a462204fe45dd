"""`read_table`, which gives Python the command line's reader."""

import os
import sys
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd
from sklearn.base import is_regressor
from sklearn.utils.validation import check_is_fitted

from eca_core.interfaces import Reader
from eca_core.reading.layout import Layout, ReaderRequest, as_character, as_encoding
from eca_core.reading.new_rows import read_for_model
from eca_core.reading.result import ROW_NAMES
from eca_core.reading.samples import Roles, default_task, read_samples
from eca_core.tables.origin import groups_of, with_groups
from eca_core.targets import TARGETS


def read_table(
    path: str | os.PathLike[str] | Iterable[str | os.PathLike[str]],
    *,
    target: str | Iterable[str] | None = None,
    group: str | None = None,
    id: str | None = None,
    ignore: str | Iterable[str] = (),
    categorical: str | Iterable[str] = (),
    labels: str | os.PathLike[str] | None = None,
    covariates: str | Iterable[str] = (),
    task: str | None = None,
    model: Any = None,
    reader: str | Reader | None = None,
    descriptors: str | Iterable[str] = (),
    samples_in_columns: bool = False,
    feature_names: str | None = None,
    missing: str | float | Iterable[str | float] = (),
    decimal: str | None = None,
    thousands: str | None = None,
    date_order: str | None = None,
    separator: str | None = None,
    encoding: str = "utf-8",
    header_row: int | None = None,
    sheet: str | None = None,
    labels_separator: str | None = None,
    labels_encoding: str = "utf-8",
    labels_header_row: int | None = None,
    labels_sheet: str | None = None,
    n_jobs: int | None = None,
    verbose: bool = False,
) -> pd.DataFrame:
    """Read a file, a folder or a list of files as `eca fit` and `eca predict` do.

    The separator, the header, the sheet, the decimal mark and the spelling of dates are found from
    the file. The keywords are the command line's flags, and messages name them as flags:
    ``--header-row 3`` is ``header_row=3``. A model that is fitted on the table remembers how it was
    read.

    Parameters
    ----------
    path : path or list of paths
        A folder or a list gives a row for each scan or image. Text may be compressed.
    target : str or list of str, optional
        The column of labels or amounts, or several of amounts. It shows which row is the header,
        and stays in the table.
    group : str, optional
        Likewise, the column of groups.
    id : str, optional
        The column that names the rows. It becomes the index.
    ignore : str or list of str, optional
        Columns to leave out.
    categorical : str or list of str, optional
        Columns whose cells are categories, as they are written.
    labels : path, optional
        A sample sheet, from which `target` and `group` are joined to the table by ID.
    covariates : str or list of str, optional
        Further columns of the sample sheet, such as age or batch, to join as features.
    task : {"classification", "regression"}, optional
        Whether `target` holds labels, which are kept as they are written, or numbers. By default
        one target holds labels, and several hold numbers.
    model : ECAClassifier or ECARegressor, optional
        Read just the features that this fitted model needs, as its training file was read. The
        model then decides the task, the covariates and which columns are categorical.
    reader : str or Reader, optional
        The format's reader, by name and with any settings, as in ``"maxquant(quantity=iBAQ)"``.
        "table" is the general reader. By default it is found from the file.
    descriptors : str or list of str, optional
        The kinds of feature to compute from images.
    samples_in_columns : bool, default=False
        Whether each column of the file is a sample, and each row a feature. With `labels` or
        `model`, this is found from the file.
    feature_names : str, optional
        The column that then names the features; by default the first.
    missing : str, number or list of those, optional
        What marks a missing value, besides "NA" and the like.
    decimal : {".", ","}, optional
    thousands : str, optional
        The character that groups digits.
    date_order : {"dmy", "mdy"}, optional
        Whether the day or the month comes first in a date such as 03/04/2024.
    separator : str, optional
        The character between cells.
    encoding : str, default="utf-8"
    header_row : int, optional
        The number of the row with the columns' names, from 1.
    sheet : str, optional
        The name of the worksheet.
    labels_separator, labels_encoding, labels_header_row, labels_sheet
        The same four, for the sample sheet.
    n_jobs : int, optional
        How many processes read a folder.
    verbose : bool, default=False
        Whether to say in one line, on standard error, how the file was read, and to show the
        progress of a long read.

    Returns
    -------
    DataFrame
        A row for each sample, with floats, Booleans, dates and text.
    """
    layout = replace(
        _layout("--", separator, encoding, header_row, sheet),
        samples_in_columns=samples_in_columns,
        feature_names=feature_names,
        decimal=decimal,
        thousands=thousands and as_character(thousands),
        date_order=date_order,
        missing=_as_texts(missing),
        reader=ReaderRequest(reader, _as_texts(descriptors), n_jobs, verbose),
    )
    source = Path(path) if isinstance(path, str | os.PathLike) else list(map(Path, path))
    if not source:
        raise ValueError("The list of files is empty.")
    targets = () if target is None else tuple(dict.fromkeys(_as_texts(target)))
    target = targets if len(targets) > 1 else next(iter(targets), None)
    if (task := default_task(target) if task is None else task) not in TARGETS:
        raise ValueError(f"task must be {' or '.join(map(repr, TARGETS))}, not {task!r}.")
    of_sheet = _layout(
        "--labels-", labels_separator, labels_encoding, labels_header_row, labels_sheet
    )
    files = layout, None if labels is None else Path(labels), of_sheet
    if model is None:
        named = target, group, id, _as_texts(ignore), _as_texts(categorical)
        roles = Roles(*named, TARGETS[task].is_continuous, _as_texts(covariates))
        reading = read_samples(source, roles, *files)
    elif categorical or covariates:
        raise ValueError("The model knows its categorical columns and covariates; leave those out.")
    else:
        check_is_fitted(model)
        id = id or model.columns_.origin_.get("id_column")
        roles = Roles(target, group, id, _as_texts(ignore), amounts=is_regressor(model))
        reading = read_for_model(source, model, roles, *files)
    if verbose:
        print(reading.describe(), file=sys.stderr)
    table = reading.table
    if id is not None and id in table:
        groups = groups_of(table)
        table = table.set_index(id, drop=model is None or id not in model.columns_.needed_names())
        return table if groups is None else with_groups(table, groups)
    return table if table.index.name == ROW_NAMES else table.reset_index(drop=True)


def _layout(
    flags: str, separator: str | None, encoding: str, header_row: int | None, sheet: str | None
) -> Layout:
    separator = separator and as_character(separator)
    return Layout(
        separator=separator,
        encoding=as_encoding(encoding),
        header_row=header_row,
        sheet=sheet,
        flags=flags,
    )


def _as_texts(given: Any) -> tuple[str, ...]:
    is_one = isinstance(given, str) or not isinstance(given, Iterable)
    return tuple(map(str, [given] if is_one else given))
