"""Finds the header among a file's first rows, under any title, comments or export details."""

from collections import Counter
from collections.abc import Collection, Sequence
from itertools import filterfalse, pairwise

from eca_core.reading.grids.rows import FileRow, typical_rows
from eca_core.tables.cells import is_number
from eca_core.tables.names import name_key

# A name may stand in the export details and in the header. Text in more rows than that is data.
_MOST_MENTIONS = 2


def find_header(top: Sequence[FileRow], names: Collection[str]) -> tuple[int, int]:
    """The position of the header in `top`, and how many of `names` it holds.

    It is the row that holds the most names. Without any, it is found by the shape of the rows.
    """
    typical = typical_rows(top)
    width = max(row.filled for row in typical)
    first = min(_first_filled(row) for row in typical)
    # The first column needs no name, since it may hold the names of the rows.
    named = [row.filled + (not "".join(row.cells[first : first + 1]).strip()) for row in top]
    wide = [
        position
        for position, row in enumerate(top)
        if 2 * named[position] > width and (named[position] >= width - 1 or not row.is_comment)
    ]
    found = _count_names([top[position] for position in wide], names)
    if max(found) > 0:
        best = max(range(len(wide)), key=lambda at: (found[at], named[wide[at]] >= width))
        return wide[best], found[best]

    return _find_by_shape(top, wide, [at for at in wide if 0 <= named[at] - width <= 1]), 0


def _find_by_shape(top: Sequence[FileRow], wide: list[int], complete: list[int]) -> int:
    """A `complete` row of words above the first row of numbers, or else the first `wide` row."""
    length = len(typical_rows(top)[0].cells)
    set_apart = {
        at for at, (row, below) in enumerate(pairwise(top)) if below.number > row.number + 1
    }
    rows = (at for at in wide if len(top[at].cells) == length and at not in set_apart)
    data = next((at for at in rows if top[at].has_numbers), 0)

    def unlike_header(position: int) -> tuple[bool, ...]:
        row = top[position]
        heads_groups = 2 * len(set(row.first_cells)) <= row.filled
        return row.is_comment, heads_groups, position in set_apart

    words = [at for at in complete if at < data and not top[at].has_numbers]
    return min(words, key=unlike_header, default=wide[0])


def _first_filled(row: FileRow) -> int:
    return next(position for position, cell in enumerate(row.cells) if cell.strip())


def _count_names(rows: list[FileRow], names: Collection[str]) -> list[int]:
    if not names:
        return [0] * len(rows)
    keys = set(map(name_key, names))
    plain = {name.casefold() for name in names}
    held, seeks_numbers = [], any(map(is_number, keys))
    for row in rows:
        # Keys are slow to make, so in a wide row the later cells may differ in case alone.
        alike = plain.intersection(map(str.casefold, map(str.strip, row.cells)))
        cells = row.first_cells if seeks_numbers else filterfalse(is_number, row.first_cells)
        held.append(keys.intersection(map(name_key, {*cells, *alike})))
    mentions = Counter(name for found in held for name in found)
    return [sum(mentions[name] <= _MOST_MENTIONS for name in found) for found in held]
