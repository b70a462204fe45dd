"""From a table as its owner has it to a finite float matrix, refusing what cannot become one."""

from eca_core.tables.alignment import aligned
from eca_core.tables.cells.values import as_category
from eca_core.tables.columns import TypeColumns
from eca_core.tables.diagnostics import warn_of_suspect_data
from eca_core.tables.encoding import Encoding
from eca_core.tables.labels import check_amounts, check_groups, check_labels
from eca_core.tables.limits import check_size
from eca_core.tables.matching import ColumnStep, MatchColumns
from eca_core.tables.messages import DataWarning, name_row, name_some, warn_of_data
from eca_core.tables.names import distinct_names
from eca_core.tables.raw import Table, as_table, take_rows
from eca_core.tables.typed import TypedTable, as_typed

__all__ = [
    "ColumnStep",
    "DataWarning",
    "Encoding",
    "MatchColumns",
    "Table",
    "TypeColumns",
    "TypedTable",
    "aligned",
    "as_category",
    "as_table",
    "as_typed",
    "check_amounts",
    "check_groups",
    "check_labels",
    "check_size",
    "distinct_names",
    "name_row",
    "name_some",
    "take_rows",
    "warn_of_data",
    "warn_of_suspect_data",
]
