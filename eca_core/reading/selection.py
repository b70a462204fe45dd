"""Chooses which of a file's rows and columns are samples and features, before they are parsed."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from eca_core.numerics import Indices
from eca_core.reading.layout import Expected, Layout, find_column
from eca_core.tables import as_category, distinct_names, name_some, warn_of_data
from eca_core.tables.names import match_names, repeated_names, require_features

# The name of an index that holds the samples' names, and not their row numbers.
ROW_NAMES = "id"


class Selection(NamedTuple):
    """The positions of the samples and of their columns, with the labels for a DataFrame.

    With samples in columns, `samples` are positions in the file's header, and `columns` are rows.
    """

    samples: Indices
    row_labels: pd.Index
    columns: Indices
    names: list[str]
    repeated: list[str]


class Columns(NamedTuple):
    """The positions and names of the columns to keep, and the names that were repeated."""

    positions: Indices
    names: list[str]
    repeated: list[str]


def select_from_rows(
    header: list[str], numbers: Indices, column: Callable[[int], list[str]], expected: Expected
) -> Selection:
    """Samples are rows, with these `numbers`. An unnamed first `column` holds their names."""
    skipped = int(not header[0])
    index = pd.Index(column(0), name=ROW_NAMES) if skipped else pd.Index(numbers)
    columns, names, repeated = select_columns(header[skipped:], expected, also_ignorable=())
    return Selection(np.arange(len(index)), index, columns + skipped, names, repeated)


def select_from_columns(
    path: Path,
    header: list[str],
    column: Callable[[int], list[str]],
    find_annotations: Callable[[], np.ndarray],
    layout: Layout,
    expected: Expected,
) -> Selection:
    """Samples are columns: those that the sample sheet lists, or else all but the annotations."""
    naming = _find_naming_column(header, layout, expected)
    features = column(naming)
    if _are_row_numbers(features):
        warn_of_data(
            f"The features of {path} are named by row numbers alone, so they are matched by "
            "position. If another column names them, pass --feature-names COLUMN."
        )
    candidates = np.array([bool(name) for name in header])
    candidates[[naming, *match_names(list(expected.ignore), header).values()]] = False
    if expected.samples is None:
        is_sample, reason = ~find_annotations(), "hold words, not measurements"
    else:
        is_sample = np.array([as_category(name) in expected.samples for name in header])
        reason = "are not in the sample sheet"
    samples = np.flatnonzero(candidates & is_sample)
    if not len(samples):
        listed = f" It lists {name_some(expected.samples, 3)}." if expected.samples else ""
        raise ValueError(f"its columns {name_some(header, 4)} {reason}.{listed}")
    if others := [header[position] for position in np.flatnonzero(candidates & ~is_sample)]:
        warn_of_data(
            f"These columns of {path} {reason}, and are left out: {name_some(others, 20)}."
        )
    index = pd.Index([header[position] for position in samples], name=ROW_NAMES)
    return Selection(samples, index, *select_columns(features, expected, also_ignorable=header))


def _find_naming_column(header: list[str], layout: Layout, expected: Expected) -> int:
    if layout.feature_names is not None:
        return find_column(layout.feature_names, header, "--feature-names", "it")
    usual = expected.usual.get("feature_names")
    return match_names([usual], header).get(usual, 0) if usual else 0


def _are_row_numbers(names: list[str]) -> bool:
    first = int(names[0] == "1")
    return all(name == str(number) for number, name in enumerate(names, first))


def select_columns(labels: list[str], expected: Expected, also_ignorable: Sequence[str]) -> Columns:
    """Those of the `labels` that are expected, in the expected spellings."""
    names = distinct_names(labels)
    ignored = match_names(list(expected.ignore), names)
    for name in expected.ignore:
        if name not in ignored:
            find_column(name, [*names, *also_ignorable], "--ignore", "it")
    kept = np.delete(np.arange(len(names)), list(ignored.values()))
    names = [names[position] for position in kept]

    matches = match_names(expected.names, names)
    chosen: Sequence[int] = range(len(names))
    if expected.features is not None:
        require_features(expected.features, matches, names)
        needed = {*expected.features, *expected.others}
        chosen = sorted(position for name, position in matches.items() if name in needed)
    for name, position in matches.items():
        names[position] = name
    return Columns(kept[chosen], [names[position] for position in chosen], repeated_names(labels))
