"""What an evaluation and a nested estimate share: held-out predictions, and their metrics."""

import textwrap
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from eca_core.analysis.held_out import decide
from eca_core.analysis.intervals import Design
from eca_core.analysis.kinds import is_regression
from eca_core.analysis.metrics import (
    amount_measures,
    binary_measures,
    class_measures,
    metric_name,
    pair_measures,
)
from eca_core.analysis.scores import guess_in_words, metric_text, metric_value
from eca_core.analysis.stored import Result
from eca_core.targets.decisions import positive_of

MOST_BATCHES_SHOWN = 20


@dataclass(frozen=True, eq=False, repr=False)
class Validation(Result):
    """Predictions for rows that the model never saw. A subclass has the three fields below."""

    if TYPE_CHECKING:

        @property
        def predictions(self) -> pd.DataFrame: ...

        probabilities: pd.DataFrame
        confidence: float

    @property
    def positive_label(self) -> Any:
        """The class whose sensitivity is given; None unless the model has a positive label."""
        usual = positive_of(self.probabilities.columns.to_numpy(), None)
        return self.run_info.get("positive_label", usual)

    @property
    def is_by_class(self) -> bool:
        """Whether the model has two classes of which neither is positive; see `metrics`."""
        count = self.run_info.get("classes", self.probabilities.shape[1])
        return count == 2 and self.positive_label is None

    @cached_property
    def metrics(self) -> pd.DataFrame:
        """A row for each metric, with its `value` and the `low` and `high` end of its interval.

        For classes, the rows are `accuracy`, `balanced_accuracy`, `roc_auc`, `average_precision`,
        `brier_score`, `sensitivity`, `specificity`, and the predictive values `ppv` and `npv`.
        With more than two classes, each is positive in turn and the mean is given, and the Brier
        score is the sum over the classes. If neither of two classes is positive, what depends on
        that is named by class, as in `sensitivity_sick`, `ppv_sick` and `average_precision_sick`.

        For amounts, they are `rmse`, `r2`, `bias` (the mean of predicted minus measured), `slope`
        (of the least-squares line of predicted on measured) and `rpd` (the standard deviation of
        the measured amounts, divided by the RMSE).

        A metric that the rows do not define, such as the AUC of one class, is NaN.
        """
        return self._metrics_of(self.predictions, self.probabilities)

    @cached_property
    def class_metrics(self) -> pd.DataFrame | None:
        """The metrics of each class against the rest, by `class` and `metric`; None for amounts."""
        if is_regression(self.run_info):
            return None
        rows = self.predictions
        design, tables = Design.of(rows, self._test_to_train), {}
        for label, scores in self.probabilities.items():
            actual, called = ((rows[name] == label).to_numpy() for name in ("label", "prediction"))
            measures = binary_measures(actual, called, scores.to_numpy())
            tables[label] = design.table(measures, self.confidence)
        return pd.concat(tables, names=["class"])

    @cached_property
    def batch_metrics(self) -> pd.DataFrame | None:
        """`metrics` within each batch, by `batch` and `metric`; None if no batches were given."""
        if "batch" not in self.predictions:
            return None
        tables = {
            batch: self._metrics_of(rows, self.probabilities.loc[rows.index])
            for batch, rows in self.predictions.groupby("batch")
        }
        return pd.concat(tables, names=["batch"])

    @property
    def specimens(self) -> pd.DataFrame | None:
        """For each `group`: its `label`, its number of `replicates`, and their joint `prediction`.

        That is their mean, or the class that follows from their mean probabilities. It is None
        without groups, or if the rows of a group have different labels.
        """
        if self._by_specimen is None:
            return None
        return self._by_specimen[0].drop(columns="row")

    @cached_property
    def specimen_metrics(self) -> pd.DataFrame | None:
        """`metrics` of the `specimens`, in which each group counts once."""
        return None if self._by_specimen is None else self._metrics_of(*self._by_specimen)

    @property
    def _test_to_train(self) -> float:
        return 0.0

    @cached_property
    def _by_specimen(self) -> tuple[pd.DataFrame, pd.DataFrame] | None:
        rows = self.predictions
        if "group" not in rows or rows.groupby("group")["label"].nunique().max() > 1:
            return None
        # Repeated folds stay apart: their mean would be that of an ensemble that nobody fitted.
        keys = [rows[name] for name in ("fold", "group") if name in rows]
        replicates = rows.groupby(keys)
        specimens = replicates.agg(label=("label", "first"), replicates=("label", "size"))
        probabilities = self.probabilities.groupby(keys).mean().reset_index(drop=True)
        if is_regression(self.run_info):
            specimens["prediction"] = replicates["prediction"].mean()
        else:
            thresholds = replicates["threshold"].first() if "threshold" in rows else None
            specimens["prediction"] = decide(probabilities, self.positive_label, thresholds)
        specimens = specimens.reset_index()
        return specimens.assign(row=pd.factorize(specimens["group"])[0]), probabilities

    def _metrics_of(self, rows: pd.DataFrame, probabilities: pd.DataFrame) -> pd.DataFrame:
        pair = rows["label"], rows["prediction"]
        if is_regression(self.run_info):
            measures = amount_measures(*(column.to_numpy(float) for column in pair))
        else:
            classes, label = probabilities.columns.tolist(), self.positive_label
            truth, predicted = (np.array([*map(classes.index, column)]) for column in pair)
            given = truth, predicted, probabilities.to_numpy()
            if self.is_by_class:
                measures = pair_measures(*given, classes[:2])
            else:
                measures = class_measures(*given, None if label is None else classes.index(label))
        return Design.of(rows, self._test_to_train).table(measures, self.confidence)

    def against_guess(self) -> str:
        """What a constant guess scores, and whether the model is clearly better, in words.

        It is empty if all rows have the same label, or if some are training rows.
        """
        labels, scoring = self.predictions["label"], self.run_info.get("scoring")
        if labels.nunique() < 2 or self.run_info.get("seen_rows"):
            return ""
        if is_regression(self.run_info):
            # R² compares the two errors row by row, which is sharper than the RMSE's interval.
            metric, guess, lead = "rmse", labels.std(ddof=0), self.metrics["low"]["r2"]
        else:
            # A model that gives up accuracy for a rare class on purpose is not judged by it.
            if scoring == "roc_auc":
                metric, guess = "roc_auc", 0.5
            elif scoring == "accuracy" and "threshold" not in self.predictions:
                metric, guess = "accuracy", labels.value_counts(normalize=True).max()
            else:
                metric, guess = "balanced_accuracy", 1 / labels.nunique()
            lead = self.metrics["low"][metric] - guess
        return guess_in_words(metric_name(metric), metric_value(metric, guess), lead > 0)

    def _metrics_in_words(self) -> list[str]:
        """The tables of a summary, each with a line before it."""
        columns = {"": self.metrics}
        if self.specimen_metrics is not None:
            columns = {"by row": self.metrics, "by specimen": self.specimen_metrics}
        table = pd.DataFrame({name: _as_texts(own) for name, own in columns.items()})
        positive = ""
        if self.positive_label is not None:
            positive = f"; the positive label is {self.positive_label!r}"
        elif not (is_regression(self.run_info) or self.is_by_class):
            positive = "; each class is positive in turn"
        lines = [
            f"Metrics with {100 * self.confidence:g}% intervals{positive}:",
            _indented(table.rename(index=metric_name), header=len(columns) > 1),
        ]
        if self.batch_metrics is not None:
            first = self.metrics.index[0]
            batches = _as_texts(self.batch_metrics).xs(first, level="metric")
            more = f", for the first {MOST_BATCHES_SHOWN}" * (len(batches) > MOST_BATCHES_SHOWN)
            shown = _indented(batches.head(MOST_BATCHES_SHOWN), header=False)
            lines += [f"The {metric_name(first)} in each batch{more}:", shown]
        return lines


def _as_texts(metrics: pd.DataFrame) -> pd.Series:
    names = metrics.index.get_level_values("metric")
    rows = zip(names, np.asarray(metrics), strict=True)
    return pd.Series([metric_text(name, *figures) for name, figures in rows], metrics.index)


def _indented(table: pd.DataFrame | pd.Series, header: bool) -> str:
    return textwrap.indent(pd.DataFrame(table).to_string(header=header, index_names=False), "  ")
