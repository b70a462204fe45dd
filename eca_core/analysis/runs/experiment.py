"""Many searches on parts of one table, each scored on rows that it never saw."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from eca_core.analysis.results.kinds import chain_text, check_estimator, check_unweighted
from eca_core.analysis.runs.engine import Commentary, Run, Runs, duration
from eca_core.analysis.runs.held_out import HeldOut
from eca_core.estimator import SearchEstimator
from eca_core.estimator.analytes import without_analytes
from eca_core.estimator.arguments import options_from
from eca_core.global_state import ignoring_warnings
from eca_core.model.fitted import FittedModel
from eca_core.model.structure import Structure, structure_of
from eca_core.numerics import Indices
from eca_core.pipeline import Portfolio, Problem, as_plain
from eca_core.review import Reviewer, for_specimens
from eca_core.review.samples import KeptRows, is_rule
from eca_core.search import Switches
from eca_core.search.journal.file import warn_of_new_start
from eca_core.search.journal.fingerprints import digest_of
from eca_core.search.journal.runs import Record, RunFolder
from eca_core.search.presets import PRESETS
from eca_core.search.space.early import is_taken_as_given
from eca_core.storage.packages import library_versions
from eca_core.tables import Table, TypedTable, as_table, take_rows, warn_of_data
from eca_core.tables.labels import as_declared
from eca_core.tables.messages import collecting_data_warnings
from eca_core.tables.origin import groups_of
from eca_core.tables.raw import column_names
from eca_core.targets import Fold, Target
from eca_core.targets.naming import target_name
from eca_core.targets.scorers import shown

FAILURES = ("error", "timeout", "crash")

# These do not affect a search's result, so they may change when an experiment is resumed.
RUNTIME_SETTINGS = ("client", "memory_limit", "n_jobs", "run_dir", "verbose")

RARE_CLASSES = "Some classes have fewer"

# The subfolder for the runs of an early folder that had to be done again.
AGAIN = "again"


@dataclass(frozen=True)
class LabelledRows:
    """Checked rows, with their labels and groups."""

    X: Table
    y: np.ndarray
    groups: Indices | None

    @property
    def units(self) -> str:
        """What counts as independent."""
        return "rows" if self.groups is None else "groups"

    def take(self, positions: Indices) -> "LabelledRows":
        groups = None if self.groups is None else self.groups[positions]
        return LabelledRows(take_rows(self.X, positions), self.y[positions], groups)


class Experiment:
    """The searches on one table: their input, and what each records."""

    def __init__(self, estimator: SearchEstimator, X: Any, y: Any, groups: Any) -> None:
        _check_estimator(estimator)
        self.estimator = estimator
        self.options = options_from(estimator.get_params(deep=False))
        table = as_table(X)
        groups = groups_of(X) if groups is None else groups
        self.runs = Runs(self.options.run_dir, self.options.seed)
        keeps_all, kind = self.options.keep_rows, estimator.target_type
        self.samples = KeptRows(table) if keeps_all else KeptRows.find(table, y, kind)
        table, (y, groups) = self.samples.table, self.samples.take(y, groups)
        target = estimator.target_for(y, groups, len(table))
        self.warnings: list[str] = []
        self.typed = self._features_in(table, target)
        # Each search sets aside its own gross errors, but every sample is tested.
        self.review = Reviewer.of(self.typed, target).review(keep_rows=True)
        self.target: Target = self.review.apply(table, target)[1]
        self.rows = LabelledRows(table, self.target.y, self.target.groups)
        # A name only if the user gave one, since nothing follows from the name of a callable.
        self.scoring = estimator.scoring or self.target.scoring
        self._target_name = target_name(y)

    @cached_property
    def structure(self) -> Structure:
        """That of the whole table. Each search finds its own, from its training rows."""
        if self.estimator.first_step is not None:
            return Structure("table", ())
        return structure_of(self.typed, self.options.structure)

    def splitter(self, cv: Any) -> Any:
        """The user's `cv`, made to keep together any replicates that were found."""
        specimens = self.review.specimens
        return cv if specimens is None else for_specimens(cv, max(specimens) + 1)

    def target_of(self, rows: LabelledRows) -> Target:
        """The target for part of the rows, or for shuffled labels."""
        if rows is self.rows:
            return self.target
        target = self.estimator.target_for(as_declared(rows.y), rows.groups)
        if callable(self.estimator.scoring):
            target.scorer, target.needs_model = self.target.scorer, self.target.needs_model
        return target

    def warn(self, message: str) -> None:
        """Give a warning now, and keep it with the result."""
        self.warnings.append(message)
        warn_of_data(message)

    def begin(self, kind: str, splits: Sequence[Fold], more: Mapping[str, str]) -> None:
        """Claim the `run_dir`, if any, for this kind of experiment with `more` fingerprints."""
        if self.options.run_dir is None:
            return
        if not self.runs.folder.would_check("keep_rows") and not self._is_taken_as_given(splits):
            warn_of_new_start(self.options.run_dir, f"It is kept in the subfolder {AGAIN!r}.")
            self.runs.folder = RunFolder(self.options.run_dir / AGAIN)
        settings = self.estimator.get_params(deep=False) | {"random_state": self.options.seed}
        fingerprints = {
            "purpose": kind,
            "data (X)": digest_of([np.asarray(self.rows.X), column_names(self.rows.X)]),
            "labels (y)": digest_of(self.rows.y),
            "groups": digest_of(self.typed.groups),
        } | {name: digest_of(settings[name]) for name in settings if name not in RUNTIME_SETTINGS}
        self.runs.begin(fingerprints | dict(more))

    def run(
        self, runs: Mapping[str, Run], verbose: bool, needed: str = "test_score"
    ) -> dict[str, Record]:
        """See `Runs.do`."""
        budget, earlier = self.options.time_budget, getattr(self.estimator, "record_", None)
        commentary = Commentary(
            self._in_words, budget or (earlier and _seconds(earlier)), bool(budget)
        )
        return self.runs.do(runs, lambda record: needed in record, commentary if verbose else None)

    def search(
        self, journal: Path | None, rows: LabelledRows, split: Fold, seed: int, **params: Any
    ) -> tuple[FittedModel, HeldOut, Record]:
        """The user's search, with `params` replaced: its model, predictions, result and cost."""
        train = rows.take(split[0])
        is_resumed = journal is not None and journal.exists()
        params = params | {"cv": self.splitter(params.get("cv", self.estimator.cv))}
        model = clone(self.estimator).set_params(**params, random_state=seed, run_dir=journal)
        cpu = cpu_seconds()
        # `check_splits` has warned once, of the whole table.
        told = f"The search was interrupted|{RARE_CLASSES}"
        with ignoring_warnings(message=told), collecting_data_warnings():
            model.fit(train.X, as_declared(train.y), groups=train.groups)
        cpu = cpu_seconds() - cpu
        fitted = model.record_
        history, best = fitted.history, fitted.best_config
        if fitted.run.stop_reason == "interrupted":
            raise KeyboardInterrupt  # A search that was cut short must not pass for a whole one.
        first = history[history["generation"] == history["generation"].min()]
        held_out, score = self.test(model, rows, split[1], fitted.threshold)
        return (
            fitted,
            held_out,
            {
                "cv_score": float(fitted.best_score),
                "test_score": score,
                "seconds": _seconds(fitted),
                "cpu_seconds": None if is_resumed or self.options.client else cpu,
                "candidates": len(history),
                "first_failed": float(first["status"].isin(FAILURES).mean()),
                "stop_reason": fitted.run.stop_reason,
                "n_features": len(best["features"]),
                "pretreatments": chain_text(
                    (step["name"] for step in best["pretreatments"]),
                    (step["name"] for step in best.get("branches", ())),
                ),
                **{kind: best[kind] for kind in ("preprocessor", "transform", self.target.learner)},
                "train_rows": len(train.y),
                "test_rows": len(split[1]),
            },
        )

    def test(
        self, model: Any, rows: LabelledRows, positions: Indices, threshold: float | None = None
    ) -> tuple[HeldOut, float]:
        """A model's predictions for some of the rows, and their score."""
        target, test = self.target_of(rows), rows.take(positions)
        # That a split leaves a category unseen is part of the estimate, and no fault of the table.
        with collecting_data_warnings():
            held_out = HeldOut.of(positions, target.predict(model, test.X), threshold)
            if target.needs_model and target.scorer:
                return held_out, float(target.scorer(model, test.X, test.y))
        return held_out, held_out.score(target, rows.X)

    def run_info(self) -> dict[str, Any]:
        """See `Study`."""
        groups, estimator = self.rows.groups, self.estimator
        return {
            "task": self.target.name,
            "target": self._target_name,
            "structure": self.structure.describe(),
            "preset": self.options.preset_name,
            "scoring": self.target.scoring,
            "seed": self.runs.seed(0),
            "time_budget": self.options.time_budget,
            "max_evaluations": self.options.max_evaluations,
            "max_features": estimator.max_features,
            "search": search_settings(estimator),
            "rows": len(self.rows.y),
            "features": self.rows.X.shape[1],
            "classes": len(self.target.class_sizes()) or None,
            "positive_label": self.target.positive,
            "groups": None if groups is None else int(groups.max()) + 1,
            "groups_found": self.review.specimens is not None,
            "warnings": self.warnings,
            "versions": library_versions(),
        }

    def _features_in(self, table: Table, target: Target) -> TypedTable:
        """Without the columns that each search will leave out, which the result tells of once."""
        typed = TypedTable(table, self.options.always_use, target.groups, target.y)
        with collecting_data_warnings() as found:
            if self.estimator.first_step is None:
                typed = without_analytes(target, typed, self.options.structure)
        for text in found:
            self.warn(text)
        return typed

    def _is_taken_as_given(self, splits: Sequence[Fold]) -> bool:
        options, seed = self.options, self.runs.seed(0)
        problem = Problem.of(
            *(self.typed, self.estimator.first_step, self.target, seed),
            *(options.structure, options.always_use),
            portfolio=Portfolio(self.target.learner),
            folds=splits,
        )
        problem = replace(problem, review=problem.reviewer(self.typed).review(options.keep_rows))
        is_whole = not self.samples.totals and not self.review.changes_rows
        return is_whole and is_taken_as_given(self.rows.X, problem, options)

    def _in_words(self, record: Record) -> str:
        score = shown(self.target.scoring, record["test_score"])[1]
        return f"test score {score:.3f} in {duration(record['seconds'])}"


def runs_table(records: list[Record]) -> pd.DataFrame:
    """The records as a table, in which what was not measured is NaN."""
    table = pd.DataFrame(records).astype({"cpu_seconds": float, "first_failed": float})
    # The records of the first release have no pretreatments.
    return table.fillna({"pretreatments": ""})


def search_settings(estimator: SearchEstimator) -> dict[str, Any]:
    """The arguments besides the limits that a methods paragraph tells of, as plain values."""
    arguments, cv = estimator.get_params(deep=False), estimator.cv
    forced, rates = arguments["always_use"], ("sensitivity", "specificity")
    return {
        "cv": as_plain(cv) if cv is None or isinstance(cv, Integral) else type(cv).__name__,
        "first_step": as_plain(arguments["first_step"]),
        "always_use": [] if forced is None else np.atleast_1d(forced).tolist(),
        "ensemble_size": as_plain(arguments["ensemble_size"])
        or PRESETS[estimator.preset].ensemble_size,
        "rates": {name: float(arguments[name]) for name in rates if arguments.get(name)},
        "off": [
            name for name, is_on in asdict(estimator.switches or Switches()).items() if not is_on
        ],
    }


def cpu_seconds() -> float:
    """The CPU time of this process and of its workers that have ended."""
    return sum(os.times()[:4])


def _seconds(model: FittedModel) -> float:
    """What a fitted model took. The history's clock also counts the calls before a resumption."""
    return max(model.run.seconds, float(model.history["elapsed"].max()))


def _check_estimator(estimator: Any) -> None:
    check_estimator(estimator, "the search to repeat, such as ECAClassifier(time_budget=30)")
    check_unweighted(estimator)
    if not is_rule(estimator.cv):
        raise ValueError(
            "The estimator's cv names fixed rows, but each search gets only part of the table. "
            "Give it a number of folds, or a splitter."
        )
