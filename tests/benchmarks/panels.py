"""Test error of panels of 5 and 20 features, beside an L1 logistic regression and SelectKBest.

    python tests/benchmarks/panels.py TABLES --only colon prostate --budget 5

The L1 penalty is the weakest on a grid that keeps to the size. Errors are in percent.
"""

import argparse
import itertools
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from protocol import halves, tables_in
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_selection import SelectKBest
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from eca_core import ECAClassifier, find_panels

SIZES = 5, 20


def lasso_path(X, y):
    """Models with more and more features, each with their number."""
    for strength in np.geomspace(0.02, 50, 60):
        binary = LogisticRegression(C=strength, l1_ratio=1, solver="liblinear", random_state=0)
        model = OneVsRestClassifier(binary).fit(X, y)
        used = np.any([own.coef_[0] for own in model.estimators_], axis=0).sum()
        if used > max(SIZES):
            return
        yield used, model


def errors(path, seed, budget):
    train, test = halves(path, seed)
    panels = find_panels(ECAClassifier(time_budget=budget, random_state=seed), *train)
    scaler = make_pipeline(SimpleImputer(strategy="median"), StandardScaler()).fit(train.X)
    X, new = scaler.transform(train.X), scaler.transform(test.X)
    lassos = list(lasso_path(X, train.y))
    for size in SIZES:
        best = make_pipeline(SelectKBest(k=size), LinearDiscriminantAnalysis()).fit(X, train.y)
        accuracies = {
            "eca": panels.model(size).score(test.X, test.y),
            "l1": [model for used, model in lassos if used <= size][-1].score(new, test.y),
            "select_k_best": best.score(new, test.y),
            "eca_corrected": panels.table["score"][size],
        }
        yield {"size": size} | {name: 100 * (1 - own) for name, own in accuracies.items()}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", type=Path, nargs="+")
    parser.add_argument("--only", nargs="+")
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    parser.add_argument("--budget", type=float, default=5)
    options = parser.parse_args()
    tables = tables_in(*options.tables)
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        runs = pd.DataFrame(
            {"table": name} | row
            for name, seed in itertools.product(options.only or tables, options.seeds)
            for row in errors(tables[name], seed, options.budget)
        )
    means = runs.groupby(["size", "table"]).mean()
    behind = means.sub(means["eca"], axis=0).groupby("size").agg(["mean", "sem"])
    print(means.groupby("size").mean().round(1), "Minus ECA's:", behind.round(1), sep="\n")
