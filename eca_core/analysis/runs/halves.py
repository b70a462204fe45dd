"""The splits of a study or a comparison: half of the rows train, and the other half test."""

import numpy as np
from sklearn.model_selection import GroupShuffleSplit, train_test_split

from eca_core.analysis.runs.experiment import Experiment, LabelledRows
from eca_core.numerics import Indices
from eca_core.tables import name_some
from eca_core.targets import Fold

GROUP_DRAWS = 50

# A table is taken to have no further splits once this many seeds in a row have found none.
FRUITLESS_SEEDS = 30


def halves(rows: LabelledRows, seed: int, strata: Indices) -> Fold:
    """The training and test rows: stratified, or half of the groups each."""
    positions = np.arange(len(rows.y))
    if rows.groups is None:
        return tuple(train_test_split(positions, test_size=0.5, stratify=strata, random_state=seed))
    # StratifiedGroupKFold shuffles only groups that tie, so its repeats can all be the same.
    splitter = GroupShuffleSplit(GROUP_DRAWS, test_size=0.5, random_state=seed)
    return max(
        splitter.split(positions, groups=rows.groups),
        key=lambda split: [len(np.unique(strata[part])) for part in split],
    )


def distinct_halves(experiment: Experiment, count: int) -> dict[int, Fold]:
    """Up to `count` different splits into halves, by the number of the seed that gave each."""
    rows, strata = experiment.rows, experiment.target.strata
    _check_divisible(experiment)
    splits: dict[int, Fold] = {}
    seen, number = set(), 0
    while len(splits) < count and number - max(splits, default=0) <= FRUITLESS_SEEDS:
        if (key := _key(split := halves(rows, experiment.runs.seed(number), strata))) not in seen:
            seen.add(key)
            splits[number] = split
        number += 1
    if len(splits) < count:
        experiment.warn(
            f"Only {len(splits)} different split(s) into halves were found, so {len(splits)} of "
            f"the {count} repeats are run. More need more {rows.units}."
        )
    _check_classes(experiment, list(splits.values()))
    return splits


def _key(fold: Fold) -> tuple[bytes, ...]:
    return tuple(np.sort(part).tobytes() for part in fold)


def _check_divisible(experiment: Experiment) -> None:
    rows = experiment.rows
    if rows.groups is not None and not rows.groups.any():
        raise ValueError("Two halves need at least two groups, but all rows are in one.")
    sizes = experiment.target.class_sizes(by_group=False)
    if lone := sizes.index[sizes < 2].tolist():
        raise ValueError(
            "Each class must be in both halves, but these have one row: "
            f"{name_some(lone)}. Drop or merge them."
        )


def _check_classes(experiment: Experiment, splits: list[Fold]) -> None:
    """A half that lacks a class changes what a score such as the balanced accuracy means."""
    y, parts = experiment.rows.y, [half for split in splits for half in split]
    if not (absent := sorted({own for half in parts for own in experiment.target.absent(half)})):
        return
    problem = (
        "These classes lie in too few groups to be in both halves of every split: "
        f"{name_some(absent)}."
    )
    if experiment.target.pooled and any(len(np.unique(y[test])) < 2 for _, test in splits):
        raise ValueError(
            f"{problem} A test half with one class has no {experiment.target.scoring}. Drop or "
            "merge them, or give more groups."
        )
    experiment.warn(f"{problem} The test scores say little about them.")
