"""Finds out when, with few rows, a longer search could only win by chance."""

import math
from collections import defaultdict

import numpy as np

from eca_core.pipeline import Problem
from eca_core.search.settings import Options
from eca_core.search.trials import Status, Trial

# A gain is clear if it exceeds this share of the difference in fitness that chance often gives.
CLEAR_GAIN = 0.5


class Plateau:
    """Counts the evolved candidates since the last clear gain, at any size of panel."""

    def __init__(self, problem: Problem, options: Options) -> None:
        self._target, self._division = problem.target, options.panel_size
        self._left = self._patience = (problem.has_few_rows and options.preset.patience) or math.inf
        self._to_beat: dict[int, float] = defaultdict(lambda: -math.inf)

    @property
    def reached(self) -> bool:
        return self._left <= 0

    def note(self, trial: Trial) -> None:
        evaluation, division = trial.evaluation, self._division(trial.configuration)
        self._left -= trial.evolved
        if evaluation.status is Status.OK and evaluation.fitness > self._to_beat[division]:
            # A user's score may be on any scale, which its spread over the folds shows.
            noise = (
                float(np.std(evaluation.scores)) / math.sqrt(len(evaluation.scores))
                if self._target.scorer
                else self._target.noise / math.sqrt(len(self._target.y))
            )
            self._to_beat[division] = evaluation.fitness + CLEAR_GAIN * noise
            self._left = self._patience
