"""From a table as its owner has it to a finite float matrix, refusing what cannot become one."""

from eca_core.tables.cells import as_category
from eca_core.tables.columns import MatchColumns, TypeColumns
from eca_core.tables.encoding import Encoding
from eca_core.tables.labels import check_amounts, check_groups, check_labels
from eca_core.tables.limits import check_size
from eca_core.tables.messages import name_row, name_some
from eca_core.tables.raw import Table, as_table, distinct_names, take_rows

__all__ = [
    "Encoding",
    "MatchColumns",
    "Table",
    "TypeColumns",
    "as_category",
    "as_table",
    "check_amounts",
    "check_groups",
    "check_labels",
    "check_size",
    "distinct_names",
    "name_row",
    "name_some",
    "take_rows",
]
