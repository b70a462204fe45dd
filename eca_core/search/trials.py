"""The record of a search: every trial, and the predictions of the best."""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum

from eca_core.numerics import Floats
from eca_core.search.configuration import Configuration

FINALISTS, FINALISTS_PER_NICHE = 100, 3
FINALIST_BYTES = 200 * 2**20


class Status(StrEnum):
    OK = "ok"
    DISCARDED = "discarded"
    ERROR = "error"
    TIMEOUT = "timeout"
    CRASH = "crash"


@dataclass(frozen=True, slots=True)
class Evaluation:
    """The result of cross-validating one configuration.

    Attributes
    ----------
    scores, trace : tuple of float
        The score on each finished fold, and the fitness up to and including that fold.
    score, fitness : float
        NaN for a failure.
    predictions : ndarray or None
        Out of fold, fold after fold, calibrated by `exponent`. Only the status OK has them.
    cause, step : str or None
        Why it failed, and in which slot if that is known. The step "budget" is no plugin's fault.
    step_seconds : mapping of str to float
        The least time that each computed step took on a fold.
    """

    status: Status = Status.OK
    scores: tuple[float, ...] = ()
    trace: tuple[float, ...] = ()
    score: float = math.nan
    fitness: float = math.nan
    predictions: Floats | None = None
    exponent: float = 1.0
    cause: str | None = None
    step: str | None = None
    step_seconds: Mapping[str, float] = field(default_factory=dict)


@dataclass(frozen=True, slots=True, eq=False)
class Trial:
    """One evaluated candidate. It took `seconds`, and ended `elapsed` seconds into the search."""

    number: int
    configuration: Configuration
    origin: str
    generation: int
    evaluation: Evaluation
    seconds: float
    elapsed: float

    @property
    def rank(self) -> tuple[float, int]:
        """Sorts the fittest first, and of equals the earliest."""
        return -self.evaluation.fitness, self.number


class Trials:
    """All trials, without their predictions, and the finalists for the ensemble."""

    def __init__(self) -> None:
        self.all: list[Trial] = []
        self.finalists: list[Trial] = []

    @property
    def leader(self) -> Trial | None:
        """The fittest of those that finished every fold."""
        return self.finalists[0] if self.finalists else None

    def add(self, trial: Trial) -> None:
        summary = replace(trial.evaluation, predictions=None, trace=())
        self.all.append(replace(trial, evaluation=summary))
        if (predictions := trial.evaluation.predictions) is None:
            return
        self.finalists.append(trial)
        self.finalists.sort(key=lambda finalist: finalist.rank)
        kin = [f for f in self.finalists if f.configuration.niche == trial.configuration.niche]
        if len(kin) > FINALISTS_PER_NICHE:
            self.finalists.remove(kin[-1])
        elif len(self.finalists) > min(FINALISTS, 2 + FINALIST_BYTES // predictions.nbytes):
            self.finalists.pop()

    def why_none_finished(self) -> str:
        causes = Counter(trial.evaluation.cause for trial in self.all)
        cause, count = causes.most_common(1)[0]
        return f"All {len(self.all)} candidates failed. The commonest cause, in {count}: {cause}"
