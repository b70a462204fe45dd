"""One table, and the splits and seeds that all contenders get on it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Self

from eca_core.analysis.runs.engine import Run
from eca_core.analysis.runs.experiment import Experiment
from eca_core.analysis.runs.halves import distinct_halves
from eca_core.analysis.runs.splits import check_splits
from eca_core.search.journal.runs import Record
from eca_core.targets import Fold

# Learns from a split's training rows with a seed, and is scored on its test rows. The path is a
# folder for unfinished work.
Attempt = Callable[[Experiment, Fold, int, Path | None], Record]


@dataclass(frozen=True)
class Contest:
    """An experiment with its `splits` into halves, by the number of their repeat."""

    experiment: Experiment
    splits: dict[int, Fold]

    @classmethod
    def of(cls, experiment: Experiment, groups: Any, repeats: int) -> Self:
        """Draw and check the splits. `groups` are as the user gave them."""
        splits = distinct_halves(experiment, repeats)
        (groups,) = experiment.samples.take(groups)
        check_splits(experiment, list(splits.values()), "test set", groups)
        return cls(experiment, splits)

    def run(self, attempt: Attempt, repeat: int) -> Run:
        seed = self.experiment.runs.seed(repeat)
        return partial(attempt, self.experiment, self.splits[repeat], seed)

    def guess(self, repeat: int) -> float:
        """The test score of the best constant guess, or NaN if the scorer cannot tell."""
        experiment, (_, test) = self.experiment, self.splits[repeat]
        return experiment.target.constant_score(test, table=experiment.rows.X)
