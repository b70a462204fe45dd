"""A fitted model beside a constant guess."""

from typing import Any, NamedTuple, Self

import numpy as np

from eca_core.model.fitted import FittedModel
from eca_core.targets.constant import constant_score
from eca_core.targets.scorers import name_of


class Guess(NamedTuple):
    """The `score` of a constant guess on a model's folds, and whether the model is clearly better.

    It is, if all of its corrected score's interval is better or, lacking one, its best pipeline is.
    """

    score: float
    is_beaten: bool

    @classmethod
    def of(cls, estimator: Any) -> Self | None:
        """From the labels that every model keeps; None if its scorer needs more than those."""
        model: FittedModel = estimator.record_
        run, labels = model.run, model.out_of_fold.drop_duplicates("row")
        # `scoring` may have been set to another since the fit.
        scoring = estimator.scoring if name_of(estimator.scoring) == run.scoring else run.scoring
        parts = [np.flatnonzero(labels["row"].isin(rows)) for _, rows in model.folds]
        y = labels["label"].to_numpy()
        if (score := constant_score(run.task, y, parts, scoring, model.positive_label)) is None:
            return None
        least = min(model.corrected_interval or [model.best_score])
        return cls(score, bool(least > score))
