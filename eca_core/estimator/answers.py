"""The table of predictions for daily use: each with its interval or probability, and a verdict."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from eca_core.model.fitted import FittedModel
from eca_core.model.intervals import Intervals
from eca_core.numerics import Floats, Indices
from eca_core.tables import Table, aligned, check_groups, name_some, warn_of_data
from eca_core.tables.origin import groups_of

# From the best to the worst. A file from before there was novelty cannot tell that a row is usual.
VERDICTS = np.array(
    ["in range", "not checked", "outside the calibrated range", "unlike the training samples"]
)
IN_RANGE, NOT_CHECKED, OUTSIDE, UNLIKE = range(len(VERDICTS))
USUAL_CONFIDENCE = 0.9
# The p-value below which a row is unlike the training rows. Few of those cannot support the lower.
NOVEL, NOVEL_IF_FEW, FEW_ROWS = 0.01, 0.05, 20


@dataclass(frozen=True)
class Answers:
    """What the model of one target says of some rows, each of which is the mean of some `scans`."""

    model: FittedModel
    predictions: Floats
    p_values: Floats
    scans: Indices

    @property
    def level(self) -> float:
        return NOVEL_IF_FEW if self.model.run.rows < FEW_ROWS else NOVEL

    @property
    def is_unlike(self) -> np.ndarray:
        return self.p_values < self.level

    @property
    def verdicts(self) -> Indices:
        """Positions in `VERDICTS`."""
        is_outside = np.zeros(len(self.predictions), bool)
        if limits := self.model.calibrated_range:
            is_outside = self.predictions[:, 0] != self.predictions[:, 0].clip(*limits)
        cases = [self.is_unlike, is_outside, np.isnan(self.p_values)]
        return np.select(cases, [UNLIKE, OUTSIDE, NOT_CHECKED], IN_RANGE)

    def joined(self, specimens: Indices, used: np.ndarray) -> Self:
        """For each specimen, the mean of its `used` scans, and their lower median p-value."""
        by = specimens[used]
        means = pd.DataFrame(self.predictions[used]).groupby(by).mean().to_numpy()
        p_values = pd.Series(self.p_values[used]).groupby(by).quantile(0.5, interpolation="lower")
        return type(self)(self.model, means, p_values.to_numpy(), np.bincount(by))

    def columns(self, confidence: float | None, probabilities: bool) -> dict[str, Any]:
        """The prediction, and then its interval or probability."""
        output = self.model.output
        labels, shares = output.labels(self.predictions), output.probabilities(self.predictions)
        columns = {"predicted": labels}
        if self.model.intervals is not None:
            lower, upper = self._bounds(self.model.intervals, labels, confidence).T
            return columns | {"lower": lower, "upper": upper}
        if probabilities:
            return columns | {f"probability_{c}": own.to_numpy() for c, own in shares.items()}
        chosen = labels[:, None] == shares.columns.to_numpy(labels.dtype)
        return columns | {"probability": self.predictions[chosen]}

    def _bounds(self, intervals: Intervals, amounts: Floats, confidence: float | None) -> Floats:
        try:
            bounds = intervals(amounts, USUAL_CONFIDENCE if confidence is None else confidence)
        except ValueError as error:
            if confidence is not None:
                raise
            warn_of_data(f"The intervals are left empty. {error}")
            return np.full((len(amounts), 2), np.nan)
        if (self.scans == 1).all():
            return bounds
        # A mean reduces only the error that differs between scans, and not the specimen's own.
        factors = np.sqrt(1 - _share_of_scans(self.model, intervals) * (1 - 1 / self.scans))
        radii = factors * np.abs(bounds - amounts[:, None]).max(axis=1)
        return (amounts[:, None] + np.outer(radii, [-1, 1])).clip(bounds[:, :1], bounds[:, 1:])


def table_of(
    answers: Mapping[Any, Answers],
    table: Table,
    specimens: pd.Series | None,
    confidence: float | None,
    probabilities: bool,
    novelty: bool,
) -> pd.DataFrame:
    """The `answers` for each target, with a row for each of the table's or for each specimen."""
    index = table.index if isinstance(table, pd.DataFrame) else pd.RangeIndex(len(table))
    is_unlike = np.any([own.is_unlike for own in answers.values()], axis=0)
    columns: dict[str, Any] = {}
    if specimens is not None:
        codes = pd.factorize(np.asarray(check_groups(specimens, len(table))))[0]
        used = _usable(is_unlike, codes, index)
        answers = {name: own.joined(codes, used) for name, own in answers.items()}
        index = pd.Index(specimens.iloc[np.unique(codes, return_index=True)[1]])
        columns["scans"] = np.bincount(codes[used])
    for name, own in answers.items():
        cells = own.columns(confidence, probabilities)
        cells |= {"novelty": own.p_values} if novelty else {}
        columns[f"predicted_{name}" if name else "prediction"] = cells.pop("predicted")
        if len(answers) > 1:
            cells["verdict"] = VERDICTS[own.verdicts]
            cells = {f"{heading}_{name}": column for heading, column in cells.items()}
        columns |= cells
    worst = np.max([own.verdicts for own in answers.values()], axis=0)
    return pd.DataFrame(columns | {"verdict": VERDICTS[worst]}, index)


def specimens_of(table: Table, groups: Any) -> pd.Series:
    """The specimen of each row: as given, as its reader found, or else its ID."""
    if groups is None and (groups := groups_of(table)) is None:
        if not isinstance(table, pd.DataFrame) or not (
            table.index.name or table.index.dtype.kind == "O"
        ):
            raise ValueError(
                "Nothing tells which rows are of one specimen. Name each row's in groups (--group)."
            )
        groups = table.index.to_flat_index().to_series(table.index, table.index.name)
    (groups,) = aligned(table, groups=groups)
    check_groups(groups, len(table))
    name = getattr(groups, "name", None) or "specimen"
    return pd.Series(np.asarray(groups, object).ravel(), name=name).infer_objects()


def _usable(is_unlike: np.ndarray, specimens: Indices, ids: pd.Index) -> np.ndarray:
    """A faulty scan must not spoil its specimen's mean, if most of the other scans are usual."""
    is_stray = (
        is_unlike & (np.bincount(specimens, is_unlike) < np.bincount(specimens) / 2)[specimens]
    )
    if is_stray.any():
        warn_of_data(
            "These scans are unlike the training samples, and are left out of their specimens' "
            f"means: {name_some(ids[is_stray].tolist())}."
        )
    return ~is_stray


def _share_of_scans(model: FittedModel, intervals: Intervals) -> float:
    """The share of the squared error in which replicates differ; 0 if the model saw none.

    A group with several amounts, such as a site, is no set of replicates.
    """
    assert model.residuals is not None
    labels = model.out_of_fold.drop_duplicates("row")[["row", "label"]]
    rows = model.residuals.drop_duplicates("row").merge(labels)
    rows = rows[rows.groupby("group")["label"].transform("nunique") == 1]
    if (within := rows.groupby("group")["residual"].var().dropna()).empty:
        return 0.0
    sizes = np.interp(labels["label"], intervals.knots, intervals.sizes)
    whole = max(np.mean(intervals.scores**2) * np.mean(sizes**2), np.mean(rows["residual"] ** 2))
    return min(float(within.mean() / whole), 1.0) if whole else 0.0
