"""A file, a folder or a list of files as one table, by whichever reader knows it."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from eca_core.interfaces import Measurements
from eca_core.reading.axes import onto_model_axis
from eca_core.reading.choice import choose_reader
from eca_core.reading.folders.files import read_folder
from eca_core.reading.folders.names import find_keys
from eca_core.reading.general import read_file
from eca_core.reading.layout import Expected, Layout
from eca_core.reading.measured import as_reading, names_of
from eca_core.reading.result import Reading, naming_file
from eca_core.reading.selection import with_expected_columns
from eca_core.reading.text_reader import TextFile, TextReader
from eca_core.tables import name_some, warn_of_data
from eca_core.tables.digits import axis_of
from eca_core.tables.origin import GENERAL, Origin, origin_of, with_origin

Paths = Path | Sequence[Path]


def read_source(source: Paths, layout: Layout, expected: Expected) -> Reading:
    """The expected columns, with a row for each sample."""
    path = path_of(source)
    if is_folder(source):
        reading = read_folder(source, path, layout, expected)
    else:
        with naming_file(path):
            reading = _read_lone_file(TextFile(path, layout, expected))
    return _with_absent_counts(reading, expected)


def is_folder(source: Paths) -> bool:
    """Whether it is a folder or a list of files, and not a lone file."""
    return not isinstance(source, Path) or source.is_dir()


def path_of(source: Paths) -> Path:
    """What messages call it: for a list of files, the folder that holds them all."""
    if isinstance(source, Path):
        return source
    return Path(os.path.commonpath([path.absolute().parent for path in source]))


def _read_lone_file(file: TextFile) -> Reading:
    path, layout, expected = file.path, file.layout, file.expected
    if layout.reader.name is None and _insists_on_general(expected.usual):
        with suppress(ValueError):
            return _read_general(file)
    if (chosen := choose_reader(file)) is None:
        return _read_general(file)
    if isinstance(chosen.reader, TextReader):  # Its file leaves out what the user ignores.
        expected = replace(expected, ignore=())
    reading = as_reading(path, chosen.read(path), chosen, layout, expected)
    if expected.samples and reading.table.index.tolist() == [path.name]:  # As in a folder.
        (key,) = find_keys([path.name], path.absolute().parent.name, expected.samples)
        return reading._replace(keys=[key or path.name])
    return reading


def _insists_on_general(usual: Origin) -> bool:
    """Whether the user chose the general reader at fit, or the model knows of no other."""
    is_general = usual.get("reader", GENERAL) == GENERAL
    return bool(usual) and is_general and usual.get("reader_was_named", True)


def _read_general(file: TextFile) -> Reading:
    reading = read_file(file.path, file.layout, file.expected, file.grid())
    origin = origin_of(reading.table)
    origin |= Origin(reader=GENERAL, reader_was_named=file.layout.reader.name is not None)
    if file.expected.has_axis and _lacking(reading.table, file.expected):
        reading = _on_model_axis(reading, file.expected)
    return reading._replace(table=with_origin(reading.table, origin))


def _on_model_axis(reading: Reading, expected: Expected) -> Reading:
    unit, points = axis_of(reading.table.columns)
    is_point, axis = reading.table.columns.isin(points), np.array([*points.values()])
    found = Measurements(reading.table.loc[:, is_point], axis=axis, unit=unit)
    moved = onto_model_axis(found, expected)
    signal = moved.table.set_axis(reading.table.index).set_axis(names_of(moved), axis="columns")
    table = pd.concat([signal, reading.table.loc[:, ~is_point]], axis="columns")
    table = with_expected_columns(table, replace(expected, ignore=()))
    return reading._replace(table=table, notes=[*reading.notes, *moved.notes])


def _with_absent_counts(reading: Reading, expected: Expected) -> Reading:
    if not (absent := _lacking(reading.table, expected)):
        return reading
    warn_of_data(
        f"{reading.path} does not list {len(absent):,} of the counts that the model reads, so they "
        f"are taken for 0: {name_some(absent)}."
    )
    zeros = pd.DataFrame(0.0, reading.table.index, absent)
    table = pd.concat([reading.table, zeros], axis="columns")
    table.attrs = reading.table.attrs
    return reading._replace(table=table)


def _lacking(table: pd.DataFrame, expected: Expected) -> list[str]:
    present = set(table.columns.tolist() if expected.features else ())
    return [name for name in expected.features or () if name not in present]
