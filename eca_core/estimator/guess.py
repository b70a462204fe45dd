"""A fitted model beside a constant guess."""

import math
from typing import Any, NamedTuple, Self

import numpy as np

from eca_core.global_state import ignoring_warnings
from eca_core.model.fitted import FittedModel
from eca_core.targets.scorers import name_of

# In standard errors.
CLEARLY = 1.96


class Guess(NamedTuple):
    """The `score` of a constant guess on a model's folds, and whether the model is clearly better.

    It is, if all of its corrected score's interval is better or, lacking one, its best pipeline is.
    A threshold gives up some of the score on purpose, so it is enough if its rates beat chance.
    """

    score: float
    is_beaten: bool

    @classmethod
    def of(cls, estimator: Any) -> Self | None:
        """From the labels that every model keeps; None if its scorer needs more than those."""
        model: FittedModel = estimator.record_
        if model.adaptation is not None:  # Its score is for other rows than those of the folds.
            return None
        run, labels = model.run, model.out_of_fold.drop_duplicates("row")
        # `scoring` may have been set to another since the fit.
        scoring = estimator.scoring if name_of(estimator.scoring) == run.scoring else run.scoring
        parts = [np.flatnonzero(labels["row"].isin(rows)) for _, rows in model.folds]
        # A scorer that reads the features must fail here, and not be shown wrong ones.
        y, table = labels["label"].to_numpy(), np.empty((len(labels), 0))
        with ignoring_warnings():
            try:
                target = model.target_type(y, None, scoring, model.positive_label)
                target = target.weighted(labels["weight"].to_numpy() if run.weighted else None)
                target.check_scorer([(part[:0], part) for part in parts], table=table)
            except ValueError:
                return None
            score = target.constant_score(*parts, table=table)
        least = min(model.corrected_interval or [model.best_score])
        return None if math.isnan(score) else cls(score, bool(least > score or _tells(model, y)))


def _tells(model: FittedModel, y: np.ndarray) -> bool:
    """Whether the model's sensitivity and specificity clearly add up to more than a guess's 1."""
    if (point := model.run.operating_point) is None:
        return False
    share, units = np.mean(y == model.positive_label), min(model.run.groups or len(y), len(y))
    counts = units * np.array([share, 1 - share])
    # Agresti and Caffo (2000): one more hit and one more miss keep a rate of 1 uncertain.
    rates = (counts * [point.sensitivity, point.specificity] + 1) / (counts + 2)
    return bool(rates.sum() - 1 > CLEARLY * np.sqrt(np.sum(rates * (1 - rates) / (counts + 2))))
