"""How well a fitted model does on a labelled table that it never saw."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import bdtrc
from sklearn.utils.validation import check_is_fitted

from eca_core.analysis.held_out import decide, describe_rows, one_for_each_row
from eca_core.analysis.intervals import check_confidence
from eca_core.analysis.kinds import MODELS, Model, is_regression
from eca_core.analysis.metrics import metric_name
from eca_core.analysis.scores import metric_text, of_target
from eca_core.analysis.splits import copies_matter
from eca_core.analysis.validation import Validation
from eca_core.model.features import typed_features
from eca_core.review import Reviewer
from eca_core.tables import (
    Table,
    aligned,
    as_table,
    check_amounts,
    name_some,
    row_identities,
    warn_of_data,
)
from eca_core.tables.labels import find_label
from eca_core.tables.messages import collecting_data_warnings
from eca_core.tables.origin import groups_of
from eca_core.targets import Amounts, Classes, Target
from eca_core.targets.naming import target_name

# A row is novel below this p-value. Ordinary rows make up a majority of such at most this often.
NOVEL, FALSE_ALARMS = 0.05, 1e-3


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
        `classes`, `positive_label`, `threshold` and `versions`; the table's `target`, `rows` and
        `groups` (a number, or None); `seen_rows`, about how many of those rows trained the model,
        and `novel_rows`, how many are unlike its training rows (None if the model cannot tell);
        and `warnings`, of which the `cautions` put every figure in doubt.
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
        first, cautions = self.metrics.index[0], info.get("cautions", [])
        lead = (
            f"Evaluated on {info['rows']:,} rows{groups}{threshold}. The {metric_name(first)}"
            f"{of_target(info)} is {metric_text(first, *self.metrics.loc[first])}."
        )
        lines = [" ".join([lead, *cautions]), self.against_guess(), *self._metrics_in_words()]
        lines += [f"Warning: {text}" for text in self.warnings if text not in cautions]
        return "\n".join(filter(None, lines))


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

    Every row is scored. If some are training rows, or most are unlike those, the result says so.

    Parameters
    ----------
    model : ECAClassifier or ECARegressor
        Its positive label and its threshold apply.
    X, y
        The rows, as for `predict`, and their labels or amounts. A DataFrame's index gives the IDs.
    groups : array-like, optional
        The specimen or subject of each row. The intervals then allow for rows that are alike
        within a group. If each group has one label, there are also metrics for whole specimens.
        By default, replicates are found from the rows.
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
    groups = groups_of(X) if groups is None else groups
    y, groups, batches = aligned(table, y=y, groups=groups, batches=batches)
    rows, labels = (
        describe_rows(table, groups, batches),
        one_for_each_row(y, len(table), "y", "label"),
    )
    positive, threshold = None, getattr(model, "threshold_", None)
    warnings = []
    if is_regression(model.run_info_):
        rows = rows.assign(label=_as_amounts(y, labels), prediction=model.predict(table))
        probabilities = pd.DataFrame(index=rows.index)
        target: Target = Amounts(rows["label"].to_numpy())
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
        target = Classes(pd.factorize(rows["label"])[0])
    if (
        groups is None
        and (found := Reviewer.of(table, target).specimens(rows["row"].to_numpy())) is not None
    ):
        rows["group"] = found
    familiarity = _familiarity(model, table, rows)
    warnings = familiarity["cautions"] + _warnings_of_copies(table, rows) + warnings
    for text in warnings:
        warn_of_data(text)
    known = {"task": "classification"} | model.run_info_
    info = {
        key: known[key] for key in ("task", "preset", "scoring", "seed", "features", "versions")
    }
    info |= familiarity | {
        "target": target_name(y) or known.get("target"),
        "classes": None if is_regression(known) else len(model.classes_),
        "training_rows": known["rows"],
        "positive_label": positive,
        "threshold": threshold,
        "rows": len(rows),
        "groups": rows["group"].nunique() if "group" in rows else None,
        "warnings": warnings,
    }
    return Evaluation(
        run_info=info, predictions=rows, probabilities=probabilities, confidence=confidence
    )


def _familiarity(model: Model, table: Table, rows: pd.DataFrame) -> dict[str, Any]:
    """The numbers of rows that the model has seen and that are novel, and what those mean."""
    # Predicting has given the same warnings about the cells.
    with collecting_data_warnings():
        typed = typed_features(model.best_pipeline_, table)
    seen = model.sketch_ and model.sketch_.count(typed, rows["label"].to_numpy())
    novel = model.novelty_ and int(np.count_nonzero(model.novelty_(typed) < NOVEL))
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
