"""With samples in columns: which column names the features, and which others describe them."""

import re
from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from eca_core.numerics import Floats
from eca_core.reading.grids.rows import shape_of
from eca_core.reading.layout import Expected, Layout, find_column
from eca_core.tables.cells import as_position, is_number
from eca_core.tables.names import match_names

ColumnText = Callable[[int], list[str]]

NO_NAMES = "no column names its features. Add one, or pass --feature-names."

# Numbers that describe a gene, a peak or a protein. No sample is called so.
_ANNOTATION = re.compile(
    r"((gene|tx|exon|effective|sequence|row)[\W_]*)?"
    r"(start|end|length|width|position|chr(omosome)?|strand|gc([\W_]*content)?|score|mass|m\W?z|rt"
    r"|retention[\W_]*time|entrez([\W_]*(gene)?[\W_]*id)?|id|[pq][\W_]*value|padj|fdr|log2?fc)",
    re.IGNORECASE,
)
_COLUMNS_TO_JUDGE = 20
_ROWS_TO_JUDGE = 1_000
_MOSTLY = 0.8


def find_naming_column(
    header: list[str], column: ColumnText, layout: Layout, expected: Expected, first: int = 0
) -> int:
    """The user's choice, the model's, or else the `first` column if it can name the features."""
    if layout.feature_names is not None:
        return find_column(layout.feature_names, header, "--feature-names", "it")
    if (usual := expected.usual.get("feature_names")) and (at := match_names([usual], header)):
        return at[usual]
    cells = column(first)
    if expected.features and 2 * len({*expected.features} & {*cells}) > len(expected.features):
        return first
    is_unfit = header[first] in (expected.samples or ()) or 4 * len({*cells} - {""}) < len(cells)
    are_whole = all(map(str.isdecimal, cells))
    if is_unfit or (are_whole and max(map(int, cells)) <= 2 * len(cells)):
        found = _find_names(len(header), column, _MOSTLY)
    else:
        # Sorting and filtering leave the rows' old numbers, but these may also be the genes' IDs.
        found = _find_names(len(header), column, 1) if are_whole and not header[first] else None
    if found is None and is_unfit:
        raise ValueError(NO_NAMES)
    return first if found is None else found


def _find_names(width: int, column: ColumnText, distinct: float) -> int | None:
    """A column near either edge with words, of which this share is distinct."""
    edges = [*range(width)[:_COLUMNS_TO_JUDGE], *range(width)[-_COLUMNS_TO_JUDGE:]]
    for position in dict.fromkeys(edges):
        names = column(position)
        some = names[:_ROWS_TO_JUDGE]
        if 2 * sum(map(is_number, some)) < len(some) and len({*names} - {""}) >= distinct * len(
            names
        ):
            return position
    return None


def are_row_numbers(names: list[str]) -> bool:
    first = int(names[0] == "1")
    return all(name == str(number) for number, name in enumerate(names, first))


def named_as_annotations(header: list[str], expected: Expected) -> np.ndarray:
    """Which columns have an annotation's usual name, or that of one in the training file."""
    remembered = match_names(expected.usual.get("annotations", []), header).values()
    flags = np.array([bool(_ANNOTATION.fullmatch(name)) for name in header])
    flags[list(remembered)] = True
    return flags


def unlike_samples(
    header: list[str], column: ColumnText, samples: Sequence[int], unlisted: Sequence[int]
) -> list[str]:
    """Those columns outside the sample sheet that are annotations, and no unlabelled samples.

    They differ from the samples both in their names and in their numbers.
    """
    shapes = {shape_of(header[position]) for position in samples}
    suspects = [at for at in unlisted if shape_of(header[at]) not in shapes][:_COLUMNS_TO_JUDGE]
    if not suspects or len(samples) < 3:
        return []
    known = samples[:: -(-len(samples) // _COLUMNS_TO_JUDGE)]
    logs = pd.DataFrame({at: _logarithms(column(at)) for at in (*known, *suspects)})
    logs = logs.dropna(axis="columns", how="all").dropna(how="all")
    known = [at for at in known if at in logs]
    differences = logs.sub(logs[known].median(axis="columns"), axis="index")
    level, spread = differences.mean().abs(), differences.std()
    # A sample may be sequenced or diluted many times deeper than the rest, which is its level.
    is_unlike = (spread > 2 * spread[known].max()) | (level > 3 + 2 * level[known].max())
    return [header[position] for position in is_unlike.index[is_unlike]]


def _logarithms(cells: list[str]) -> Floats:
    return np.arcsinh(np.array([*map(as_position, cells[:_ROWS_TO_JUDGE])], dtype=float))
