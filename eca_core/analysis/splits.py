"""The outer folds of a nested estimate and the halves of a study, with checks of both."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import GroupShuffleSplit, train_test_split

from eca_core.analysis.experiment import RARE_CLASSES, Experiment, Rows
from eca_core.global_state import ignoring_warnings
from eca_core.numerics import Indices
from eca_core.review import in_words
from eca_core.tables import Table, name_some, row_identities, warn_of_suspect_data
from eca_core.tables.batches import warn_of_batch_columns
from eca_core.tables.messages import collecting_data_warnings
from eca_core.targets import Fold, FoldPlan, Target

GROUP_DRAWS = 50

# A table is taken to have no further splits once this many seeds in a row have found none.
FRUITLESS_SEEDS = 30

# A class with fewer groups, or rows, gets a warning.
FEWEST_UNITS = 5

# Copies are harmless below this share of the rows, or unless chance gives this many times fewer.
HARMLESS_SHARE, TIMES_CHANCE = 0.02, 10
SCREENED_COLUMNS = 64


def outer_folds(experiment: Experiment, rows: Rows, cv: Any) -> list[Fold]:
    """The folds that `cv` gives for these labels. Raises ValueError if they cannot be used."""
    target = experiment.target_of(rows)
    with ignoring_warnings(message=RARE_CLASSES):
        folds = target.draw_folds(
            experiment.splitter(cv), rows.X, FoldPlan(len(rows.y)), experiment.seed(0)
        )
    if any(np.isin(test, train).any() for train, test in folds):
        raise ValueError("cv has a fold whose test rows are among its training rows.")
    if len(folds) < 2:
        raise ValueError("cv gave one distinct outer fold, and an interval needs at least two.")
    if any(len(np.unique(rows.y[train])) < 2 for train, _ in folds):
        noun = "amount" if experiment.is_regression else "class"
        raise ValueError(f"An outer fold would train on one {noun} alone. Each needs at least two.")
    return folds


def can_stratify(target: Target, folds: int) -> bool:
    """Whether so many folds are stratified if we draw them. Few amounts have a single stratum."""
    sizes = np.bincount(target.strata)
    return len(sizes) > 1 and bool(sizes.max() >= folds)


def halves(rows: Rows, seed: int, strata: Indices) -> Fold:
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
        if (key := _key(split := halves(rows, experiment.seed(number), strata))) not in seen:
            seen.add(key)
            splits[number] = split
        number += 1
    if len(splits) < count:
        experiment.warn(
            f"Only {len(splits)} different split(s) into halves were found, so {len(splits)} of "
            f"the {count} repeats are run. More need more {rows.units}."
        )
    if not experiment.is_regression:
        _check_classes(experiment, list(splits.values()))
    return splits


def check_splits(
    experiment: Experiment, splits: Sequence[Fold], noun: str, groups: Any, batches: Any = None
) -> None:
    """Try the scorer, and warn of whatever would make the score mislead.

    `groups` and `batches` are as the user gave them, with their names.
    """
    experiment.target.check_scorer(splits, noun, experiment.rows.X)
    if not experiment.is_regression:
        _warn_of_rare_classes(experiment)
    if findings := experiment.review.findings:
        experiment.warn(
            "No test row is left out, so the score includes these, which may be wrong: "
            f"{in_words(findings, experiment.rows.X)}."
        )
    identities = row_identities(experiment.rows.X)
    copied = [test[np.isin(identities[test], identities[train])] for train, test in splits]
    if copies_matter(experiment.rows.X, count := len(np.unique(np.concatenate(copied)))):
        experiment.copied_rows = count
        experiment.warn(
            f"{count:,} of the {len(identities):,} rows are tested by a model that trains on an "
            "identical row. If such rows are copies of one sample, the score is too optimistic: "
            "drop the copies, or give them the same value in groups (--group)."
        )
    for text in _suspicions(experiment, groups, batches):
        if not (experiment.copied_rows and text.startswith("Identical rows")):
            experiment.warn(text)


def _suspicions(experiment: Experiment, groups: Any, batches: Any) -> list[str]:
    """What `fit` would warn of, and whether batches that the folds split predict the target."""
    rows = experiment.rows
    with collecting_data_warnings() as found:
        warn_of_suspect_data(
            rows.X,
            rows.y,
            groups,
            amounts=experiment.is_regression,
            always_use=experiment.options.always_use,
            first_step=experiment.estimator.first_step,
        )
        if batches is not None:
            column = pd.Series(np.ravel(batches), name=getattr(batches, "name", None) or "batches")
            if rows.groups is None or pd.Series(rows.groups).groupby(column).nunique().max() > 1:
                warn_of_batch_columns(column.astype("category").to_frame(), rows.y, rows.groups)
    return found


def copies_matter(table: Table, count: int) -> bool:
    """Whether so many copies could move a score. Few columns of few values repeat by chance."""
    if count <= max(2, HARMLESS_SHARE * len(table)):
        return False
    screened = pd.DataFrame(table).iloc[:, :: -(-table.shape[1] // SCREENED_COLUMNS)]
    rng = np.random.default_rng(0)
    shuffled = pd.DataFrame(
        {at: rng.permutation(column.to_numpy()) for at, (_, column) in enumerate(screened.items())}
    )
    return count > TIMES_CHANCE * (len(table) - len(np.unique(row_identities(shuffled))))


def _warn_of_rare_classes(experiment: Experiment) -> None:
    rows = experiment.rows
    units = np.arange(len(rows.y)) if rows.groups is None else rows.groups
    sizes = pd.Series(units).groupby(rows.y).nunique()
    if len(rare := sizes[sizes < FEWEST_UNITS]):
        counts = ", ".join(map(str, rare.head()))
        experiment.warn(
            f"{RARE_CLASSES} than {FEWEST_UNITS} {rows.units}, so the score says little about "
            f"them: {name_some(rare.index.tolist())}, with only {counts} {rows.units}."
        )


def _key(fold: Fold) -> tuple[bytes, ...]:
    return tuple(np.sort(part).tobytes() for part in fold)


def _check_divisible(experiment: Experiment) -> None:
    rows = experiment.rows
    if rows.groups is not None and not rows.groups.any():
        raise ValueError("A study needs at least two groups, but all rows are in one.")
    classes, sizes = np.unique(rows.y, return_counts=True)
    if not experiment.is_regression and sizes.min() < 2:
        raise ValueError(
            "A study needs each class in both halves, but these have one row: "
            f"{name_some(classes[sizes < 2].tolist())}. Drop or merge them."
        )


def _check_classes(experiment: Experiment, splits: list[Fold]) -> None:
    """A half that lacks a class changes what a score such as the balanced accuracy means."""
    y = experiment.rows.y
    absent = np.unique(np.concatenate([np.setdiff1d(y, y[half]) for s in splits for half in s]))
    if not len(absent):
        return
    problem = (
        "These classes lie in too few groups to be in both halves of every split: "
        f"{name_some(absent.tolist())}."
    )
    if experiment.target.pooled and any(len(np.unique(y[test])) < 2 for _, test in splits):
        raise ValueError(
            f"{problem} A test half with one class has no {experiment.target.scoring}. Drop or "
            "merge them, or give more groups."
        )
    experiment.warn(f"{problem} The test scores say little about them.")
