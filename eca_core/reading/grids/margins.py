"""Tells the rows of units and the footer from the samples between them."""

import re
from collections.abc import Collection, Sequence

from eca_core.reading.grids.rows import FileRow
from eca_core.reading.layout import Layout
from eca_core.tables.cells import is_number

_DIGITS = re.compile(r"\d+")


def count_unit_rows(body: Sequence[FileRow], layout: Layout) -> int:
    """How many of the first rows have words, such as units, above columns of numbers."""
    rows = [row.first_cells for row in body]
    count = 0
    while count < len(rows) - 1 and _holds_units(rows[count], rows[count + 1 :], layout):
        count += 1
    return count


def count_footer_rows(
    rows: Sequence[FileRow], width: int, layout: Layout, names: Collection[str]
) -> int:
    """How many of the last rows are notes. A row that is called one of `names` is not."""
    count = 0
    while count < len(rows) - 1 and width > 1:
        *above, row = rows[: len(rows) - count]
        if row.first_cells[0] in names or not _is_footer(row, above, width, layout):
            break
        count += 1
    return count


def _holds_units(cells: list[str], below: list[list[str]], layout: Layout) -> bool:
    # With samples in columns, a named row of words is a feature or the target.
    if layout.samples_in_columns and cells[0]:
        return False
    given = [cell for cell in _over_numbers(cells, below) if cell not in layout.missing_marks]
    return 2 * sum(map(is_number, given)) < len(given) and not _resembles(cells, below)


def _is_footer(row: FileRow, above: list[FileRow], width: int, layout: Layout) -> bool:
    cells = row.first_cells
    samples = [other.first_cells for other in above if 2 * other.filled > len(other.first_cells)]
    samples = samples or [other.first_cells for other in above]  # All of them may have many gaps.
    words = [cell for cell in cells if cell not in layout.missing_marks and not is_number(cell)]
    if words and _resembles(cells, samples):
        return False
    if not words or not _is_odd(row, width):
        return False
    if len(row.cells) <= width and not any(map(is_number, _over_numbers(cells, samples))):
        return True
    # A sample that was cut short has numbers too, but no blank row sets it apart from the others.
    for earlier in reversed(above):
        if row.number > earlier.number + 1:
            return True
        if not _is_odd(row := earlier, width):
            break
    return False


def _is_odd(row: FileRow, width: int) -> bool:
    return len(row.cells) != width or 2 * row.filled <= len(row.first_cells)


def _over_numbers(cells: list[str], others: list[list[str]]) -> list[str]:
    """Those cells of a row in whose columns the other rows mostly have numbers."""
    return [
        cell
        for position, cell in enumerate(cells)
        if 2 * sum(map(is_number, column := _column(others, position))) > len(column)
    ]


def _resembles(cells: list[str], others: list[list[str]]) -> bool:
    """Whether the row shares a word with its column, digits aside, as IDs and labels do."""
    return any(
        _DIGITS.sub("0", cell) in {_DIGITS.sub("0", other) for other in _column(others, position)}
        for position, cell in enumerate(cells)
        if cell and not is_number(cell)
    )


def _column(rows: list[list[str]], position: int) -> list[str]:
    return [row[position] for row in rows if position < len(row) and row[position]]
