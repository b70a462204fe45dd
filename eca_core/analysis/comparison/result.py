"""What `compare` returns."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import pandas as pd

from eca_core.analysis.comparison import wording
from eca_core.analysis.comparison.embedding import QUALITIES
from eca_core.analysis.comparison.standings import (
    Friedman,
    Standings,
    mean_by_table,
    relative_tables,
    with_scores,
)
from eca_core.analysis.results.scores import ScoreFormat
from eca_core.analysis.results.tabular import TabularResult
from eca_core.arguments import suggest

# The columns of `Comparison.table` after the score, with their headings and formats.
FIGURES = {
    "rank": ("Rank", ".2f"),
    "seconds": ("Seconds", ".2f"),
    "failures": ("Failures", "d"),
    "dimension": ("Dimension", ".1f"),
    "trustworthiness": ("Trust", ".3f"),
    "continuity": ("Continuity", ".3f"),
    "neighbors_kept": ("Kept", ".3f"),
}

# More warnings about the tables would drown a caption.
MOST_WARNINGS = 3


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(TabularResult):
    """What `compare` found.

    Attributes
    ----------
    runs : DataFrame
        A row for each `table`, `contender` and `repeat`. Its `status` is "ok", "error", "timeout"
        or "crash", and `cause` says why it, or the first of its `failed_candidates`, failed.
        `test_score` has scikit-learn's sign, so higher is better, and is NaN for a failure. `guess`
        is that of a constant guess. The `score` that counts is the test score, but for two cases.
        A failure gets the guess's, or the worst on its split if that is lower. And among several
        tables, an error such as the RMSE becomes 1 − error / the guess's error.

        A search has the columns of `Study.runs` too. A plugin has its best `params`, and the
        `dimension` that the learner got. A transform has the `trustworthiness`, the `continuity`
        and the share of `neighbors_kept`, from its input to its output on the test rows.
    embeddings : DataFrame
        For each `table` and transform (`contender`), the `x`, `y` and `label` of test rows of the
        first repeat. More than two dimensions are shown by their two principal axes.
    run_info : dict
        The `slot`, the facts of the `tables`, the `seed`, the search's settings and limits,
        the installed `plugins` among the contenders, `warnings` and `versions`.
    """

    kind = "comparison"

    runs: pd.DataFrame
    embeddings: pd.DataFrame

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row for each contender, indexed by its name, from the best mean `rank` on.

        Ranks are within each table or, on one table, within each split. `score` and `seconds`, and
        any `dimension` and figures of the embedding, are means in which every table counts alike.
        `failures` is the number of failed runs, which count in the score and the rank.
        """
        runs, ranks = self.runs, self._standings.ranks
        has_failed = runs["status"] != "ok"
        measured = [name for name in ("seconds", "dimension", *QUALITIES) if name in runs]
        finished = runs.assign(seconds=runs["seconds"].mask(has_failed))
        columns = {name: mean_by_table(finished, name).mean() for name in ("score", *measured)}
        columns |= {"rank": ranks, "failures": has_failed.groupby(runs["contender"]).sum()}
        order = [name for name in ("score", *FIGURES) if name in columns]
        return pd.DataFrame(columns).loc[ranks.index, order].rename_axis("contender")

    @property
    def scores(self) -> pd.DataFrame:
        """The mean score, with a row for each table and a column for each contender."""
        return mean_by_table(self.runs, "score")[self.table.index]

    @property
    def pairs(self) -> pd.DataFrame:
        """A row for each two contenders, of which the `first` ranks before the `second`.

        It has the first's mean `difference` with its `standard_error`, and its `wins`, `ties` and
        `losses`: over the tables or, on one table, over the splits. `p` is that of Wilcoxon's test
        or, on one table, of the corrected paired test, and `holm_p` is adjusted for the number of
        pairs. `better` names the one that can be claimed to be so, and is missing otherwise. That
        takes a `holm_p` below 0.05 and, among three or more contenders, the same of `friedman`.
        """
        return self._standings.pairs

    def against(self, contender: str) -> pd.DataFrame:
        """How each other contender fares against this one, such as yours or "no transform".

        It has the columns of `pairs`, with the other contender as the index and as the first.
        `holm_p` is adjusted for these pairs alone, so choose the contender before you see results.
        """
        (reference,) = self.named("contender", [contender])
        pairs = self._standings.tested((n, reference) for n in self.table.index if n != reference)
        return pairs.drop(columns="second").set_index("first").rename_axis("contender")

    @property
    def friedman(self) -> Friedman | None:
        """The `statistic` and the `p_value` of Friedman's test; None on one table."""
        return self._standings.friedman

    @property
    def verdict(self) -> str:
        """What can be claimed, in words."""
        return wording.verdict(self._standings, self.runs)

    @property
    def methods(self) -> str:
        """A paragraph for a paper, with the seeds and the versions."""
        return wording.methods(self.run_info, self.runs)

    @property
    def warnings(self) -> list[str]:
        """What failed or was not tuned, and what in the tables limits the result's meaning."""
        return [*self._of_contenders, *super().warnings]

    @property
    def score_format(self) -> ScoreFormat:
        """The name and the sign with which `score` is shown."""
        tables = self.run_info["tables"]
        first, *others = {ScoreFormat.of(facts) for facts in tables.values()}
        return ScoreFormat("score") if others or relative_tables(tables) else first

    def only(
        self,
        tables: str | Iterable[str] | None = None,
        contenders: str | Iterable[str] | None = None,
    ) -> Self:
        """The comparison of some `tables` or some `contenders`, with ranks and tests of its own."""
        kept = {"table": self.named("table", tables)}
        kept["contender"] = self.named("contender", contenders)
        if len(kept["contender"]) < 2 or not kept["table"]:
            raise ValueError("A comparison needs a table and at least two contenders.")
        runs, embeddings = (
            own[own[list(kept)].isin(kept).all(axis=1)].reset_index(drop=True)
            for own in (self.runs, self.embeddings)
        )
        facts = {name: self.run_info["tables"][name] for name in kept["table"]}
        others = tuple(f"The table {name!r}:" for name in self.run_info["tables"].keys() - facts)
        warnings = [text for text in self.run_info["warnings"] if not text.startswith(others)]
        info = self.run_info | {"tables": facts, "warnings": warnings}
        return type(self)(info, with_scores(runs, facts), embeddings)

    def named(self, column: str, names: Any) -> list[str]:
        """Check the names of some tables or contenders, as `column` says. None stands for all."""
        known = self.runs[column].unique().tolist()
        chosen = known if names is None else [names] if isinstance(names, str) else list(names)
        for name in chosen:
            if name not in known:
                raise ValueError(f"There is no {column} {name!r}. {suggest(str(name), known)}")
        return list(dict.fromkeys(chosen))

    def formatted(self) -> pd.DataFrame:
        """`table` as text to read."""
        table = self.table
        columns = {"Contender": list(table.index)}
        columns["Score"] = [self.score_format.text(score) for score in table["score"]]
        for name in table.columns[1:]:
            heading, style = FIGURES[name]
            columns[heading] = ["n/a" if pd.isna(v) else format(v, style) for v in table[name]]
        return pd.DataFrame(columns)

    def caption(self) -> str:
        """How to read `formatted`, followed by the `verdict` and any `warnings`."""
        text = f"The score is {wording.scores_in_words(self.run_info['tables'])}, on test halves."
        if QUALITIES[0] in self.table:
            text += " Trust is trustworthiness, and Kept is the share of neighbours that are kept."
        of_tables = self.run_info.get("warnings", [])
        if len(of_tables) > MOST_WARNINGS:
            of_tables = [f"The report has {len(of_tables)} warnings about the tables."]
        return " ".join([text, self.verdict, *self._of_contenders, *of_tables])

    @property
    def _of_contenders(self) -> list[str]:
        return [*wording.untuned(self.run_info, self.runs), *wording.failures(self.runs)]

    @cached_property
    def _standings(self) -> Standings:
        return Standings.of(self.runs)
