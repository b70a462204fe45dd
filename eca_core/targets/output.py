"""What the estimator, the export and the analyses ask about a fitted model's predictions."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd

from eca_core.numerics import Floats, Indices
from eca_core.targets.measures import Measure
from eca_core.targets.naming import amount

SCALES = "log_odds", "probability"


class Blend(NamedTuple):
    """How members' predictions are combined. The defaults leave a single member's unchanged.

    `exponents` calibrate each member, `floor` is added to its probabilities, and `exponent`
    calibrates their weighted mean. With a `sign` of 1 or -1, a mean of the other sign becomes 0.
    With a `reach`, no member's amount counts as further than that from their weighted median.
    An adapted model first corrects the mean, or its logarithms, by a `slope` and `offsets`.
    """

    weights: Sequence[float] = (1.0,)
    exponents: Sequence[float] = (1.0,)
    floor: float = 0.0
    exponent: float = 1.0
    sign: int = 0
    reach: float | None = None
    slope: float = 1.0
    offsets: Sequence[float] = ()


class Explained(NamedTuple):
    """What an explanation divides: the columns of ``values(predictions)``, with their `names`.

    The `scale` is None if the prediction is explained as it is.
    """

    names: pd.Index
    values: Callable[[Floats], Floats]
    scale: str | None = None


@dataclass(frozen=True, eq=False)
class Output(ABC):
    """What a model's predictions mean, and how they are judged. It needs no training labels.

    Held-out predictions are two tables, as in an `Evaluation`: the `rows`, with a "label" and a
    "prediction", and their `probabilities`.

    Attributes
    ----------
    classes : ndarray or None
        The label of each column of the predictions, if those are probabilities.
    positive : label or None
        Of two classes, the one to detect.
    threshold : float, ndarray or None
        The least probability for which that class is predicted. Rows that were predicted by
        different models each have their own.
    metric_names : mapping
        Each metric in words.
    unbounded_metrics : tuple of str
        Those that may have any size, and so are shown with significant digits.
    scorers_as_metrics : mapping
        The scorers that are a metric too, each with that metric and its sign.
    view : str
        Names the report's wording and plots, in ``analysis/report/templates/targets``.
    error_plot : str
        The function in `analysis.plots` that shows where the predictions are wrong.
    """

    metric_names: ClassVar[Mapping[str, str]]
    unbounded_metrics: ClassVar[tuple[str, ...]] = ()
    scorers_as_metrics: ClassVar[Mapping[str, tuple[str, int]]]
    view: ClassVar[str]
    error_plot: ClassVar[str]

    classes: Any = None
    positive: Any = None
    threshold: Any = None

    @property
    def is_by_class(self) -> bool:
        """Whether there are two classes of which neither is positive."""
        return False

    @property
    def positive_in_words(self) -> str:
        """Which class the metrics are about, if that needs saying."""
        return ""

    def metric_name(self, metric: str) -> str:
        return self.metric_names[metric]

    def metric_value(self, metric: str, value: float) -> str:
        if math.isnan(value):
            return "undefined"
        return amount(value) if metric in self.unbounded_metrics else f"{value:z.3f}"

    def metric_text(self, metric: str, *figures: float) -> str:
        """A metric's value, with the low and the high end of its interval if it has one."""
        value, low, high = (self.metric_value(metric, figure) for figure in figures)
        return value if math.isnan(figures[1]) else f"{value} ({low} to {high})"

    def probabilities(self, predictions: Floats) -> pd.DataFrame:
        """The predictions with a column for each class, of which there may be none."""
        return pd.DataFrame(index=range(len(predictions)))

    def measures_by_class(
        self, rows: pd.DataFrame, probabilities: pd.DataFrame
    ) -> dict[Any, dict[str, Measure]]:
        """The measures of each class against the rest."""
        return {}

    @abstractmethod
    def labels(self, predictions: Floats) -> np.ndarray:
        """What `predict` answers for each row."""

    @abstractmethod
    def exported(self, blend: Blend, members: Sequence[Any]) -> tuple[dict, dict[str, Any]]:
        """An ONNX file's outputs and metadata, from its members' traced predictions.

        The last output is the predictions themselves.
        """

    @abstractmethod
    def explained(self, label: Any, scale: str) -> Explained:
        """What `explain` divides, given these arguments of the user's."""

    @abstractmethod
    def parts(self, predictions: Floats) -> Indices:
        """`Target.parts`, for rows of which only the predictions are known."""

    @property
    @abstractmethod
    def part_names(self) -> np.ndarray:
        """What each of the `parts` is called."""

    @abstractmethod
    def held_out(
        self, y: Any, labels: np.ndarray, predictions: Floats
    ) -> tuple[pd.DataFrame, pd.DataFrame, list[str]]:
        """The rows, the probabilities and any warnings, for the user's `y` with these `labels`."""

    @abstractmethod
    def joined(self, rows: pd.DataFrame, probabilities: pd.DataFrame, by: list[Any]) -> np.ndarray:
        """One prediction for each set of replicates, which agree in the columns `by`."""

    @abstractmethod
    def measures(self, rows: pd.DataFrame, probabilities: pd.DataFrame) -> dict[str, Measure]:
        """The metrics of held-out predictions, the chief one first."""

    @abstractmethod
    def guess(
        self, rows: pd.DataFrame, scoring: str | None, lows: pd.Series
    ) -> tuple[str, float, bool]:
        """A metric, its value for a constant guess, and whether the model clearly beats that.

        `lows` has the low end of each metric's interval.
        """

    @abstractmethod
    def judges_better(self, rows: pd.DataFrame, scoring: str) -> bool:
        """Whether `guess` tells more than a comparison by the user's own score would."""

    @abstractmethod
    def errors(self, rows: pd.DataFrame) -> dict[str, Any]:
        """The figures and tables about wrong predictions that the `view` shows."""
