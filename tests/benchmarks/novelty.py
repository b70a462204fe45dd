"""How well novelty tells a class that it never saw, how often it errs, and what it costs.

    python tests/benchmarks/novelty.py FOLDER [SEED ...]

The folder's ``index.csv`` gives each table's ``kind``. Novelty is fitted alone, on all columns of
the training half. The baselines are Hotelling's T² and Q on a PCA, of 95% of the variance or of ten
components, and the distance to the nearest training row.
"""

import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
from corpus import halves, kinds_in, tables_in
from scipy.spatial.distance import cdist
from sklearn.metrics import roc_auc_score

from eca_core.model.novelty import Novelty
from eca_core.model.profile import Profile
from eca_core.model.structure import Structure, find_structure
from eca_core.tables import TypeColumns

LEVEL = 0.05


def learn(train, types, matrix, rows):
    structure = find_structure(matrix[rows], types.names_, types.categorical_)
    classes = None if train.regression else pd.factorize(train.y)[0][rows]
    groups = None if train.groups is None else train.groups[rows]
    read = np.arange(matrix.shape[1])
    return Novelty.learn(matrix[rows], read, structure, types.categorical_, classes, groups)


def baselines(known, new):
    center = known.mean(axis=0)
    known, new = known - center, new - center
    _, singular, axes = np.linalg.svd(known, full_matrices=False)
    enough = np.searchsorted(np.cumsum(singular**2) / np.sum(singular**2), 0.95) + 1
    scores = {"nearest neighbour": cdist(new, known).min(axis=1)}
    for name, count in (("95%", enough), ("10", 10)):
        (t2, q), (t2_known, q_known) = (
            (
                np.sum((rows @ axes[:count].T / singular[:count]) ** 2, axis=1),
                np.sum((rows - rows @ axes[:count].T @ axes[:count]) ** 2, axis=1),
            )
            for rows in (new, known)
        )
        both = t2 / np.quantile(t2_known, 0.95) + q / np.quantile(q_known, 0.95)
        scores |= {f"T², {name}": t2, f"Q, {name}": q, f"T² and Q, {name}": both}
    return scores


def left_out_classes(train, test, types, known, new):
    aucs = []
    for left_out in np.intersect1d(train.y, test.y):
        rows = np.flatnonzero(train.y != left_out)
        scores = {"novelty": -learn(train, types, known, rows)(new)} | baselines(known[rows], new)
        aucs.append({name: roc_auc_score(test.y == left_out, s) for name, s in scores.items()})
    return pd.DataFrame(aucs).mean()


def flagged(novelty, known, new, rng):
    noise = rng.normal(np.nanmean(known), np.nanstd(known), new.shape)
    tables = {"ordinary": new, "zeros": 0 * new, "noise": noise, "reversed": new[:, ::-1]}
    return {name: 100 * np.mean(novelty(table) <= LEVEL) for name, table in tables.items()}


def milliseconds(matrix, classes, structure):
    start, read = time.process_time(), np.arange(matrix.shape[1])
    Novelty.learn(matrix, read, structure, (), classes)
    Profile.learn(matrix, read, structure, (), classes)
    return 1e3 * (time.process_time() - start)


if __name__ == "__main__":
    folder, seeds = Path(sys.argv[1]), [int(seed) for seed in sys.argv[2:]] or [0]
    kinds = kinds_in(folder)
    aucs, flags, rng = {}, [], np.random.default_rng(0)
    for name, path in tables_in(folder).items():
        for seed in seeds:
            train, test = halves(path, seed)
            types = TypeColumns().fit(train.X)
            known, new = types.transform(train.X), types.transform(test.X)
            everything = np.arange(len(known))
            for size, rows in (("all", everything), ("15", rng.permutation(everything)[:15])):
                start, novelty = time.process_time(), learn(train, types, known, rows)
                row = {"rows": size, "kind": kinds[name], "ms": 1e3 * (time.process_time() - start)}
                flags.append(row | flagged(novelty, known, new, rng))
            if kinds[name] == "spectra" and not train.regression and len(set(train.y)) > 2:
                aucs[name, seed] = left_out_classes(train, test, types, known, new)
    table = pd.DataFrame(aucs).T.groupby(level=0).mean()
    gains = table.rsub(table["novelty"], axis=0)
    summary = pd.DataFrame({"mean": table.mean(), "gain": gains.mean(), "its SE": gains.sem()})
    print(pd.concat([table, summary.T]).round(3).to_string())
    flags = pd.DataFrame(flags)
    print(f"Percent flagged at {LEVEL}:", flags.groupby(["rows", "kind"]).mean().round(1), sep="\n")
    print(flags.groupby("rows")[["ordinary", "ms"]].describe().round(1).to_string())
    for shape in ((200, 200_000), (100_000, 100)):
        matrix, classes = rng.standard_normal(shape), np.arange(shape[0]) % 2
        print(shape, f"{milliseconds(matrix, classes, Structure('table', range(shape[1]))):.0f} ms")
