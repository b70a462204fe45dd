"""What probabilities of classes mean, and how they are judged."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from eca_core.numerics import Floats, Indices
from eca_core.tables import name_some
from eca_core.tables.labels import find_label
from eca_core.targets.classes.calibration import blended
from eca_core.targets.classes.metrics import (
    BY_CLASS,
    NAMES,
    binary_measures,
    class_measures,
    pair_measures,
)
from eca_core.targets.measures import Measure
from eca_core.targets.naming import natural_sort
from eca_core.targets.output import Blend, Explained, Output
from eca_core.tracing import lookup

SCORERS = {name: (name, 1) for name in ("average_precision", "balanced_accuracy", "roc_auc")}
MOST_ROWS = 200
# A vote can give a probability of zero, which has no log-odds.
LEAST_PROBABILITY = 1e-15


class ClassOutput(Output):
    """The probability of each of the sorted `classes`."""

    metric_names = NAMES
    scorers_as_metrics = SCORERS
    view = "classes"
    error_plot = "plot_confusion"

    @property
    def is_by_class(self) -> bool:
        return len(self.classes) == 2 and self.positive is None

    @property
    def positive_in_words(self) -> str:
        if self.positive is not None:
            return f"the positive label is {self.positive!r}"
        return "" if self.is_by_class else "each class is positive in turn"

    def metric_name(self, metric: str) -> str:
        """Such as "sensitivity for sick" for `sensitivity_sick`."""
        for kind, words in BY_CLASS.items():
            if metric.startswith(f"{kind}_"):
                return f"{words} for {metric.removeprefix(f'{kind}_')}"
        return super().metric_name(metric)

    def labels(self, predictions: Floats) -> np.ndarray:
        return self.classes[self._decide(predictions)]

    def _decide(self, probabilities: Any) -> Indices:
        """The most probable column or, with a threshold, the positive one where it is reached."""
        if self.threshold is None:
            return probabilities.argmax(axis=1)
        column = self.classes.tolist().index(self.positive)
        return np.where(probabilities[:, column] >= self.threshold, column, 1 - column)

    def exported(self, blend: Blend, members: Sequence[Any]) -> tuple[dict, dict[str, Any]]:
        probabilities, labels = blended(blend, members), _as_onnx_holds(self.classes)
        metadata: dict[str, Any] = {"classes": labels.tolist()}
        if self.threshold is not None:
            positive = labels[self.classes.tolist().index(self.positive)].item()
            metadata |= {"positive_label": positive, "threshold": float(self.threshold)}
        label = lookup(labels, self._decide(probabilities))
        return {"label": label, "probabilities": probabilities}, metadata

    def explained(self, label: Any, scale: str) -> Explained:
        classes = self.classes.tolist()
        if label is None and len(classes) == 2:
            label = classes[1] if self.positive is None else self.positive
        if label is not None and label not in classes:
            raise ValueError(f"The model has no class {label!r}. Choose from {name_some(classes)}.")
        columns = np.arange(len(classes)) if label is None else np.array([classes.index(label)])
        return Explained(pd.Index(self.classes[columns]), partial(_on_scale, scale, columns), scale)

    def parts(self, predictions: Floats) -> Indices:
        return predictions.argmax(axis=1)

    @property
    def part_names(self) -> np.ndarray:
        return self.classes

    def probabilities(self, predictions: Floats) -> pd.DataFrame:
        return pd.DataFrame(predictions, columns=self.classes)

    def held_out(
        self, y: Any, labels: np.ndarray, predictions: Floats
    ) -> tuple[pd.DataFrame, pd.DataFrame, list[str]]:
        """A label that the model does not know gets a column of zeros, after the classes."""
        classes = self.classes.tolist()
        truth, probabilities = (
            _as_classes(labels, classes),
            pd.DataFrame(predictions, None, classes),
        )
        unknown = [label for label in truth.unique().tolist() if label not in classes]
        answers = probabilities.columns.to_numpy()[self._decide(predictions)]
        return (
            pd.DataFrame({"label": truth, "prediction": answers}),
            probabilities.reindex(columns=[*classes, *unknown], fill_value=0.0),
            _warnings_of_classes(truth, classes, unknown),
        )

    def joined(self, rows: pd.DataFrame, probabilities: pd.DataFrame, by: list[Any]) -> np.ndarray:
        own = rows.groupby(by)["threshold"].first().to_numpy() if "threshold" in rows else None
        return replace(self, threshold=own).labels(probabilities.groupby(by).mean().to_numpy())

    def measures(self, rows: pd.DataFrame, probabilities: pd.DataFrame) -> dict[str, Measure]:
        labels = probabilities.columns.tolist()
        truth, predicted = (
            np.array([*map(labels.index, rows[c])]) for c in ("label", "prediction")
        )
        given = truth, predicted, probabilities.to_numpy()
        if self.is_by_class:
            return pair_measures(*given, labels[:2])
        return class_measures(
            *given, None if self.positive is None else labels.index(self.positive)
        )

    def measures_by_class(
        self, rows: pd.DataFrame, probabilities: pd.DataFrame
    ) -> dict[Any, dict[str, Measure]]:
        measures = {}
        for label, scores in probabilities.items():
            actual, called = ((rows[name] == label).to_numpy() for name in ("label", "prediction"))
            measures[label] = binary_measures(actual, called, scores.to_numpy())
        return measures

    def guess(
        self, rows: pd.DataFrame, scoring: str | None, lows: pd.Series
    ) -> tuple[str, float, bool]:
        """A model that gives up accuracy for a rare class on purpose is not judged by it."""
        if scoring == "roc_auc":
            metric, guess = "roc_auc", 0.5
        elif scoring == "accuracy" and "threshold" not in rows:
            metric, guess = "accuracy", rows["label"].value_counts(normalize=True).max()
        else:
            metric, guess = "balanced_accuracy", 1 / rows["label"].nunique()
        return metric, guess, lows[metric] > guess

    def judges_better(self, rows: pd.DataFrame, scoring: str) -> bool:
        return scoring == "accuracy" and "threshold" in rows

    def errors(self, rows: pd.DataFrame) -> dict[str, Any]:
        first = rows.drop_duplicates("row")
        counts = first.groupby(["label", "prediction"]).size().unstack(fill_value=0)
        classes = natural_sort(counts.index.union(counts.columns))
        confusion = counts.reindex(index=classes, columns=classes, fill_value=0)
        totals, wrong = confusion.sum(axis="columns"), first[first["label"] != first["prediction"]]
        return {
            "confusion": confusion,
            "classes": len(totals),
            "wrong": len(wrong),
            "wrong_rows": wrong.head(MOST_ROWS).to_dict("records"),
            "sizes": totals[totals > 0].to_dict(),
            "recognised": (np.diag(confusion) / totals).dropna().sort_values(kind="stable"),
        }


def _on_scale(scale: str, columns: Indices, probabilities: Floats) -> Floats:
    own = probabilities[:, columns]
    if scale == "probability":
        return own
    # One minus a probability near one would lose its digits.
    others = probabilities @ (np.arange(probabilities.shape[1])[:, None] != columns)
    return np.log(np.maximum(own, LEAST_PROBABILITY) / np.maximum(others, LEAST_PROBABILITY))


def _as_onnx_holds(classes: np.ndarray) -> np.ndarray:
    """As 64-bit integers, doubles or Booleans if they are such, and otherwise as text."""
    labels = np.array(classes.tolist()) if classes.dtype.kind in "iufO" else classes
    return labels if labels.dtype.kind in "bif" else classes.astype(str)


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
