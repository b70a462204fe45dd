"""The systems that the accuracy benchmark compares.

Each takes the training half, a budget in seconds and a seed, and returns a function that predicts.
Imports are local, because a peer usually lives in an environment of its own.
"""

import functools
import tempfile

import pandas as pd
from ablations import ABLATIONS, leave_out


def eca(X, y, budget, seed, without=None):
    from eca_core import ECAClassifier

    if without:
        leave_out(without)
    return ECAClassifier(time_budget=budget, random_state=seed).fit(X, y).predict


def svm(X, y, budget, seed):
    from sklearn.model_selection import GridSearchCV
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler
    from sklearn.svm import SVC

    grid = {
        "svc__C": [0.1, 1, 10, 100, 1000],
        "svc__gamma": [factor / X.shape[1] for factor in (0.01, 0.1, 1, 10)],
    }
    return GridSearchCV(make_pipeline(StandardScaler(), SVC()), grid, cv=5).fit(X, y).predict


def forest(X, y, budget, seed):
    from sklearn.ensemble import RandomForestClassifier

    return RandomForestClassifier(500, random_state=seed).fit(X, y).predict


def autogluon(X, y, budget, seed, **options):
    from autogluon.tabular import TabularPredictor

    folder = tempfile.TemporaryDirectory()
    predictor = TabularPredictor(
        "class",
        # Left to guess, it takes many integer labels on few rows for a regression.
        problem_type="binary" if len(set(y)) == 2 else "multiclass",
        path=folder.name,
        verbosity=0,
        learner_kwargs={"label_count_threshold": 1},
    )
    table = pd.DataFrame(X).add_prefix("x").assign(**{"class": y})
    predictor.fit(table, time_limit=budget, num_cpus=1, **options)

    def predict(rows):
        with folder:
            return predictor.predict(pd.DataFrame(rows).add_prefix("x")).to_numpy()

    return predict


def flaml(X, y, budget, seed):
    from flaml import AutoML

    model = AutoML()
    model.fit(X, y, task="classification", time_budget=budget, n_jobs=1, seed=seed, verbose=0)
    return model.predict


def tpot(X, y, budget, seed):
    from tpot import TPOTClassifier

    model = TPOTClassifier(
        cv=5, max_time_mins=budget / 60, max_eval_time_mins=0.25, n_jobs=1, random_state=seed
    )
    model.fit(X, y)
    return model.predict


SYSTEMS = {
    "eca": eca,
    **{f"eca_without_{idea}": functools.partial(eca, without=idea) for idea in ABLATIONS},
    "svm": svm,
    "forest": forest,
    "autogluon_best": functools.partial(
        autogluon,
        presets="best_quality",
        dynamic_stacking=False,
        num_stack_levels=0,
        ag_args_ensemble={"fold_fitting_strategy": "sequential_local"},
    ),
    "autogluon_medium": functools.partial(autogluon, presets="medium_quality"),
    "flaml": flaml,
    "tpot": tpot,
}
