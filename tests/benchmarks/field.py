"""The error on two public folders: carbon from OPUS scans of soils, and kinds of objects in images.

FOLDER holds soil_opus/ with soil_reference.csv (the YAMSYS project), and objects/ with objects.csv
(ETH-80; Leibe and Schiele, 2003). Half of the specimens train and half test. The error is the RMSE
over the target's deviation, or the share of wrong classes. Run it on one pinned, idle core.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.model_selection import GroupKFold, StratifiedGroupKFold

from eca_core import ECAClassifier, ECARegressor, read_table

SOILS = "soil_opus", "soil_reference.csv", "C", "sample_ID"
OBJECTS = "objects", "objects.csv", "class", "object"
# The files and columns, the keywords of `read_table`, and the highest error that is acceptable.
CASES = {
    "soils": (SOILS, {"task": "regression"}, 0.33),
    "objects": (OBJECTS, {}, 0.12),
    "network": (OBJECTS, {"descriptors": "facebook/dinov2-small"}, 0.06),
}


def read(case, folder, cache):
    (files, sheet, target, group), keywords, _ = CASES[case]
    if cache and (kept := cache / f"{case}.pickle").exists():
        table = pd.read_pickle(kept)
    else:
        columns = {"target": target, "group": group}
        table = read_table(folder / files, labels=folder / sheet, **columns, **keywords)
        if cache:
            cache.mkdir(exist_ok=True)
            table.to_pickle(kept)
    y, groups = table.pop(target).to_numpy(), table.pop(group).to_numpy()
    return table, y, groups


def error(X, y, groups, seed, limit):
    is_regression = y.dtype.kind == "f"
    splitter = GroupKFold if is_regression else StratifiedGroupKFold
    train, test = next(splitter(2, shuffle=True, random_state=seed).split(X, y, groups))
    model = (ECARegressor if is_regression else ECAClassifier)(n_jobs=1, random_state=seed, **limit)
    guess = model.fit(X.iloc[train], y[train], groups=groups[train]).predict(X.iloc[test])
    if is_regression:
        return np.sqrt(np.mean((guess - y[test]) ** 2)) / y[test].std()
    return np.mean(guess != y[test])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    parser.add_argument("--seconds", type=float, default=10)
    parser.add_argument("--evaluations", type=int, help="a repeatable limit in place of --seconds")
    parser.add_argument("--cache", type=Path, help="a folder that keeps the tables between runs")
    args = parser.parse_args()
    limit = {"time_budget": args.seconds}
    if args.evaluations:
        limit = {"time_budget": None, "max_evaluations": args.evaluations}
    for case in args.cases:
        X, y, groups = read(case, args.folder, args.cache)
        errors = [error(X, y, groups, seed, limit) for seed in args.seeds]
        each = ", ".join(f"{value:.3f}" for value in errors)
        print(f"{case}: {np.mean(errors):.3f} ({each}); the aim is {CASES[case][2]}", flush=True)
