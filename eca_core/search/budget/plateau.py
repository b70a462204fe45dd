"""Finds out how well the folds tell candidates apart, and when more could only win by chance."""

import math
from collections import defaultdict
from statistics import median

from eca_core.pipeline import Problem
from eca_core.search.settings import Options
from eca_core.search.trials import Status, Trial

# A gain is clear if it exceeds this share of the difference in fitness that chance often gives.
CLEAR_GAIN = 0.5
# So many of the first candidates show what an ordinary pipeline reaches.
ORDINARY = 80
# The patience is at least one candidate for so many rows; and on few rows, at most so many.
ROWS_PER_CANDIDATE, MOST_ON_FEW_ROWS = 5, 400


class Plateau:
    """Counts the evolved candidates since the last clear gain, at any size of panel.

    Attributes
    ----------
    noise : float or None
        The difference in fitness from the best candidate that chance often gives.
    """

    def __init__(self, problem: Problem, options: Options) -> None:
        self.noise: float | None = None
        self._problem, self._options = problem, options
        self._to_beat: dict[int, float] = defaultdict(lambda: -math.inf)
        self._ordinary: list[float] = []
        self._best, self._fruitless = -math.inf, 0

    @property
    def focus(self) -> float | None:
        """The noise by which parents are told apart. On few rows, that would only fit the folds."""
        is_focused = self._options.preset.focused and not self._problem.has_few_rows
        return self.noise if is_focused else None

    @property
    def reached(self) -> bool:
        """The further the best lies above the ordinary, in units of noise, the longer it waits."""
        if not (patience := self._options.preset.patience) or self.noise is None:
            return False
        # On few rows, what evolution adds to the first candidates' best is mostly luck.
        best = max(self._ordinary) if self._problem.has_few_rows else self._best
        resolution = (best - median(self._ordinary)) / self.noise if self.noise else 0
        wanted = max(patience * resolution**2, patience) * (len(self._options.panel_sizes) or 1)
        if self._problem.has_few_rows:
            return self._fruitless >= min(wanted, MOST_ON_FEW_ROWS)
        return self._fruitless >= max(wanted, len(self._problem.target.y) / ROWS_PER_CANDIDATE)

    def note(self, trial: Trial) -> None:
        evaluation, division = trial.evaluation, self._options.panel_size(trial.configuration)
        self._fruitless += trial.evolved
        if math.isfinite(evaluation.fitness) and len(self._ordinary) < ORDINARY:
            self._ordinary.append(evaluation.fitness)
        if evaluation.status is not Status.OK:
            return
        noise = self._problem.target.uncertainty(evaluation.fitness, evaluation.scores)
        if evaluation.fitness > self._best:
            self._best, self.noise = evaluation.fitness, noise
        if evaluation.fitness > self._to_beat[division]:
            self._to_beat[division], self._fruitless = evaluation.fitness + CLEAR_GAIN * noise, 0
