"""From the finalists to the members of the ensemble, within the user's limits."""

from collections.abc import Sequence

import numpy as np

from eca_core.search.ensemble.rules import RULES
from eca_core.search.evaluation.problem import Problem
from eca_core.search.settings import Options
from eca_core.search.trials import Trial

# A member with less than this share of the weight is not worth its refit.
LEAST_WEIGHT = 0.005


def choose_members(
    problem: Problem, finalists: Sequence[Trial], options: Options
) -> dict[Trial, float]:
    """The members and their weights, heaviest first. The `finalists` come best first."""
    finalists, size = within_feature_limit(finalists, options.max_features), options.ensemble_size
    if size == 1 or len(finalists) == 1:
        return {finalists[0]: 1.0}
    weights = RULES[options.preset.ensembling](problem, finalists, size)
    heaviest = np.argsort(-weights, kind="stable")[:size]
    kept = heaviest[weights[heaviest] > LEAST_WEIGHT * weights.sum()]
    return {finalists[index]: float(weights[index]) for index in kept} or {finalists[0]: 1.0}


def within_feature_limit(trials: Sequence[Trial], limit: int | None) -> list[Trial]:
    """As many of the trials, in order, as use no more than `limit` features between them."""
    if limit is None:
        return list(trials)
    kept: list[Trial] = []
    masked: set[int] = set()
    # The best features by one ranking are nested, so only the largest subset of each counts.
    ranked: dict[str | None, int] = {}
    for trial in trials:
        subset = trial.configuration.subset
        with_masked, with_ranked = masked, ranked
        if (columns := subset.columns()) is not None:
            with_masked = masked | set(columns.tolist())
        else:
            with_ranked = ranked | {subset.ranking: max(subset.size, ranked.get(subset.ranking, 0))}
        if len(with_masked) + sum(with_ranked.values()) <= limit:
            kept.append(trial)
            masked, ranked = with_masked, with_ranked
    return kept
