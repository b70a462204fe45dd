"""An honest score: the whole search, repeated inside outer folds."""

from collections import Counter
from dataclasses import replace
from functools import partial
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from eca_core.analysis.experiment import Experiment, Rows, runs_table
from eca_core.analysis.intervals import interval_of
from eca_core.analysis.results import NestedEstimate
from eca_core.analysis.statistics import permutation_p_value
from eca_core.arguments import check_count
from eca_core.estimator import ECAClassifier
from eca_core.registry.hook import KINDS
from eca_core.search.journal.fingerprints import digest_of
from eca_core.search.journal.runs import Record
from eca_core.targets.folds import Fold, FoldPlan


def nested_estimate(
    estimator: ECAClassifier,
    X: Any,
    y: ArrayLike,
    groups: ArrayLike | None = None,
    *,
    cv: Any = 5,
    confidence: float = 0.95,
    permutations: int = 0,
    verbose: bool = True,
) -> NestedEstimate:
    """Estimate how well a search's model does on new rows, free of the search's optimism.

    Each outer fold is predicted by a whole search that has seen only the other folds.

    Parameters
    ----------
    estimator : ECAClassifier
        The search, which is cloned for each fold. Its limits and its workers are those of one
        search. With a `run_dir`, the same call resumes, and may ask for more permutations.
    X, y, groups
        As for `ECAClassifier.fit`. No group is on both sides of a split, outer or inner.
    cv : int, splitter or iterable of splits, default=5
        The outer folds; a number gives shuffled, stratified ones.
    confidence : float, default=0.95
        The level of the interval.
    permutations : int, default=0
        How often all of it is repeated on shuffled labels, for a p-value, which cannot be below
        ``1 / (permutations + 1)``. If each group has one label, whole groups trade labels;
        otherwise labels are shuffled within each group.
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
    if not (isinstance(confidence, float) and 0 < confidence < 1):
        raise ValueError(f"confidence must be a share, such as 0.95, not {confidence!r}.")
    check_count("permutations", permutations, 0)
    experiment = Experiment(estimator, X, y, groups)
    is_rule = cv is None or isinstance(cv, Integral) or hasattr(cv, "split")
    cv = cv if is_rule else list(cv)
    versions = {"fold": experiment.rows} | {
        f"permutation-{i}-fold": permuted(
            experiment.rows, np.random.default_rng([experiment.seed(0), i])
        )
        for i in range(permutations)
    }
    # Stratified anew for each permutation: folds that suit only the true labels would favour them.
    folds = {prefix: _outer_folds(experiment, rows, cv) for prefix, rows in versions.items()}
    experiment.target.check_scorer(folds["fold"], "outer fold")
    experiment.begin("estimate", {"outer folds": digest_of(folds["fold"])})
    runs = {
        f"{prefix}-{number}": partial(_run, experiment, rows, number, fold)
        for prefix, rows in versions.items()
        for number, fold in enumerate(folds[prefix])
    }
    records = iter(experiment.run(runs, verbose))
    true, *shuffled = ([next(records) for _ in own] for own in folds.values())
    return _estimate(experiment, folds["fold"], true, [_score(own) for own in shuffled], confidence)


def permuted(rows: Rows, rng: np.random.Generator) -> Rows:
    """The rows with shuffled labels that are as much alike within a group as the true ones."""
    if rows.groups is None:
        return replace(rows, y=rng.permutation(rows.y))
    label_of_group = rows.y[np.unique(rows.groups, return_index=True)[1]]
    if (label_of_group[rows.groups] == rows.y).all():
        return replace(rows, y=rng.permutation(label_of_group)[rows.groups])
    y = np.empty_like(rows.y)
    y[np.argsort(rows.groups)] = rows.y[np.lexsort([rng.random(len(y)), rows.groups])]
    return replace(rows, y=y)


def _outer_folds(experiment: Experiment, rows: Rows, cv: Any) -> list[Fold]:
    folds = experiment.estimator._target(rows.y, rows.groups).draw_folds(
        cv, rows.X, FoldPlan(len(rows.y)), experiment.seed(0)
    )
    if len(folds) < 2:
        raise ValueError("cv gave one outer fold, and an interval needs at least two.")
    if any(np.isin(test, train).any() for train, test in folds):
        raise ValueError("cv has a fold whose test rows are among its training rows.")
    if any(len(np.unique(rows.y[train])) < 2 for train, _ in folds):
        raise ValueError("An outer fold would train on one class alone. Each needs at least two.")
    return folds


def _run(experiment: Experiment, rows: Rows, number: int, fold: Fold, name: str) -> Record:
    train, test = map(rows.take, fold)
    model, record = experiment.search(name, train, test, experiment.seed(number))
    if rows is not experiment.rows:
        return record
    probabilities = experiment.target.predict(model, test.X)
    details = {"features": model.best_config_["features"], "probabilities": probabilities.tolist()}
    return {"fold": number} | record | details


def _score(records: list[Record]) -> float:
    return float(np.mean([record["test_score"] for record in records]))


def _estimate(
    experiment: Experiment,
    folds: list[Fold],
    records: list[Record],
    chance: list[float],
    confidence: float,
) -> NestedEstimate:
    runs, info, score = runs_table(records), experiment.run_info(), _score(records)
    probabilities = np.concatenate(runs.pop("probabilities").tolist())
    features = Counter(name for names in runs.pop("features") for name in names)
    plugins = [(kind, *pair) for kind in KINDS for pair in Counter(runs[kind]).most_common()]
    tested = np.concatenate([test for _, test in folds])
    interval, method = interval_of(
        runs, info["scoring"], experiment.rows.y[np.unique(tested)], confidence
    )
    return NestedEstimate(
        run_info=info,
        score=score,
        interval=interval,
        confidence=confidence,
        interval_method=method,
        folds=runs,
        out_of_fold=pd.DataFrame(
            {
                "row": tested,
                "fold": np.repeat(runs["fold"].to_numpy(), runs["test_rows"]),
                "label": experiment.rows.y[tested],
                "prediction": experiment.target.labels(probabilities),
            }
        ),
        probabilities=pd.DataFrame(probabilities, columns=experiment.target.classes),
        features=_shares(features.most_common(), ["feature"], len(folds)),
        plugins=_shares(plugins, ["kind", "name"], len(folds)),
        p_value=permutation_p_value(score, chance) if chance else None,
        permuted_scores=np.array(chance, float),
    )


def _shares(counts: list[Any], columns: list[str], total: int) -> pd.DataFrame:
    return pd.DataFrame([(*key, n / total) for *key, n in counts], columns=[*columns, "share"])
