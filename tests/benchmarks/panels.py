"""Panels of a few features, beside an L1 logistic regression and SelectKBest with LDA.

    python tests/benchmarks/panels.py TABLES --only omics --sizes 5 20 --budget 5

The L1 penalty is the weakest on a grid that keeps to the size.
"""

import argparse
from functools import partial
from pathlib import Path

import numpy as np
from corpus import load, tables_in
from peers import Peer, on_numbers
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from eca_core import ECAClassifier, compare, find_panels


def panel(size, budget, train, seed):
    search = ECAClassifier(time_budget=budget, random_state=seed)
    return find_panels(search, *train, sizes=[size]).model(size).predict


def lasso(size, train, seed):
    for strength in np.geomspace(0.02, 50, 60):
        binary = LogisticRegression(C=strength, l1_ratio=1, solver="liblinear", random_state=seed)
        model = make_pipeline(StandardScaler(), OneVsRestClassifier(binary)).fit(*train[:2])
        if np.any([own.coef_[0] for own in model[-1].estimators_], axis=0).sum() > size:
            break
        within = model
    return within.predict


def best_of(size, train, seed):
    return make_pipeline(SelectKBest(k=size), LinearDiscriminantAnalysis()).fit(*train[:2]).predict


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", type=Path, nargs="+")
    parser.add_argument("--only", nargs="+", help="names or kinds of tables")
    parser.add_argument("--sizes", nargs="+", type=int, default=[5, 20])
    parser.add_argument("--budget", type=float, default=5)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    tables = {n: load(path) for n, path in tables_in(*options.tables, only=options.only).items()}
    tables = {name: table for name, table in tables.items() if table[1].dtype.kind != "f"}
    for size in options.sizes:
        estimators = {
            "eca": Peer(partial(panel, size, options.budget)),
            "l1": Peer(on_numbers(partial(lasso, size))),
            "select_k_best": Peer(on_numbers(partial(best_of, size))),
        }
        search = ECAClassifier(random_state=0)
        comparison = compare(search, tables, estimators=estimators, repeats=options.repeats)
        behind = comparison.against("eca").round(3).to_string()
        print(f"{size} features", comparison.summary(), behind, sep="\n")
