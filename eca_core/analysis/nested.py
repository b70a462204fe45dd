"""An honest score: the whole search, repeated inside outer folds."""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from eca_core.analysis import kinds
from eca_core.analysis.experiment import Experiment, Rows, runs_table
from eca_core.analysis.held_out import HeldOut, describe_rows
from eca_core.analysis.intervals import (
    OF_METRIC,
    SCORERS_AS_METRICS,
    UNSEEN,
    Design,
    check_confidence,
    interval_method,
    interval_of,
    pseudo_values,
)
from eca_core.analysis.metrics import UNDEFINED, balanced_share, share
from eca_core.analysis.permutations import DESCRIPTIONS, Scheme, choose_scheme, permute
from eca_core.analysis.results import NestedEstimate
from eca_core.analysis.splits import can_stratify, check_splits, outer_folds
from eca_core.analysis.statistics import corrected_margin, permutation_p_value
from eca_core.arguments import check_count
from eca_core.search.journal.fingerprints import digest_of
from eca_core.search.journal.runs import Record
from eca_core.tables import aligned
from eca_core.targets import Classes, Fold
from eca_core.targets.scorers import SHARE, range_of

# The jackknife scores all rows once for each part that it leaves out, so many folds are joined.
MOST_JACKKNIFE_PARTS = 100

# Shuffled labels that the outer folds cannot use are drawn again, so many times at most.
MOST_DRAWS = 100


def nested_estimate(
    estimator: kinds.Model,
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

    Each outer fold is predicted by a whole search that has seen only the other folds.

    Parameters
    ----------
    estimator : ECAClassifier or ECARegressor
        The search, which is cloned for each fold. Its limits and its workers are those of one
        search. With a `run_dir`, the same call resumes, and may ask for more permutations.
    X, y, groups
        As for `ECAClassifier.fit`. No group is on both sides of a split, outer or inner.
    batches : array-like, optional
        The batch, site or other subgroup of each row, for metrics within each. It changes no fold.
    cv : int, splitter or iterable of splits, default=5
        The outer folds; a number gives shuffled, stratified ones. A fold that repeats an earlier
        one is left out.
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
    described = describe_rows(
        experiment.rows.X, experiment.rows.groups if groups is None else groups, batches
    )
    is_rule = cv is None or isinstance(cv, Integral) or hasattr(cv, "split")
    cv = cv if is_rule else list(cv)
    given = outer_folds(experiment, experiment.rows, cv)
    check_splits(experiment, given, "outer fold", groups, batches)
    experiment.begin("estimate", {"outer folds": digest_of(given)})

    scheme = _scheme(experiment) if permutations else "rows"
    true = _Series(experiment, "fold", experiment.rows, given)
    shuffled = [_permuted(experiment, scheme, number, cv) for number in range(permutations)]
    runs = {name: run for series in (true, *shuffled) for name, run in series.runs().items()}
    # The first release kept no predictions of permutations, and a pooled score needs them.
    needed = "probabilities" if experiment.target.pooled else "test_score"
    records = dict(zip(runs, experiment.run(runs, verbose, needed), strict=True))
    chance = [series.score(records) for series in shuffled]
    info = experiment.run_info() | {
        "pooled": experiment.target.pooled,
        "stratified": isinstance(cv, Integral | None)
        and can_stratify(experiment.target, len(given)),
        "permutation": DESCRIPTIONS[scheme] if permutations else None,
    }
    return _estimate(true, records, described, info, chance, confidence)


@dataclass(frozen=True)
class _Series:
    """The searches in the outer `folds`, for the true labels or for shuffled ones."""

    experiment: Experiment
    prefix: str
    rows: Rows
    folds: list[Fold]

    def runs(self) -> dict[str, Callable[[str], Record]]:
        return {
            f"{self.prefix}-{number}": partial(self._run, number)
            for number in range(len(self.folds))
        }

    def parts(self, records: dict[str, Record]) -> list[HeldOut]:
        return [
            HeldOut.of(test, records[name]["probabilities"], records[name].get("threshold"))
            for name, (_, test) in zip(self.runs(), self.folds, strict=True)
        ]

    def score(self, records: dict[str, Record]) -> float:
        if self.experiment.target.pooled:
            return self.pooled_score(self.parts(records))
        return float(np.mean([records[name]["test_score"] for name in self.runs()]))

    def pooled_score(self, parts: Sequence[HeldOut]) -> float:
        target, scoring = self.experiment.target_of(self.rows), self.experiment.scoring
        return HeldOut.pooled(parts).score(target, scoring, self.rows.X)

    def _run(self, number: int, name: str) -> Record:
        seed = self.experiment.seed(number)
        model, held_out, record = self.experiment.search(name, self.rows, self.folds[number], seed)
        record["probabilities"] = held_out.outputs.tolist()
        if held_out.has_thresholds:
            record["threshold"] = float(held_out.thresholds[0])
        if self.rows is not self.experiment.rows:
            return record
        return {"fold": number} | record | {"features": model.best_config_["features"]}


def _scheme(experiment: Experiment) -> Scheme:
    target = experiment.target
    values = (
        target.y[:, None] if experiment.is_regression else np.eye(target.outputs)[target.strata]
    )
    return choose_scheme(values, target.groups)


def _permuted(experiment: Experiment, scheme: Scheme, number: int, cv: Any) -> _Series:
    rows, rng = experiment.rows, np.random.default_rng([experiment.seed(0), number])
    # The first release had no such scheme, so its records must not be taken for these.
    prefix = f"{'traded-' * (scheme == 'both')}permutation-{number}-fold"
    for _ in range(MOST_DRAWS):
        shuffled = replace(rows, y=permute(rows.y, rows.groups, scheme, rng))
        # Folds that are stratified by the true labels would favour those.
        with suppress(ValueError):
            folds = outer_folds(experiment, shuffled, cv)
            if experiment.is_regression or len(np.unique(shuffled.y)) == experiment.target.outputs:
                return _Series(experiment, prefix, shuffled, folds)
    raise ValueError(
        "Shuffled labels keep leaving an outer fold without a class to train on. A permutation "
        f"test needs more {rows.units} of each class."
    )


def _estimate(
    series: _Series,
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
        runs.loc[[not part.has_every_class(target) for part in parts], "test_score"] = np.nan
    features = Counter(name for names in runs.pop("features") for name in names)
    held_out = HeldOut.pooled(parts)
    out_of_fold = pd.DataFrame(
        {
            "row": held_out.rows,
            "fold": np.repeat(runs["fold"].to_numpy(), runs["test_rows"]),
            "label": target.y[held_out.rows],
            "prediction": held_out.labels(target),
        }
    ).join(described.set_index("row"), on="row")
    if held_out.has_thresholds:
        out_of_fold["threshold"] = held_out.thresholds
    probabilities = pd.DataFrame(index=out_of_fold.index)
    if isinstance(target, Classes):
        probabilities = pd.DataFrame(held_out.outputs, columns=target.classes)
    scoring, margin = series.experiment.scoring, _margin(series, parts, runs, confidence)
    trials = _trials(out_of_fold, scoring, confidence) if isinstance(target, Classes) else 1.0
    interval = interval_of(score, margin, scoring, trials, confidence)
    method, table = interval_method(scoring, target.pooled), series.rows.X
    # A share's interval holds Wilson's already.
    if range_of(scoring) != SHARE:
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
        probabilities=probabilities,
        features=_shares(features.most_common(), ["feature"], len(runs)),
        plugins=_shares(_plugin_counts(runs, info), ["kind", "name"], len(runs)),
        p_value=permutation_p_value(score, chance) if chance else None,
        permuted_scores=np.array(chance, float),
    )
    if isinstance(scoring, str) and scoring in SCORERS_AS_METRICS:
        metric, sign = SCORERS_AS_METRICS[scoring]
        low, high = sorted((sign * estimate.metrics.loc[metric].to_numpy()[1:]).tolist())
        if low < high:
            return replace(estimate, interval=(low, high), interval_method=OF_METRIC)
    return estimate


def _margin(series: _Series, parts: list[HeldOut], runs: pd.DataFrame, confidence: float) -> float:
    values, test_to_train = runs["test_score"], runs["test_rows"].sum() / runs["train_rows"].sum()
    if not series.experiment.target.pooled:
        return corrected_margin(values, test_to_train, confidence)
    count = min(len(parts), MOST_JACKKNIFE_PARTS)
    joined = [HeldOut.pooled(parts[start::count]) for start in range(count)]
    pseudo = pseudo_values(series.pooled_score, joined)
    return corrected_margin(pseudo, test_to_train * len(parts) / count, confidence)


def _trials(out_of_fold: pd.DataFrame, scoring: Any, confidence: float) -> float:
    """The effective number of tested rows. For any score but accuracy, rare classes limit it."""
    labels = pd.factorize(out_of_fold["label"])[0]
    hits = (out_of_fold["label"] == out_of_fold["prediction"]).to_numpy()
    measure = UNDEFINED if scoring == "accuracy" else balanced_share(hits, labels)
    return Design.of(out_of_fold).trials(
        share(hits) if measure is UNDEFINED else measure, confidence
    )


def _plugin_counts(runs: pd.DataFrame, info: dict[str, Any]) -> list[tuple[str, str, int]]:
    return [
        (kind, name, count)
        for kind in kinds.all_kinds(info, runs)
        for name, count in Counter(kinds.with_kinds(runs, kind)[kind]).most_common()
    ]


def _shares(counts: list[Any], columns: list[str], total: int) -> pd.DataFrame:
    return pd.DataFrame([(*key, n / total) for *key, n in counts], columns=[*columns, "share"])
