"""The rows that the user gives to adapt a model with, checked and typed."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from eca_core.adaptation.pairs import check_pairs, ids_of, paired_rows
from eca_core.adaptation.source import SourceModel
from eca_core.adaptation.specimens import (
    Known,
    has_cells,
    seen_before,
    specimens_among,
    twins_among,
    with_id_columns,
)
from eca_core.numerics import Floats, Indices
from eca_core.review import Reviewer, in_words
from eca_core.review.samples import target_like
from eca_core.review.weights import weights_for
from eca_core.tables import Table, aligned, as_table, check_groups, name_some, take_rows
from eca_core.tables.origin import groups_of

# With fewer samples, nothing can be told by leaving one out.
FEWEST_JUDGED = 4
# With fewer, the mean of unlabelled samples is off by a quarter of their spread or more.
FEWEST_UNLABELLED = 20


class TooFewRowsError(ValueError):
    """The new samples cannot support any adaptation."""


@dataclass(frozen=True)
class Rows:
    """Typed rows, of which any may lack a label or a pair, and then have NaN there.

    Attributes
    ----------
    matrix, truth, paired : ndarray
        The features, the perfect predictions, and the features on the old instrument.
    specimens : ndarray of int
        A code that the scans of one new sample share, in whichever table they are; otherwise -1.
    positions : ndarray of int
        Where each row is in the user's table.
    weights : ndarray
        What each row counts for in a refit, which is 1 on average.
    """

    matrix: Floats
    truth: Floats
    paired: Floats
    specimens: Indices
    positions: Indices
    weights: Floats

    def __getitem__(self, rows: np.ndarray) -> Self:
        return type(self)(*(values[rows] for values in vars(self).values()))

    def __len__(self) -> int:
        return len(self.matrix)

    @property
    def is_labelled(self) -> np.ndarray:
        return ~np.isnan(self.truth[:, 0])

    @property
    def is_paired(self) -> np.ndarray:
        return has_cells(self.paired)

    def count(self, rows: Any = slice(None)) -> int:
        """The number of specimens among some rows."""
        return len(np.unique(self.specimens[rows]))


@dataclass(frozen=True)
class Evidence:
    """The `new` rows and any `training` rows, with what there is to say of them.

    `seen` tells for each new row whether the old model has learned from its sample.
    """

    new: Rows
    training: Rows | None
    seen: np.ndarray
    cautions: tuple[str, ...]

    @classmethod
    def of(
        cls, source: SourceModel, X: Any, y: Any, paired: Any, training: Any, groups: Any
    ) -> Self:
        """Check the arguments of `adapt`."""
        new, known, cautions = _read(source, "X_new", X, y, groups)
        if paired is not None:
            new = replace(new, paired=_pairs(source, as_table(X), paired, new))
        new = replace(new, specimens=specimens_among(new.specimens, known, new.paired))
        _check_numbers(new, y is not None, paired is not None)
        _check_classes(source, new)
        seen, old = seen_before(source, known, new.paired), None
        if training is not None:
            if source.record.was_weighted and len(training) < 4:
                raise ValueError(
                    "The model was fitted with sample_weight, which a refit needs too. Give "
                    "training=(X, y, groups, sample_weight), where groups may be None, or no "
                    "training table."
                )
            old, others, _ = _read(source, "training", *training)
            if not old.is_labelled.any():
                raise ValueError("The training table has no labels. Give training=(X, y).")
            twins = twins_among(others, old.specimens, known, new.paired, new.specimens)
            seen |= np.isin(new.specimens, twins)
            old = replace(old, specimens=twins)[old.is_labelled]
        return cls(new, old, seen, cautions)

    def without(self, specimens: Indices) -> Self:
        """With no row of these specimens in any table."""
        kept, old = ~np.isin(self.new.specimens, specimens), self.training
        old = None if old is None else old[~np.isin(old.specimens, specimens)]
        return replace(self, new=self.new[kept], training=old, seen=self.seen[kept])


def _read(
    source: SourceModel, name: str, X: Any, y: Any, groups: Any = None, sample_weight: Any = None
) -> tuple[Rows, Known, tuple[str, ...]]:
    """The rows that are no gross errors, and a caution that names the others."""
    table = as_table(X)
    matrix = source.typed(table, name)
    y, groups = aligned(table, y=y, groups=groups_of(X) if groups is None else groups)
    given = pd.Series(np.full(len(table), None) if y is None else np.asarray(y, object).ravel())
    if len(given) != len(table):
        raise ValueError(f"{name} has {len(table):,} rows, but {len(given):,} labels.")
    weights = np.ones(len(table)) if (own := weights_for(table, sample_weight)) is None else own
    truth = np.full((len(table), source.outputs), np.nan)
    is_known = given.notna().to_numpy() & (weights > 0)
    codes = check_groups(groups, len(table))
    specimens, gross = np.arange(len(table)) if codes is None else codes.copy(), []
    if len(labelled := np.flatnonzero(is_known)):
        truth[labelled] = source.corrector.truth(given[is_known])
    if len(labelled) >= FEWEST_JUDGED:
        among = None if codes is None else pd.factorize(codes[labelled])[0]
        target = target_like(source.labels(truth[labelled]), source.record.target_type, among)
        review = Reviewer.of(take_rows(table, labelled), target).review(source.keeps_rows)
        gross = [f._replace(row=int(labelled[f.row])) for f in review.findings if f.is_gross]
        if review.specimens is not None:
            specimens[labelled[review.kept]] = len(table) + np.array(review.specimens)
    if codes is None and isinstance(table, pd.DataFrame):
        specimens = with_id_columns(specimens, table.filter([*source.record.columns.true_ids()]))
    is_kept = has_cells(matrix)
    is_kept[[finding.row for finding in gross]] = False
    ids, unpaired = ids_of(table), np.full((len(table), 1), np.nan)
    weights = weights / weights[weights > 0].mean()
    rows = Rows(matrix, truth, unpaired, specimens, np.arange(len(table)), weights)[is_kept]
    labels = np.where(rows.is_labelled, source.labels(rows.truth), np.array(None))
    keys = source.corrector.keys(labels)
    known = Known(rows.matrix, labels, keys, None if ids is None else ids[is_kept])
    return rows, known, (f"Set aside: {in_words(gross, table)}.",) if gross else ()


def _pairs(source: SourceModel, table: Table, paired: Any, new: Rows) -> Floats:
    paired = as_table(paired)
    old = paired_rows(table, paired, source.typed(paired, "paired"))[new.positions]
    rows, columns = np.flatnonzero(has_cells(old)), source.measured
    if len(rows) >= FEWEST_JUDGED and len(columns):
        cells = np.ix_(rows, columns)
        check_pairs(old[cells], new.matrix[cells], source.is_signal, table, new.positions[rows])
    return old


def _check_classes(source: SourceModel, new: Rows) -> None:
    """Of one class alone, a model that always answers with it would seem perfect."""
    truth = new.truth[new.is_labelled]
    if len(truth) and source.corrector.absent(truth) and not np.ptp(truth, axis=0).any():
        raise ValueError(
            f"The new samples have only the class {name_some(source.labels(truth[:1]).tolist())}, "
            "so they cannot show whether a change helps. Give samples of the others too."
        )


def _check_numbers(new: Rows, has_labels: bool, has_pairs: bool) -> None:
    needs = {
        "samples with a known target": (has_labels, new.is_labelled, FEWEST_JUDGED),
        "samples that both instruments measured": (has_pairs, new.is_paired, FEWEST_JUDGED),
        "unlabelled samples": (not (has_labels or has_pairs), slice(None), FEWEST_UNLABELLED),
    }
    for kind, (is_given, rows, fewest) in needs.items():
        if is_given and (count := new.count(rows)) < fewest:
            labels = f", or the targets of {FEWEST_JUDGED} or more (y_new, --target)"
            raise TooFewRowsError(
                f"The rows are too few: adapting needs at least {fewest} {kind}, and there are "
                f"{count}. Scans of one sample count once. Give more{labels * (not has_labels)}."
            )
