"""What the search, the model and the analyses ask of a kind of target."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from numbers import Integral
from typing import Any, ClassVar, Self, cast

import numpy as np
import pandas as pd
from scipy.special import betaincinv

from eca_core.global_state import ignoring_warnings
from eca_core.numerics import Floats, Indices
from eca_core.registry import Kind
from eca_core.tables import Table, TypedTable, take_rows, warn_of_suspect_data
from eca_core.targets.correction import Corrector
from eca_core.targets.folds import DEFAULT_FOLDS, Fold, FoldPlan, given_folds, stratified_folds
from eca_core.targets.output import Blend, Output
from eca_core.targets.scorers import ROW_MEANS, SMOOTH, Recorded, name_of, range_of, weighs_rows

# An interval that is narrower than this share of the score's scale is a point, but for rounding.
NO_WIDTH = 1e-9
# The loss, from 0 to 1, at which counted errors have a target's `noise`; and what is added to any.
USUAL_LOSS, LEAST_LOSS = 0.15, 0.01


class Target(ABC):
    """The labels of one table, with the score to maximise on them.

    Predictions are matrices with a row for each sample. Only the target knows what their columns
    mean.

    Attributes
    ----------
    name : str
        What users and files call this kind of target, as their "task".
    task : {"classification", "regression"}
        What a plugin must declare among its `targets`. Several kinds may share their plugins.
    learner : str
        The kind of plugin that ends a pipeline.
    noun : str
        What one label is, in a message.
    is_continuous : bool
        Whether the distance between two labels means something.
    precision : str
        The type in which predictions are stored.
    output_type, corrector_type : type
        Its kinds of `Output` and of `Corrector`.
    classes, class_codes : ndarray or None
        Any labels that a model must have seen in order to predict them, sorted; and each row's
        position among them.
    weights : ndarray or None
        How much each row counts, with a mean of 1; None if all count alike.
    positive : label or None
        Of two classes, the one that scores such as recall are about, if that is known.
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

    name: ClassVar[str]
    task: ClassVar[str]
    learner: ClassVar[Kind]
    noun: ClassVar[str]
    is_continuous: ClassVar[bool]
    precision: ClassVar[str]
    output_type: ClassVar[type[Output]]
    corrector_type: ClassVar[type[Corrector]]
    exponents: ClassVar[Floats]
    noise: ClassVar[float]
    # Whether errors are rare and large, so that the rows may show none by luck.
    _errs_in_steps: ClassVar[bool]
    # What a scorer is shown in place of the model.
    _recorded: ClassVar[type[Recorded]]
    scorer: Callable[..., float] | None
    strata: Indices
    outputs: int
    classes: Any = None
    class_codes: Indices | None = None
    weights: Floats | None = None

    def __init__(
        self,
        y: np.ndarray,
        groups: Indices | None = None,
        scoring: Any = None,
        positive: Any = None,
    ) -> None:
        self.y, self.groups, self.positive = y, groups, positive
        self.scoring, self._named = name_of(scoring), isinstance(scoring, str)
        self.needs_model, self._range, self._given_scoring = False, range_of(scoring), scoring

    @property
    def pooled(self) -> bool:
        return not (self.needs_model or (self._named and self.scoring in ROW_MEANS))

    @property
    def output(self) -> Output:
        """That of a model without a threshold."""
        return self.output_type(self.classes, self.positive)

    def of(self, y: np.ndarray, groups: Indices | None) -> Self:
        """The same score for other labels, such as part of these."""
        return type(self)(y, groups, self._given_scoring, self.positive)

    def for_blending(self) -> Self:
        """The target by which to weigh an ensemble's members: without a scorer, if one will do.

        Its loss is steadier than a ranking of the rows, and sees the members as they are blended.
        """
        if not (self._named and self.scoring in SMOOTH):
            return self
        return type(self)(self.y, self.groups, None, self.positive).weighted(self.weights)

    def weighted(self, weights: Floats | None) -> Self:
        """The same, with rows that count by these weights, which are above 0."""
        if weights is None or not np.ptp(weights):
            return self
        if callable(self._given_scoring) and not weighs_rows(self._given_scoring):
            raise ValueError(f"The scorer {self.scoring} needs the argument sample_weight.")
        target = self.of(self.y, self.groups)
        target.weights = weights / weights.mean()
        return target

    def weights_of(self, rows: Indices) -> Floats:
        return np.ones(len(rows)) if self.weights is None else self.weights[rows]

    def scored(self, model: Any, X: Any, rows: Indices) -> float:
        """What the `scorer` gives for a model on `X`, which holds these rows."""
        weights = {} if self.weights is None else {"sample_weight": self.weights[rows]}
        return float(cast(Callable[..., float], self.scorer)(model, X, self.y[rows], **weights))

    def labels(self, predictions: Floats) -> np.ndarray:
        """The single best guess for each row."""
        return self.output.labels(predictions)

    def absent(self, rows: Indices) -> list[Any]:
        """The classes that none of these rows has."""
        return []

    def class_sizes(self, by_group: bool = True) -> pd.Series:
        """For each class, the number of its groups or, failing those, of its rows."""
        return pd.Series(dtype=int)

    def warn_of_suspect_data(
        self,
        table: Table | TypedTable,
        groups: Any,
        always_use: Collection[str],
        first_step: Any,
        signal: Callable[[], Collection[int]] = tuple,
    ) -> list[str]:
        """Warn of what would make a score mislead, and name the columns that give `y` away."""
        return warn_of_suspect_data(
            table,
            self.y,
            groups,
            amounts=self.is_continuous,
            always_use=always_use,
            first_step=first_step,
            signal=signal,
        )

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

    @classmethod
    def can_stratify(cls, rows: int, folds: int) -> bool:
        """Whether so many rows are enough for `draw_folds` to stratify so many folds."""
        return True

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

    def score_at(self, threshold: Any, predictions: Floats, rows: Indices, table: Any) -> float:
        """The `score` of a model that answers by this `Output.threshold`."""
        return self.score(predictions, rows, table)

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

    def uncertainty(self, fitness: float, fold_scores: Sequence[float]) -> float:
        """The difference in fitness that chance often gives, between models that are this fit."""
        if self.scorer:
            # A user's score may be on any scale, which its spread over the folds shows.
            return float(np.std(fold_scores)) / math.sqrt(len(fold_scores))
        # Errors that are counted vary with the root of their number.
        size = (1 + LEAST_LOSS - fitness) / USUAL_LOSS if self._errs_in_steps else 1
        return self.noise * math.sqrt(size / len(self.y))

    def is_fair_sample(self, rows: Indices) -> bool:
        """Whether a pooled score on these rows estimates that on all."""
        return len(rows) > 1

    def constant_score(self, *parts: Indices, table: Any = None) -> float:
        """The best score of one answer for all rows, over folds that validate on these `parts`.

        It is NaN if the scorer cannot tell.
        """
        scores, folds = [], [(part[:0], part) for part in parts]
        for guess in self._constant_guesses():
            # A scorer of the user's may look inside the model, and fail in any way.
            with suppress(Exception):
                guesses = [np.tile(guess, (len(part), 1)) for part in parts]
                scores.append(self.score_folds(guesses, folds, table))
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
        lead = score - self.constant_score(rows, table=table)
        scale = abs(lead) if abs(lead) > NO_WIDTH * abs(score) else abs(score) or 1.0
        if self._errs_in_steps or high - low <= NO_WIDTH * scale:
            unseen = betaincinv(0.5, self.independent(rows) + 0.5, (1 + confidence) / 2)
            margin = 2 * float(unseen) * scale
            low, high = min(low, score - margin), max(high, score + (margin if lead <= 0 else 0))
        return max(min(low, score), least), min(max(high, score), most)

    def independent(self, rows: Indices) -> float:
        """The number of rows, or of groups, that a score on these rows rests on."""
        weights = self.weights_of(rows)
        units = len(np.unique(rows if self.groups is None else self.groups[rows]))
        return units * float(weights.mean() ** 2 / np.mean(weights**2))

    def _score_one(self, predictions: Floats, rows: Indices, table: Any) -> float:
        if self.scorer is None:
            return float(self._own_scores(predictions[None], rows)[0])
        X = rows[:, None] if self._named or table is None else take_rows(table, rows)
        with ignoring_warnings():
            return self.scored(self._recorded(X, predictions, self.output), X, rows)

    @staticmethod
    @abstractmethod
    def checked(y: Any, rows: int) -> np.ndarray:
        """The user's `y` as a vector, if it has a label of this kind for each of so many rows."""

    @staticmethod
    @abstractmethod
    def in_words(y: pd.Series) -> str:
        """What the user's labels are, such as "2 classes: ill (20), well (30)"."""

    @property
    @abstractmethod
    def design(self) -> Floats:
        """The labels as the columns of a linear model."""

    @property
    @abstractmethod
    def parts(self) -> Indices:
        """For each row, which of a few sorts of label it has; see `Output.part_names`."""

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
    def residuals(self, predictions: Floats, rows: Indices) -> Floats:
        """Errors in the shape of the calibrated predictions, whose squares sum to a smooth loss."""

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
    def _advice(self, rows: Indices) -> str:
        """What to do about a scorer that fails on these rows."""
