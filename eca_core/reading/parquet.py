"""A Parquet file, whose columns already have types."""

from pathlib import Path

import numpy as np
import pandas as pd

from eca_core.reading.annotations import find_naming_column
from eca_core.reading.layout import Expected, Layout
from eca_core.reading.selection import select_from_columns, select_from_rows
from eca_core.reading.totals import drop_totals
from eca_core.tables import check_size
from eca_core.tables.cells import without_marked
from eca_core.tables.origin import Origin

SUFFIXES = {".parquet", ".pq"}


def read_parquet(path: Path, layout: Layout, expected: Expected) -> tuple[pd.DataFrame, Origin]:
    """The table with a row for each sample, and how it was chosen from the file."""
    from pyarrow.parquet import read_metadata

    stated = read_metadata(path)
    shape = stated.num_rows, stated.num_columns
    check_size(*(shape[::-1] if layout.samples_in_columns else shape))
    stored = pd.read_parquet(path)
    if any(stored.index.names) or stored.index.dtype.kind == "O":
        stored = stored.reset_index(names=[name or "" for name in stored.index.names])
    if stored.empty:
        raise ValueError("it has no rows under a header.")
    header = [str(name).strip() for name in stored.columns]

    def column(position: int) -> list[str]:
        return [str(cell).strip() for cell in stored.iloc[:, position]]

    def find_annotations() -> np.ndarray:
        is_text = np.array([dtype.kind == "O" for dtype in stored.dtypes])
        return is_text & ~is_text.all()

    if layout.samples_in_columns:
        naming = find_naming_column(header, column, layout, expected)
        chosen = select_from_columns(path, header, column, find_annotations, expected, naming)
        table = stored.iloc[chosen.columns, chosen.samples].T
    else:
        chosen = select_from_rows(header, np.arange(1, len(stored) + 1), column, expected)
        table = stored.iloc[:, chosen.columns]
    table = table.set_axis(chosen.row_labels).set_axis(chosen.names, axis="columns").infer_objects()
    return drop_totals(path, without_marked(table, layout.missing)), chosen.origin
