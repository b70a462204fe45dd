"""What `run_study` returns."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from eca_core.analysis.results.kinds import learner_kind
from eca_core.analysis.results.scores import ScoreFormat, of_target
from eca_core.analysis.results.tabular import TabularResult, p_value_text
from eca_core.analysis.statistics import ALPHA, corrected_margin
from eca_core.analysis.study.comparison import TOO_FEW, compare, verdicts
from eca_core.analysis.study.variants import BY_LEARNER, REFERENCE

HEADINGS = {"cv_score": "CV score", "test_score": "Test score", "seconds": "Seconds"}


@dataclass(frozen=True, eq=False, repr=False)
class Study(TabularResult):
    """What `run_study` found.

    Attributes
    ----------
    runs : DataFrame
        One row for each variant and repeat: `variant`, `repeat` (from 0), `cv_score`,
        `test_score`, `seconds`, `cpu_seconds` (NaN for a resumed search, or one on a cluster),
        `candidates`, `first_failed` (the share of the first population that ended in an error, a
        timeout or a crash), `stop_reason`, the winner's `n_features`, `pretreatments`,
        `preprocessor`, `transform` and `classifier` (or `regressor`), and `train_rows` and
        `test_rows`. Scores have scikit-learn's sign, so higher is better.
    run_info : dict
        `task`, `structure`, `preset`, `scoring`, `seed`, `time_budget`, `max_evaluations`, `rows`,
        `features`, `classes`, `groups` (a number, or None), the other settings of the `search`,
        `warnings`, `versions`, the name of the `target`, and the `constant_scores` that the best
        constant guess has on each test half.
    """

    kind = "study"

    runs: pd.DataFrame

    @cached_property
    def table(self) -> pd.DataFrame:
        """One row for each variant, indexed by its name, compared with the full search.

        Beside `repeats`, each of `cv_score`, `test_score` and `seconds` has its mean, and:

        - ``_sd``: the standard deviation over the repeats;
        - ``_difference``: the mean difference from the full search, on the splits that both have;
        - ``_welch_p``: Welch's test on all repeats of both, unadjusted, as in the paper;
        - ``_corrected_p``: Nadeau and Bengio's paired test on the splits that both have, with
          Holm's adjustment for the number of variants.

        A figure is NaN for the full search itself, or if there are too few repeats or no spread.
        """
        return compare(self.runs)

    @cached_property
    def verdicts(self) -> pd.Series:
        """For each variant but the full search, what the repeats show about its test score.

        It is "clearly different" if the corrected p-value is below 0.05. Otherwise it is "too few
        repeats" if there are fewer than five, or if the same mean and spread would be significant
        with more repeats. Only the rest are "not clearly different".
        """
        return verdicts(self.runs, self.table)

    @property
    def warnings(self) -> list[str]:
        """What was found that limits the meaning of the result, such as too few repeats."""
        if not (undecided := [name for name, word in self.verdicts.items() if word == TOO_FEW]):
            return super().warnings
        too_few = (
            f"The repeats are too few to tell whether these differ from '{REFERENCE}': "
            f"{', '.join(map(str, undecided))}. Their large p-values do not show that they are as "
            "good. Run more repeats."
        )
        return [*super().warnings, too_few]

    @property
    def descriptions(self) -> dict[str, str]:
        """What each variant is, in a few words."""
        known = BY_LEARNER[learner_kind(self.run_info)]
        return {name: known[name].description for name in self.runs["variant"].unique()}

    def formatted(self) -> pd.DataFrame:
        """`table` as text to read: each mean ± deviation, and then its two p-values."""
        table, shown = self.table, ScoreFormat.of(self.run_info)
        columns = {"Variant": list(table.index), "Repeats": list(table["repeats"])}
        for measure, heading in HEADINGS.items():
            is_time = measure == "seconds"
            sign, as_text = (1, "{:.1f}".format) if is_time else (shown.sign, shown.magnitude)
            spreads = zip(sign * table[measure], table[f"{measure}_sd"], strict=True)
            tests = table[[f"{measure}_welch_p", f"{measure}_corrected_p"]].to_numpy()
            columns[heading] = [_mean_and_spread(*pair, as_text) for pair in spreads]
            columns[f"p ({heading.split()[0]})"] = [
                "" if np.isnan(pair).all() else " / ".join(map(p_value_text, pair))
                for pair in tests
            ]
        return pd.DataFrame(columns)

    def caption(self) -> str:
        """How to read `formatted`, followed by any `warnings`."""
        shown = ScoreFormat.of(self.run_info)
        text = (
            f"Scores are {shown.name}{of_target(self.run_info)}"
            f"{' (lower is better)' * shown.is_error}, as mean ± standard deviation over splits "
            f"into halves. Each p compares with the variant '{REFERENCE}': Welch's test / Nadeau "
            "and Bengio's corrected paired test, with Holm's adjustment."
        )
        return " ".join(filter(None, [text, self.against_guess(), *self.warnings]))

    def against_guess(self) -> str:
        """What a constant guess scores, and which variants are not clearly better, in words."""
        if not (guesses := self.run_info.get("constant_scores")):
            return ""
        shown, unclear = ScoreFormat.of(self.run_info), []
        by_repeat = dict(zip(sorted(set(self.runs["repeat"])), guesses, strict=False))
        for name, own in self.runs.groupby("variant", sort=False):
            leads = (own["test_score"] - own["repeat"].map(by_repeat)).dropna()
            ratio = own["test_rows"].sum() / own["train_rows"].sum()
            if not (len(leads) > 1 and leads.mean() > corrected_margin(leads, ratio, 1 - ALPHA)):
                unclear.append(str(name))
        verdict = "Every variant is clearly better."
        if unclear:
            verdict = f"On these splits, these are not clearly better: {', '.join(unclear)}."
        guess = shown.text(float(np.mean(guesses)))
        return f"The {shown.name} of a constant guess is {guess}. {verdict}"


def _mean_and_spread(mean: float, spread: float, as_text: Callable[[float], str]) -> str:
    """Repeats that agree by chance would make the mean look exact, so no spread is shown then."""
    return as_text(mean) + (f" ± {as_text(spread)}" if spread > 0 else "")
