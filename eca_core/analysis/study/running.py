"""The paper's study, on any table: what is each part of the search worth?"""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from eca_core.analysis.runs.contest import Contest
from eca_core.analysis.runs.experiment import Experiment, runs_table
from eca_core.analysis.study.baselines import run_baseline
from eca_core.analysis.study.result import Study
from eca_core.analysis.study.variants import BY_LEARNER, WIDE, GridBaseline, Variant, check_variants
from eca_core.arguments import check_count
from eca_core.estimator import SearchEstimator
from eca_core.estimator.operating import point_of
from eca_core.search.journal.runs import Record
from eca_core.tables import aligned
from eca_core.targets import Fold


def run_study(
    estimator: SearchEstimator,
    X: Any,
    y: ArrayLike,
    groups: ArrayLike | None = None,
    *,
    variants: str | Iterable[str] | Mapping[str, int] | None = None,
    repeats: int = 10,
    verbose: bool = True,
) -> Study:
    """Compare a search with variants that each lack one part, and with tuned baselines.

    In each repeat, half of the rows train every variant and the other half test it.

    Parameters
    ----------
    estimator : ECAClassifier or ECARegressor
        The full search, which is cloned for each run. Its limits and its workers are those of one
        run. Repeat i splits and searches with the seed ``random_state + i``. With a `run_dir`, the
        same call resumes, and may ask for other variants or more repeats.
    X, y, groups
        As for `ECAClassifier.fit`. No group is on both sides of a split.
    variants : list of str, or dict of str to int, optional
        The names to run; a dict gives each its own number of repeats. By default they are the
        paper's eleven, and the baselines that a specialist would try on such a table.
    repeats : int, default=10
        The number of splits. One that repeats an earlier split is replaced by the next seed's.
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
    y, groups = aligned(X, y=y, groups=groups)
    experiment = Experiment(estimator, X, y, groups)
    known = BY_LEARNER[experiment.target.learner]
    names = check_variants(_usual(experiment, known) if variants is None else variants, known)
    counts = {
        name: check_count(
            "repeats", variants[name] if isinstance(variants, Mapping) else repeats, 1
        )
        for name in names
    }
    contest = Contest.of(experiment, groups, max(counts.values()))
    experiment.begin("study", list(contest.splits.values()), {})
    # Baselines had no threshold at first, so their records from then must not be taken for these.
    has_rate = point_of(estimator.get_params(deep=False), experiment.target) is not None
    marks = {
        name: "-at-rate" * (has_rate and isinstance(known[name], GridBaseline)) for name in names
    }
    # Repeat by repeat, so that an unfinished study already compares every variant.
    entries = {
        f"{name}{marks[name]}-{repeat}": (name, repeat)
        for position, repeat in enumerate(contest.splits)
        for name, count in counts.items()
        if position < count
    }
    runs = {
        key: contest.run(partial(_run, known[name]), repeat)
        for key, (name, repeat) in entries.items()
    }
    records = experiment.run(runs, verbose)
    table = runs_table(
        [{"variant": name, "repeat": i} | records[key] for key, (name, i) in entries.items()]
    )
    guesses = list(map(contest.guess, contest.splits))
    own = {"constant_scores": None if np.isnan(guesses).any() else guesses}
    return Study(experiment.run_info() | own, table)


def _usual(experiment: Experiment, known: Mapping[str, Variant | GridBaseline]) -> list[str]:
    """The variants that suit the table."""
    structure, (rows, columns) = experiment.structure.kind, experiment.rows.X.shape
    structure = WIDE if structure == "table" and columns > rows else structure
    return [name for name, variant in known.items() if structure in variant.structures]


def _run(
    variant: Variant | GridBaseline,
    experiment: Experiment,
    split: Fold,
    seed: int,
    journal: Path | None,
) -> Record:
    if isinstance(variant, GridBaseline):
        return run_baseline(experiment, variant, split, seed)
    switches = replace(experiment.options.switches, **dict.fromkeys(variant.off, False))
    params = {"switches": switches, **variant.params}
    return experiment.search(journal, experiment.rows, split, seed, **params)[2]
