"""How well a fitted model does on a labelled table that it never saw."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from eca_core.analysis.held_out import decide, describe_rows, one_for_each_row
from eca_core.analysis.intervals import check_confidence
from eca_core.analysis.kinds import MODELS, Model, is_regression
from eca_core.analysis.splits import copies_matter
from eca_core.analysis.validation import Validation
from eca_core.tables import Table, as_table, check_amounts, name_some, row_identities, warn_of_data
from eca_core.tables.labels import find_label


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation(Validation):
    """What `evaluate` found. See also `metrics`, `batch_metrics` and `specimen_metrics`.

    Attributes
    ----------
    predictions : DataFrame
        For each row, in the table's order: `row` (its position), `id` (its index, if the table
        was a DataFrame), any `group` and `batch`, `label`, `prediction`, and the model's
        `threshold` if it has one.
    probabilities : DataFrame
        The same rows, with a column for each class. For regression it has no columns.
    confidence : float
        The level of the intervals, such as 0.95.
    run_info : dict
        The model's `task`, `preset`, `scoring`, `seed`, `features`, `training_rows`,
        `positive_label`, `threshold` and `versions`; the table's `rows` and `groups` (a number,
        or None); and `warnings`.
    """

    kind = "evaluation"

    predictions: pd.DataFrame
    probabilities: pd.DataFrame
    confidence: float

    def summary(self) -> str:
        """The metrics in words."""
        info = self.run_info
        groups = f" in {info['groups']:,} groups" if info["groups"] else ""
        threshold = (
            "" if info["threshold"] is None else f", at a threshold of {info['threshold']:.3g}"
        )
        lines = [
            f"Evaluated on {info['rows']:,} rows{groups}{threshold}.",
            *self._metrics_in_words(),
        ]
        return "\n".join(lines + [f"Warning: {text}" for text in self.warnings])


def evaluate(
    model: Model,
    X: Any,
    y: ArrayLike,
    groups: ArrayLike | None = None,
    *,
    batches: ArrayLike | None = None,
    confidence: float = 0.95,
) -> Evaluation:
    """Measure a fitted model on labelled rows that had no part in its search or its fit.

    Parameters
    ----------
    model : ECAClassifier or ECARegressor
        Its positive label and its threshold apply.
    X, y
        The rows, as for `predict`, and their labels or amounts. A DataFrame's index gives the IDs.
    groups : array-like, optional
        The specimen or subject of each row. The intervals then allow for rows that are alike
        within a group. If each group has one label, there are also metrics for whole specimens.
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
    if not isinstance(model, MODELS):
        raise TypeError(
            "The first argument must be a fitted ECAClassifier or ECARegressor, not a "
            f"{type(model).__name__}. `load` opens a model's file."
        )
    check_is_fitted(model)
    check_confidence(confidence)
    table = as_table(X)
    rows, labels = (
        describe_rows(table, groups, batches),
        one_for_each_row(y, len(table), "y", "label"),
    )
    positive, threshold = None, getattr(model, "threshold_", None)
    warnings = _warnings_of_copies(table, rows)
    if is_regression(model.run_info_):
        rows = rows.assign(label=_as_amounts(y, labels), prediction=model.predict(table))
        probabilities = pd.DataFrame(index=rows.index)
    else:
        classes = model.classes_.tolist()
        rows["label"] = _as_classes(labels, classes)
        unknown = [label for label in rows["label"].unique().tolist() if label not in classes]
        warnings += _warnings_of_classes(rows["label"], classes, unknown)
        positive = model.positive_label_
        probabilities = pd.DataFrame(model.predict_proba(table), columns=classes)
        rows["prediction"] = decide(probabilities, positive, threshold)
        probabilities = probabilities.reindex(columns=[*classes, *unknown], fill_value=0.0)
        rows = rows if threshold is None else rows.assign(threshold=threshold)
    for text in warnings:
        warn_of_data(text)
    known = {"task": "classification"} | model.run_info_
    info = {
        key: known[key] for key in ("task", "preset", "scoring", "seed", "features", "versions")
    }
    info |= {
        "target": known.get("target"),
        "training_rows": known["rows"],
        "positive_label": positive,
        "threshold": threshold,
        "rows": len(rows),
        "groups": None if groups is None else rows["group"].nunique(),
        "warnings": warnings,
    }
    return Evaluation(
        run_info=info, predictions=rows, probabilities=probabilities, confidence=confidence
    )


def _as_amounts(y: Any, labels: np.ndarray) -> np.ndarray:
    # One amount throughout, as of a reference sample, cannot train a model but can test one.
    is_constant = labels.dtype.kind in "iuf" and np.isfinite(labels[0]) and not np.ptp(labels)
    return labels.astype(float) if is_constant else check_amounts(y, len(labels))


def _as_classes(labels: np.ndarray, classes: list[Any]) -> pd.Series:
    """The labels as the model spells them: a file may give 1 where the model has "1"."""
    given = pd.unique(labels).tolist()
    known = {label: own for label in given if (own := find_label(label, classes)) is not None}
    if not known:
        raise ValueError(
            f"No label is one of the model's classes: y has {name_some(given)}, and the model has "
            f"{name_some(classes)}. Check the column of labels, and their spelling."
        )
    return pd.Series([known.get(label, label) for label in labels.tolist()])


def _warnings_of_classes(labels: pd.Series, classes: list[Any], unknown: list[Any]) -> list[str]:
    warnings, present = [], set(labels)
    if unknown:
        warnings.append(
            f"The model does not know these labels: {name_some(unknown)}. Their "
            f"{labels.isin(unknown).sum():,} row(s) count as mistakes in the accuracy, and as "
            "negatives in the metrics of a class; check their spelling."
        )
    if absent := [label for label in classes if label not in present]:
        warnings.append(f"No row has the class {name_some(absent)}, so no metric covers it.")
    return warnings


def _warnings_of_copies(table: Table, rows: pd.DataFrame) -> list[str]:
    placed = rows.filter(["group"]).assign(identity=row_identities(table))
    copies = len(placed.drop_duplicates()) if "group" in placed else len(placed)
    copies -= placed["identity"].nunique()
    if not copies_matter(table, copies):
        return []
    return [
        f"{copies:,} of the {len(table):,} rows repeat another row, which makes the intervals too "
        "narrow. Drop the copies, or give them the same value in groups (--group)."
    ]
