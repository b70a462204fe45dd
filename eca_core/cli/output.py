"""Where results may be written, and text that stays text in a spreadsheet."""

import os
import re
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any

import click
import pandas as pd

from eca_core.atomic import replacing

# A signed number and a sign alone, as in the labels -1 and +, are not formulas.
_FORMULA = re.compile(r"(?![+-](\d*\.?\d+([eE][+-]?\d+)?)?\Z)\s*[=+@\t\r-]")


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
    other: Path | None,
    inputs: Collection[Path | None],
) -> None:
    """`check_output` for each file of `--out`, which ends in one of `suffixes`, and an `other`."""
    for path in out:
        if path.suffix.lower() not in suffixes:
            raise ValueError(f"Cannot write {path}: its name must end in {', '.join(suffixes)}.")
        if other and other.resolve() == path.resolve():
            raise click.UsageError(f"--out and another flag name the same file, {path}.")
        check_output(path, inputs)
    check_output(other, inputs)


def write_csv(table: pd.DataFrame, out: Path | None, ids: pd.Series | None = None) -> None:
    """Write a table, after the `ids` of its rows, to a file or else to standard output."""
    if ids is not None:
        table = pd.concat([ids.reset_index(drop=True), table.reset_index(drop=True)], axis=1)
    if out is None:
        click.echo(as_csv(table), nl=False)
    else:
        with replacing(out) as file:
            file.write(as_csv(table))


def as_csv(table: pd.DataFrame) -> bytes:
    """The table in UTF-8, with an apostrophe before any text that a spreadsheet would run."""
    inert = table.apply(
        lambda column: (
            column
            if column.dtype.kind in "biufmM"
            else pd.Series(map(_inert, column), column.index, object)
        )
    )
    header = [_inert(name) for name in table.columns]
    return inert.to_csv(header=header, index=False, lineterminator="\n").encode()


def _inert(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell
