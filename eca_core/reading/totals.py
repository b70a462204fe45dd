"""Leaves out the totals and other statistics that stand among a file's samples or features."""

from pathlib import Path

import numpy as np
import pandas as pd

from eca_core.numerics import Indices
from eca_core.reading.layout import Layout
from eca_core.reading.selection import Cutout
from eca_core.tables import name_some, warn_of_data
from eca_core.tables.cells.numbers import read_numbers
from eca_core.tables.cells.text import Cells
from eca_core.tables.origin import Origin
from eca_core.tables.totals import find_totals

# Totals show in a few features, and the longer the table, the fewer it takes.
_CELLS, _FEWEST, _MOST = 200_000, 8, 240


def without_totals(path: Path, cells: Cells, chosen: Cutout, layout: Layout) -> Cutout:
    """The selection without totals. They are found before a word such as "Sum" is refused."""
    totals = _find(cells, chosen.samples, layout, layout.samples_in_columns)
    labels = chosen.row_labels[totals].tolist()
    if chosen.row_labels.name is None:
        labels = [f"row {n}: {cells.cell(row, 0)}" for n, row in zip(labels, totals, strict=True)]
    _warn_of_totals(path, labels)
    chosen = chosen._replace(
        samples=np.delete(chosen.samples, totals), row_labels=chosen.row_labels.delete(totals)
    )
    return (
        _without_last_features(path, cells, chosen, layout) if layout.samples_in_columns else chosen
    )


def drop_totals(path: Path, table: pd.DataFrame) -> pd.DataFrame:
    """The same for a table whose columns have their types."""
    totals = find_totals(table.select_dtypes("number").to_numpy(float, na_value=np.nan))
    _warn_of_totals(path, table.index[totals].tolist())
    return table.iloc[np.delete(np.arange(len(table)), totals)] if len(totals) else table


def _warn_of_totals(path: Path, labels: list[object]) -> None:
    if labels:
        warn_of_data(
            f"In {path}, these are totals or other statistics of the rest, and are left out: "
            f"{name_some(labels, 10)}."
        )


def _without_last_features(path: Path, cells: Cells, chosen: Cutout, layout: Layout) -> Cutout:
    """Totals under the features. Higher up, a sum may be a taxon above its members."""
    rows = np.arange(cells.shape[0])
    totals = set(_find(cells.take(rows, _some(chosen.samples, len(rows))), rows, layout, False))
    end = len(rows)
    while end - 1 in totals:
        end -= 1
    count = int(chosen.columns.searchsorted(end))
    _warn_of_totals(path, list(chosen.names[count:]))
    return chosen._replace(columns=chosen.columns[:count], names=chosen.names[:count])


def _find(cells: Cells, samples: Indices, layout: Layout, in_columns: bool) -> Indices:
    features = _some(np.arange(cells.shape[not in_columns]), len(samples))
    some = cells.take(features, samples, True) if in_columns else cells.take(samples, features)
    values = read_numbers(some, layout, Origin()).values
    return find_totals(values)


def _some(positions: Indices, length: int) -> Indices:
    count = min(max(_CELLS // length, _FEWEST), _MOST)
    return positions[:: -(-len(positions) // count)]
