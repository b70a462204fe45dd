"""The paper's study, on any table: what is each part of the search worth?"""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.model_selection import GroupShuffleSplit, train_test_split

from eca_core.analysis.baselines import run_baseline
from eca_core.analysis.experiment import Experiment, Rows, runs_table
from eca_core.analysis.results import Study
from eca_core.analysis.variants import VARIANTS, Baseline, check_variants
from eca_core.arguments import check_count
from eca_core.estimator import ECAClassifier
from eca_core.search.journal.runs import Record
from eca_core.tables import name_some
from eca_core.targets.folds import Fold

GROUP_DRAWS = 50


def run_study(
    estimator: ECAClassifier,
    X: Any,
    y: ArrayLike,
    groups: ArrayLike | None = None,
    *,
    variants: str | Iterable[str] | Mapping[str, int] | None = None,
    repeats: int = 10,
    verbose: bool = True,
) -> Study:
    """Compare a search with variants that each lack one part, and with two plain baselines.

    In each repeat, half of the rows train every variant and the other half test it.

    Parameters
    ----------
    estimator : ECAClassifier
        The full search, which is cloned for each run. Its limits and its workers are those of one
        run. Repeat i splits and searches with the seed ``random_state + i``. With a `run_dir`, the
        same call resumes, and may ask for other variants or more repeats.
    X, y, groups
        As for `ECAClassifier.fit`. No group is on both sides of a split.
    variants : list of str, or dict of str to int, optional
        The names to run, by default all eleven; a dict gives each its own number of repeats.
    repeats : int, default=10
        The number of splits.
    verbose : bool, default=True
        Says on standard error how long it will take, and then each run's result.

    Returns
    -------
    Study

    References
    ----------
    Bürger and Pauli (2016). Understanding the interplay of simultaneous model selection and
    representation optimization for classification tasks. ICPRAM.
    """
    counts = {
        name: check_count(
            "repeats", variants[name] if isinstance(variants, Mapping) else repeats, 1
        )
        for name in check_variants(list(VARIANTS) if variants is None else variants)
    }
    experiment = Experiment(estimator, X, y, groups)
    _check_divisible(experiment.rows)
    experiment.begin("study", {})
    # Repeat by repeat, so that an unfinished study already compares every variant.
    runs = {
        f"{variant}-{repeat}": partial(_run, experiment, variant, repeat)
        for repeat in range(max(counts.values()))
        for variant, count in counts.items()
        if repeat < count
    }
    return Study(experiment.run_info(), runs_table(experiment.run(runs, verbose)))


def halves(rows: Rows, seed: int) -> Fold:
    """The training and test rows: stratified, or half of the groups each."""
    positions = np.arange(len(rows.y))
    if rows.groups is None:
        return tuple(train_test_split(positions, test_size=0.5, stratify=rows.y, random_state=seed))
    # StratifiedGroupKFold shuffles only groups that tie, so its repeats can all be the same.
    splitter = GroupShuffleSplit(GROUP_DRAWS, test_size=0.5, random_state=seed)
    return max(
        splitter.split(positions, groups=rows.groups),
        key=lambda split: [len(np.unique(rows.y[part])) for part in split],
    )


def _check_divisible(rows: Rows) -> None:
    classes, sizes = np.unique(rows.y, return_counts=True)
    if sizes.min() < 2:
        raise ValueError(
            "A study needs each class in both halves, but these have one row: "
            f"{name_some(classes[sizes < 2].tolist())}. Drop or merge them."
        )


def _run(experiment: Experiment, name: str, repeat: int, run_name: str) -> Record:
    variant, seed = VARIANTS[name], experiment.seed(repeat)
    train, test = map(experiment.rows.take, halves(experiment.rows, seed))
    if isinstance(variant, Baseline):
        record = run_baseline(experiment, variant, train, test, seed)
    else:
        switches = replace(experiment.options.switches, **dict.fromkeys(variant.off, False))
        _, record = experiment.search(
            run_name, train, test, seed, switches=switches, **variant.params
        )
    return {"variant": name, "repeat": repeat} | record
