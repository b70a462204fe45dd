"""What a cell means: a number, a time, a category, a code or nothing. Only this package decides.

`values` and `missing` judge a cell of any table. The text of a file is first parsed as a whole by
`parsing`, since only the whole shows its decimal mark and the order of day and month.
"""

from eca_core.tables.cells.missing import missing_numbers, without_marked
from eca_core.tables.cells.values import as_category, as_number, as_position, is_number

__all__ = [
    "as_category",
    "as_number",
    "as_position",
    "is_number",
    "missing_numbers",
    "without_marked",
]
