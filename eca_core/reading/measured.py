"""From what a reader found to the table that the caller expects."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from eca_core.interfaces import Measurements
from eca_core.reading.axes import onto_model_axis
from eca_core.reading.choice import ChosenReader
from eca_core.reading.layout import Expected, Layout
from eca_core.reading.result import ROW_NAMES, Reading
from eca_core.reading.selection import with_expected_columns
from eca_core.tables import check_size, distinct_names, name_some, warn_of_data
from eca_core.tables.cells import without_marked
from eca_core.tables.cells.parsing import parse_columns
from eca_core.tables.cells.text import Cells
from eca_core.tables.names import match_names, repeated_names
from eca_core.tables.origin import Origin, origin_of, with_groups, with_origin


def as_reading(
    path: Path, found: Measurements, chosen: ChosenReader, layout: Layout, expected: Expected
) -> Reading:
    """The features, and those columns of the metadata that are expected by name."""
    if found.table.empty:
        raise ValueError("it holds no measurements.")
    check_size(*found.table.shape)
    origin = origin_of(found.table)
    if found.axis is not None and expected.features is not None:
        found = onto_model_axis(found, expected)
    names = names_of(found)
    table = found.table.set_axis(_ids(found, path)).set_axis(names, axis="columns")
    metadata = _named_metadata(found, table.index, layout, expected)
    if len(metadata.columns):
        table = pd.concat([table.drop(columns=metadata.columns, errors="ignore"), metadata], axis=1)

    unused = [] if found.metadata is None else list(map(str, found.metadata.columns))
    ignorable = [*unused, *(name for names in found.left_out.values() for name in names)]
    table = with_expected_columns(table, expected, ignorable)
    table = without_marked(table, layout.missing)

    origin |= Origin(
        reader=chosen.name,
        reader_was_named=layout.reader.name is not None,
        settings={**chosen.reader.get_params(deep=False), **found.settings},
        structure=found.structure,
        unit=found.unit,
        quantity=found.quantity,
        missing=list(layout.missing),
        repeated=[*origin.get("repeated", ()), *repeated_names(names)],
        metadata=metadata.columns.tolist(),
    )
    if found.groups is not None:
        table = with_groups(table, found.groups)
    _warn_of_left_out(path, found)
    notes = [chosen.name, *found.notes]
    return Reading(with_origin(table, origin), path, notes, None, metadata=tuple(unused))


def _ids(found: Measurements, path: Path) -> pd.Index:
    index = found.table.index
    if not isinstance(index, pd.RangeIndex):
        return pd.Index(index.map(str), name=ROW_NAMES)
    if len(index) == 1:
        return pd.Index([path.name], name=ROW_NAMES)
    numbers = pd.RangeIndex(1, len(index) + 1)
    return numbers if found.groups is None else pd.Index(numbers.map(str), name=ROW_NAMES)


def names_of(found: Measurements) -> list[str]:
    """The names of the features, which an axis gives if there is one."""
    if found.axis is None:
        return list(map(str, found.table.columns))
    return [f"{position:.10g}" for position in np.asarray(found.axis).tolist()]


def _named_metadata(
    found: Measurements, rows: pd.Index, layout: Layout, expected: Expected
) -> pd.DataFrame:
    """Those columns that the user or the model names. Text is typed as any file's cells are."""
    if found.metadata is None:
        return pd.DataFrame(index=rows)
    # A feature of the model may be called as some of the metadata is.
    features = set(expected.features or ()) - set(expected.usual.get("metadata", ()))
    wanted = [name for name in expected.names if name not in features or name not in found.table]
    matches = match_names(wanted, distinct_names(found.metadata.columns))
    named = found.metadata.iloc[:, list(matches.values())]
    named = named.set_axis(rows).set_axis(list(matches), axis="columns")
    if text := [str(name) for name, dtype in named.dtypes.items() if dtype.kind == "O"]:
        written = named[text].astype(object).map(lambda cell: "" if pd.isna(cell) else str(cell))
        cells = Cells.of(written.to_numpy().tolist())
        in_rows = replace(layout, samples_in_columns=False)
        named[text] = parse_columns(
            cells, text, rows, in_rows, expected.usual, expected.is_text, expected.names
        )[0]
    return named


def _warn_of_left_out(path: Path, found: Measurements) -> None:
    if kinds := {kind: names for kind, names in found.left_out.items() if len(names)}:
        counts = ", ".join(f"{kind} ({len(names):,})" for kind, names in kinds.items())
        examples = "; ".join(map(name_some, kinds.values()))
        warn_of_data(f"In {path}, {counts} are no measurements, and are left out: {examples}.")
