"""Chooses which of a file's rows and columns are samples and features, before they are parsed."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from eca_core.numerics import Indices
from eca_core.reading.annotations import (
    ColumnText,
    are_row_numbers,
    named_as_annotations,
    unlike_samples,
)
from eca_core.reading.layout import Expected, find_column
from eca_core.reading.result import ROW_NAMES
from eca_core.tables import as_category, distinct_names, name_some, warn_of_data
from eca_core.tables.digits import numbered
from eca_core.tables.names import (
    match_ids,
    match_names,
    repeated_names,
    require_features,
    require_order,
)
from eca_core.tables.origin import Origin

# A table of counts that lacks more of the training file's features has other names for them.
MOST_ABSENT = 0.5


class Cutout(NamedTuple):
    """The positions of the samples and of their columns, with the labels for a DataFrame.

    With samples in columns, `samples` are positions in the file's header, and `columns` are rows.
    `origin` is what a model should remember of the choice.
    """

    samples: Indices
    row_labels: pd.Index
    columns: Indices
    names: list[str]
    origin: Origin


def select_from_rows(
    header: list[str], numbers: Indices, column: ColumnText, expected: Expected
) -> Cutout:
    """Samples are rows, with these `numbers`. An unnamed first `column` holds their names."""
    skipped = int(not header[0])
    index = pd.Index(column(0), name=ROW_NAMES) if skipped else pd.Index(numbers)
    columns, names = select_columns(header[skipped:], expected)
    origin = Origin(repeated=repeated_names(header[skipped:]), feature_names=None)
    return Cutout(np.arange(len(index)), index, columns + skipped, names, origin)


def select_from_columns(
    path: Path,
    header: list[str],
    column: ColumnText,
    find_words: Callable[[], np.ndarray],
    expected: Expected,
    naming: int,
    candidates: np.ndarray | None = None,
    rows: Indices | None = None,
    also_ignorable: Collection[str] = (),
) -> Cutout:
    """Samples are columns: those that the sample sheet lists, or else all but the annotations.

    The column `naming` names the features. A format may tell which columns are `candidates` for
    samples, and which `rows` are measurements.
    """
    if candidates is None:
        candidates = np.array([bool(name) and at != naming for at, name in enumerate(header)])
    if naming and are_row_numbers(sorted(column(0), key=lambda cell: (len(cell), cell))):
        candidates[0] = False
    samples, annotations = _choose_samples(path, header, candidates, column, find_words, expected)
    if are_row_numbers(labels := column(naming)):
        warn_of_data(
            f"The features of {path} are named by row numbers alone, so they are matched by "
            "position. If another column names them, pass --feature-names COLUMN."
        )
    measured = labels if rows is None else [labels[row] for row in rows]
    columns, names = select_columns(measured, expected, [*also_ignorable, *header, *labels])
    origin = Origin(
        repeated=repeated_names(measured),
        feature_names=header[naming] if naming else None,
        annotations=annotations,
    )
    index = pd.Index([header[position] for position in samples], name=ROW_NAMES)
    return Cutout(samples, index, columns if rows is None else rows[columns], names, origin)


def with_expected_columns(
    table: pd.DataFrame, expected: Expected, also_ignorable: Collection[str] = ()
) -> pd.DataFrame:
    """`select_columns` for a table that is parsed, and on the model's axis if it has one."""
    labels, expected = table.columns.tolist(), replace(expected, has_axis=False)
    if table.columns.is_unique:  # Repeated names were checked when they were numbered.
        expected = replace(expected, usual=expected.usual | Origin(repeated=[]))
    positions, names = select_columns(labels, expected, also_ignorable)
    return table if names == labels else table.iloc[:, positions].set_axis(names, axis="columns")


def _choose_samples(
    path: Path,
    header: list[str],
    candidates: np.ndarray,
    column: ColumnText,
    find_words: Callable[[], np.ndarray],
    expected: Expected,
) -> tuple[Indices, list[str]]:
    """The positions of the samples among the `candidates`, and the annotations to remember."""
    candidates = candidates.copy()
    candidates[list(match_names(list(expected.ignore), header).values())] = False
    if expected.samples is None:
        is_sample = ~find_words() & ~named_as_annotations(header, expected)
        reason = "hold words or other annotations"
    else:
        ids = list(map(as_category, header))
        listed = match_ids(ids, expected.samples)
        is_sample, reason = np.array([id in listed for id in ids]), "are not in the sample sheet"
    samples, others = (np.flatnonzero(candidates & flags) for flags in (is_sample, ~is_sample))
    if not len(samples):
        lists = f" It lists {name_some(expected.samples, 3)}." if expected.samples else ""
        raise ValueError(
            f"its columns {name_some((header[at] for at in others), 4)} {reason}.{lists}"
        )
    if len(others):
        left_out = name_some((header[position] for position in others), 20)
        warn_of_data(f"These columns of {path} {reason}, and are left out: {left_out}.")
    if expected.samples is None or expected.for_model:
        return samples, []
    return samples, unlike_samples(header, column, samples.tolist(), others.tolist())


def select_columns(
    labels: list[str], expected: Expected, also_ignorable: Collection[str] = ()
) -> tuple[Indices, list[str]]:
    """The positions of those `labels` that are expected, and their expected spellings."""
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
        chosen = sorted(_needed(names, matches, expected.features, expected))
        repeated = [*expected.usual.get("repeated", ()), *repeated_names(labels)]
        if repeated:
            others = {*expected.others}.difference(expected.features)
            fitted, found = ([n for n in own if n not in others] for own in (expected.names, names))
            require_order(repeated, expected.features, fitted, found)
    for name, position in matches.items():
        names[position] = name
    return kept[chosen], [names[position] for position in chosen]


def _needed(
    names: list[str], matches: dict[str, int], features: Sequence[str], expected: Expected
) -> set[int]:
    """The positions that a model needs. It may do without absent counts and points of an axis."""
    needed = {matches[name] for name in (*features, *expected.others) if name in matches}
    lacking = [name for name in features if name not in matches]
    advice = ""
    if lacking and expected.counts:
        absent = sum(name not in matches for name in expected.counts) / len(expected.counts)
        if absent <= MOST_ABSENT:
            lacking = [name for name in lacking if name not in expected.counts]
        else:
            advice = (
                f" Absent counts are taken for 0 up to {MOST_ABSENT:.0%} of the training table's "
                f"features, but {absent:.0%} are absent. Check that both use the same names."
            )
    elif lacking and expected.has_axis:
        axis, points = numbered(expected.names), numbered(names)
        if len(points) > 1 and axis.keys() & lacking:
            needed |= {at for at, name in enumerate(names) if name in points}
            lacking = [name for name in lacking if name not in axis]
    require_features(lacking, matches, names, advice)
    return needed
