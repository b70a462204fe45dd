"""One search for the whole front of accuracy against the number of features."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import clone

from eca_core.analysis.panels.result import Panels
from eca_core.analysis.panels.stand_ins import StandIns
from eca_core.analysis.results.kinds import check_estimator, check_unweighted
from eca_core.arguments import check_count
from eca_core.estimator import (
    SearchEstimator,
    features_of,
    options_from,
    record_of,
    run_info_of,
    search_for,
)
from eca_core.estimator.arguments import Arguments
from eca_core.estimator.operating import Operating
from eca_core.global_state import keeping_warning_filters
from eca_core.model.counts import shares_of
from eca_core.model.features import split_at_features, typed_features
from eca_core.model.ranking import RANKINGS
from eca_core.model.steps import feature_names
from eca_core.search.budget.clock import Clock
from eca_core.search.finish import SearchResult
from eca_core.search.settings import Options

SIZES = 1, 2, 3, 4, 5, 6, 8, 10, 13, 16, 20, 25, 32
SURVIVORS_PER_SIZE = 3


@keeping_warning_filters()
def find_panels(
    estimator: SearchEstimator,
    X: Any,
    y: ArrayLike,
    groups: ArrayLike | None = None,
    *,
    sizes: Iterable[int] | None = None,
) -> Panels:
    """Find the best model at each number of features, in one search.

    Each size keeps its own survivors in the population, and a candidate is discarded only if one
    with no more features is clearly better. Every size then gets an ensemble of its own. Features
    are chosen by a ranking within each fold.

    Parameters
    ----------
    estimator : ECAClassifier or ECARegressor
        Its settings and its budget apply to the whole search. It is left as it is.
    X, y, groups
        As for `fit`.
    sizes : list of int, optional
        The limits on the number of features, which count those of `always_use`. By default there
        are thirteen, up to 32 or to the estimator's `max_features`, with those columns on top.

    Returns
    -------
    Panels

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from eca_core import ECAClassifier, find_panels
    >>> X, y = load_wine(return_X_y=True, as_frame=True)
    >>> panels = find_panels(ECAClassifier(max_evaluations=6, random_state=0), X, y, sizes=[1, 3])
    >>> panels.model(1).selected_features_
    ['flavanoids']
    """
    check_estimator(estimator, "an ECAClassifier or an ECARegressor")
    check_unweighted(estimator)
    estimator = clone(estimator)
    options = _with_sizes(options_from(estimator.get_params(deep=False)), sizes)
    clock = Clock(options.time_budget)
    found = search_for(estimator, X, y, groups, options, clock)
    if found[0].selection.correction.score is None:
        raise ValueError("These folds cannot be resampled to compare the sizes. Use cv=5.")
    results = {(r.options.max_features or 0) + len(options.always_use): r for r in found}
    table, seconds = _table(results, estimator.get_params(deep=False)), clock.elapsed
    stand_ins, best = _stand_ins(found[0]), found[table["score"].argmax()]
    caveat = next(filter(None, (result.selection.caveat for result in found)), None)
    return Panels(
        run_info_of(best, y, seconds).as_dict()
        | {"candidates": len(best.trials), "caveat": caveat},
        table,
        pd.DataFrame(
            [(size, *row) for size in results for row in stand_ins.of(table["features"][size])],
            columns=["size", "feature", "stand_in", "correlation", "p_value"],
        ),
        {
            size: cache(partial(_model, estimator, X, y, size, r, seconds))
            for size, r in results.items()
        },
    )


def _with_sizes(options: Options, sizes: Iterable[int] | None) -> Options:
    """Options for a search at these sizes. There, a size leaves out the columns of `always_use`."""
    forced, limit, preset = len(options.always_use), options.max_features, options.preset
    if sizes is None:
        free = [size for size in SIZES if size < (limit or SIZES[-1])] + [limit or SIZES[-1]]
    else:
        given = np.atleast_1d(np.array(sizes if np.isscalar(sizes) else list(sizes), object))
        free = sorted({check_count("Each of sizes", size) - forced for size in given})
    if not free or free[0] < 1 or free[-1] > (limit or free[-1]):
        raise ValueError(
            f"sizes must hold numbers of features above the {forced} of always_use, and none "
            "above max_features."
        )
    if not options.switches.feature_selection:
        raise ValueError("Panels need feature selection. Turn that switch on.")
    survivors = max(preset.strategy.survivors, SURVIVORS_PER_SIZE * len(free))
    strategy = replace(preset.strategy, survivors=survivors, per_niche=survivors // len(free))
    # A mask would evolve on all folds, and no correction could remove that optimism.
    preset = replace(preset, strategy=strategy, subsets=dict.fromkeys(RANKINGS, 1))
    return replace(options, preset=preset, panel_sizes=tuple(free), max_features=free[-1])


def _table(results: dict[int, SearchResult], arguments: Arguments) -> pd.DataFrame:
    corrections = [(Operating.of(r, arguments) or r.selection).correction for r in results.values()]
    intervals = [c.interval(r.problem) for c, r in zip(corrections, results.values(), strict=True)]
    table = pd.DataFrame(intervals, pd.Index(results, name="size"), ["low", "high"])
    table.insert(0, "score", [correction.score for correction in corrections])
    return table.assign(
        as_good=_as_good([correction.scores for correction in corrections]),
        features=pd.Series({size: features_of(result) for size, result in results.items()}),
    )


def _as_good(scores: Sequence[np.ndarray]) -> np.ndarray:
    """The one-standard-error rule, on differences: all sizes share their bootstrap samples."""
    behind = scores[np.nanmean(scores, axis=1).argmax()] - np.array(scores)
    return np.nanmean(behind, axis=1) <= np.nanstd(behind, axis=1)


def _stand_ins(result: SearchResult) -> StandIns:
    problem, pipeline = result.problem, result.pipelines[result.winner]
    head, target = split_at_features(pipeline)[0], problem.target
    matrix = problem.rows if problem.first_step is None else typed_features(pipeline, problem.rows)
    if problem.uncounted is not None:
        matrix = shares_of(matrix, problem.uncounted)
    features = pd.DataFrame(matrix, columns=feature_names(head), copy=False)
    numeric = features.drop(columns=features.columns[list(head[-1].categorical_)])
    return StandIns(numeric, target.design)


def _model(
    estimator: SearchEstimator, X: Any, y: Any, size: int, result: SearchResult, seconds: float
) -> SearchEstimator:
    model = clone(estimator).set_params(max_features=size)
    return model.adopt(record_of(result, model.get_params(deep=False), y, seconds), X)
