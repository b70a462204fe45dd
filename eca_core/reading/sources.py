"""A file, a folder or a list of files as one table, by whichever reader knows it."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from eca_core.reading.choice import choose_reader
from eca_core.reading.files import Reading, read_file
from eca_core.reading.folders import read_folder
from eca_core.reading.layout import Expected, Layout
from eca_core.reading.measured import as_reading
from eca_core.reading.values import UnclearColumn
from eca_core.tables import warn_of_data

Paths = Path | Sequence[Path]


def read_source(source: Paths, layout: Layout, expected: Expected) -> Reading:
    """The expected columns, with a row for each sample."""
    path = path_of(source)
    if is_folder(source):
        folder = read_folder(source, layout, expected)
        for name, reason in folder.failed.items():
            warn_of_data(f"{name} gets no result, since it cannot be read: {reason}")
        with _naming(path):
            reading = as_reading(path, folder.measurements, folder.chosen, layout, expected)
        return reading._replace(keys=folder.keys)
    if (chosen := choose_reader(path, layout, expected)) is None:
        return read_file(path, layout, expected)
    with _naming(path):
        return as_reading(path, chosen.read(path), chosen, layout, expected)


def is_folder(source: Paths) -> bool:
    """Whether it is a folder or a list of files, and not a lone file."""
    return not isinstance(source, Path) or source.is_dir()


def path_of(source: Paths) -> Path:
    """What messages call it: for a list of files, the folder that holds them all."""
    if isinstance(source, Path):
        return source
    return Path(os.path.commonpath([path.absolute().parent for path in source]))


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        kind = UnclearColumn if isinstance(error, UnclearColumn) else ValueError
        raise kind(f"Cannot read {path}: {error}") from error
