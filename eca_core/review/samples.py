"""Tells the samples of a table from its totals, before their labels and groups are checked."""

from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd

from eca_core.global_state import ignoring_warnings
from eca_core.numerics import Indices
from eca_core.review.findings import Finding, Review, in_words
from eca_core.review.rows import Reviewer
from eca_core.tables import Table, take_rows
from eca_core.targets import Classes, Target
from eca_core.targets.folds import given_folds

NO_TARGET = "it has no value of the target"


@dataclass(frozen=True)
class KeptRows:
    """The rows of the user's table, `given`, but for those at the positions `totals`.

    With another `reason`, it leaves out other rows in the same way.
    """

    given: Table
    totals: tuple[int, ...] = ()
    reason: str = "it sums up other rows"

    @classmethod
    def find(cls, table: Table, y: Any, kind: type[Target]) -> Self:
        """A row of totals may have any label, or none."""
        if np.asarray(y, object).shape not in ((len(table),), (len(table), 1)):
            return cls(table)
        with ignoring_warnings(), np.errstate(all="ignore"):
            return cls(table, tuple(Reviewer.of(table, target_like(y, kind)).totals().tolist()))

    @cached_property
    def positions(self) -> Indices:
        return np.delete(np.arange(len(self.given)), self.totals)

    @cached_property
    def table(self) -> Table:
        return take_rows(self.given, self.positions) if self.totals else self.given

    def take(self, *arguments: Any) -> list[Any]:
        """Of each argument that has a value for each row, those of the samples."""
        return [self._take(own) if self.totals and own is not None else own for own in arguments]

    def cv(self, cv: Any) -> Any:
        """The user's `cv` for `table`. Only one that names fixed rows differs."""
        if not self.totals or is_rule(cv):
            return cv
        folds = given_folds(cv, self.given, np.zeros(len(self.given)), None)
        cv = [tuple(np.flatnonzero(np.isin(self.positions, p)) for p in fold) for fold in folds]
        return [fold for fold in cv if all(map(len, fold))]

    def around(self, review: Review) -> Review:
        """A review of `table` as one of the user's table, in which the totals are set aside."""
        moved = [f._replace(row=int(self.positions[f.row])) for f in review.findings]
        totals = [Finding(row, self.reason, True) for row in self.totals]
        return replace(review, rows=len(self.given), findings=sorted(moved + totals))

    def remarks(self, review: Review) -> list[str]:
        """What to say of a score on all samples, given a review of them."""
        findings = self.around(review).findings
        sayings = {
            "These rows are no samples, and were dropped": True,
            "No test row is left out, so the score includes these, which may be wrong": False,
        }
        return [
            f"{saying}: {in_words(own, self.given)}."
            for saying, is_total in sayings.items()
            if (own := [f for f in findings if (f.row in self.totals) == is_total])
        ]

    def _take(self, values: Any) -> Any:
        if len(values) != len(self.given):
            return values  # Its own check refuses it.
        if isinstance(values, pd.Series | pd.DataFrame):
            return values.iloc[self.positions]
        return (np.array(values, object) if isinstance(values, list | tuple) else values)[
            self.positions
        ]


def is_rule(cv: Any) -> bool:
    """Whether `cv` can split any rows, and does not name fixed ones."""
    is_splitter = hasattr(cv, "get_n_splits") and not hasattr(cv, "test_fold")
    return is_splitter or isinstance(cv, Integral | None)


def target_like(y: Any, kind: type[Target], groups: Indices | None = None) -> Target:
    """A target for a review. Of labels that no model could learn, it knows only which are equal."""
    try:
        with ignoring_warnings():
            return kind(kind.checked(y, len(y)), groups)
    except ValueError:
        labels = np.asarray(y, object).ravel()
        return Classes(pd.factorize(labels, use_na_sentinel=False)[0], groups)
