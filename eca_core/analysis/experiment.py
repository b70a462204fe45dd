"""Many searches on parts of one table, each scored on rows that it never saw."""

import os
import secrets
import sys
import time
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.metrics import check_scoring

from eca_core.estimator import ECAClassifier
from eca_core.estimator.arguments import options_from
from eca_core.numerics import Indices
from eca_core.registry.hook import KINDS
from eca_core.search.journal.fingerprints import digest_of
from eca_core.search.journal.runs import Record, RunFolder
from eca_core.storage.packages import library_versions
from eca_core.tables import Table, as_table, check_groups, check_labels, take_rows
from eca_core.tables.raw import column_names
from eca_core.targets import Classes

FAILURES = ("error", "timeout", "crash")

# These do not affect a search's result, so they may change when an experiment is resumed.
RUNTIME_SETTINGS = ("client", "memory_limit", "n_jobs", "run_dir", "verbose")


@dataclass(frozen=True)
class Rows:
    """Checked rows, with their labels and groups."""

    X: Table
    y: np.ndarray
    groups: Indices | None

    def take(self, positions: Indices) -> "Rows":
        groups = None if self.groups is None else self.groups[positions]
        return Rows(take_rows(self.X, positions), self.y[positions], groups)


class Experiment:
    """The searches of a study or a nested estimate: their input, seeds, resuming and progress."""

    def __init__(self, estimator: ECAClassifier, X: Any, y: Any, groups: Any) -> None:
        _check_estimator(estimator)
        self.estimator = estimator
        self.options = options_from(estimator.get_params(deep=False))
        table = as_table(X)
        self.rows = Rows(table, check_labels(y, len(table)), check_groups(groups, len(table)))
        self.target = Classes(self.rows.y, self.rows.groups, estimator.scoring)
        self._scorer = self.target.scorer or check_scoring(scoring=self.target.scoring)
        self._folder = RunFolder(self.options.run_dir)
        seed = self.options.seed
        self._seed = self._folder.earlier_seed(secrets.randbits(31)) if seed is None else seed

    def begin(self, kind: str, more: Mapping[str, str]) -> None:
        """Claim the `run_dir`, if any, for this kind of experiment with `more` fingerprints."""
        if self.options.run_dir is None:
            return
        settings = self.estimator.get_params(deep=False) | {"random_state": self.options.seed}
        fingerprints = {
            "purpose": kind,
            "data (X)": digest_of([np.asarray(self.rows.X), column_names(self.rows.X)]),
            "labels (y)": digest_of(self.rows.y),
            "groups": digest_of(self.rows.groups),
        } | {name: digest_of(settings[name]) for name in settings if name not in RUNTIME_SETTINGS}
        self._folder.begin(fingerprints | dict(more), self._seed)

    def seed(self, number: int) -> int:
        """The seed of a repeat or a fold; that of the first is the user's."""
        return (self._seed + number) % 2**32

    def run(self, runs: Mapping[str, Callable[[str], Record]], verbose: bool) -> list[Record]:
        """The record of each named run. Those not yet in the `run_dir` are done, given the name."""
        records = {name: record for name in runs if (record := self._folder.read(name))}
        waiting = [name for name in runs if name not in records]
        if verbose:
            print(self._forecast(len(waiting), len(records)), file=sys.stderr, flush=True)
        start = time.monotonic()
        for done, name in enumerate(waiting, 1):
            records[name] = record = runs[name](name)
            self._folder.write(name, record)
            if verbose:
                left = (time.monotonic() - start) / done * (len(waiting) - done)
                print(
                    f"[{len(records)}/{len(runs)}] {name}: test score {record['test_score']:.3f} "
                    f"in {duration(record['seconds'])}"
                    + f"; about {duration(left)} left"
                    * (left > 0),
                    file=sys.stderr,
                    flush=True,
                )
        return [records[name] for name in runs]

    def search(
        self, name: str, train: Rows, test: Rows, seed: int, **params: Any
    ) -> tuple[Any, Record]:
        """The user's search, with `params` replaced, and what it found and cost."""
        journal = self._folder.journal(name)
        is_resumed = journal is not None and journal.exists()
        model = clone(self.estimator).set_params(**params, random_state=seed, run_dir=journal)
        cpu = cpu_seconds()
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The search was interrupted")
            model.fit(train.X, train.y, groups=train.groups)
        cpu = cpu_seconds() - cpu
        info, history, best = model.run_info_, model.history_, model.best_config_
        if info["stop_reason"] == "interrupted":
            raise KeyboardInterrupt  # A search that was cut short must not pass for a whole one.
        first = history[history["generation"] == history["generation"].min()]
        return model, {
            "cv_score": float(model.best_score_),
            "test_score": self.score(model, test),
            "seconds": _seconds(model),
            "cpu_seconds": None if is_resumed or self.options.client else cpu,
            "candidates": len(history),
            "first_failed": float(first["status"].isin(FAILURES).mean()),
            "stop_reason": info["stop_reason"],
            "n_features": len(best["features"]),
            **{kind: best[kind] for kind in KINDS},
            "train_rows": len(train.y),
            "test_rows": len(test.y),
        }

    def score(self, model: Any, test: Rows) -> float:
        return float(self._scorer(model, test.X, test.y))

    def run_info(self) -> dict[str, Any]:
        """See `Study`."""
        groups = self.rows.groups
        return {
            "preset": self.options.preset_name,
            "scoring": self.target.scoring,
            "seed": self._seed,
            "time_budget": self.options.time_budget,
            "max_evaluations": self.options.max_evaluations,
            "rows": len(self.rows.y),
            "features": self.rows.X.shape[1],
            "classes": self.target.outputs,
            "groups": None if groups is None else int(groups.max()) + 1,
            "versions": library_versions(),
        }

    def _forecast(self, waiting: int, finished: int) -> str:
        count = f"Runs to do: {waiting}" + f" ({finished} more are already done)" * (finished > 0)
        if each := self.options.time_budget:
            return f"{count}. That will take up to about {duration(waiting * each)}."
        if hasattr(self.estimator, "history_"):
            return f"{count}. That will take about {duration(waiting * _seconds(self.estimator))}."
        return f"{count}. With no time_budget, the time left is known after the first."


def runs_table(records: list[Record]) -> pd.DataFrame:
    """The records as a table, in which what was not measured is NaN."""
    return pd.DataFrame(records).astype({"cpu_seconds": float, "first_failed": float})


def cpu_seconds() -> float:
    """The CPU time of this process and of its workers that have ended."""
    return sum(os.times()[:4])


def duration(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"


def _seconds(model: Any) -> float:
    """What a fitted model took. The history's clock also counts the calls before a resumption."""
    return max(model.run_info_["seconds"], float(model.history_["elapsed"].max()))


def _check_estimator(estimator: Any) -> None:
    if not isinstance(estimator, ECAClassifier):
        raise TypeError(
            "The first argument must be the search to repeat, such as "
            f"ECAClassifier(time_budget=30), not a {type(estimator).__name__}."
        )
    cv = estimator.cv
    is_rule = cv is None or isinstance(cv, Integral) or hasattr(cv, "get_n_splits")
    if not is_rule or hasattr(cv, "test_fold"):
        raise ValueError(
            "The estimator's cv names fixed rows, but each search gets only part of the table. "
            "Give it a number of folds, or a splitter."
        )
