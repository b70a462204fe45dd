"""An honest score: the whole search, repeated inside outer folds."""

from collections import Counter
from contextlib import suppress
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from eca_core.analysis.estimate.covariates import added_value, covariate_arguments, covariate_rows
from eca_core.analysis.estimate.folds import outer_folds
from eca_core.analysis.estimate.interval import (
    OF_METRIC,
    OF_SITES,
    UNSEEN,
    effective_trials,
    interval_method,
    interval_of,
)
from eca_core.analysis.estimate.permutations import DESCRIPTIONS, Scheme, choose_scheme, permute
from eca_core.analysis.estimate.result import NestedEstimate
from eca_core.analysis.estimate.series import FoldSeries
from eca_core.analysis.estimate.sites import leaving_out
from eca_core.analysis.results import kinds
from eca_core.analysis.results.intervals import check_confidence
from eca_core.analysis.results.rows import describe_rows, with_specimens
from eca_core.analysis.runs.experiment import Experiment, runs_table
from eca_core.analysis.runs.held_out import HeldOut
from eca_core.analysis.runs.splits import check_splits
from eca_core.analysis.statistics import permutation_p_value
from eca_core.arguments import check_count
from eca_core.estimator import SearchEstimator
from eca_core.search.journal.fingerprints import digest_of
from eca_core.search.journal.runs import Record
from eca_core.tables import aligned
from eca_core.targets.scorers import SHARE, range_of

# Shuffled labels that the outer folds cannot use are drawn again, so many times at most.
MOST_DRAWS = 100


def nested_estimate(
    estimator: SearchEstimator,
    X: Any,
    y: ArrayLike,
    groups: ArrayLike | None = None,
    *,
    batches: ArrayLike | None = None,
    cv: Any = 5,
    confidence: float = 0.95,
    permutations: int = 0,
    verbose: bool = True,
) -> NestedEstimate:
    """Estimate how well a search's model does on new rows, free of the search's optimism.

    Each outer fold is predicted by a whole search that has seen only the other folds. The columns
    of any `always_use` are also scored alone, on the same folds.

    Parameters
    ----------
    estimator : ECAClassifier or ECARegressor
        The search, which is cloned for each fold. Its limits and its workers are those of one
        search. With a `run_dir`, the same call resumes, and may ask for more permutations.
    X, y, groups
        As for `ECAClassifier.fit`. No group is on both sides of a split, outer or inner.
    batches : array-like, optional
        The batch, site or other subgroup of each row, for metrics within each.
    cv : int, "batches", splitter or iterable of splits, default=5
        The outer folds. A number gives shuffled, stratified ones, and "batches" leaves out each
        batch in turn. A fold that repeats an earlier one is left out.
    confidence : float, default=0.95
        The level of the interval.
    permutations : int, default=0
        How often all of it is repeated on shuffled labels, for a p-value, which cannot be below
        ``1 / (permutations + 1)``. Labels are shuffled within each group if they vary mostly
        there, and otherwise groups trade their labels.
    verbose : bool, default=True
        Says on standard error how long it will take, and then each search's result.

    Returns
    -------
    NestedEstimate

    References
    ----------
    Varma and Simon (2006). Bias in error estimation when using cross-validation for model
    selection. BMC Bioinformatics 7.

    Ojala and Garriga (2010). Permutation tests for studying classifier performance. Journal of
    Machine Learning Research 11.
    """
    check_confidence(confidence)
    check_count("permutations", permutations, 0)
    y, groups, batches = aligned(X, y=y, groups=groups, batches=batches)
    experiment = Experiment(estimator, X, y, groups)
    samples = experiment.samples
    groups, batches = samples.take(groups, batches)
    described = describe_rows(
        samples, experiment.typed.groups if groups is None else groups, batches
    )
    described = with_specimens(described, experiment.review.specimens)
    if isinstance(cv, str):
        if cv != "batches":
            raise ValueError(f'cv takes a number of folds, a splitter or "batches", not {cv!r}.')
        cv = leaving_out(described)
    else:
        is_reusable = isinstance(cv, Integral | None) or hasattr(cv, "split")
        cv = samples.cv(cv if is_reusable else list(cv))
    given = outer_folds(experiment, experiment.rows, cv)
    check_splits(experiment, given, "outer fold", groups, batches)
    experiment.begin("estimate", given, {"outer folds": digest_of(given)})

    scheme = (
        choose_scheme(experiment.target.design, experiment.rows.groups) if permutations else "rows"
    )
    true = FoldSeries(experiment, "fold", experiment.rows, given)
    shuffled = [_permuted(experiment, scheme, number, cv) for number in range(permutations)]
    alone = None
    if rows := covariate_rows(experiment, given):
        alone = FoldSeries(
            experiment, "covariates-fold", rows, given, covariate_arguments(experiment)
        )
    every = filter(None, (true, alone, *shuffled))
    runs = {name: run for series in every for name, run in series.runs().items()}
    # The first release kept no predictions of permutations, and a pooled score needs them.
    needed = "probabilities" if experiment.target.pooled else "test_score"
    records = experiment.run(runs, verbose, needed)
    chance = [series.score(records) for series in shuffled]
    info = experiment.run_info() | {
        "pooled": experiment.target.pooled,
        "stratified": isinstance(cv, Integral | None)
        and experiment.target.can_stratify(len(experiment.rows.y), len(given)),
        "permutation": DESCRIPTIONS[scheme] if permutations else None,
    }
    estimate = _estimate(true, records, described, info, chance, confidence)
    if alone is None:
        return estimate
    margin = true.margin(true.values(records) - alone.values(records), confidence)
    lesser = _estimate(alone, records, described, info, [], confidence)
    return replace(estimate, added_value=added_value(estimate, lesser, margin))


def _permuted(experiment: Experiment, scheme: Scheme, number: int, cv: Any) -> FoldSeries:
    rows, rng = experiment.rows, np.random.default_rng([experiment.runs.seed(0), number])
    # The first release had no such scheme, so its records must not be taken for these.
    prefix = f"{'traded-' * (scheme == 'both')}permutation-{number}-fold"
    for _ in range(MOST_DRAWS):
        shuffled = replace(rows, y=permute(rows.y, rows.groups, scheme, rng))
        # Folds that are stratified by the true labels would favour those.
        with suppress(ValueError):
            folds = outer_folds(experiment, shuffled, cv)
            if experiment.target_of(shuffled).outputs == experiment.target.outputs:
                return FoldSeries(experiment, prefix, shuffled, folds)
    raise ValueError(
        "Shuffled labels keep leaving an outer fold without a class to train on. A permutation "
        f"test needs more {rows.units} of each class."
    )


def _estimate(
    series: FoldSeries,
    records: dict[str, Record],
    described: pd.DataFrame,
    info: dict[str, Any],
    chance: list[float],
    confidence: float,
) -> NestedEstimate:
    target, parts, score = series.experiment.target, series.parts(records), series.score(records)
    runs = runs_table([records[name] for name in series.runs()]).drop(columns="probabilities")
    if target.pooled:
        # Such a fold's own score would be inflated.
        runs.loc[[bool(target.absent(part.rows)) for part in parts], "test_score"] = np.nan
    features = Counter(name for names in runs.pop("features") for name in names)
    held_out = HeldOut.pooled(parts)
    out_of_fold = pd.DataFrame(
        {
            "row": series.experiment.samples.positions[held_out.rows],
            "fold": np.repeat(runs["fold"].to_numpy(), runs["test_rows"]),
            "label": target.y[held_out.rows],
            "prediction": held_out.labels(target),
        }
    ).join(described.set_index("row"), on="row")
    if held_out.threshold is not None:
        out_of_fold["threshold"] = held_out.threshold
    scoring, margin = series.experiment.scoring, series.margin(series.values(records), confidence)
    is_share, table = range_of(scoring) == SHARE, series.rows.X
    trials = effective_trials(out_of_fold, scoring, confidence) if is_share else 1.0
    interval = interval_of(score, margin, scoring, trials, confidence)
    method = interval_method(scoring, target.pooled)
    # A share's interval holds Wilson's already.
    if not is_share:
        widened = target.widened(score, interval, held_out.rows, confidence, table)
        interval, method = widened, method + UNSEEN * (widened != interval)
    guess = target.constant_score(held_out.rows, table=table)
    estimate = NestedEstimate(
        run_info=info | {"constant_score": None if np.isnan(guess) else guess},
        score=score,
        interval=interval,
        confidence=confidence,
        interval_method=method,
        folds=runs,
        out_of_fold=out_of_fold,
        probabilities=target.output.probabilities(held_out.outputs),
        features=_shares(features.most_common(), ["feature"], len(runs)),
        plugins=_shares(_plugin_counts(runs, info), ["kind", "name"], len(runs)),
        p_value=permutation_p_value(score, chance) if chance else None,
        permuted_scores=np.array(chance, float),
    )
    return _as_metric(estimate) if isinstance(scoring, str) else estimate


def _as_metric(estimate: NestedEstimate) -> NestedEstimate:
    """If the scorer is a metric too, with its interval, and its mean over any sites."""
    scoring, known = estimate.run_info["scoring"], estimate.output.scorers_as_metrics
    if estimate.score_metric is None or not (estimate.site_column or scoring in known):
        return estimate
    metric, sign = known.get(scoring, (scoring, 1))
    score, *bounds = (sign * estimate.overall.loc[metric].to_numpy()).tolist()
    low, high = sorted(bounds)
    if not low < high:
        return estimate
    if estimate.site_column:
        return replace(estimate, score=score, interval=(low, high), interval_method=OF_SITES)
    return replace(estimate, interval=(low, high), interval_method=OF_METRIC)


def _plugin_counts(runs: pd.DataFrame, info: dict[str, Any]) -> list[tuple[str, str, int]]:
    return [
        (kind, name, count)
        for kind in kinds.all_kinds(info, runs)
        for name, count in Counter(kinds.with_kinds(runs, kind)[kind]).most_common()
    ]


def _shares(counts: list[Any], columns: list[str], total: int) -> pd.DataFrame:
    return pd.DataFrame([(*key, n / total) for *key, n in counts], columns=[*columns, "share"])
