"""The result of `explain`."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from eca_core.analysis.results.stored import SavedResult
from eca_core.targets.naming import resolved

# A row is called unlike the training rows at this p-value or below.
NOVELTY_LEVEL = 0.01
# A weaker direction is described as going both ways.
CLEAR_DIRECTION = 0.3
SUMMARISED_GROUPS = 10


@dataclass(frozen=True, eq=False, repr=False)
class Explanation(SavedResult):
    """Why a model gave some rows their predictions; see `explain`.

    For each row, `base_values` plus the sum of `contributions` equals `predictions`.

    Attributes
    ----------
    groups : DataFrame
        A row for each band, cluster of correlated features or single feature, the most important
        first. It has the number of "features", the "importance", and the "direction" of the effect
        on "label". A band lies from "start" to "stop" in the signal. "pooled" marks the row for all
        the features that were too many to tell apart, and "baseline" that for the offset, the slope
        and the scale of a whole signal.
    membership : Series
        For each feature, the position of its group, or -1 if the model does not read it.
    baseline_features : list of str
        The features of that signal. They share the baseline's contribution, besides their bands'.
    group_contributions : DataFrame
        For each row, the Shapley value of each group.
    deviations : DataFrame
        For each row, how many standard deviations each group lies above the training mean. For a
        band, this is of its own part, which is uncorrelated with the baseline and the other bands.
    base_values : Series
        For each row, the model's output for the mean training row.
    predictions : Series
        For each row, the amount, or the log-odds or the probability of its entry in `labels`.
    labels : Series or None
        The label that is explained in each row; None in a regression.
    directions : DataFrame
        For each feature and each explained label: near 1 if higher values raise the prediction,
        near -1 if they lower it, and NaN for categories and for features that were not told apart.
    novelty : Series or None
        Each row's p-value for being like the training rows, if the model can give it.
    coefficients : DataFrame or None
        If the model is linear, its coefficients in the units of the columns, after the intercept.
    mean_signals : DataFrame or None
        For ordered columns, the mean training signal of each class or third of the amounts, indexed
        by the "position" in the signal and the "feature".
    run_info : dict
        The model's, with the "scale", the number of "orders" (None if all were enumerated), whether
        a signal was "whitened", and the "coefficients_caveat" that says how the model differs from
        its coefficients, if it does.
    """

    kind = "explanation"

    groups: pd.DataFrame
    membership: pd.Series
    baseline_features: list[str]
    group_contributions: pd.DataFrame
    deviations: pd.DataFrame
    base_values: pd.Series
    predictions: pd.Series
    labels: pd.Series | None
    directions: pd.DataFrame
    novelty: pd.Series | None
    coefficients: pd.DataFrame | None
    mean_signals: pd.DataFrame | None

    @property
    def contributions(self) -> pd.DataFrame:
        """For each row and each feature, an equal share of its group's contribution."""
        shares = self._shared(self.group_contributions.to_numpy())
        return pd.DataFrame(shares, self.predictions.index, self.membership.index, copy=False)

    @property
    def importances(self) -> pd.Series:
        """For each feature, in the columns' order, an equal share of its group's importance."""
        shares = self._shared(self.groups["importance"].to_numpy()[None])[0]
        return pd.Series(shares, self.membership.index, name="importance")

    @property
    def quantity(self) -> str:
        """What the contributions add up to, in words."""
        return self.quantity_of(0 if self.directions.shape[1] == 1 else None)

    def quantity_of(self, row: int | None) -> str:
        """The `quantity` for the row at one position."""
        if self.labels is None:
            return f"predicted {self.run_info.get('target') or 'amount'}"
        label = "the predicted class" if row is None else self.labels.iloc[row]
        return f"{self.run_info['scale'].replace('_', '-')} of {label}"

    @property
    def effects(self) -> pd.Series:
        """For each group, what its higher values do, in words."""
        targets = self.groups["label"].tolist()
        if self.labels is None:
            targets = [self.run_info.get("target") or "the amount"] * len(targets)
        words = [
            ""
            if np.isnan(direction)
            else "act both ways"
            if abs(direction) < CLEAR_DIRECTION
            else f"{'raise' if direction > 0 else 'lower'} {target}"
            for direction, target in zip(self.groups["direction"], targets, strict=True)
        ]
        return pd.Series(words, self.groups.index)

    def summary(self) -> str:
        """The most important groups and their directions or, for one row, its contributions."""
        rows, top = len(self.predictions), self.groups.index[:SUMMARISED_GROUPS]
        if rows == 1:
            ends = self.predictions.iloc[0], self.base_values.iloc[0]
            own, base = (resolved(end, ends[0] - ends[1], 4) for end in ends)
            head = (
                f"The row has {own} as the {self.quantity_of(0)}, and the "
                f"mean training row has {base}. The difference is due to:"
            )
            figures = [f"{value:+.3g}" for value in self.group_contributions.iloc[0][top]]
            notes = [
                "" if np.isnan(z) else f"{z:+.1f} SD from the mean"
                for z in self.deviations.iloc[0][top]
            ]
        else:
            head = f"Mean size of the contributions to the {self.quantity}, over {rows:,} rows:"
            figures = [f"{value:.3g}" for value in self.groups["importance"][top]]
            notes = [words and f"higher values {words}" for words in self.effects[top]]
        width = max(map(len, top))
        lines = [
            f"  {name:{width}}  {figure:>9}  {note}".rstrip()
            for name, figure, note in zip(top, figures, notes, strict=True)
        ]
        if len(self.groups) > len(top):
            lines.append(f"  and {len(self.groups) - len(top):,} more")
        if self.novelty is not None and (novel := (self.novelty <= NOVELTY_LEVEL).sum()):
            lines.append(
                f"Unlike the training rows (p <= {NOVELTY_LEVEL}): {novel:,} of the {rows:,}."
            )
        return "\n".join([head, *lines])

    def _shared(self, by_group: np.ndarray) -> np.ndarray:
        shares = np.pad(by_group / self.groups["features"].to_numpy(), ((0, 0), (0, 1)))
        by_feature = shares.take(self.membership.to_numpy(), axis=1)
        for group in np.flatnonzero(self.groups["baseline"]):
            by_feature[:, self.membership.index.isin(self.baseline_features)] += shares[:, [group]]
        return by_feature
