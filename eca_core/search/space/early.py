"""Whether the scores in an early run folder still hold, though it says nothing of the table.

Up to the journal's second version, a search took every row, column and cell as it was given.
"""

import numpy as np
import pandas as pd

from eca_core.pipeline import Problem
from eca_core.search.settings import Options
from eca_core.search.space.readings import with_settled_reading
from eca_core.tables import Table
from eca_core.tables.extraction import read_columns
from eca_core.tables.raw import column_dtypes
from eca_core.tables.spellings import is_declared_categorical

# An early search kept only so many categories of a column.
MOST_CATEGORIES = 32


def is_taken_as_given(table: Table, problem: Problem, options: Options) -> bool:
    """Whether the problem, whose reading is not settled yet, is the one that such a search had."""
    if problem.review.changes_rows:
        return False
    if problem.first_step is not None:
        return True
    types = problem.columns
    # Words among numbers, and codes such as -9999, are now missing.
    has_new_gaps = np.isnan(problem.rows).sum() > np.asarray(pd.isna(table)).sum()
    if types.ids_ or types.times_ or has_new_gaps:
        return False
    columns, dtypes = read_columns(table, types.categorical_), column_dtypes(table)
    for column, categories in zip(columns, types.categories_, strict=True):
        is_code = not column.has_text() and not is_declared_categorical(dtypes[column.position])
        if is_code or not len(column.values) == len(categories) <= MOST_CATEGORIES:
            return False
    settled = with_settled_reading(problem, options)
    is_changed = settled.unfilled is not None or settled.uncounted is not None
    return not is_changed and settled.structure == problem.structure
