"""What predicted amounts mean, and how they are judged."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from eca_core.numerics import Floats, Indices
from eca_core.tables import check_amounts
from eca_core.targets.amounts.metrics import NAMES, amount_measures
from eca_core.targets.measures import Measure
from eca_core.targets.output import SCALES, Blend, Explained, Output

RMSE = "neg_root_mean_squared_error"
SCORERS = {"r2": ("r2", 1), RMSE: ("rmse", -1)}
PARTS = np.array(["low amounts", "middle amounts", "high amounts"])
MOST_ERRORS = 8


def by_rank(amounts: Floats, count: int) -> Indices:
    """For each amount, which of `count` equally large parts it lies in."""
    return np.argsort(np.argsort(amounts, kind="stable")) * count // len(amounts)


def bounded(amounts: Any, sign: int) -> Any:
    """The amounts, which may be traced, with 0 for those against the `sign`, if that is 1 or -1."""
    return np.where(amounts * float(sign) < 0, 0.0, amounts) if sign else amounts


def blended(blend: Blend, members: Sequence[Any]) -> Any:
    """The ensemble's amounts from those of its members, which may be traced."""
    amounts, weights = np.column_stack(members), np.divide(blend.weights, sum(blend.weights))
    if blend.reach and len(weights) > 1:
        # One far value in a skewed column can throw a linear member anywhere, and a mean with it.
        pairs = zip(members, weights.tolist(), strict=True)
        below = sum(np.where(own[:, None] < amounts, weight, 0.0) for own, weight in pairs)
        median = np.where(below <= 0.5, amounts, -np.inf).max(axis=1, keepdims=True)
        amounts = np.minimum(np.maximum(amounts, median - blend.reach), median + blend.reach)
    mean = amounts @ weights
    return bounded(mean * blend.slope + blend.offsets[0] if blend.offsets else mean, blend.sign)


class AmountOutput(Output):
    """One column, with the amount."""

    metric_names = NAMES
    unbounded_metrics = "rmse", "bias", "rpd"
    scorers_as_metrics = SCORERS
    view = "amounts"
    error_plot = "plot_predictions"

    def labels(self, predictions: Floats) -> np.ndarray:
        return predictions[:, 0]

    def exported(self, blend: Blend, members: Sequence[Any]) -> tuple[dict, dict[str, Any]]:
        return {"amount": blended(blend, members)}, {}

    def explained(self, label: Any, scale: str) -> Explained:
        if label is not None or scale != SCALES[0]:
            raise ValueError("A regressor's amount is explained as it is. Give no label or scale.")
        return Explained(pd.Index(["amount"]), np.asarray)

    def parts(self, predictions: Floats) -> Indices:
        return by_rank(predictions[:, 0], len(PARTS))

    @property
    def part_names(self) -> np.ndarray:
        return PARTS

    def held_out(
        self, y: Any, labels: np.ndarray, predictions: Floats
    ) -> tuple[pd.DataFrame, pd.DataFrame, list[str]]:
        # One amount throughout, as of a reference sample, cannot train a model but can test one.
        is_constant = labels.dtype.kind in "iuf" and np.isfinite(labels[0]) and not np.ptp(labels)
        measured = labels.astype(float) if is_constant else check_amounts(y, len(labels))
        rows = pd.DataFrame({"label": measured, "prediction": self.labels(predictions)})
        return rows, self.probabilities(predictions), []

    def joined(self, rows: pd.DataFrame, probabilities: pd.DataFrame, by: list[Any]) -> np.ndarray:
        return rows.groupby(by)["prediction"].mean().to_numpy()

    def measures(self, rows: pd.DataFrame, probabilities: Any = None) -> dict[str, Measure]:
        return amount_measures(*(rows[name].to_numpy(float) for name in ("label", "prediction")))

    def guess(
        self, rows: pd.DataFrame, scoring: str | None, lows: pd.Series
    ) -> tuple[str, float, bool]:
        """R² compares the two errors row by row, which is sharper than the RMSE's interval."""
        return "rmse", rows["label"].std(ddof=0), lows["r2"] > 0

    def judges_better(self, rows: pd.DataFrame, scoring: str) -> bool:
        return scoring == RMSE

    def errors(self, rows: pd.DataFrame) -> dict[str, Any]:
        first, measures = rows.drop_duplicates("row"), self.measures(rows)
        worst = (first["prediction"] - first["label"]).abs().nlargest(MOST_ERRORS).index
        return {
            "metrics": {name: float(m.shown(np.array(m.value))) for name, m in measures.items()},
            "worst": first.loc[worst].to_dict("records"),
        }
