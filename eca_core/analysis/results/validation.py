"""What an evaluation and a nested estimate share: held-out predictions, and their metrics."""

import textwrap
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from eca_core.analysis.results.intervals import Design, within
from eca_core.analysis.results.kinds import kind_of_target
from eca_core.analysis.results.scores import guess_in_words
from eca_core.analysis.results.stored import SavedResult
from eca_core.targets import Output
from eca_core.targets.classes.decisions import positive_of
from eca_core.targets.measures import Measure

MOST_BATCHES_SHOWN = 20


@dataclass(frozen=True, eq=False, repr=False)
class Validation(SavedResult):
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

    @cached_property
    def output(self) -> Output:
        """What the predictions mean. Columns for labels that the model does not know come last."""
        classes = self.probabilities.columns.to_numpy()[: self.run_info.get("classes")]
        return kind_of_target(self.run_info).output_type(classes, self.positive_label)

    @property
    def is_by_class(self) -> bool:
        """Whether the model has two classes of which neither is positive; see `metrics`."""
        return self.output.is_by_class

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
        by_class = self.output.measures_by_class(self.predictions, self.probabilities)
        design = Design.of(self.predictions, self.test_to_train)
        tables = {label: design.table(own, self.confidence) for label, own in by_class.items()}
        return pd.concat(tables, names=["class"]) if tables else None

    @cached_property
    def batch_metrics(self) -> pd.DataFrame | None:
        """`metrics` within each batch, by `batch` and `metric`; None if no batches were given."""
        return self._metrics_by("batch", "batch") if "batch" in self.predictions else None

    @property
    def overall(self) -> pd.DataFrame:
        """The metrics that sum up the result."""
        return self.metrics

    @property
    def score_metric(self) -> str | None:
        """The metric that is the model's scorer, if any is."""
        scoring = self.run_info.get("scoring", "")
        name = self.output.scorers_as_metrics.get(scoring, (scoring,))[0]
        return name if name in self.metrics.index else None

    def measures(self, rows: pd.DataFrame) -> dict[str, Measure]:
        """The measures of some of the `predictions`."""
        return self.output.measures(rows, self.probabilities.loc[rows.index])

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
    def test_to_train(self) -> float:
        """The test rows per training row, if the models' training sets overlap."""
        return 0.0

    @cached_property
    def _by_specimen(self) -> tuple[pd.DataFrame, pd.DataFrame] | None:
        rows = self.predictions
        if "group" not in rows or rows.groupby("group")["label"].nunique().max() > 1:
            return None
        # Repeated folds stay apart: their mean would be that of an ensemble that nobody fitted.
        keys = [rows[name] for name in ("fold", "group") if name in rows]
        specimens = rows.groupby(keys).agg(label=("label", "first"), replicates=("label", "size"))
        probabilities = self.probabilities.groupby(keys).mean().reset_index(drop=True)
        specimens["prediction"] = self.output.joined(rows, self.probabilities, keys)
        specimens = specimens.reset_index()
        return specimens.assign(row=pd.factorize(specimens["group"])[0]), probabilities

    def _metrics_by(self, column: str, name: str) -> pd.DataFrame:
        tables = {
            key: self._metrics_of(within(rows), self.probabilities.loc[rows.index])
            for key, rows in self.predictions.groupby(column)
        }
        return pd.concat(tables, names=[name])

    def _metrics_of(self, rows: pd.DataFrame, probabilities: pd.DataFrame) -> pd.DataFrame:
        measures = self.output.measures(rows, probabilities)
        return Design.of(rows, self.test_to_train).table(measures, self.confidence)

    def against_guess(self) -> str:
        """What a constant guess scores, and whether the model is clearly better, in words.

        It is empty if all rows have the same label, or if some are training rows.
        """
        rows, output = self.predictions, self.output
        if rows["label"].nunique() < 2 or self.run_info.get("seen_rows"):
            return ""
        name, guess, is_better = output.guess(
            rows, self.run_info.get("scoring"), self.overall["low"]
        )
        return guess_in_words(output.metric_name(name), output.metric_value(name, guess), is_better)

    def _metrics_in_words(self, title: str = "Metrics") -> list[str]:
        """The table of a summary, with a line before it."""
        columns = {"": self.overall}
        if self.specimen_metrics is not None and self.overall is self.metrics:
            columns = {"by row": self.metrics, "by specimen": self.specimen_metrics}
        table = pd.DataFrame({name: self._as_texts(own) for name, own in columns.items()})
        positive = (words := self.output.positive_in_words) and f"; {words}"
        return [
            f"{title} with {100 * self.confidence:g}% intervals{positive}:",
            _indented(table.rename(index=self.output.metric_name), header=len(columns) > 1),
        ]

    def _parts_in_words(self, metrics: pd.DataFrame | None) -> list[str]:
        """The chief metric in each batch or site."""
        if metrics is None:
            return []
        chief, noun = self.score_metric or self.metrics.index[0], metrics.index.names[0]
        parts = self._as_texts(metrics).xs(chief, level="metric")
        more = f", for the first {MOST_BATCHES_SHOWN}" * (len(parts) > MOST_BATCHES_SHOWN)
        shown = _indented(parts.head(MOST_BATCHES_SHOWN), header=False)
        return [f"The {self.output.metric_name(chief)} in each {noun}{more}:", shown]

    def _as_texts(self, metrics: pd.DataFrame) -> pd.Series:
        rows = zip(metrics.index.get_level_values("metric"), np.asarray(metrics), strict=True)
        texts = [self.output.metric_text(name, *figures) for name, figures in rows]
        return pd.Series(texts, metrics.index)


def _indented(table: pd.DataFrame | pd.Series, header: bool) -> str:
    return textwrap.indent(pd.DataFrame(table).to_string(header=header, index_names=False), "  ")
