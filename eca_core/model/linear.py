"""The coefficients of a model that is linear throughout, in the units of the user's columns."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit, logit
from sklearn import config_context
from sklearn.pipeline import Pipeline

from eca_core.global_state import ignoring_warnings
from eca_core.model.features import positions_of, steps_reading
from eca_core.model.filling import FillSignal
from eca_core.model.fitted import FittedModel
from eca_core.model.steps import features_read
from eca_core.numerics import Floats, Indices
from eca_core.targets import Blend

# The bundled classifiers damp extreme log-odds s to `SOFTENING * arcsinh(s / SOFTENING)`.
SOFTENING = 4.0
# Each coefficient costs one prediction, so the time grows with the square of this.
MOST_FEATURES = 20_000
BLOCK_CELLS = 2**20
# In standard deviations: the step that measures a slope, and the distances that check linearity.
STEP, DISTANCES = 0.01, np.geomspace(1e-3, 10, 9)
TOLERANCE = 1e-6
# An outside classifier may compute the first probability as one minus another, and lose its digits.
LEAST_PROBABILITY = 1e-8

Scores = Callable[[Floats], Floats]


class NotLinearError(ValueError):
    """The model has no table of coefficients; the message says why."""


class LinearModel(NamedTuple):
    """A model's amounts or log-odds, as `intercept` plus each term times its coefficient.

    Attributes
    ----------
    coefficients : DataFrame
        A row for each term, indexed by "feature" and "level". The level is "" for a number. For a
        category it is the category, and the term is 1 where the cell holds that. For a number that
        had gaps at `fit`, the level "(missing)" is the term that an empty cell has instead.
        A regression has the column "coefficient". Two classes have one column, the log-odds of the
        positive label. More classes have one each, of which the probabilities are the softmax.
    intercept : Series
        One for each of those columns. It holds any threshold, so that a sum from 0 is positive.
    caveat : str or None
        How the model's own output differs from the table's, or None if it does not.
    is_approximate : bool
        Whether the table may give another label than the model.
    """

    coefficients: pd.DataFrame
    intercept: pd.Series
    caveat: str | None
    is_approximate: bool


def linear_model(model: FittedModel, most_features: int = MOST_FEATURES) -> LinearModel:
    """The coefficients of a fitted model.

    Linearity is found from the members' predictions, so it needs no declaration by a plugin.

    Raises
    ------
    NotLinearError
        If any member is not linear in the columns, or the model reads more than `most_features`.
    """
    if model.recipe["first_step"] is not None:
        raise NotLinearError("The model has a first_step, so it has no coefficients by column.")
    if (count := len(model.selected_features)) > most_features:
        raise NotLinearError(
            f"The model reads {count:,} features, and coefficients are computed for at most "
            f"{most_features:,}. Fit it with max_features."
        )
    terms, classes = _Terms(model), model.classes
    with config_context(transform_output="default"), ignoring_warnings(), np.errstate(all="ignore"):
        scores = []
        for pipeline, words in zip(model.pipelines, model.members["pipeline"], strict=True):
            if (
                found := _linear_scores(steps_reading(pipeline, terms.read), terms, classes)
            ) is None:
                raise NotLinearError(
                    f"The model is not linear, because this member is not: {words}."
                )
            scores.append(found)
        tables = [terms.measure(own, p) for own, p in zip(scores, model.pipelines, strict=True)]
    blend, is_damped = model.ensemble.blend, False
    if classes is None:
        table, outputs = blend.slope * np.average(tables, 0, blend.weights), ["coefficient"]
        table[0] += blend.offsets or 0
    else:
        weights = np.multiply(blend.weights, blend.exponents) * blend.exponent * blend.slope
        table, outputs = np.tensordot(weights, tables, 1), list(classes)
        offsets = np.zeros(len(classes)) + (blend.offsets or 0)
        table[0] += offsets
        if len(classes) == 2:
            positive = model.positive_label
            at = 1 if positive is None else outputs.index(positive)
            table, outputs = table[:, [at]] - table[:, [1 - at]], [outputs[at]]
        else:
            table -= table.mean(axis=1, keepdims=True)
        is_damped = blend.floor > 0 or any(own.func is _undamped for own in scores)
        if len(classes) == 2 and (model.threshold is not None or blend.offsets):
            offset, edge = offsets[at] - offsets[1 - at], logit(model.threshold or 0.5)
            uncorrected = expit((edge - offset) / blend.slope)
            table[0] -= offset + blend.slope * _log_odds_at(uncorrected, blend, scores)
    # Of more than two classes, offsets may reorder those that damping has brought closer.
    is_exact = len(scores) == 1 and not (blend.offsets and len(outputs) > 1)
    return LinearModel(
        pd.DataFrame(table[1:], terms.index(), outputs),
        pd.Series(table[0], outputs, name="intercept"),
        _caveat(model, is_damped, is_exact),
        is_damped and not is_exact,
    )


def _log_odds_at(probability: float, blend: Blend, members: "list[partial[Floats]]") -> float:
    """The table's sum where the model gives this probability. A lone member's damping is undone."""
    if len(members) > 1:
        return float(logit(probability))
    own = expit(logit(probability) / blend.exponent) * (1 + blend.floor) - blend.floor / 2
    log_odds = logit(np.clip(own, 0, 1)) / blend.exponents[0]
    if members[0].func is _undamped:
        log_odds = SOFTENING * np.sinh(log_odds / SOFTENING)
    return float(log_odds * blend.exponents[0] * blend.exponent)


def _caveat(model: FittedModel, is_damped: bool, is_exact: bool) -> str | None:
    sign = model.ensemble.blend.sign
    sentences = {
        f"Where the sum is {'below' if sign > 0 else 'above'} 0, the model predicts 0.": sign,
        "For a row on which its members disagree by far, the model draws them towards their "
        "median, and so differs from the sum.": model.ensemble.blend.reach
        and len(model.pipelines) > 1,
        "The intercept holds the threshold: a sum of 0 or more gives the positive label.": (
            model.threshold is not None
        ),
        "The model damps extreme log-odds, so its probabilities are more cautious than those of "
        "the coefficients. The label is the same.": is_damped and is_exact,
        "The model damps each member's extreme log-odds before it adds them, so the coefficients "
        "only approximate it. With ensemble_size=1, they give its labels.": is_damped
        and not is_exact,
    }
    return " ".join(filter(sentences.get, sentences)) or None


class _Terms:
    """The terms of a model, each as one changed cell of a row of the features that it reads."""

    def __init__(self, model: FittedModel) -> None:
        types, profile = model.columns, model.profile
        self.read = positions_of(model.selected_features, types.names_)
        self.names, self.has_scale = [types.names_[at] for at in self.read], profile is not None
        self.origin, self.spread = np.zeros(len(self.read)), np.ones(len(self.read))
        if profile is not None:
            self.origin[:] = profile.reference
            self.spread[:] = np.where(profile.spread > 0, profile.spread, 1)
        known = dict(zip(types.categorical_, types.categories_, strict=True))
        self.categories = {at: known[own] for at, own in enumerate(self.read) if own in known}
        self.origin[list(self.categories)] = np.nan
        shares = None if types.missing_shares_ is None else types.missing_shares_[self.read]
        if shares is not None and isinstance(types, FillSignal):
            # A gap in a signal is filled, and then has its column's coefficient.
            shares = shares * ~np.isin(self.read, types.signal.columns)
        terms: list[tuple[int, str, float]] = []
        for column in range(len(self.read)):
            if column in self.categories:
                terms += [(column, name, code) for code, name in enumerate(self.categories[column])]
                continue
            terms.append((column, "", self.origin[column] + STEP * self.spread[column]))
            if shares is not None and shares[column] > 0:
                terms.append((column, "(missing)", np.nan))
        self.columns, self.cells = (np.array([term[at] for term in terms]) for at in (0, 2))
        self.levels = [term[1] for term in terms]

    def index(self) -> pd.MultiIndex:
        features = [self.names[column] for column in self.columns]
        return pd.MultiIndex.from_arrays([features, self.levels], names=["feature", "level"])

    def probes(self) -> Floats:
        """Two sets of rows that change the origin, and a third that has both changes."""
        rng, shape = np.random.default_rng(0), (4 * len(DISTANCES), len(self.origin))
        moves = rng.standard_normal((2, *shape)) * self.spread * np.repeat(DISTANCES, 4)[:, None]
        first, second, both = self.origin + np.array([*moves, moves.sum(axis=0)])
        for column, categories in self.categories.items():
            both[:, column] = rng.integers(max(len(categories), 1), size=shape[0])
            side = rng.random(shape[0]) < 0.5
            first[side, column], second[~side, column] = both[side, column], both[~side, column]
        return np.array([first, second, both])

    def measure(self, scores: Scores, pipeline: Pipeline) -> Floats:
        """One member's intercept, and below it a row for each term."""
        base = scores(self.origin[None])[0]
        own = np.isin(self.columns, positions_of(features_read(pipeline), self.names))
        effects = np.zeros((len(own), len(base)))
        effects[own] = self._changed(scores, np.flatnonzero(own)) - base
        is_number = ~np.isin(self.columns, list(self.categories))
        gaps = np.flatnonzero(is_number & np.isnan(self.cells))
        slopes = np.flatnonzero(is_number & ~np.isnan(self.cells))
        origin = self.origin[self.columns][:, None]
        effects[slopes] /= self.cells[slopes, None] - origin[slopes]
        effects[gaps] += effects[gaps - 1] * origin[gaps]
        return np.vstack([base - (effects * origin)[slopes].sum(axis=0), effects])

    def _changed(self, scores: Scores, terms: Indices) -> Floats:
        size, parts = max(1, BLOCK_CELLS // len(self.origin)), []
        for start in range(0, len(terms), size):
            some = terms[start : start + size]
            rows = np.tile(self.origin, (len(some), 1))
            rows[np.arange(len(some)), self.columns[some]] = self.cells[some]
            parts.append(scores(rows))
        return np.vstack(parts)


def _linear_scores(steps: Pipeline, terms: _Terms, classes: Any) -> "partial[Floats] | None":
    """The form of a member's output that is linear in the terms, if there is one."""
    rows = np.vstack([terms.origin, *terms.probes()])
    for form in (_amounts,) if classes is None else (_undamped, _log_odds):
        try:
            scores = form(steps, rows)
        except ValueError:  # Far from the training rows, only a step that is not linear fails.
            return None
        first, second, both = np.split(scores[1:] - scores[0], 3)
        usable = np.isfinite(first + second + both).all(axis=1)
        size = np.abs([first, second, both]).max(axis=(0, 2))
        error = np.abs(first + second - both).max(axis=1)
        adds_up = error <= TOLERANCE * size + 1e-10 * np.abs(scores[0]).max() + 1e-14
        # Without the columns' scale, the probes may all lie in one leaf of a tree.
        is_seen = usable.any() and (terms.has_scale or size[usable].max() > 0)
        # Probabilities of zero, as from a vote, must not hide all but the flat parts.
        is_sound = usable.all() or (form is _log_odds and usable.any() and size[usable].min() > 0)
        if is_seen and is_sound and adds_up[usable].all():
            return partial(form, steps)
    return None


def _amounts(steps: Pipeline, rows: Floats) -> Floats:
    return np.reshape(steps.predict(rows), (-1, 1))


def _log_odds(steps: Pipeline, rows: Floats) -> Floats:
    probabilities = steps.predict_proba(rows)
    is_precise = probabilities.shape[1] > 2 or probabilities[:, :1] > LEAST_PROBABILITY
    logs = np.log(np.where(is_precise, probabilities, np.nan))
    return logs - logs[:, :1]


def _undamped(steps: Pipeline, rows: Floats) -> Floats:
    logs = np.log(steps.predict_proba(rows))
    scores = SOFTENING * np.sinh((logs - logs.max(axis=1, keepdims=True)) / SOFTENING)
    return scores - scores[:, :1]
