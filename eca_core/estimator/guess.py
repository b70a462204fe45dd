"""A fitted model beside a constant guess."""

from typing import Any, NamedTuple, Self

import numpy as np

from eca_core.targets.constant import constant_score
from eca_core.targets.scorers import name_of


class Guess(NamedTuple):
    """The `score` of a constant guess on a model's folds, and whether the model is clearly better.

    It is, if all of its corrected score's interval is better or, lacking one, its best pipeline is.
    """

    score: float
    is_beaten: bool

    @classmethod
    def of(cls, model: Any) -> Self | None:
        """From the labels that every model keeps; None if its scorer needs more than those."""
        info, labels = model.run_info_, model.out_of_fold_.drop_duplicates("row")
        # `scoring` may have been set to another since the fit.
        scoring = model.scoring if name_of(model.scoring) == info["scoring"] else info["scoring"]
        parts = [np.flatnonzero(labels["row"].isin(rows)) for _, rows in model.folds_]
        y, positive = labels["label"].to_numpy(), getattr(model, "positive_label_", None)
        if (score := constant_score(info.get("task"), y, parts, scoring, positive)) is None:
            return None
        least = min(model.corrected_interval_ or [model.best_score_])
        return cls(score, bool(least > score))
