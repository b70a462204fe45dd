"""The record of a search: every trial, and the predictions of the best."""

from collections import Counter
from dataclasses import dataclass

from eca_core.search.configuration import Configuration
from eca_core.search.evaluation import Evaluation

# The finalists are what an ensemble is chosen from.
FINALISTS, FINALISTS_PER_NICHE = 100, 3
FINALIST_BYTES = 200 * 2**20


@dataclass(slots=True, eq=False)
class Trial:
    """One candidate. It took `seconds`, and ended `elapsed` seconds into the search.

    An `insured` one was refitted while it led, and may yet become the model.
    """

    number: int
    configuration: Configuration
    origin: str
    generation: int
    evaluation: Evaluation
    seconds: float
    elapsed: float
    insured: bool = False

    @property
    def rank(self) -> tuple[float, int]:
        """Sorts the fittest first; of equals, the earliest."""
        return -self.evaluation.fitness, self.number


class Trials:
    """All trials in order, of which only the finalists keep their out-of-fold probabilities."""

    def __init__(self) -> None:
        self.all: list[Trial] = []
        self.finalists: list[Trial] = []

    @property
    def leader(self) -> Trial | None:
        """The fittest of those that finished every fold."""
        return self.finalists[0] if self.finalists else None

    def add(self, trial: Trial) -> None:
        self.all.append(trial)
        trial.evaluation.trace = trial.evaluation.trace if trial.evaluation.status == "ok" else []
        if (probabilities := trial.evaluation.probabilities) is None:
            return
        self.finalists.append(trial)
        self.finalists.sort(key=lambda finalist: finalist.rank)
        kin = [f for f in self.finalists if f.configuration.niche == trial.configuration.niche]
        if len(kin) > FINALISTS_PER_NICHE:
            self._retire(kin[-1])
        elif len(self.finalists) > min(FINALISTS, 2 + FINALIST_BYTES // probabilities.nbytes):
            self._retire(self.finalists[-1])

    def why_none_finished(self) -> str:
        causes = Counter(trial.evaluation.cause for trial in self.all)
        cause, count = causes.most_common(1)[0]
        return f"All {len(self.all)} candidates failed. The commonest cause, in {count}: {cause}"

    def _retire(self, trial: Trial) -> None:
        self.finalists.remove(trial)
        if not trial.insured:
            trial.evaluation.probabilities, trial.evaluation.trace = None, []
