"""What `adapt` asks of a kind of target: how its predictions are corrected and judged."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from eca_core.numerics import Floats, Indices


@dataclass(frozen=True, eq=False)
class Corrector(ABC):
    """Corrects predictions by a slope and offsets, on a scale on which an ensemble is a mean.

    Values on that scale are called scores. The truth is the prediction that would be perfect.

    Attributes
    ----------
    classes : ndarray or None
    out_of_fold : DataFrame
        The "label" and the "prediction" of the model's training rows.
    method : str
        The correction, in words.
    assumption : str
        What unlabelled rows must share with the training rows, for their features to be matched.
    """

    method: ClassVar[str]
    assumption: ClassVar[str]

    classes: Any
    out_of_fold: pd.DataFrame

    @property
    def training_error(self) -> float:
        """The mean of the `errors` that the model made out of fold."""
        truth, answers = (self.truth(self.out_of_fold[name]) for name in ("label", "prediction"))
        return float(self.errors(answers, truth).mean())

    def absent(self, truth: Floats) -> list[Any]:
        """The classes that none of these rows has."""
        return []

    def weights(self, truth: Floats, weights: Floats) -> Floats:
        """The rows' weights, allowing for how the user may have picked them."""
        return weights

    def keys(self, labels: np.ndarray) -> np.ndarray | None:
        """Values that two rows seldom share unless they are of one specimen, if labels are such."""
        return None

    @abstractmethod
    def truth(self, labels: pd.Series) -> Floats:
        """For the user's labels, which are checked. None is missing."""

    @abstractmethod
    def scores(self, predictions: Floats) -> Floats:
        """The predictions on the scale that is corrected."""

    @abstractmethod
    def predictions(self, scores: Floats) -> Floats:
        """The inverse of `scores`."""

    @abstractmethod
    def fit(self, scores: Floats, truth: Floats, weights: Floats) -> tuple[float, Floats]:
        """A positive slope and the offsets. With few rows, they stay near to no correction."""

    @abstractmethod
    def loss(self, scores: Floats, truth: Floats, weights: Floats) -> float:
        """The negative log-likelihood of one row, on average and but for a constant."""

    @abstractmethod
    def errors(self, predictions: Floats, truth: Floats) -> Floats:
        """For each row, an error of which means can be added."""

    @abstractmethod
    def worsened(self, scores: Floats, truth: Floats, rows: Indices, error: float) -> Floats:
        """The scores, with this much more of the mean of `errors` in these rows."""
