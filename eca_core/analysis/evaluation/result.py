"""What `evaluate` returns."""

from dataclasses import dataclass

import pandas as pd

from eca_core.analysis.results.scores import of_target
from eca_core.analysis.results.validation import Validation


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
        figures = self.output.metric_text(first, *self.metrics.loc[first])
        lead = (
            f"Evaluated on {info['rows']:,} rows{groups}{threshold}. The "
            f"{self.output.metric_name(first)}{of_target(info)} is {figures}."
        )
        lines = [" ".join([lead, *cautions]), self.against_guess(), *self._metrics_in_words()]
        lines += self._parts_in_words(self.batch_metrics)
        lines += [f"Warning: {text}" for text in self.warnings if text not in cautions]
        return "\n".join(filter(None, lines))
