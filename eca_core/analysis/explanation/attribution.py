"""Shares a fitted model's predictions among its features."""

from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer

from eca_core.analysis.explanation.effort import (
    affordable_players,
    affordable_predictions,
    leading_groups,
)
from eca_core.analysis.explanation.result import Explanation
from eca_core.analysis.explanation.shapley import Game, affordable_pairs, shapley_values
from eca_core.analysis.explanation.signal import Signal
from eca_core.analysis.explanation.tables import Players, coefficients_of, mean_signals_of
from eca_core.analysis.results.kinds import record_in
from eca_core.arguments import suggest
from eca_core.estimator import SearchEstimator
from eca_core.estimator.arguments import workers_for
from eca_core.global_state import keeping_warning_filters, limiting_threads
from eca_core.model.covariation import Covariation
from eca_core.model.ensemble import Ensemble
from eca_core.model.features import positions_of, split_at_features, steps_reading, typed_features
from eca_core.model.fitted import FittedModel
from eca_core.model.profile import Profile
from eca_core.model.steps import feature_names
from eca_core.model.structure import find_structure
from eca_core.numerics import Floats, Indices
from eca_core.tables import as_table, warn_of_data
from eca_core.targets.output import SCALES, Explained, Output

FEWEST_REFERENCE_ROWS = 10


def explain(
    model: SearchEstimator,
    X: Any,
    *,
    label: Any = None,
    scale: str = "log_odds",
    effort: float = 1.0,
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
    record = record_in(model)
    _check_arguments(scale, effort)
    explained = record.output.explained(label, scale)
    table = as_table(X)
    index = table.index if isinstance(table, pd.DataFrame) else pd.RangeIndex(len(table))
    with keeping_warning_filters(), limiting_threads(workers_for(model.n_jobs)):
        typed = typed_features(record.best_pipeline, table)
    return explain_typed(model, typed, index, explained, effort)


def explain_typed(
    model: SearchEstimator, typed: Floats, index: pd.Index, explained: Explained, effort: float
) -> Explanation:
    """`explain`, for rows whose features are typed already."""
    record = model.record_
    head = split_at_features(record.best_pipeline)[0]
    names, categorical = feature_names(head), head[-1].categorical_
    read = positions_of(record.selected_features, names)
    members = [steps_reading(pipeline, read) for pipeline in record.pipelines]
    typed_members = [Pipeline([("typed", FunctionTransformer()), *own.steps]) for own in members]
    ensemble = record.ensemble._replace(pipelines=typed_members)

    def output(rows: Floats) -> Floats:
        return explained.values(ensemble.predict(rows))

    with keeping_warning_filters(), limiting_threads(workers_for(model.n_jobs)):
        rows = typed.take(read, axis=1)
        outputs = output(rows)
        profile = record.profile or _profile_of_rows(typed, read, head, ensemble, record.output)
        covariation = record.covariation or _covariation_of_old(record, profile, typed)
        signal = Signal.of(profile, covariation, output) if covariation else None
        game = Game(output, profile.reference, signal)
        budget = effort * affordable_predictions(members, game, record.run.rows)
        values, codes, is_pooled, pairs = _play(game, rows, profile, budget)
        base, references = output(profile.reference[None])[0], game.references(rows)
        if game.has_baseline:
            values = np.hstack([values, (output(references) - base)[:, None]])
        novelty = None if record.novelty is None else record.novelty(typed)
        coefficients, caveat = coefficients_of(record)

    chosen, every = outputs.argmax(axis=1), np.arange(len(rows))
    labels = explained.names
    players = Players(profile, names, categorical, codes, is_pooled, game)
    tables = players.tables(rows - references, values, chosen, index, labels)
    own = {"scale": explained.scale, "orders": pairs and 2 * pairs}
    own["unit"] = record.columns.origin_.get("unit")
    return Explanation(
        run_info=record.run.as_dict()
        | own
        | {"whitened": bool(signal), "coefficients_caveat": caveat},
        base_values=pd.Series(base[chosen], index, name="base_value"),
        predictions=pd.Series(outputs[every, chosen], index, name="prediction"),
        labels=None if explained.scale is None else pd.Series(labels[chosen], index, name="label"),
        novelty=None if novelty is None else pd.Series(novelty, index, name="novelty"),
        coefficients=coefficients,
        mean_signals=mean_signals_of(profile, names, record.output.part_names),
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


def _check_arguments(scale: str, effort: Any) -> None:
    if scale not in SCALES:
        raise ValueError(f"There is no scale {scale!r}. {suggest(scale, SCALES)}")
    if not (isinstance(effort, Real) and 0 < float(effort) < np.inf):
        raise ValueError(f"effort must be a finite number above 0, not {effort!r}.")


def _covariation_of_old(record: FittedModel, profile: Profile, typed: Floats) -> Covariation | None:
    """For a file that holds none: from its novelty or, failing that, from the rows at hand."""
    recalled = record.novelty and Covariation.recall(record.novelty, profile)
    return recalled or Covariation.learn(typed, profile)


def _profile_of_rows(
    typed: Floats, read: Indices, head: Pipeline, ensemble: Ensemble, output: Output
) -> Profile:
    """For a file that holds no profile of its training rows."""
    cause = "This model was saved by a version that kept no mean of its training rows"
    if len(typed) < FEWEST_REFERENCE_ROWS:
        raise ValueError(f"{cause}. Fit it again, or give at least {FEWEST_REFERENCE_ROWS} rows.")
    warn_of_data(f"{cause}, so the rows of X and their predictions stand in for those.")
    predictions, categorical = ensemble.predict(typed.take(read, axis=1)), head[-1].categorical_
    structure = find_structure(typed, feature_names(head).tolist(), categorical)
    return Profile.learn(typed, read, structure, categorical, output.parts(predictions))
