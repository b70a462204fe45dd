"""Runs a study's baseline: one plain classifier, tuned by grid search."""

import time
from typing import Any, Self

from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline
from threadpoolctl import threadpool_limits

from eca_core.analysis.experiment import Experiment, Rows, cpu_seconds
from eca_core.analysis.variants import Baseline
from eca_core.numerics import Floats
from eca_core.search.journal.runs import Record
from eca_core.tables import Encoding, TypeColumns
from eca_core.targets.folds import FoldPlan


class _AsNumbers(TransformerMixin, BaseEstimator):
    """Imputes and encodes as a search does, and scales nothing."""

    def __init__(self, categorical: tuple[int, ...] | None = None) -> None:
        self.categorical = categorical

    def fit(self, X: Any, y: Any = None) -> Self:
        self.types_ = TypeColumns(self.categorical)
        self.encoding_ = Encoding.learn(self.types_.fit_transform(X), self.types_.categorical_)
        return self

    def transform(self, X: Any) -> Floats:
        return self.encoding_(self.types_.transform(X))


def run_baseline(
    experiment: Experiment, baseline: Baseline, train: Rows, test: Rows, seed: int
) -> Record:
    """What `Experiment.search` records, for a grid search with the user's first step and scorer."""
    user, workers = experiment.estimator, experiment.options.workers
    start, cpu = time.monotonic(), cpu_seconds()
    # The few rows of a fold may not show that a column holds categories.
    categorical = TypeColumns().fit(train.X).categorical_ if user.first_step is None else None
    steps = [
        ("first_step", user.first_step),
        ("numbers", _AsNumbers(categorical)),
        ("classifier", clone(baseline.classifier).set_params(random_state=seed)),
    ]
    search = GridSearchCV(
        Pipeline(steps),
        {f"classifier__{name}": values for name, values in baseline.grid.items()},
        scoring=user.scoring,
        cv=user._target(train.y, train.groups).draw_folds(
            user.cv, train.X, FoldPlan(len(train.y)), seed
        ),
        n_jobs=workers,
        error_score="raise",
    )
    with threadpool_limits(1):
        search.fit(train.X, train.y)
    seconds, cpu = time.monotonic() - start, cpu_seconds() - cpu
    return {
        "cv_score": float(search.best_score_),
        "test_score": experiment.score(search.best_estimator_, test),
        "seconds": seconds,
        # joblib keeps its workers alive, so their time is not counted yet.
        "cpu_seconds": cpu if workers == 1 else None,
        "candidates": len(search.cv_results_["params"]),
        "first_failed": None,
        "stop_reason": "grid",
        "n_features": search.best_estimator_["numbers"].types_.n_features_in_,
        "preprocessor": "identity",
        "transform": "identity",
        "classifier": baseline.name,
        "train_rows": len(train.y),
        "test_rows": len(test.y),
    }
