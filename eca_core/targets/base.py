"""What the search, the model and the analyses ask of a kind of target."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np

from eca_core.numerics import Floats, Indices
from eca_core.registry import Kind
from eca_core.targets.folds import Fold, FoldPlan

Loss = Callable[[Floats], tuple[float, Floats]]


class Blend(NamedTuple):
    """How members' predictions are combined. The defaults leave a single member's unchanged.

    `exponents` calibrate each member, `floor` is added to its probabilities, and `exponent`
    calibrates their weighted mean.
    """

    weights: Sequence[float] = (1.0,)
    exponents: Sequence[float] = (1.0,)
    floor: float = 0.0
    exponent: float = 1.0


class Target(ABC):
    """The labels of one table, with the score to maximise on them.

    Predictions are matrices with a row for each sample. Only the target knows what their columns
    mean.

    Attributes
    ----------
    learner : str
        The kind of plugin that ends a pipeline.
    scoring : str
        The name of the score.
    scorer : callable or None
        ``scorer(estimator, X, y)``, or None if `score` computes it, which is much quicker.
    strata : ndarray of int
        A code for each row. Folds and samples keep the share of each code.
    outputs : int
        The number of columns of the predictions.
    exponents : ndarray
        The calibrations that `losses` tries.
    """

    learner: ClassVar[Kind]
    exponents: ClassVar[Floats]
    scoring: str
    scorer: Callable[..., float] | None
    strata: Indices
    outputs: int

    def __init__(self, y: np.ndarray, groups: Indices | None) -> None:
        self.y, self.groups = y, groups

    @abstractmethod
    def draw_folds(self, cv: Any, table: Any, plan: FoldPlan, seed: int) -> list[Fold]:
        """Shuffled folds if `cv` is None or a number, and otherwise the folds that it gives."""

    @abstractmethod
    def check_scorer(self, folds: Sequence[Fold], noun: str = "fold") -> None:
        """Raise ValueError now if the score cannot be computed on these folds."""

    @abstractmethod
    def predict(self, model: Any, X: Any) -> Floats:
        """The predictions of a model that may have been fitted on part of the rows."""

    @abstractmethod
    def labels(self, predictions: Floats) -> np.ndarray:
        """The single best guess for each row."""

    @abstractmethod
    def score(self, predictions: Floats, rows: Indices, table: Any = None) -> float:
        """The score of the predictions for these rows of `table`."""

    @abstractmethod
    def losses(self, predictions: Floats, rows: Indices) -> tuple[Floats, float]:
        """A smooth loss at each of `exponents`, summed over the rows, and their total weight."""

    @abstractmethod
    def fitness(self, score: float, loss: float) -> float:
        """A measure that tells candidates apart more finely than the score, if there is one."""

    @abstractmethod
    def calibrated(self, predictions: Floats, exponent: float) -> Floats:
        """The predictions under one of `exponents`."""

    @abstractmethod
    def stacking_loss(self, predictions: Floats, rows: Indices) -> Loss:
        """A function from members' weights to the summed loss of their blend, and its gradient."""

    @abstractmethod
    def mean(self, predictions: Iterable[Floats], weights: Iterable[float]) -> Floats:
        """The weighted mean of calibrated predictions."""

    @abstractmethod
    def fit_blend(self, blend: Blend, predictions: Sequence[Floats], rows: Indices) -> Blend:
        """Complete a blend's calibration from its members' out-of-fold predictions."""

    @staticmethod
    @abstractmethod
    def blend(blend: Blend, members: Iterable[tuple[Any, Any]]) -> Floats:
        """The ensemble's predictions, from each member's model and input."""
