"""Shares a fitted model's predictions among its features."""

from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.validation import check_is_fitted

from eca_core.analysis.explanation.effort import (
    affordable_players,
    affordable_predictions,
    leading_groups,
)
from eca_core.analysis.explanation.result import Explanation
from eca_core.analysis.explanation.shapley import Game, affordable_pairs, shapley_values
from eca_core.analysis.explanation.signal import Signal
from eca_core.analysis.explanation.tables import Players, coefficients_of, mean_signals_of
from eca_core.analysis.kinds import MODELS, Model
from eca_core.arguments import suggest
from eca_core.estimator.arguments import workers_for
from eca_core.estimator.training import amount_parts
from eca_core.global_state import keeping_warning_filters, limiting_threads
from eca_core.model.covariation import Covariation
from eca_core.model.ensemble import Ensemble
from eca_core.model.features import positions_of, split_at_features, steps_reading, typed_features
from eca_core.model.profile import Profile
from eca_core.model.steps import feature_names
from eca_core.model.structure import find_structure
from eca_core.numerics import Floats, Indices
from eca_core.tables import as_table, name_some, warn_of_data

SCALES = ("log_odds", "probability")
# A vote can give a probability of zero, which has no log-odds.
LEAST_PROBABILITY = 1e-15
FEWEST_REFERENCE_ROWS = 10


def explain(
    model: Model, X: Any, *, label: Any = None, scale: str = "log_odds", effort: float = 1.0
) -> Explanation:
    """Find which features a model relies on, and why each row gets its prediction.

    Each row's prediction, less that of the mean training row, is shared among the features by
    their Shapley values. Ordered columns are judged in bands, and correlated features together.
    The baseline and scale of a signal are judged first, and its bands are made uncorrelated, so
    that neighbours do not cancel. The same call always gives the same result.

    Parameters
    ----------
    model : ECAClassifier or ECARegressor
        Fitted, or loaded from a file.
    X : array or DataFrame
        One row or more, as `predict` takes them.
    label : optional
        The class to explain. By default it is the positive one of two, and of more classes each
        row's predicted one.
    scale : {"log_odds", "probability"}, default="log_odds"
        What a classifier's contributions add up to. A regressor's add up to the amount.
    effort : float, default=1
        Multiplies the number of predictions. More tell more features apart, and more precisely.

    Returns
    -------
    Explanation

    References
    ----------
    Štrumbelj and Kononenko (2014). Explaining prediction models and individual predictions with
    feature contributions. Knowledge and Information Systems 41(3).

    Sundararajan and Najmi (2020). The many Shapley values for model explanation. ICML.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from eca_core import ECAClassifier, explain
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> model = ECAClassifier(max_evaluations=2, random_state=0).fit(X, y)
    >>> explain(model, X[:3]).contributions.shape
    (3, 4)
    """
    explained = _check_arguments(model, label, scale, effort)
    table, head = as_table(X), split_at_features(model.best_pipeline_)[0]
    index = table.index if isinstance(table, pd.DataFrame) else pd.RangeIndex(len(table))
    names, categorical = feature_names(head), head[-1].categorical_
    read = positions_of(model.selected_features_, names)
    members = [steps_reading(pipeline, read) for pipeline in model.estimators_]
    typed_members = [Pipeline([("typed", FunctionTransformer()), *own.steps]) for own in members]
    ensemble = Ensemble.of(model.record_.target_type, typed_members, model.recipe_)
    output = _Output(ensemble, explained, scale)
    with keeping_warning_filters(), limiting_threads(workers_for(model.n_jobs)):
        typed = typed_features(model.best_pipeline_, table)
        rows = typed.take(read, axis=1)
        outputs = output(rows)
        profile = model.profile_ or _profile_of_rows(typed, read, head, ensemble)
        covariation = model.covariation_ or _covariation_of_old(model, profile, typed)
        signal = Signal.of(profile, covariation, output) if covariation else None
        game = Game(output, profile.reference, signal)
        budget = effort * affordable_predictions(members, game, model.run_info_["rows"])
        values, codes, is_pooled, pairs = _play(game, rows, profile, budget)
        base, references = output(profile.reference[None])[0], game.references(rows)
        if game.has_baseline:
            values = np.hstack([values, (output(references) - base)[:, None]])
        novelty = None if model.novelty_ is None else model.novelty_(typed)
        coefficients, caveat = coefficients_of(model)

    chosen, every = outputs.argmax(axis=1), np.arange(len(rows))
    labels = pd.Index(["amount"] if explained is None else model.classes_[explained])
    players = Players(profile, names, categorical, codes, is_pooled, game)
    tables = players.tables(rows - references, values, chosen, index, labels)
    own = {"scale": None if explained is None else scale, "orders": pairs and 2 * pairs}
    return Explanation(
        run_info=model.run_info_ | own | {"whitened": bool(signal), "coefficients_caveat": caveat},
        base_values=pd.Series(base[chosen], index, name="base_value"),
        predictions=pd.Series(outputs[every, chosen], index, name="prediction"),
        labels=None if explained is None else pd.Series(labels[chosen], index, name="label"),
        novelty=None if novelty is None else pd.Series(novelty, index, name="novelty"),
        coefficients=coefficients,
        mean_signals=mean_signals_of(profile, names, getattr(model, "classes_", None)),
        **tables,
    )


def _play(
    game: Game, rows: Floats, profile: Profile, budget: float
) -> tuple[Floats, Indices, bool, int | None]:
    """The values, each feature's player, whether the last is a pool, and the pairs of orders."""
    rng, each = np.random.default_rng(0), budget / len(rows)
    codes, most = profile.groups, affordable_players(each)
    if is_pooled := bool(codes.max() >= most):
        kept = leading_groups(game, rows, codes, profile.association, most - 1, budget, rng)
        numbers = np.full(codes.max() + 1, len(kept))
        numbers[kept] = np.arange(len(kept))
        codes = numbers[codes]
    pairs = affordable_pairs(int(codes.max()) + 1, each)
    return shapley_values(game, rows, codes, pairs, rng), codes, is_pooled, pairs


@dataclass(frozen=True)
class _Output:
    """The amount, or each of the `explained` classes on the `scale`, for rows of read features."""

    ensemble: Ensemble
    explained: Indices | None
    scale: str

    def __call__(self, rows: Floats) -> Floats:
        predictions = self.ensemble.predict(rows)
        if self.explained is None:
            return predictions
        own = predictions[:, self.explained]
        if self.scale == "probability":
            return own
        # One minus a probability near one would lose its digits.
        others = predictions @ (np.arange(predictions.shape[1])[:, None] != self.explained)
        return np.log(np.maximum(own, LEAST_PROBABILITY) / np.maximum(others, LEAST_PROBABILITY))


def _check_arguments(model: Any, label: Any, scale: str, effort: Any) -> Indices | None:
    """The positions of the classes to explain, or None in a regression."""
    if not isinstance(model, MODELS):
        raise TypeError(f"Expected ECAClassifier or ECARegressor, not {type(model).__name__}.")
    check_is_fitted(model)
    if scale not in SCALES:
        raise ValueError(f"There is no scale {scale!r}. {suggest(scale, SCALES)}")
    if not (isinstance(effort, Real) and 0 < float(effort) < np.inf):
        raise ValueError(f"effort must be a finite number above 0, not {effort!r}.")
    if not hasattr(model, "classes_"):
        if label is not None or scale != SCALES[0]:
            raise ValueError("A regressor's amount is explained as it is. Give no label or scale.")
        return None
    classes = model.classes_.tolist()
    if label is None and len(classes) == 2:
        label = getattr(model, "positive_label_", None)
        label = classes[1] if label is None else label
    if label is not None and label not in classes:
        raise ValueError(f"The model has no class {label!r}. Choose from {name_some(classes)}.")
    return np.arange(len(classes)) if label is None else np.array([classes.index(label)])


def _covariation_of_old(model: Model, profile: Profile, typed: Floats) -> Covariation | None:
    """For a file that holds none: from its novelty or, failing that, from the rows at hand."""
    recalled = model.novelty_ and Covariation.recall(model.novelty_, profile)
    return recalled or Covariation.learn(typed, profile)


def _profile_of_rows(typed: Floats, read: Indices, head: Pipeline, ensemble: Ensemble) -> Profile:
    """For a file that holds no profile of its training rows."""
    cause = "This model was saved by a version that kept no mean of its training rows"
    if len(typed) < FEWEST_REFERENCE_ROWS:
        raise ValueError(f"{cause}. Fit it again, or give at least {FEWEST_REFERENCE_ROWS} rows.")
    warn_of_data(f"{cause}, so the rows of X and their predictions stand in for those.")
    predictions, categorical = ensemble.predict(typed.take(read, axis=1)), head[-1].categorical_
    is_amount = ensemble.target.task == "regression"
    strata = amount_parts(predictions[:, 0]) if is_amount else predictions.argmax(axis=1)
    structure = find_structure(typed, feature_names(head).tolist(), categorical)
    return Profile.learn(typed, read, structure, categorical, strata)
