"""Turns Shapley values into the named tables of an `Explanation`."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from eca_core.analysis.explanation.shapley import Game
from eca_core.model.features import evenly
from eca_core.model.fitted import FittedModel
from eca_core.model.linear import NotLinearError, linear_model
from eca_core.model.profile import CURVE_POINTS, Profile
from eca_core.numerics import Floats, Indices
from eca_core.tables import distinct_names

BASELINE = "baseline and scale"
# Coefficients are left out if they would take more cells than this to measure.
COEFFICIENT_CELLS = 3e8


class Players(NamedTuple):
    """The groups that were told apart.

    `codes` has the group of each feature that is read. If `is_pooled`, the last holds the rest.
    Any baseline of the `game`'s signal follows them as one more group.
    """

    profile: Profile
    names: np.ndarray
    categorical: tuple[int, ...]
    codes: Indices
    is_pooled: bool
    game: Game

    def tables(
        self, changes: Floats, values: Floats, chosen: Indices, index: pd.Index, labels: pd.Index
    ) -> dict[str, Any]:
        """From the rows less their references, and `values` of shape (rows, groups, labels).

        `chosen` is the position of the label that is explained in each row.
        """
        profile, count = self.profile, values.shape[1] - self.game.has_baseline
        scores = changes / np.where(profile.spread > 0, profile.spread, np.inf)
        shifted = []
        if (signal := self.game.signal) is not None:
            scores[:, signal.columns] = signal.whitened(changes) / signal.spread
            if self.game.has_baseline:
                shifted = self.names[profile.columns[signal.columns]].tolist()
        scores[:, np.isin(profile.columns, self.categorical)] = np.nan
        places = np.full(len(self.names), -1)
        places[profile.block] = np.arange(len(profile.block))
        directions = np.full((len(self.names), len(labels)), np.nan)
        deviations, described = np.full(values.shape[:2], np.nan), []
        for group in range(count):
            members = np.flatnonzero(self.codes == group)
            if self.is_pooled and group == count - 1:
                name = f"{len(members):,} other features"
                described.append({"name": name, "features": len(members), "pooled": True})
                continue
            columns, own = profile.columns[members], values[:, group]
            directions[columns] = _cosines(scores[:, members], own)
            leader = members[profile.association[members].argmax()]
            is_region = places[columns[0]] >= 0
            # A cluster may hold features that move against each other, so one stands for it.
            deviations[:, group] = scores[:, members if is_region else [leader]].mean(axis=1)
            known = np.nan_to_num(deviations[:, group])
            at = int(np.argmax(known @ own))
            direction = _cosines(deviations[:, [group]], own)[0, at]
            name = self._name(leader, members, places[columns] if is_region else None)
            row = {"name": name, "features": len(members), "pooled": False}
            row |= {"direction": direction, "label": labels[at]}
            if is_region and profile.kind == "ordered":
                row |= {"start": places[columns].min(), "stop": places[columns].max() + 1}
            described.append(row)
        if shifted:
            described.append({"name": BASELINE, "features": len(shifted), "pooled": False})

        contributions = values[np.arange(len(changes)), :, chosen]
        headings = ["features", "importance", "direction", "label", "start", "stop", "pooled"]
        groups = pd.DataFrame(described, dtype=object).reindex(columns=["name", *headings])
        groups = groups.astype(dict.fromkeys(["direction", "start", "stop"], float))
        groups = groups.astype({"features": int, "pooled": bool})
        groups["importance"] = np.abs(contributions).mean(axis=0)
        groups["baseline"] = np.arange(len(groups)) == count
        groups.index = pd.Index(distinct_names(groups.pop("name").tolist()), name="group")
        # The pool is no finding, however large it is, so it comes last.
        order = np.lexsort((-groups["importance"], groups["pooled"]))
        groups, features = groups.iloc[order], pd.Index(self.names, name="feature")
        membership = np.full(len(features), -1)
        membership[profile.columns] = np.argsort(order)[self.codes]
        return {
            "groups": groups,
            "membership": pd.Series(membership, features, name="group"),
            "baseline_features": shifted,
            "group_contributions": pd.DataFrame(contributions[:, order], index, groups.index),
            "deviations": pd.DataFrame(deviations[:, order], index, groups.index),
            "directions": pd.DataFrame(directions, features, labels),
        }

    def _name(self, leader: int, members: Indices, places: Indices | None) -> str:
        columns = self.profile.columns
        if len(members) == 1:
            return str(self.names[columns[leader]])
        if places is None:
            return f"{self.names[columns[leader]]} and {len(members) - 1} correlated"
        first, last = self.names[columns[members[[places.argmin(), places.argmax()]]]]
        return f"{first} to {last}"


def _cosines(deviations: Floats, values: Floats) -> Floats:
    """Between the columns of two matrices. It is NaN where either is all missing or all zero."""
    deviations = np.nan_to_num(deviations)
    lengths = np.outer(np.linalg.norm(deviations, axis=0), np.linalg.norm(values, axis=0))
    return deviations.T @ values / np.where(lengths > 0, lengths, np.nan)


def mean_signals_of(profile: Profile, names: np.ndarray, parts: np.ndarray) -> pd.DataFrame | None:
    if profile.kind != "ordered":
        return None
    positions = evenly(np.arange(len(profile.block)), CURVE_POINTS)
    features = names[profile.block[positions]]
    index = pd.MultiIndex.from_arrays([positions, features], names=["position", "feature"])
    return pd.DataFrame(profile.curves.T.astype(float), index, parts[profile.curve_strata])


def coefficients_of(model: FittedModel) -> tuple[pd.DataFrame | None, str | None]:
    """A linear model's intercept and coefficients, and how the model differs from them."""
    try:
        linear = linear_model(model, int((COEFFICIENT_CELLS / len(model.pipelines)) ** 0.5))
    except NotLinearError:
        return None, None
    index = pd.MultiIndex.from_tuples([("(intercept)", "")], names=linear.coefficients.index.names)
    intercept = linear.intercept.to_frame().T.set_axis(index)
    return pd.concat([intercept, linear.coefficients]), linear.caveat
