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
from eca_core.testing.checks import Check
from eca_core.testing.properties import CheckFailedError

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
            _DECLARATIONS.verify(reader, table)
        except (Exception, SystemExit) as error:
            yield _DECLARATIONS, error, "the defaults"
            return
        noise, empty = (Path(folder, name + "".join(reader.suffixes[:1])) for name in "ab")
        noise.write_bytes(b"".join(reader.signatures[:1]) + np.random.default_rng(0).bytes(3000))
        empty.touch()
        cases = [
            (_TABLES, table, "an ordinary CSV file"),
            (_DAMAGE, noise, "a file of random bytes"),
            (_DAMAGE, empty, "an empty file"),
            *((_READING, path, str(path)) for path in files),
        ]
        for check, path, case in cases:
            try:
                check.verify(reader, path)
            except (Exception, SystemExit) as error:
                yield check, error, case


def _declarations(reader: Reader, path: Path) -> None:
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


def _leaves_tables(reader: Reader, path: Path) -> None:
    if reader.knows(path, first_bytes(path)) and not reader.tentative:
        raise CheckFailedError("It claims a table that is not of its format.")


def _refuses_damage(reader: Reader, path: Path) -> None:
    if not reader.knows(path, first_bytes(path)):
        return
    try:
        found = reader.read(path)
    except Exception:  # Whatever it raises reaches the user as a message that names the file.
        return
    if not found.table.empty:
        raise CheckFailedError(f"It gave a table of shape {found.table.shape}.")


def _reads(reader: Reader, path: Path) -> None:
    if not reader.knows(path, first_bytes(path)):
        raise CheckFailedError("It does not know the file.")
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


_DECLARATIONS = Check(
    "declarations",
    _declarations,
    "Give every argument a default of plain data; an __init__ of your own only stores them. "
    "Declare `suffixes` as a tuple of lower-case text or `signatures` as a tuple of bytes, or "
    "write `knows`.",
)
_TABLES = Check(
    "foreign files",
    _leaves_tables,
    "Know your files by what only they have, or declare `tentative = True`.",
)
_DAMAGE = Check(
    "damaged files",
    _refuses_damage,
    "Let `knows` answer for any file, and let `read` raise a ValueError that says what is wrong.",
)
_READING = Check(
    "reading",
    _reads,
    "Know each file of the format, and return the same Measurements for it every time.",
)
