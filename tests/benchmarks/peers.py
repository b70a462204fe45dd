"""What ECA is compared with.

Each function learns from the training half with a seed, and returns a function that predicts. The
last three import their libraries themselves, so that the others run without them.
"""

import tempfile
from itertools import product

import numpy as np
import pandas as pd
from corpus import Half
from scipy.signal import savgol_filter
from sklearn import model_selection
from sklearn.base import BaseEstimator
from sklearn.cross_decomposition import PLSRegression
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR

MOST_COMPONENTS = 25
AUTOGLUON_SECONDS = 20


class Peer(BaseEstimator):
    """Makes such a function an estimator, for classes and for amounts."""

    def __init__(self, learn, random_state=None):
        self.learn, self.random_state = learn, random_state

    def fit(self, X, y, groups=None):
        train, self.labels_ = Half(X, y, groups), None
        if not train.regression:
            self.labels_, codes = np.unique_inverse(y)
            train = train._replace(y=codes)
        self.predict_ = self.learn(train, self.random_state)
        return self

    def predict(self, X):
        guess = np.asarray(self.predict_(X))
        return guess if self.labels_ is None else self.labels_[guess]


def on_numbers(peer):
    """Give a peer medians for missing cells and indicators for text."""

    def learn(train, seed):
        medians = train.X.median(numeric_only=True)
        template = pd.get_dummies(train.X).iloc[:0]

        def matrix(table):
            filled = pd.get_dummies(table.fillna(medians))
            return filled.reindex(columns=template.columns).astype(float).fillna(0).to_numpy()

        predict = peer(train._replace(X=matrix(train.X)), seed)
        return lambda table: predict(matrix(table))

    return learn


def folds_of(train, seed):
    name = "Stratified" * (not train.regression) + "Group" * (train.groups is not None) + "KFold"
    count = 5 if train.regression else int(np.clip(np.bincount(train.y).min(), 2, 5))
    return list(
        getattr(model_selection, name)(count, shuffle=True, random_state=seed).split(*train)
    )


@on_numbers
def svm(train, seed):
    scaler, width = StandardScaler().fit(train.X), train.X.shape[1]
    shift, unit = (train.y.mean(), train.y.std()) if train.regression else (0, 1)
    y = (train.y - shift) / unit if train.regression else train.y
    search = model_selection.GridSearchCV(
        SVR(epsilon=0.03) if train.regression else SVC(),
        {"C": np.logspace(-1, 3, 5), "gamma": np.logspace(-2, 1, 4) / width},
        cv=folds_of(train, seed),
    ).fit(scaler.transform(train.X), y)
    return lambda X: shift + unit * search.predict(scaler.transform(X))


@on_numbers
def forest(train, seed):
    if train.regression:
        return (
            RandomForestRegressor(500, max_features=1 / 3, random_state=seed)
            .fit(*train[:2])
            .predict
        )
    return RandomForestClassifier(500, random_state=seed).fit(*train[:2]).predict


@on_numbers
def pls(train, seed):
    """PLS or PLS-DA. The folds choose SNV, a derivative or autoscaling, and the components."""
    Y = train.y[:, None] if train.regression else np.eye(train.y.max() + 1)[train.y]
    derivatives = [(), *product((11, 25), (1, 2))] if train.X.shape[1] > 50 else [()]
    ways = [*product((False, True), derivatives, [False]), (False, (), True)]

    def losses(way, fold):
        guesses = _pls_path(train.X[fold[0]], Y[fold[0]], train.X[fold[1]], *way)
        squares = np.nan_to_num(np.sum((guesses - Y[fold[1]]) ** 2, axis=(1, 2)), nan=np.inf)
        wrong = np.sum(guesses.argmax(axis=2) != train.y[fold[1]], axis=1)
        return squares if train.regression else wrong + squares / 1000

    folds = folds_of(train, seed)
    totals = [list(map(sum, zip(*(losses(w, f) for f in folds), strict=False))) for w in ways]
    way, size = np.unravel_index(np.argmin(totals), np.shape(totals))

    def predict(X):
        guess = _pls_path(train.X, Y, X, *ways[way])[size]
        return guess[:, 0] if train.regression else guess.argmax(axis=1)

    return predict


def _pls_path(X, Y, new, snv, derivative, autoscale):
    """The predictions for the new rows with one component, two, and so on."""
    rows = np.vstack([X, new])
    if snv:
        rows = StandardScaler().fit_transform(rows.T).T
    if derivative:
        rows = savgol_filter(rows, derivative[0], 2, derivative[1])
    rows = StandardScaler(with_std=autoscale).fit(rows[: len(X)]).transform(rows)
    rows = rows @ np.linalg.svd(rows[: len(X)], full_matrices=False).Vh.T
    size = min(MOST_COMPONENTS, len(X) - 2, X.shape[1])
    model = PLSRegression(size, scale=False).fit(rows[: len(X)], Y)
    terms = np.einsum("rk,ok->kro", model.transform(rows[len(X) :]), model.y_loadings_)
    return Y.mean(axis=0) + terms.cumsum(axis=0)


@on_numbers
def minirocket(train, seed):
    from aeon.classification.convolution_based import MiniRocketClassifier
    from aeon.regression.convolution_based import MiniRocketRegressor

    unit, kind = train.X.std(), MiniRocketRegressor if train.regression else MiniRocketClassifier
    model = kind(random_state=seed).fit(train.X / unit, train.y)
    return lambda X: model.predict(X / unit)


@on_numbers
def aom(train, seed):
    from nirs4all.operators import models

    kind = models.AOMRidgeRegressor if train.regression else models.AOMRidgeClassifier
    return kind().fit(train.X, train.y).predict


def autogluon(train, seed):
    from autogluon.tabular import TabularPredictor

    # Left to guess, it takes many integer labels on few rows for a regression.
    classes = "binary" if len(set(train.y)) == 2 else "multiclass"
    return (
        TabularPredictor(
            "label",
            problem_type="regression" if train.regression else classes,
            path=tempfile.mkdtemp(),
            verbosity=0,
            learner_kwargs={"label_count_threshold": 1},
        )
        .fit(
            train.X.assign(label=train.y),
            time_limit=AUTOGLUON_SECONDS,
            num_cpus=1,
            presets="best_quality",
            dynamic_stacking=False,
            num_stack_levels=0,
            ag_args_ensemble={"fold_fitting_strategy": "sequential_local"},
        )
        .predict
    )


PEERS = {
    "svm": Peer(svm),
    "forest": Peer(forest),
    "pls": Peer(pls),
    "minirocket": Peer(minirocket),
    "aom": Peer(aom),
    "autogluon": Peer(autogluon),
}
