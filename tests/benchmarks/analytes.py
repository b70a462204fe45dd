"""Corn's four analytes in one fit of 40 seconds, beside four fits of 10 seconds.

FOLDER holds corn.csv.gz (Cargill; Eigenvector Research). Every fourth sample tests, from a start
that changes with the seed, and both ways get the same rows and seed. The figure is the geometric
mean of the paired ratios of their RMSEs. Run it on one pinned, idle core.
"""

import argparse
import time
import warnings
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats

from eca_core import ECARegressor

ANALYTES = ["moisture", "oil", "protein", "starch"]
INSTRUMENTS = ["m5", "mp5", "mp6"]


def together(X, Y, new, seconds, seed):
    model = ECARegressor(time_budget=seconds * len(ANALYTES), n_jobs=1, random_state=seed)
    return model.fit(X, Y).predict(new)


def apart(X, Y, new, seconds, seed):
    model = ECARegressor(time_budget=seconds, n_jobs=1, random_state=seed)
    return np.column_stack([model.fit(X, Y[name]).predict(new) for name in ANALYTES])


def pair(table, seconds, seed):
    """For each way, its RMSEs and its seconds. They take turns at going first."""
    X, Y = table.drop(columns=["sample", "instrument", *ANALYTES]), table[ANALYTES]
    tests = np.arange(len(table)) % 4 == seed % 4
    results = {}
    for way in (together, apart)[:: -1 if seed % 2 else 1]:
        start = time.perf_counter()
        errors = way(X[~tests], Y[~tests], X[tests], seconds, seed) - Y[tests].to_numpy()
        results[way] = np.sqrt(np.mean(errors**2, axis=0)), time.perf_counter() - start
    return results[together], results[apart]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--instruments", nargs="+", choices=INSTRUMENTS, default=INSTRUMENTS[:1])
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2, 3])
    parser.add_argument("--seconds", type=float, default=10, help="for each analyte")
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    corn, logs = pd.read_csv(args.folder / "corn.csv.gz"), []
    for instrument, seed in product(args.instruments, args.seeds):
        rows = corn[corn["instrument"] == instrument]
        (one, one_seconds), (four, four_seconds) = pair(rows, args.seconds, seed)
        logs += np.log(one / four).tolist()
        each = (f"{n} {a:.4f}/{b:.4f}" for n, a, b in zip(ANALYTES, one, four, strict=True))
        print(instrument, seed, *each, f"in {one_seconds:.1f}/{four_seconds:.1f} s", flush=True)
    margin = stats.t.ppf(0.975, len(logs) - 1) * stats.sem(logs)
    ratio, low, high = np.exp(np.mean(logs) + np.array([0, -margin, margin]))
    print(f"One fit over four: {ratio:.3f} (95% interval {low:.3f} to {high:.3f}).")
    raise SystemExit(int(low > 1))
