"""Where results may be written, and in which format."""

import io
import os
from collections.abc import Callable, Collection, Iterable
from pathlib import Path
from typing import Any

import click
import pandas as pd

from eca_core import analysis
from eca_core.atomic import replacing
from eca_core.cli.formats import TABLE_NAMES, Writer, write_text, writer_for
from eca_core.estimator.several import file_labels

# A model or a folder may have any name, but for one that promises something else.
_OTHER_FORMATS = {
    *(".csv", ".tsv", ".txt", ".xlsx", ".xls", ".ods", ".parquet", ".pq", ".json"),
    *(".gz", ".bz2", ".xz", ".onnx", ".html", ".md", ".tex", ".pdf", ".png", ".svg"),
}

ResultWriters = dict[str, Callable[[Any, Path], Any]]
# The report is looked up when it is written, since it imports matplotlib.
RESULT_WRITERS: ResultWriters = {
    ".eca": lambda result, path: result.save(path),
    ".html": lambda result, path: analysis.write_report(result, path),
}


def check_output(out: Path | None, inputs: Iterable[Path | None]) -> None:
    """Refuse, before any work is done, a file that cannot be written or is one of the `inputs`."""
    if out is None:
        return
    if out.exists() and any(path is not None and out.samefile(path) for path in inputs):
        raise ValueError(
            f"{out} is an input of this command, and would be lost. Name another file."
        )
    if out.exists() and not out.is_file():
        raise ValueError(f"Cannot write {out}: it is a folder or a device. Name a file.")
    folder = out.resolve().parent
    if not folder.is_dir():
        raise FileNotFoundError(f"Cannot write {out}: make the folder {folder} first.")
    if not os.access(folder, os.W_OK):
        raise PermissionError(f"Cannot write {out}: the folder {folder} is read-only.")


def check_outputs(
    out: Iterable[Path],
    suffixes: Collection[str],
    table: Path | None,
    inputs: Collection[Path | None],
) -> None:
    """`check_output` for each file of `--out`, and for the `table` of another flag.

    A file of `--out` is a table too, unless it ends in one of the `suffixes`.
    """
    for path in out:
        if table and table.resolve() == path.resolve():
            raise click.UsageError(f"--out and another flag name the same file, {path}.")
        if path.suffix.lower() not in suffixes:
            _writer(path, suffixes)
        check_output(path, inputs)
    if table is not None:
        check_output(table, inputs)
        _writer(table)


def check_name(out: Path | None, what: str) -> None:
    """Refuse to give `what`, such as a model, the name of a table or of another format."""
    if out is not None and out.suffix.lower() in _OTHER_FORMATS:
        raise ValueError(
            f"Cannot write {out}: this flag gives {what}, and no {out.suffix} file. "
            "Choose another name."
        )


def paths_by_target(path: Path | None, targets: Collection[Any]) -> dict[Any, Path | None]:
    """A result is of one target, so several get a file each, as in report-oil.html."""
    if path is None or len(targets) == 1:
        return dict.fromkeys(targets, path)
    labels = file_labels(list(targets))
    return {name: path.with_stem(f"{path.stem}-{label}") for name, label in labels.items()}


def heading(name: Any, targets: Collection[Any]) -> str:
    """What stands above the result for one of several `targets`."""
    return f"{name}\n{'-' * len(name)}\n" if len(targets) > 1 else ""


def write_result(
    result: Any, paths: Iterable[Path], writers: ResultWriters, table: Callable[[Any], pd.DataFrame]
) -> None:
    """Write a result to each path: by the writer for its suffix, or else as a `table`."""
    for path in paths:
        if writer := writers.get(path.suffix.lower()):
            writer(result, path)
        else:
            write_table(table(result), path)


def write_table(table: pd.DataFrame, out: Path | None, ids: pd.Series | None = None) -> None:
    """Write a table after the `ids` of its rows, as `out` is named or else to standard output."""
    if ids is not None:
        table = pd.concat([ids.reset_index(drop=True), table.reset_index(drop=True)], axis=1)
    if out is None:
        # As bytes, so that the encoding of the stream changes no character.
        write_text(table, text := io.BytesIO())
        click.echo(text.getvalue(), nl=False)
    else:
        with replacing(out) as file:
            _writer(out)(table, file)


def _writer(path: Path, others: Collection[str] = ()) -> Writer:
    """A name without a suffix is a table only if it could mean none of the `others`."""
    if (writer := writer_for(path)) is None or (others and not path.suffix):
        names = ", ".join([TABLE_NAMES, *others])
        raise ValueError(f"Cannot write {path}: its name must end in {names}.")
    return writer
