"""Tells a file's first row of data from a header, which may hold numbers such as wavelengths."""

import re
from collections.abc import Sequence

import numpy as np

from eca_core.reading.grids.rows import FileRow, shape_of
from eca_core.reading.layout import Expected, Layout
from eca_core.tables.cells import as_position, is_number

_HEADING = re.compile(r"gene|id\b|name|symbol|probe|feature|tax|otu|sample", re.IGNORECASE)
_ROWS_TO_JUDGE = 100
# Fewer rows do not show which values a column can have.
_FEWEST_ROWS = 5
_MOST = 0.8


def is_data(first: FileRow, below: Sequence[FileRow], layout: Layout, expected: Expected) -> bool:
    """Whether every cell of the first row is like those below it."""
    cells = first.first_cells
    known = {*(expected.features or ()), *(expected.samples or ())}
    if layout.header_row or not cells[0] or len(known.intersection(cells)) > 1:
        return False
    rows = [row.first_cells for row in below[:_ROWS_TO_JUDGE] if len(row.cells) == len(first.cells)]
    marks, numbers, is_usual, repeats = layout.missing_marks, [], [], []
    for cell, written in zip(cells, zip(*rows, strict=True), strict=False):
        column = [text for text in written if text not in marks]
        if cell in marks or not column:
            continue
        if 2 * sum(map(is_number, column)) <= len(column):
            repeats.append(column.count(cell) > 1)
            if not (cell in column or _is_one_more_name(cell, column)):
                return False
        elif (number := as_position(cell)) is None:
            return False
        else:
            numbers.append(number)
            is_usual.append(_is_in_range(number, column))
    if not numbers:
        return len(repeats) > 1 and bool(np.mean(repeats) >= _MOST)
    if any(repeats) or 2 * len(set(numbers)) < len(numbers):
        return True
    if _is_axis(np.array(numbers)):
        return False
    if expected.for_model and expected.features is None and len(rows) < _FEWEST_ROWS:
        return not _is_monotonic(np.array(numbers)) or bool(np.mean(is_usual) >= _MOST)
    return bool(np.mean(is_usual) >= _MOST)


def _is_one_more_name(cell: str, column: list[str]) -> bool:
    """Whether the column holds names, such as IDs, and the cell is written like one of them."""
    is_heading = _HEADING.search(cell) and not any(map(_HEADING.search, column))
    are_names = 2 * len(set(column)) > len(column) or "0" in shape_of(cell)
    return are_names and not is_heading and shape_of(cell) in map(shape_of, column)


def _is_in_range(number: float, column: list[str]) -> bool:
    values = [value for value in map(as_position, column) if value is not None] or [np.nan]
    low, high = min(values), max(values)
    return low - (high - low) <= number <= high + (high - low)


def _is_monotonic(numbers: np.ndarray) -> bool:
    return abs(np.sign(np.diff(numbers)).sum()) == len(numbers) - 1


def _is_axis(numbers: np.ndarray) -> bool:
    """Whether they number the columns, or nearly all go one way in steps of much the same size."""
    steps = np.diff(numbers)
    if numbers[0] in (0, 1) and (steps == 1).all():
        return True
    if len(steps) < 2 or not (usual := np.median(steps)):
        return False
    if len(steps) < 8:
        return np.allclose(steps, usual, rtol=0.02)
    return bool(np.mean(np.abs(steps[1:] - steps[:-1]) < np.abs(steps[1:]) / 4) >= 0.9) and bool(
        np.mean(steps * usual > 0) >= 0.95
    )
