"""The record of a search: every trial, and the predictions of the best."""

import math
from bisect import insort
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum

from eca_core.numerics import Floats
from eca_core.pipeline import Configuration

# The most finalists among the starting pipelines, and among the evolved ones and one niche of them.
STARTER_FINALISTS, EVOLVED_FINALISTS, FINALISTS_PER_NICHE = 80, 50, 3
FINALIST_BYTES = 100 * 2**20
# The origins of the candidates that come from the strategy.
EVOLVED = "random", "offspring"
# That of the one starting pipeline that gets more of the time, and a prior share of the ensemble.
FAVOURITE = "favourite"


class Status(StrEnum):
    OK = "ok"
    DISCARDED = "discarded"
    ERROR = "error"
    TIMEOUT = "timeout"
    CRASH = "crash"


@dataclass(frozen=True, slots=True)
class CrossValidation:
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
        Why it failed, and in which step if that is known. The step "budget" is no plugin's fault.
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
    evaluation: CrossValidation
    seconds: float
    elapsed: float

    @property
    def evolved(self) -> bool:
        return self.origin in EVOLVED

    @property
    def rank(self) -> tuple[float, int]:
        """Sorts the fittest first, and of equals the earliest."""
        return -self.evaluation.fitness, self.number


class Trials:
    """All trials, without their predictions, and the finalists for the ensemble, best first.

    Parameters
    ----------
    division : callable
        A number for each configuration. One competes only with those of no higher number.
    """

    def __init__(self, division: Callable[[Configuration], int]) -> None:
        self.all: list[Trial] = []
        self.finalists: list[Trial] = []
        self._division = division
        self._niches: dict[Trial, tuple[str, ...]] = {}
        self._lists: dict[tuple[int, bool], list[Trial]] = {}

    @property
    def leader(self) -> Trial | None:
        """The fittest of those that finished every fold."""
        return self.finalists[0] if self.finalists else None

    def rival_of(self, configuration: Configuration) -> Trial | None:
        """The fittest that this configuration competes with."""
        own = self._division(configuration)
        return next((f for f in self.finalists if self._division(f.configuration) <= own), None)

    def add(self, trial: Trial) -> None:
        summary = replace(trial.evaluation, predictions=None, trace=())
        self.all.append(replace(trial, evaluation=summary))
        if (predictions := trial.evaluation.predictions) is None:
            return
        peers = self._lists.setdefault((self._division(trial.configuration), trial.evolved), [])
        for ordered in (peers, self.finalists):
            insort(ordered, trial, key=lambda finalist: finalist.rank)
        self._niches[trial] = niche = trial.configuration.niche
        kin = [peer for peer in peers if self._niches[peer] == niche]
        most = EVOLVED_FINALISTS if trial.evolved else STARTER_FINALISTS
        if trial.evolved and len(kin) > FINALISTS_PER_NICHE:
            worst = kin[-1]
        elif len(peers) > min(most, 2 + FINALIST_BYTES // predictions.nbytes):
            worst = peers[-1]
        else:
            return
        peers.remove(worst)
        self.finalists.remove(worst)
        del self._niches[worst]

    def why_none_finished(self) -> str:
        causes = Counter(trial.evaluation.cause for trial in self.all)
        cause, count = causes.most_common(1)[0]
        return f"All {len(self.all)} candidates failed. The commonest cause, in {count}: {cause}"
