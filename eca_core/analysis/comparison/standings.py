"""From the runs to scores, ranks and tests."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from scipy import stats

from eca_core.analysis.results.scores import ScoreFormat
from eca_core.analysis.statistics import (
    ALPHA,
    corrected_error,
    corrected_paired_test,
    friedman_test,
    holm,
    wilcoxon_test,
)
from eca_core.numerics import Floats

# Scores that agree in so many digits tie.
DIGITS = 10


class Friedman(NamedTuple):
    """Friedman's test: its χ², corrected for ties, and its p-value."""

    statistic: float
    p_value: float


def relative_tables(tables: Mapping[str, Any]) -> list[str]:
    """The tables whose score is an error. Its unit is their own, so among several it is removed."""
    errors = [name for name, facts in tables.items() if ScoreFormat.of(facts).is_error]
    return errors if len(tables) > 1 else []


def with_scores(runs: pd.DataFrame, tables: Mapping[str, Any]) -> pd.DataFrame:
    """The runs with the `score` that counts; see `Comparison.runs`."""
    worst = runs.groupby(["table", "repeat"])["test_score"].transform("min")
    scores = runs["test_score"].fillna(worst.combine(runs["guess"], np.fmin)).fillna(0)
    is_relative = runs["table"].isin(relative_tables(tables)) & (runs["guess"] < 0)
    runs = runs.drop(columns="score", errors="ignore")
    runs.insert(4, "score", scores.mask(is_relative, 1 - scores / runs["guess"]))
    return runs


def mean_by_table(runs: pd.DataFrame, column: str) -> pd.DataFrame:
    """A row for each table and a column for each contender, in the order of the runs."""
    means = runs.groupby(["table", "contender"])[column].mean().unstack()
    return means.loc[runs["table"].unique(), runs["contender"].unique()]


@dataclass(frozen=True)
class Standings:
    """The `scores` that the tests take, with a column for each contender.

    Their rows are tables or, if there is only one, its splits. Only splits have `test_to_train`,
    the number of test rows for each training row.
    """

    scores: pd.DataFrame
    test_to_train: float | None = None

    @classmethod
    def of(cls, runs: pd.DataFrame) -> Self:
        if runs["table"].nunique() > 1:
            return cls(mean_by_table(runs, "score"))
        scores = runs.pivot(index="repeat", columns="contender", values="score")
        ratio = runs["test_rows"].sum() / runs["train_rows"].sum()
        return cls(scores[runs["contender"].unique()], ratio)

    @cached_property
    def ranks(self) -> pd.Series:
        """Each contender's mean rank, from the best, which is 1 if it always wins."""
        ranks = stats.rankdata(-self._rounded(self.scores), axis=1).mean(axis=0)
        order = np.lexsort((-self.scores.mean(), ranks))
        return pd.Series(ranks[order], self.scores.columns[order])

    @cached_property
    def friedman(self) -> Friedman | None:
        if self.test_to_train is not None:
            return None
        return Friedman(*friedman_test(self._rounded(self.scores)))

    @property
    def tables_needed(self) -> int:
        """With fewer, even a contender that wins on all of them gets no p-value below the level."""
        return math.floor(math.log2(math.comb(self.scores.shape[1], 2) / ALPHA)) + 2

    @cached_property
    def pairs(self) -> pd.DataFrame:
        """See `Comparison.pairs`."""
        return self.tested(combinations(self.ranks.index, 2))

    def tested(self, family: Iterable[tuple[str, str]]) -> pd.DataFrame:
        """Some pairs, with p-values that are adjusted for their number."""
        pairs = pd.DataFrame(self._pair(*names) for names in family)
        pairs["holm_p"] = holm(pairs["p"])
        is_open = self.friedman is None or len(pairs) == 1 or self.friedman.p_value < ALPHA
        leaders = pairs["first"].where(pairs.pop("lead") > 0, pairs["second"])
        return pairs.assign(better=leaders.where(is_open & (pairs["holm_p"] < ALPHA)))

    def _pair(self, first: str, second: str) -> dict[str, Any]:
        a, b = self.scores[first].to_numpy(), self.scores[second].to_numpy()
        differences = self._rounded(a - b)
        if self.test_to_train is None:
            lead, p = wilcoxon_test(differences)
        else:
            lead = differences.mean()
            p = corrected_paired_test(differences, np.zeros(len(a)), self.test_to_train)
        return {
            "first": first,
            "second": second,
            "difference": np.mean(a - b),
            "standard_error": corrected_error(a - b, self.test_to_train or 0),
            "wins": int(np.sum(differences > 0)),
            "ties": int(np.sum(differences == 0)),
            "losses": int(np.sum(differences < 0)),
            "p": p,
            "lead": lead,
        }

    @cached_property
    def _unit(self) -> float:
        """Scores of several tables have none. An error on one table may have any."""
        largest = float(np.abs(self.scores.to_numpy()).max())
        return largest if self.test_to_train and largest else 1.0

    def _rounded(self, values: Any) -> Floats:
        return np.round(np.asarray(values) / self._unit, DIGITS)
