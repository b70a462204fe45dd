"""What `nested_estimate` returns."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from eca_core.analysis.results.scores import ScoreFormat, guess_in_words, of_target
from eca_core.analysis.results.validation import Validation


@dataclass(frozen=True, eq=False, repr=False)
class NestedEstimate(Validation):
    """What `nested_estimate` found. See also `metrics`, `batch_metrics` and `specimen_metrics`.

    Attributes
    ----------
    score : float
        The score of predictions that were each made by a search that never saw the row. It is the
        mean over the outer folds if the scorer is a mean over rows, such as accuracy, and
        otherwise the score of all folds' predictions pooled. Higher is better, so an error such
        as the RMSE is negative.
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

    @property
    def search_score(self) -> float:
        """The mean of the searches' own scores, which are optimistic."""
        return float(self.folds["cv_score"].mean())

    @property
    def predictions(self) -> pd.DataFrame:
        """`out_of_fold`, under the name that an `Evaluation` has for it."""
        return self.out_of_fold

    @property
    def _test_to_train(self) -> float:
        return float(self.folds["test_rows"].sum() / self.folds["train_rows"].sum())

    def against_guess(self) -> str:
        """What a constant guess scores, and whether the model is clearly better, in words."""
        guess, scoring = self.run_info.get("constant_score"), self.run_info["scoring"]
        if guess is None or self.output.judges_better(self.predictions, scoring):
            return super().against_guess()
        shown = ScoreFormat.of(self.run_info)
        return guess_in_words(shown.name, shown.text(guess), self.interval[0] > guess)

    def summary(self) -> str:
        """The answer in words."""
        shown = ScoreFormat.of(self.run_info)
        lines = [
            f"Nested estimate of {shown.name}{of_target(self.run_info)}: {shown.text(self.score)} "
            f"({100 * self.confidence:g}% interval {shown.bounds(self.interval)}), "
            f"from {len(self.folds)} outer folds.",
            self.against_guess(),
            f"The searches' own, optimistic scores have a mean of {shown.text(self.search_score)}.",
            f"Interval: {self.interval_method}.",
        ]
        if self.p_value is not None:
            lines.append(
                f"Against {len(self.permuted_scores)} permutations of the labels, with a mean of "
                f"{shown.text(self.permuted_scores.mean())}: p = {self.p_value:.3g}."
            )
        lines += self._metrics_in_words()
        return "\n".join(filter(None, lines + [f"Warning: {text}" for text in self.warnings]))
