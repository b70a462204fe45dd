"""What a guess that ignores the features scores, which is the least that a model must beat."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from eca_core.global_state import ignoring_warnings
from eca_core.numerics import Floats, Indices
from eca_core.targets.amounts import Amounts
from eca_core.targets.base import Target
from eca_core.targets.classes import Classes


def constant_score(
    task: str | None, y: np.ndarray, parts: Sequence[Indices], scoring: Any, positive: Any = None
) -> float | None:
    """The best cross-validated score of one answer for all rows, where `parts` are the folds.

    The answers tried are the mean and the median; or the classes' shares, and either of two
    classes. It is None if the scorer needs more than the predictions and the labels.
    """
    # A scorer that reads the features must fail here, and not be shown wrong ones.
    folds, table = [(part[:0], part) for part in parts], np.empty((len(y), 0))
    with ignoring_warnings():
        try:
            target, guesses = _with_guesses(task, y, scoring, positive)
            target.check_scorer(folds, table=table)
        except ValueError:
            return None
        if target.needs_model:
            return None
        scores = [
            target.score_folds([np.tile(guess, (len(part), 1)) for part in parts], folds, table)
            for guess in (target.constant_guess, *guesses)
        ]
    return max(filter(math.isfinite, scores), default=None)


def _with_guesses(task: str | None, y: Any, scoring: Any, positive: Any) -> tuple[Target, Floats]:
    """The target, and the answers that some scores prefer to its `constant_guess`."""
    if task == Amounts.task:
        return Amounts(y, None, scoring), np.array([[np.median(y)]])
    classes = Classes(y, None, scoring, positive)
    return classes, np.eye(2) if classes.outputs == 2 else np.empty((0, classes.outputs))
