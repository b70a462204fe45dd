"""What the search, the model and the analyses ask of a kind of target."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from numbers import Integral
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from scipy.special import betaincinv

from eca_core.global_state import ignoring_warnings
from eca_core.numerics import Floats, Indices
from eca_core.registry import Kind
from eca_core.tables import take_rows
from eca_core.targets.folds import DEFAULT_FOLDS, Fold, FoldPlan, given_folds, stratified_folds
from eca_core.targets.scorers import ROW_MEANS, Recorded, name_of, range_of

# An interval that is narrower than this share of the score's scale is a point, but for rounding.
NO_WIDTH = 1e-9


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
    task : {"classification", "regression"}
    learner : str
        The kind of plugin that ends a pipeline.
    scoring : str
        The name of the score.
    scorer : callable or None
        ``scorer(estimator, X, y)``, or None if `score` computes it, which is much quicker.
    pooled : bool
        Whether the score comes from the predictions of all folds together. Only a mean over rows
        is averaged over the folds, since any other score is biased on a fold that lacks a class.
    needs_model : bool
        Whether the scorer looks inside the model, and so can only be averaged over the folds.
        `check_scorer` finds this out.
    strata : ndarray of int
        A code for each row. Folds and samples keep the share of each code.
    outputs : int
        The number of columns of the predictions.
    exponents : ndarray
        The calibrations that `losses` tries.
    noise : float
        Divided by the square root of the rows, the difference in fitness that chance often gives.
    """

    task: ClassVar[str]
    learner: ClassVar[Kind]
    exponents: ClassVar[Floats]
    noise: ClassVar[float]
    # Whether errors are rare and large, so that the rows may show none by luck.
    _errs_in_steps: ClassVar[bool]
    scorer: Callable[..., float] | None
    strata: Indices
    outputs: int

    def __init__(self, y: np.ndarray, groups: Indices | None, scoring: Any) -> None:
        self.y, self.groups = y, groups
        self.scoring, self._named = name_of(scoring), isinstance(scoring, str)
        self.needs_model, self._range, self._given_scoring = False, range_of(scoring), scoring

    @property
    def pooled(self) -> bool:
        return not (self.needs_model or (self._named and self.scoring in ROW_MEANS))

    @abstractmethod
    def of(self, y: np.ndarray, groups: Indices | None) -> Self:
        """The same score for other labels, such as part of these."""

    def draw_folds(self, cv: Any, table: Any, plan: FoldPlan, seed: int) -> list[Fold]:
        """Shuffled folds if `cv` is None or a number, and otherwise the folds that it gives."""
        if cv is None or isinstance(cv, Integral):
            count = self._fold_count(None if cv is None else int(cv))
            folds = stratified_folds(count, self.strata, self.groups, plan, seed)
        else:
            folds = given_folds(cv, table, self.y, self.groups)
            count = min(len(folds), DEFAULT_FOLDS)
        self._warn_of_rare_labels(count)
        return folds

    def check_scorer(self, folds: Sequence[Fold], noun: str = "fold", table: Any = None) -> None:
        """Try the scorer on a constant guess, so that a mistake is found before the search."""
        rows = np.concatenate([validation for _, validation in folds])
        table = self.y[:, None] if table is None else table
        try:
            score = self._score_one(np.tile(self.constant_guess, (len(rows), 1)), rows, table)
        except Exception as error:
            if self._named:
                raise ValueError(
                    f"{self.scoring} cannot score the {noun}s. {self._advice(rows)} ({error})"
                ) from error
            self.needs_model = True
        else:
            if self._named and math.isnan(score):
                raise ValueError(
                    f"{self.scoring} is undefined on the {noun}s. {self._advice(rows)}"
                )

    def score(self, predictions: Floats, rows: Indices, table: Any = None) -> float:
        """The score of the predictions for these rows of `table`, or NaN if it is undefined."""
        return float(self.scores(predictions[None], rows, table)[0])

    def scores(self, predictions: Floats, rows: Indices, table: Any = None) -> Floats:
        """The `score` of each of several models' predictions."""
        if self.scorer is None:
            return self._own_scores(predictions, rows)
        return np.array([self._score_one(own, rows, table) for own in predictions])

    def score_folds(
        self, predictions: Sequence[Floats], folds: Sequence[Fold], table: Any = None
    ) -> float:
        """The cross-validated score, from each fold's predictions."""
        parts = [validation for _, validation in folds]
        if self.pooled:
            return self.score(np.vstack(predictions), np.concatenate(parts), table)
        return float(
            np.mean([self.score(*pair, table) for pair in zip(predictions, parts, strict=True)])
        )

    def is_fair_sample(self, rows: Indices) -> bool:
        """Whether a pooled score on these rows estimates that on all."""
        return len(rows) > 1

    def constant_score(self, rows: Indices, table: Any = None) -> float:
        """The best score of one answer for all these rows, or NaN if the scorer cannot tell."""
        scores = []
        for guess in self._constant_guesses():
            # A scorer of the user's may look inside the model, and fail in any way.
            with suppress(Exception):
                scores.append(self.score(np.tile(guess, (len(rows), 1)), rows, table))
        return max(filter(math.isfinite, scores), default=math.nan)

    def widened(
        self, score: float, bounds: Sequence[float], rows: Indices, confidence: float, table: Any
    ) -> tuple[float, float]:
        """The `bounds` from resampling these rows, widened for the mistakes that they may hide.

        Without any mistake every sample scores alike, but few rows still prove little: a share of
        new rows may fare otherwise. Those are taken to lie as far below a constant guess as the
        others lie above it.
        """
        (low, high), (least, most) = bounds, self._range
        lead = score - self.constant_score(rows, table)
        scale = abs(lead) if abs(lead) > NO_WIDTH * abs(score) else abs(score) or 1.0
        if self._errs_in_steps or high - low <= NO_WIDTH * scale:
            unseen = betaincinv(0.5, self._independent(rows) + 0.5, (1 + confidence) / 2)
            margin = 2 * float(unseen) * scale
            low, high = min(low, score - margin), max(high, score + (margin if lead <= 0 else 0))
        return max(min(low, score), least), min(max(high, score), most)

    def _independent(self, rows: Indices) -> float:
        """The number of rows, or of groups, that a score on these rows rests on."""
        return len(np.unique(rows if self.groups is None else self.groups[rows]))

    def _score_one(self, predictions: Floats, rows: Indices, table: Any) -> float:
        if self.scorer is None:
            return float(self._own_scores(predictions[None], rows)[0])
        X = rows[:, None] if self._named or table is None else take_rows(table, rows)
        with ignoring_warnings():
            return float(self.scorer(self._recorded(X, predictions), X, self.y[rows]))

    @property
    @abstractmethod
    def constant_guess(self) -> Floats:
        """The best prediction for a row of which nothing is known."""

    @abstractmethod
    def predict(self, model: Any, X: Any) -> Floats:
        """The predictions of a model that may have been fitted on part of the rows."""

    @abstractmethod
    def from_path(self, outputs: Floats, y: np.ndarray) -> Floats:
        """Several models' predictions, from `Learner.predict_path` with the labels `y`."""

    @abstractmethod
    def labels(self, predictions: Floats) -> np.ndarray:
        """The single best guess for each row."""

    @abstractmethod
    def losses(self, predictions: Floats, rows: Indices) -> tuple[Floats, float]:
        """A smooth loss over the rows, for each model and exponent; and the rows' weight."""

    @abstractmethod
    def fitness(self, scores: Floats, losses: Floats, refined: bool) -> Floats:
        """What a search maximises. If `refined`, the mean loss may tell equal scores apart."""

    @abstractmethod
    def calibrated(self, predictions: Floats, exponent: float) -> Floats:
        """The predictions under one of `exponents`."""

    @abstractmethod
    def resampled(
        self, predictions: Floats, rows: Indices, counts: Floats, refined: bool
    ) -> tuple[Floats, Floats]:
        """Judge calibrated models where each row has each set of `counts`; the first set is ones.

        Returns their fitness, which holds only without a `scorer`, and the further exponents that
        would calibrate them on those rows alone.
        """

    @abstractmethod
    def means(self, predictions: Floats, weights: Floats) -> Floats:
        """The mean of several models' calibrated predictions, for each set of `weights`."""

    @abstractmethod
    def fit_blend(self, blend: Blend, predictions: Floats, rows: Indices) -> Blend:
        """Complete a blend's calibration, from such `means` for rows that it has not seen."""

    @staticmethod
    @abstractmethod
    def blend(blend: Blend, members: Iterable[tuple[Any, Any]]) -> Floats:
        """The ensemble's predictions, from each member's model and input."""

    @abstractmethod
    def _constant_guesses(self) -> Iterable[Floats]:
        """The predictions of which one is the best constant, whatever the score."""

    @abstractmethod
    def _fold_count(self, wanted: int | None) -> int:
        """The number of folds, checked against the rows."""

    def _warn_of_rare_labels(self, folds: int) -> None:  # noqa: B027
        """Warn if some labels are too rare to be in each of so many folds."""

    @abstractmethod
    def _own_scores(self, predictions: Floats, rows: Indices) -> Floats:
        """`scores`, for a score that has no `scorer`."""

    @abstractmethod
    def _recorded(self, X: Any, predictions: Floats) -> Recorded:
        """A stand-in for the model that made these predictions."""

    @abstractmethod
    def _advice(self, rows: Indices) -> str:
        """What to do about a scorer that fails on these rows."""
