"""The steps of a pipeline that are not plugins."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from eca_core.model.features import split_at_features
from eca_core.model.naming import Step, encoded_names, names_at
from eca_core.model.ranking import RANKINGS
from eca_core.model.transfer import Transfer
from eca_core.numerics import Floats, Indices, shared
from eca_core.registry.member import unset_seeds
from eca_core.tables import Encoding
from eca_core.tracing import as_floats

# A spread below this share of a column's magnitude is rounding error, and is not magnified.
ROUNDING = 1e-12
# Columns are screened in blocks of this many cells, which bounds the memory.
SCREEN_CELLS = 2**18


class SelectFeatures(Step):
    """Keeps some columns of a typed matrix, then imputes and encodes those.

    Parameters
    ----------
    columns : sequence of int, optional
        The positions to keep. Without these or a `ranking`, all are kept.
    ranking : {"anova", "stepwise", "stagewise", "relief"}, optional
        Also keep the `size` best other columns by this score on the training rows.
    size : int, optional
        See `ranking`.
    categorical : tuple of int, default=()
        The positions that hold codes of categories.
    task : {"classification", "regression"}, default="classification"
        Whether the labels are classes or amounts.

    Attributes
    ----------
    columns_ : ndarray of int
        The positions kept, ascending.
    """

    def __init__(
        self,
        columns: Sequence[int] | Indices | None = None,
        ranking: str | None = None,
        size: int | None = None,
        categorical: tuple[int, ...] = (),
        task: str = "classification",
    ) -> None:
        self.columns = columns
        self.ranking = ranking
        self.size = size
        self.categorical = categorical
        self.task = task

    def fit(self, X: Floats, y: ArrayLike | None = None) -> Self:
        X = np.asarray(X)
        self.columns_ = self._choose(X, y)
        kept = np.flatnonzero(np.isin(self.columns_, self.categorical)) if self.categorical else ()
        self.encoding_ = Encoding.learn(self._selected(X), tuple(map(int, kept)), y)
        return self

    def fit_transform(self, X: Floats, y: ArrayLike | None = None) -> Floats:
        return self.fit(X, y).encoding_.of_training_rows(self._selected(np.asarray(X)), y)

    def transform(self, X: Floats) -> Floats:
        return self.encoding_(self._selected(as_floats(X)))

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        return encoded_names(self.encoding_, names_at(self.columns_, input_features))

    def _choose(self, X: Floats, y: ArrayLike | None) -> Indices:
        if self.ranking is None:
            every = np.arange(X.shape[1])
            return every if self.columns is None else every[np.asarray(self.columns)]
        order = best_first(X, np.asarray(y), tuple(self.categorical), self.ranking, self.task)
        given = np.array(() if self.columns is None else self.columns, np.intp)
        others = order[~np.isin(order, given)] if len(given) else order
        return np.sort(np.append(given, others[: self.size]))

    def _selected(self, X: Floats) -> Floats:
        return X if len(self.columns_) == X.shape[1] else X.take(self.columns_, axis=1)


@shared
def best_first(
    X: Floats, y: np.ndarray, categorical: tuple[int, ...], ranking: str, task: str
) -> Indices:
    """The columns in order of merit; a category counts as the best of its encodings."""
    return np.argsort(-_merit(X, coded_labels(y, task), categorical, ranking), kind="stable")


def coded_labels(y: np.ndarray, task: str) -> np.ndarray:
    """The labels as the rankings take them."""
    return y.astype(float) if task == "regression" else np.unique(y, return_inverse=True)[1]


def _merit(X: Floats, labels: np.ndarray, categorical: tuple[int, ...], ranking: str) -> Floats:
    if not categorical and not np.isnan(X).any():
        return RANKINGS[ranking](X, labels)
    encoding, merit = Encoding.learn(X, categorical, labels), np.full(X.shape[1], -np.inf)
    encoded = encoding.of_training_rows(X, labels)
    np.maximum.at(merit, encoding.source, RANKINGS[ranking](encoded, labels))
    return merit


class Screen(Step):
    """Narrows a very wide typed matrix to the columns that are most related to the labels.

    The output has the `kept` columns first, and then the `size` best others by ANOVA.

    Parameters
    ----------
    size : int
    kept : tuple of int, default=()
        The positions that pass unscreened.
    task : str
        As in `SelectFeatures`.

    Attributes
    ----------
    columns_ : ndarray of int
        The input column of each output column.

    References
    ----------
    Fan and Lv (2008). Sure independence screening for ultrahigh dimensional feature space. Journal
    of the Royal Statistical Society B 70(5).
    """

    def __init__(self, size: int, kept: tuple[int, ...] = (), task: str = "classification") -> None:
        self.size = size
        self.kept = kept
        self.task = task

    def fit(self, X: Floats, y: ArrayLike) -> Self:
        X, labels = np.asarray(X), coded_labels(np.asarray(y), self.task)
        blocks = np.array_split(X, min(1 + X.size // SCREEN_CELLS, X.shape[1]), axis=1)
        merit = np.concatenate([_merit(block, labels, (), "anova") for block in blocks])
        order, kept = np.argsort(-merit, kind="stable"), np.array(self.kept, np.intp)
        self.columns_ = np.append(kept, np.sort(order[~np.isin(order, kept)][: self.size]))
        return self

    def transform(self, X: Floats) -> Floats:
        return as_floats(X).take(self.columns_, axis=1)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        return names_at(self.columns_, input_features)


class Rescale(Step):
    """Brings an embedding into [0, 1] on the training rows.

    Parameters
    ----------
    mode : {"columns", "whole"}, default="columns"
        Stretch each column over the whole interval, or all by one factor, which keeps the shape.
    """

    def __init__(self, mode: str = "columns") -> None:
        self.mode = mode

    def fit(self, X: Floats, y: ArrayLike | None = None) -> Self:
        X = np.asarray(X)
        self.low_, high = X.min(axis=0), X.max(axis=0)
        spread = high - self.low_
        noise = ROUNDING * np.maximum(np.abs(high), spread.max())
        if self.mode == "whole":
            spread = np.full_like(spread, spread.max())
        self.spread_ = np.where(spread > noise, spread, spread.max() or 1.0)
        return self

    def transform(self, X: Floats) -> Floats:
        return (as_floats(X) - self.low_) / self.spread_

    def inverse_transform(self, X: Floats) -> Floats:
        return as_floats(X) * self.spread_ + self.low_

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        return names_at(range(len(self.low_)), input_features)


def feature_names(head: Pipeline) -> np.ndarray:
    """The names of what the steps before the feature selection give."""
    try:
        names = head.get_feature_names_out()
    except (AttributeError, ValueError):
        # Not every first step can name its output.
        names = head[-1].get_feature_names_out()
    return np.array([*map(str, names)], dtype=object)


def features_read(pipeline: Pipeline) -> np.ndarray:
    """The names of the features on which a fitted pipeline's predictions depend."""
    steps, (head, tail) = pipeline.named_steps, split_at_features(pipeline)
    names = feature_names(head)
    if isinstance(tail[0], Transfer):
        return names[tail[0].columns_]
    if "arrange" in steps:
        return names
    kept = steps["features"].columns_
    return names[np.sort(steps["screen"].columns_[kept]) if "screen" in steps else kept]


def seeded(step: Any, seed: int) -> Any:
    """An unfitted copy of the user's step, in which each `random_state` that was None is `seed`."""
    return clone(step).set_params(**dict.fromkeys(unset_seeds(step), seed))
