"""What `nested_estimate` returns."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from eca_core.analysis.estimate.interval import OF_SITES
from eca_core.analysis.estimate.sites import over_sites, site_column
from eca_core.analysis.results.scores import ScoreFormat, guess_in_words, of_target
from eca_core.analysis.results.validation import Validation
from eca_core.tables import name_some


class Gain(NamedTuple):
    """A row of `added_value` as text, and whether the whole interval is on the good side of 0."""

    name: str
    alone: str
    together: str
    difference: str
    is_clear: bool


@dataclass(frozen=True, eq=False, repr=False)
class NestedEstimate(Validation):
    """What `nested_estimate` found. See also `metrics`, `batch_metrics` and `specimen_metrics`.

    Attributes
    ----------
    score : float
        The score of predictions that were each made by a search that never saw the row. It is the
        mean over the outer folds if the scorer is a mean over rows, such as accuracy, and
        otherwise the score of all folds' predictions pooled. Higher is better, so an error such
        as the RMSE is negative. With sites, it is that of `site_summary` if it has the scorer.
    interval : tuple of float
        Its lower and upper bound.
    confidence : float
        The interval's level, such as 0.95.
    interval_method : str
        How the interval was made, in words.
    folds : DataFrame
        One row for each outer fold: `fold`, `test_score`, and the columns of `Study.runs` that
        describe a search. `cv_score` is that search's own, optimistic score. For a pooled
        scorer, `test_score` is NaN in a fold that lacks a class.
    out_of_fold : DataFrame
        One row for each prediction: `row` (a position), `fold`, `label` and `prediction`; then
        `id`, `group`, `batch` and `threshold`, as in `Evaluation.predictions`.
    probabilities : DataFrame
        The same rows, with a column for each class. For regression it has no columns.
    features : DataFrame
        `feature`, and the `share` of the folds whose best pipeline used it; the commonest first.
        A feature that was never used is left out.
    plugins : DataFrame
        The same for plugins: `kind`, `name` and `share`.
    p_value : float or None
        The chance of so good a score if the labels meant nothing. None without permutations.
    permuted_scores : ndarray
        The estimate under each permutation of the labels.
    added_value : DataFrame or None
        With `always_use`, a row for each metric: its value for those columns `alone` on the same
        folds, and `together` with the rest; the `difference`, and the `low` and `high` end of its
        interval. If the scorer is no metric, it has a last row, "score". With sites, the figures
        are those of `site_summary`.
    run_info : dict
        As in `Study`, with one `constant_score`.
    """

    kind = "estimate"

    score: float
    interval: tuple[float, float]
    confidence: float
    interval_method: str
    folds: pd.DataFrame
    out_of_fold: pd.DataFrame
    probabilities: pd.DataFrame
    features: pd.DataFrame
    plugins: pd.DataFrame
    p_value: float | None
    permuted_scores: np.ndarray
    added_value: pd.DataFrame | None = None

    @property
    def search_score(self) -> float:
        """The mean of the searches' own scores, which are optimistic."""
        return float(self.folds["cv_score"].mean())

    @property
    def predictions(self) -> pd.DataFrame:
        """`out_of_fold`, under the name that an `Evaluation` has for it."""
        return self.out_of_fold

    @cached_property
    def site_column(self) -> str | None:
        """The column of `out_of_fold` that names the sites, if each was left out whole."""
        return site_column(self.out_of_fold)

    @cached_property
    def site_metrics(self) -> pd.DataFrame | None:
        """`metrics` within each site that was left out, by `site` and `metric`; or else None."""
        return self._metrics_by(self.site_column, "site") if self.site_column else None

    @cached_property
    def site_summary(self) -> pd.DataFrame | None:
        """The mean of `site_metrics` over the sites, with its interval; None without sites."""
        if self.site_column is None:
            return None
        return over_sites(self.out_of_fold, self.site_column, self.measures, self.confidence)

    @property
    def overall(self) -> pd.DataFrame:
        return self.metrics if self.site_summary is None else self.site_summary

    def gain(self, metric: str | None = None) -> Gain:
        """A row of `added_value` in words; by default that of the scorer."""
        assert self.added_value is not None
        metric = metric or self.score_metric or "score"
        alone, together, change, low, high = self.added_value.loc[metric].to_numpy(float)
        if metric == "score":
            shown = ScoreFormat.of(self.run_info)
            text = f"{shown.text(change, '+')} ({shown.bounds((low, high))})"
            return Gain(shown.name, shown.text(alone), shown.text(together), text, low > 0)
        output = self.output
        text = "+" * int(change > 0) + output.metric_text(metric, change, low, high)
        is_error = (metric, -1) in output.scorers_as_metrics.values()
        before, after = (output.metric_value(metric, value) for value in (alone, together))
        is_clear = high < 0 if is_error else low > 0
        return Gain(output.metric_name(metric), before, after, text, is_clear)

    @property
    def test_to_train(self) -> float:
        return float(self.folds["test_rows"].sum() / self.folds["train_rows"].sum())

    def against_guess(self) -> str:
        """What a constant guess scores, and whether the model is clearly better, in words."""
        guess, scoring = self.run_info.get("constant_score"), self.run_info["scoring"]
        if (
            guess is None
            or self.site_column
            or self.output.judges_better(self.predictions, scoring)
        ):
            return super().against_guess()
        shown = ScoreFormat.of(self.run_info)
        return guess_in_words(shown.name, shown.text(guess), self.interval[0] > guess)

    def summary(self) -> str:
        """The answer in words."""
        shown = ScoreFormat.of(self.run_info)
        lines = [
            *(self._sites_in_words() if self.site_column else [self._score_in_words()]),
            self.against_guess(),
            self._gain_in_words(),
            f"The searches' own, optimistic scores have a mean of {shown.text(self.search_score)}.",
            f"Interval: {OF_SITES if self.site_column else self.interval_method}.",
        ]
        if self.p_value is not None:
            lines.append(
                f"Against {len(self.permuted_scores)} permutations of the labels, with a mean of "
                f"{shown.text(self.permuted_scores.mean())}: p = {self.p_value:.3g}."
            )
        lines += self._metrics_in_words("Means over the sites" if self.site_column else "Metrics")
        if self.site_column != "batch":
            lines += self._parts_in_words(self.batch_metrics)
        return "\n".join(filter(None, lines + [f"Warning: {text}" for text in self.warnings]))

    def _score_in_words(self) -> str:
        shown = ScoreFormat.of(self.run_info)
        return (
            f"Nested estimate of {shown.name}{of_target(self.run_info)}: {shown.text(self.score)} "
            f"({100 * self.confidence:g}% interval {shown.bounds(self.interval)}), "
            f"from {len(self.folds)} outer folds."
        )

    def _sites_in_words(self) -> list[str]:
        metric, output = self.score_metric or self.metrics.index[0], self.output
        figures = self.overall.loc[metric].to_numpy(float)
        value, low, high = (output.metric_value(metric, own) for own in figures)
        return [
            f"Nested estimate of {output.metric_name(metric)}{of_target(self.run_info)}: {value} "
            f"({100 * self.confidence:g}% interval {low} to {high}), as the mean over "
            f"{self.out_of_fold[self.site_column].nunique()} sites that were each left out.",
            *self._parts_in_words(self.site_metrics),
        ]

    def _gain_in_words(self) -> str:
        if self.added_value is None:
            return ""
        gain, names = self.gain(), name_some(self.run_info["search"]["always_use"])
        return (
            f"With only {names}, the {gain.name} is {gain.alone}. The other columns change it by "
            f"{gain.difference}, which is {'a' if gain.is_clear else 'no'} clear gain."
        )
