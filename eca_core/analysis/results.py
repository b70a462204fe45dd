"""What a study and a nested estimate return, and their files."""

import math
import os
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from eca_core.analysis.comparison import compare
from eca_core.analysis.markup import latex_table, latex_text, markdown_table, markdown_text
from eca_core.analysis.variants import REFERENCE, VARIANTS
from eca_core.storage import read_state, replacing, write_state

FilePath = str | os.PathLike[str]

HEADINGS = {"cv_score": "CV score", "test_score": "Test score", "seconds": "Seconds"}


@dataclass(frozen=True, eq=False, repr=False)
class _Result:
    """Plain data, which a file of the `kind` holds."""

    kind: ClassVar[str]

    run_info: dict[str, Any]

    def save(self, path: FilePath) -> None:
        """Write a file that `load` and ``eca report`` open."""
        state = {f"{field.name}_": getattr(self, field.name) for field in fields(self)}
        write_state(path, self.kind, state, {"run_info": self.run_info})

    @classmethod
    def load(cls, path: FilePath) -> Self:
        """Open what `save` wrote. It needs no plugin, and no code from the file is run."""
        state = read_state(path, cls.kind)
        return cls(**{name.removesuffix("_"): value for name, value in state.items()})

    def summary(self) -> str:
        raise NotImplementedError

    def __repr__(self) -> str:
        return self.summary()


@dataclass(frozen=True, eq=False, repr=False)
class Study(_Result):
    """What `run_study` found.

    Attributes
    ----------
    runs : DataFrame
        One row for each variant and repeat: `variant`, `repeat` (from 0), `cv_score`,
        `test_score`, `seconds`, `cpu_seconds` (NaN for a resumed search, or one on a cluster),
        `candidates`, `first_failed` (the share of the first population that ended in an error, a
        timeout or a crash), `stop_reason`, the winner's `n_features`, `preprocessor`, `transform`
        and `classifier`, and `train_rows` and `test_rows`.
    run_info : dict
        `preset`, `scoring`, `seed`, `time_budget`, `max_evaluations`, `rows`, `features`,
        `classes`, `groups` (a number, or None) and `versions`.
    """

    kind = "study"

    runs: pd.DataFrame

    @cached_property
    def table(self) -> pd.DataFrame:
        """One row for each variant, indexed by its name, compared with the full search.

        Beside `repeats`, each of `cv_score`, `test_score` and `seconds` has its mean, and:

        - ``_sd``: the standard deviation over the repeats;
        - ``_difference``: the mean lead over the full search, on the splits that both have;
        - ``_welch_p``: Welch's test on all repeats of both, unadjusted, as in the paper;
        - ``_corrected_p``: Nadeau and Bengio's paired test on the splits that both have, with
          Holm's adjustment for the number of variants.

        A figure is NaN for the full search itself, or if there are too few repeats or no spread.
        """
        return compare(self.runs)

    @property
    def descriptions(self) -> dict[str, str]:
        """What each variant is, in a few words."""
        return {name: VARIANTS[name].description for name in self.runs["variant"].unique()}

    def formatted(self) -> pd.DataFrame:
        """`table` as text to read: each mean ± deviation, and then its two p-values."""
        table = self.table
        columns = {"Variant": list(table.index), "Repeats": list(table["repeats"])}
        for measure, heading in HEADINGS.items():
            digits = 1 if measure == "seconds" else 3
            spreads = zip(table[measure], table[f"{measure}_sd"], strict=True)
            tests = table[[f"{measure}_welch_p", f"{measure}_corrected_p"]].to_numpy()
            columns[heading] = [_mean_and_spread(*pair, digits) for pair in spreads]
            columns[f"p ({heading.split()[0]})"] = [
                "" if np.isnan(pair).all() else " / ".join(map(_p_value, pair)) for pair in tests
            ]
        return pd.DataFrame(columns)

    def caption(self) -> str:
        """How to read `formatted`."""
        return (
            f"Scores are {self.run_info['scoring']}, as mean ± standard deviation over splits into "
            f"halves. Each p compares with the variant '{REFERENCE}': Welch's test / Nadeau and "
            "Bengio's corrected paired test, with Holm's adjustment."
        )

    def summary(self) -> str:
        """The table and its caption, as plain text."""
        return f"{self.formatted().to_string(index=False)}\n\n{self.caption()}"

    def to_csv(self, path: FilePath | None = None) -> str:
        """`table` with every digit. It is also written to `path`, if there is one."""
        return _written(self.table.to_csv(lineterminator="\n"), path)

    def to_markdown(self, path: FilePath | None = None) -> str:
        """`formatted` and its caption. It is also written to `path`, if there is one."""
        text = f"{markdown_table(self.formatted())}\n{markdown_text(self.caption())}\n"
        return _written(text, path)

    def to_latex(self, path: FilePath | None = None) -> str:
        """`formatted` as a ``table``. It is also written to `path`, if there is one."""
        caption = f"\\caption{{{latex_text(self.caption())}}}\n"
        body = latex_table(self.formatted())
        return _written(f"\\begin{{table}}\n\\centering\n{caption}{body}\\end{{table}}\n", path)


@dataclass(frozen=True, eq=False, repr=False)
class NestedEstimate(_Result):
    """What `nested_estimate` found.

    Attributes
    ----------
    score : float
        The mean over the outer folds, each scored by a search that never saw it.
    interval : tuple of float
        Its lower and upper bound.
    confidence : float
        The interval's level, such as 0.95.
    interval_method : str
        How the interval was made, in words.
    folds : DataFrame
        One row for each outer fold: `fold`, `test_score`, and the columns of `Study.runs` that
        describe a search. `cv_score` is that search's own, optimistic score.
    out_of_fold : DataFrame
        One row for each prediction: `row` (a position), `fold`, `label` and `prediction`.
    probabilities : DataFrame
        The same rows, with a column for each class.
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
        As in `Study`.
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

    def summary(self) -> str:
        """The answer in words."""
        low, high = self.interval
        lines = [
            f"Nested estimate of {self.run_info['scoring']}: {self.score:.3f} "
            f"({100 * self.confidence:g}% interval {low:.3f} to {high:.3f}), "
            f"from {len(self.folds)} outer folds.",
            f"The searches' own, optimistic scores have a mean of {self.search_score:.3f}.",
            f"Interval: {self.interval_method}.",
        ]
        if self.p_value is not None:
            lines.append(
                f"Against {len(self.permuted_scores)} permutations of the labels, with a mean of "
                f"{self.permuted_scores.mean():.3f}: p = {self.p_value:.3g}."
            )
        return "\n".join(lines)


def _mean_and_spread(mean: float, spread: float, digits: int) -> str:
    return f"{mean:.{digits}f}" + ("" if math.isnan(spread) else f" ± {spread:.{digits}f}")


def _p_value(p: float) -> str:
    if math.isnan(p):
        return "n/a"
    return "<0.001" if p < 0.001 else f"{p:.3f}"


def _written(text: str, path: FilePath | None) -> str:
    if path is not None:
        with replacing(path) as file:
            file.write(text.encode())
    return text
