"""The searches of the outer folds, for one table and one set of labels."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from eca_core.analysis.estimate.interval import (
    pseudo_values,
)
from eca_core.analysis.runs.engine import Run
from eca_core.analysis.runs.experiment import Experiment, LabelledRows
from eca_core.analysis.runs.held_out import HeldOut
from eca_core.analysis.statistics import corrected_margin
from eca_core.numerics import Floats
from eca_core.search.journal.runs import Record
from eca_core.targets import Fold
from eca_core.targets.folds import DEFAULT_FOLDS

# The jackknife scores all rows once for each part that it leaves out, so many folds are joined.
MOST_JACKKNIFE_PARTS = 100


@dataclass(frozen=True)
class FoldSeries:
    """The searches in the outer `folds`, for some `rows` and with some `arguments` replaced."""

    experiment: Experiment
    prefix: str
    rows: LabelledRows
    folds: list[Fold]
    arguments: dict[str, Any] = field(default_factory=dict)

    def runs(self) -> dict[str, Run]:
        return {
            f"{self.prefix}-{number}": partial(self._run, number)
            for number in range(len(self.folds))
        }

    def parts(self, records: dict[str, Record]) -> list[HeldOut]:
        return [
            HeldOut.of(test, records[name]["probabilities"], records[name].get("threshold"))
            for name, (_, test) in zip(self.runs(), self.folds, strict=True)
        ]

    def score(self, records: dict[str, Record]) -> float:
        if self.experiment.target.pooled:
            return self.pooled_score(self.parts(records))
        return float(np.mean([records[name]["test_score"] for name in self.runs()]))

    def pooled_score(self, parts: Sequence[HeldOut]) -> float:
        return HeldOut.pooled(parts).score(self.experiment.target_of(self.rows), self.rows.X)

    def values(self, records: dict[str, Record]) -> Floats:
        """The folds' scores or, if the score is pooled, their parts in it."""
        if not self.experiment.target.pooled:
            return np.array([records[name]["test_score"] for name in self.runs()])
        parts, count = self.parts(records), min(len(self.folds), MOST_JACKKNIFE_PARTS)
        joined = [HeldOut.pooled(parts[start::count]) for start in range(count)]
        return pseudo_values(self.pooled_score, joined)

    def margin(self, values: Floats, confidence: float) -> float:
        train, test = np.sum([(len(train), len(test)) for train, test in self.folds], axis=0)
        return corrected_margin(values, test / train * len(self.folds) / len(values), confidence)

    def _run(self, number: int, journal: Path | None) -> Record:
        fold, arguments, groups = self.folds[number], self.arguments, self.rows.groups
        # With one of a few sites left out, the rest are too few for the usual inner folds.
        count = DEFAULT_FOLDS if groups is None else len(np.unique(groups[fold[0]]))
        if self.experiment.estimator.cv is None and count < DEFAULT_FOLDS:
            arguments = arguments | {"cv": max(count, 2)}
        model, held_out, record = self.experiment.search(
            journal, self.rows, fold, self.experiment.runs.seed(number), **arguments
        )
        record["probabilities"] = held_out.outputs.tolist()
        if model.threshold is not None:
            record["threshold"] = float(model.threshold)
        if self.rows.y is not self.experiment.rows.y:
            return record
        return {"fold": number} | record | {"features": model.best_config["features"]}
