"""Measures a fitted model on labelled rows, and says if it knows them or they are strange."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import bdtrc

from eca_core.analysis.evaluation.result import Evaluation
from eca_core.analysis.results.intervals import check_confidence
from eca_core.analysis.results.kinds import adaptation_mark, record_in
from eca_core.analysis.results.rows import describe_rows, one_for_each_row, with_specimens
from eca_core.estimator import SearchEstimator
from eca_core.estimator.arguments import workers_for
from eca_core.global_state import keeping_warning_filters, limiting_threads
from eca_core.model.features import typed_features
from eca_core.model.fitted import FittedModel
from eca_core.review import Reviewer
from eca_core.review.samples import KeptRows, target_like
from eca_core.tables import Table, aligned, as_table, warn_of_data
from eca_core.tables.messages import collecting_data_warnings
from eca_core.tables.origin import groups_of
from eca_core.targets.naming import target_name

# A row is novel below this p-value. Ordinary rows make up a majority of such at most this often.
NOVEL, FALSE_ALARMS = 0.05, 1e-3
OF_THE_MODEL = "task", "preset", "scoring", "seed", "features", "versions"


def evaluate(
    model: SearchEstimator,
    X: Any,
    y: ArrayLike,
    groups: ArrayLike | None = None,
    *,
    batches: ArrayLike | None = None,
    confidence: float = 0.95,
) -> Evaluation:
    """Measure a fitted model on labelled rows that had no part in its search or its fit.

    Every row is scored, but for any totals. If some are training rows or look like gross errors, or
    if most are unlike the training rows, the result says so.

    Parameters
    ----------
    model : ECAClassifier or ECARegressor
        Its positive label and its threshold apply.
    X, y
        The rows, as for `predict`, and their labels or amounts. A DataFrame's index gives the IDs.
    groups : array-like, optional
        The specimen or subject of each row. The intervals then allow for rows that are alike
        within a group. If each group has one label, there are also metrics for whole specimens.
        Replicates are also found from the rows, and groups that share any count as one.
    batches : array-like, optional
        The batch, site or other subgroup of each row, for metrics within each.
    confidence : float, default=0.95
        The level of the intervals.

    Returns
    -------
    Evaluation

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from eca_core import ECAClassifier, evaluate
    >>> X, y = load_iris(return_X_y=True)
    >>> model = ECAClassifier(max_evaluations=1, random_state=0).fit(X[::2], y[::2])
    >>> evaluate(model, X[1::2], y[1::2]).metrics.columns.tolist()
    ['value', 'low', 'high']
    """
    record = record_in(model)
    check_confidence(confidence)
    table = as_table(X)
    groups = groups_of(X) if groups is None else groups
    y, groups, batches = aligned(table, y=y, groups=groups, batches=batches)
    samples = KeptRows.find(table, y, record.target_type)
    table, (y, groups, batches) = samples.table, samples.take(y, groups, batches)
    rows, output = describe_rows(samples, groups, batches), record.output
    labels = one_for_each_row(y, len(table), "y", "label")
    with keeping_warning_filters(), limiting_threads(workers_for(model.n_jobs)):
        predictions = record.ensemble.predict(table)
    answers, probabilities, warnings = output.held_out(y, labels, predictions)
    rows = rows.join(answers)
    if output.threshold is not None:
        rows["threshold"] = output.threshold
    codes = pd.factorize(rows["group"])[0] if "group" in rows else None
    target = target_like(rows["label"], record.target_type, codes)
    review = Reviewer.of(table, target).review(keep_rows=True)
    rows, familiarity = with_specimens(rows, review.specimens), _familiarity(record, table, rows)
    warnings = familiarity["cautions"] + samples.remarks(review) + warnings
    if record.run.weighted:
        warnings.append(
            "The model was fitted with sample_weight, but every row counts once in these figures, "
            "so they differ from its weighted scores. For one of those, use "
            "model.score(X, y, sample_weight)."
        )
    for text in warnings:
        warn_of_data(text)
    info = {key: getattr(record.run, key) for key in OF_THE_MODEL}
    info |= familiarity | {
        "target": target_name(y) or record.run.target,
        "classes": None if output.classes is None else len(output.classes),
        "training_rows": record.run.rows,
        "adapted": adaptation_mark(record),
        "positive_label": output.positive,
        "threshold": output.threshold,
        "rows": len(rows),
        "groups": rows["group"].nunique() if "group" in rows else None,
        "warnings": warnings,
    }
    return Evaluation(
        run_info=info, predictions=rows, probabilities=probabilities, confidence=confidence
    )


def _familiarity(model: FittedModel, table: Table, rows: pd.DataFrame) -> dict[str, Any]:
    """The numbers of rows that the model has seen and that are novel, and what those mean."""
    # Predicting has given the same warnings about the cells.
    with collecting_data_warnings():
        typed = typed_features(model.best_pipeline, table)
    seen = model.sketch and model.sketch.count(typed, rows["label"].to_numpy())
    novel = model.novelty and int(np.count_nonzero(model.novelty(typed) < NOVEL))
    cautions, total = [], len(rows)
    if seen:
        how_many = f"All {total:,}" if seen == total else f"About {seen:,} of the {total:,}"
        cautions.append(
            f"{how_many} rows are training rows, so the figures are too optimistic. Evaluate on "
            "rows that the model never saw, or use nested_estimate (eca fit --nested)."
        )
    if novel and novel > total / 2 and bdtrc(novel - 1, total, NOVEL) < FALSE_ALARMS:
        cautions.append(
            f"{novel:,} of the {total:,} rows are novel: they are unlike those that the model "
            "learned from, so the figures are for other conditions than it was made for. Check "
            "the units, the instrument and the population."
        )
    return {"seen_rows": seen, "novel_rows": novel, "cautions": cautions}
