"""How a search resumes: it takes results from the journal instead of computing them."""

from collections.abc import Sequence

from eca_core.pipeline import Configuration
from eca_core.search.trials import Status, Trial


class Replay:
    """The trials of earlier calls.

    A repeatable search proposes the same candidates again, and so rebuilds the same state. A timed
    search, another strategy or another release diverges, and then adopts the remaining trials.
    """

    def __init__(self, trials: Sequence[Trial]) -> None:
        if not any(trial.evaluation.status is Status.OK for trial in trials):
            # Nothing worked, and this call may bring more time or memory, or a repaired plugin.
            trials = []
        self.elapsed = max((trial.elapsed for trial in trials), default=0.0)
        self._known = {trial.configuration: trial for trial in trials}
        self._numbers = {trial.number for trial in trials}

    def diverges(self, number: int, path: Sequence[Configuration]) -> bool:
        """Whether the journal has another candidate under this number."""
        return number in self._numbers and self._known.keys().isdisjoint(path)

    def take(self, path: Sequence[Configuration]) -> Trial | None:
        return next((self._known.pop(one) for one in path if one in self._known), None)

    def take_rest(self) -> list[Trial]:
        rest, self._known, self._numbers = list(self._known.values()), {}, set()
        return rest
