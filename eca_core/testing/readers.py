"""The contract of readers. It needs no file of the format, and checks more with some."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import cloudpickle
import numpy as np
from sklearn.base import clone

from eca_core.interfaces import Measurements, Reader
from eca_core.reading.choice import first_bytes
from eca_core.testing.expecting import Check, CheckFailedError, check, expect

_TABLE = b"sample,height,weight,class\nS1,1.71,64,a\nS2,1.86,91,b\nS3,1.62,58,a\n"


def reader_errors(
    plugin: Reader | type[Reader], files: Iterable[Path]
) -> Iterator[tuple[Check, BaseException, str]]:
    """Each check that fails, with its error and the case that showed it."""
    with TemporaryDirectory() as folder:
        table = Path(folder, "table.csv")
        table.write_bytes(_TABLE)
        try:
            reader = clone(plugin() if isinstance(plugin, type) else plugin)
            _declarations.verify(reader, table)
        except (Exception, SystemExit) as error:
            yield _declarations, error, "the defaults"
            return
        noise, empty = (Path(folder, name + "".join(reader.suffixes[:1])) for name in "ab")
        noise.write_bytes(b"".join(reader.signatures[:1]) + np.random.default_rng(0).bytes(3000))
        empty.touch()
        cases = [
            (_leaves_tables, table, "an ordinary CSV file"),
            (_refuses_damage, noise, "a file of random bytes"),
            (_refuses_damage, empty, "an empty file"),
            *((_reads, path, str(path)) for path in files),
        ]
        for each, path, case in cases:
            try:
                each.verify(reader, path)
            except (Exception, SystemExit) as error:
                yield each, error, case


@check("declarations")
def _declarations(reader: Reader, path: Path) -> None:
    """Give every argument a default of plain data; an __init__ of your own only stores them.
    Declare `suffixes` as a tuple of lower-case text or `signatures` as a tuple of bytes, or write
    `knows`.
    """
    for name, kind in ("suffixes", str), ("signatures", bytes):
        declared = getattr(reader, name)
        if not (isinstance(declared, tuple) and all(isinstance(d, kind) and d for d in declared)):
            raise CheckFailedError(f"{name} is {declared!r}.")
    if any(suffix != suffix.lower() for suffix in reader.suffixes):
        raise CheckFailedError(f"suffixes has capitals: {reader.suffixes!r}.")
    if not (reader.suffixes or reader.signatures or type(reader).knows is not Reader.knows):
        raise CheckFailedError("It knows no file.")
    json.dumps(reader.get_params())
    cloudpickle.dumps(reader)


@check("foreign files")
def _leaves_tables(reader: Reader, path: Path) -> None:
    """Know your files by what only they have, or declare `tentative = True`."""
    if reader.knows(path, first_bytes(path)) and not reader.tentative:
        raise CheckFailedError("It claims a table that is not of its format.")


@check("damaged files")
def _refuses_damage(reader: Reader, path: Path) -> None:
    """Let `knows` answer for any file, and `read` raise a ValueError that says what is wrong."""
    if not reader.knows(path, first_bytes(path)):
        return
    try:
        found = reader.read(path)
    except Exception:  # Whatever it raises reaches the user as a message that names the file.
        return
    expect(found.table.empty, f"It gave a table of shape {found.table.shape}.")


@check("reading")
def _reads(reader: Reader, path: Path) -> None:
    """Know each file of the format, and return the same Measurements for it every time."""
    expect(reader.knows(path, first_bytes(path)), "It does not know the file.")
    settings, found = reader.get_params(), reader.read(path)
    if not isinstance(found, Measurements) or found.table.empty:
        raise CheckFailedError("It gave no Measurements with a row and a column.")
    if found.axis is not None and not np.isfinite(found.axis).all():
        raise CheckFailedError("The axis is not finite.")
    if reader.get_params() != settings:
        raise CheckFailedError("Reading changed its settings.")
    json.dumps(dict(found.settings))
    if not clone(reader).set_params(**found.settings).read(path).table.equals(found.table):
        raise CheckFailedError("A second reading gave another table.")
