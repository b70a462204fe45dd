"""Runs the search that an estimator's arguments describe."""

import warnings
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from eca_core.estimator.analytes import without_analytes, without_targets
from eca_core.estimator.arguments import check_first_step, portfolio_from
from eca_core.model.structure import signal_of
from eca_core.registry import Kind
from eca_core.review import warn_of_set_aside
from eca_core.review.samples import NO_TARGET, KeptRows
from eca_core.review.weights import NO_WEIGHT, counted_rows, weights_for
from eca_core.search.budget.clock import Clock
from eca_core.search.finish import SearchResult
from eca_core.search.run import run_search
from eca_core.search.settings import Options, SearchRequest
from eca_core.tables import TypedTable, aligned, as_table
from eca_core.tables.origin import groups_of


def search_for(
    estimator: Any,
    X: Any,
    y: Any,
    groups: Any,
    options: Options,
    clock: Clock,
    targets: pd.DataFrame | None = None,
    weights: Any = None,
) -> list[SearchResult]:
    """Check the data and search. There is one result, or one for each size of panel.

    If `y` is one of several `targets`, rows may lack it.
    """
    table = as_table(X)
    y, groups = aligned(table, y=y, groups=groups_of(X) if groups is None else groups)
    lacking = () if targets is None else tuple(np.flatnonzero(y.isna()).tolist())
    measured = KeptRows(table, lacking, NO_TARGET)
    y, groups, targets, weights = measured.take(y, groups, targets, weights_for(table, weights))
    counted = counted_rows(measured.table, y, weights)
    table, (y, groups, targets, weights) = counted.table, counted.take(y, groups, targets, weights)
    samples = KeptRows(table)
    try:
        target = estimator.target_for(y, groups, len(table))
    except ValueError:
        # The fault may lie in a row of totals, which needs no label and no group.
        if (
            options.keep_rows
            or not (samples := samples.find(table, y, estimator.target_type)).totals
        ):
            raise
        y, groups, targets, weights = samples.take(y, groups, targets, weights)
        target = estimator.target_for(y, groups, len(samples.table))
    kinds: tuple[Kind, ...] = ("preprocessor", "transform", target.learner)
    choices = {kind: getattr(estimator, f"{kind}s") for kind in kinds}
    portfolio = portfolio_from(choices, target, options.preset)
    if (target := target.weighted(weights)).weights is not None:
        portfolio = portfolio.for_weights()
    first_step = check_first_step(estimator.first_step)
    typed = TypedTable(samples.table, options.always_use, target.groups, target.y)
    if targets is not None:
        typed = without_targets(typed, targets, first_step is not None)
    if first_step is None:
        typed = without_analytes(target, typed, options.structure)
    cv = samples.cv(counted.cv(measured.cv(estimator.cv)))
    request = SearchRequest(typed, target, portfolio, choices, first_step, estimator.scoring, cv)
    signal = partial(signal_of, typed, options.structure)
    leaks = target.warn_of_suspect_data(typed, groups, options.always_use, first_step, signal)
    results = run_search(request, options, clock)
    review = measured.around(counted.around(samples.around(results[0].problem.review)))
    if samples.totals or counted.totals or measured.totals:
        problem = replace(results[0].problem, review=review)
        results = [replace(result, problem=problem) for result in results]
    faults = [own for own in review.findings if own.reason not in (NO_TARGET, NO_WEIGHT)]
    warn_of_set_aside(replace(review, findings=faults), measured.given)
    for result in results:
        result.problem.columns.leaks_ = leaks
    if results[-1].stop_reason == "interrupted":
        warnings.warn("The search was interrupted; this is its best model so far.", stacklevel=4)
    return results
