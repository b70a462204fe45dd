"""Confidence intervals of the measures of held-out predictions."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import stats

from eca_core.analysis.statistics import corrected_margin, wilson_interval
from eca_core.numerics import Floats, Indices
from eca_core.targets.measures import UNDEFINED, Measure

# The weight of a plain share's variance against a measure's own, in units that contribute to that.
PRIOR_UNITS = 10


@dataclass(frozen=True)
class Design:
    """Which predictions depend on each other. Each array has a code from 0 for every prediction.

    Attributes
    ----------
    rows : ndarray of int
        The row that was predicted. Repeated folds predict a row several times.
    units : ndarray of int
        Its group or, without groups, the row. Units are taken to be independent.
    folds : ndarray of int
        The model that made the prediction.
    test_to_train : float
        The test rows per training row of those models.

    References
    ----------
    Efron (1982). The jackknife, the bootstrap and other resampling plans. SIAM.
    """

    rows: Indices
    units: Indices
    folds: Indices
    test_to_train: float

    @classmethod
    def of(cls, predictions: pd.DataFrame, test_to_train: float = 0.0) -> Self:
        """The design of a table with a column "row", and perhaps "group" and "fold"."""
        rows = predictions["row"]
        columns = rows, predictions.get("group", rows), predictions.get("fold", 0 * rows)
        codes, units, folds = (pd.factorize(column)[0] for column in columns)
        return cls(codes, units, folds, test_to_train)

    def table(self, measures: Mapping[str, Measure], confidence: float) -> pd.DataFrame:
        """A row for each measure, with its value and the bounds of its interval."""
        figures = [self._figures(measure, confidence) for measure in measures.values()]
        index = pd.Index(list(measures), name="metric")
        return pd.DataFrame(figures, index, ["value", "low", "high"], float)

    def paired(self, difference: Measure, confidence: float) -> Sequence[float]:
        """The value and the bounds of a difference between two models of the same folds.

        The variance of one fold's difference is the larger of what the units and the folds show,
        and Nadeau and Bengio's correction is applied to that. The folds alone are so few that
        Student's factor for them would hide most true gains.
        """
        if difference is UNDEFINED:
            return (math.nan,) * 3
        sums = np.bincount(self.folds, difference.influence)
        folds, repeats = len(sums), len(self.rows) / (self.rows.max() + 1)
        by_unit = folds / repeats * _sum_of_squares(difference.influence, self.units)
        variance = max(by_unit, np.var(folds * sums, ddof=1) if folds > 1 else 0)
        error = math.sqrt((1 / folds + self.test_to_train) * variance)
        margin = _student(self.units.max() + 1, confidence) * error
        return difference.value, difference.value - margin, difference.value + margin

    def trials(self, share: Measure, confidence: float) -> float:
        """The number of independent trials whose share of hits would be as certain.

        Without groups, this is the number of rows that count in a plain share. Replicates count
        less the more they agree. If there is no error to tell that by, each group counts once.

        References
        ----------
        Korn and Graubard (1998). Confidence intervals for proportions with small expected number
        of positive counts estimated from survey data. Survey Methodology 24.
        """
        assert share.weights is not None
        most, fewest = (1 / _sum_of_squares(share.weights, by) for by in (self.rows, self.units))
        by_row, by_unit = (_sum_of_squares(share.influence, by) for by in (self.rows, self.units))
        is_grouped = self.units.max() < self.rows.max()
        count = len(np.unique(self.units[share.weights > 0]))
        if by_row * most < 1e-12 or (is_grouped and count < 2):
            return fewest
        spread = share.value * (1 - share.value)
        # A variance that rests on a few mistakes may be small by luck, so it is moved towards that
        # of a plain share of the same rows.
        squares = np.bincount(self.units, share.influence**2)
        trust = 1 / (1 + PRIOR_UNITS * (squares @ squares) / squares.sum() ** 2)
        trials = spread / max(by_row, trust * by_row + (1 - trust) * spread / most)
        if not is_grouped:
            return trials
        widening = (_student(count, confidence) / stats.norm.ppf((1 + confidence) / 2)) ** 2
        design_effect = max(1, widening * by_unit / by_row)
        return max(trials / design_effect, min(trials, fewest, spread / max(by_unit, 1e-300)))

    def _figures(self, measure: Measure, confidence: float) -> Sequence[float]:
        value, count = measure.value, self.units.max() + 1
        if measure is UNDEFINED:
            return value, value, value
        margin = self._margin_between_folds(measure, confidence)
        if measure.weights is not None:
            low, high = wilson_interval(value, self.trials(measure, confidence), confidence)
            return value, max(0, min(low, value - margin)), min(1, max(high, value + margin))
        if count < 2:
            return float(measure.shown(np.array(value))), math.nan, math.nan
        error = math.sqrt(_sum_of_squares(measure.influence, self.units))
        margin = max(margin, _student(count, confidence) * error)
        shown, *bounds = measure.shown(value + margin * np.array([0, -1, 1]))
        if measure.unlucky is not None:
            bounds += self._figures(measure.unlucky, confidence)[1:]
        low, high = np.nanmin(bounds), np.nanmax(bounds)
        return (shown, low, high) if low < high else (shown, math.nan, math.nan)

    def _margin_between_folds(self, measure: Measure, confidence: float) -> float:
        """The rows' own variance misses that every fold's model would change with the table."""
        sums = np.bincount(self.folds, measure.influence)
        if len(sums) < 2:
            return 0.0
        return corrected_margin(len(sums) * sums, self.test_to_train, confidence)


def within(rows: pd.DataFrame) -> pd.DataFrame:
    """The predictions of one site. A group that is the whole site ties none of them together."""
    is_one_group = "group" in rows and rows["group"].nunique() == 1 and rows["label"].nunique() > 1
    return rows.drop(columns="group") if is_one_group else rows


def check_confidence(confidence: Any) -> None:
    if not (isinstance(confidence, float) and 0 < confidence < 1):
        raise ValueError(f"confidence must be a share, such as 0.95, not {confidence!r}.")


def _sum_of_squares(values: Floats, codes: Indices) -> float:
    return float(np.sum(np.bincount(codes, values) ** 2))


def _student(count: int, confidence: float) -> float:
    """The factor from a root of summed squares over `count` units to the margin of an interval."""
    return float(stats.t.ppf((1 + confidence) / 2, count - 1)) * math.sqrt(count / (count - 1))
