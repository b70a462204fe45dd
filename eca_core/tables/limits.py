"""The largest input that is accepted."""

MAX_ROWS = 10_000_000
MAX_COLUMNS = 1_000_000
MAX_CELLS = 500_000_000
MAX_CLASSES = 1_000
# Lower than MAX_CELLS, because nothing shows that the machine can hold the dense form.
MAX_SPARSE_CELLS = 125_000_000
# A column with more categories is encoded by their effects on the target.
MAX_CATEGORIES = 32


def check_size(rows: int, columns: int, *, sparse: bool = False) -> None:
    """Refuse a table of this shape if it is past a limit."""
    cells = rows * columns
    if sparse and cells > MAX_SPARSE_CELLS:
        raise ValueError(
            f"The sparse matrix has {rows:,} × {columns:,} cells and would take "
            f"{8 * cells / 1e9:,.1f} GB when made dense; the limit is {MAX_SPARSE_CELLS:,} cells. "
            "Drop its rarest columns, or reduce it with TruncatedSVD first."
        )
    for count, limit, unit, advice in (
        (rows, MAX_ROWS, "rows", "Give fewer rows at a time."),
        (columns, MAX_COLUMNS, "columns", "Drop the columns that vary least."),
        (cells, MAX_CELLS, "cells", "Give fewer rows or columns."),
    ):
        if count > limit:
            raise ValueError(f"The table has {count:,} {unit}; the limit is {limit:,}. {advice}")
