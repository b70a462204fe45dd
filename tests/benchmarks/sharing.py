"""Candidates a second with one source tree, as a multiple of those with another.

    python tests/benchmarks/sharing.py BEFORE AFTER TABLE.csv...

A table has the column "class" or "target", and perhaps "group". Each tree runs the same seeded
search on it, in a new process with one thread, and is timed on the processor. Start-up is the time
of the imports and of a first search with one candidate.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import time
import warnings
from pathlib import Path

ESTIMATORS = {"class": "ECAClassifier", "target": "ECARegressor"}


def measure(table, candidates):
    """Runs in a process of its own, which imports ECA from the tree that is measured."""
    import pandas as pd

    warnings.simplefilter("ignore")
    X = pd.read_csv(table)
    groups = X.pop("group") if "group" in X else None
    start = time.process_time()
    import eca_core

    label = "target" if "target" in X else "class"
    y, estimator = X.pop(label), getattr(eca_core, ESTIMATORS[label])
    estimator(max_evaluations=1, random_state=0).fit(X, y, groups)
    ready = time.process_time()
    history = estimator(max_evaluations=candidates, random_state=0).fit(X, y, groups).history_
    return {
        "start-up": ready - start,
        "rate": len(history) / (time.process_time() - ready),
        "candidates": history.select_dtypes(exclude="float").astype(str).to_numpy().tolist(),
        "fitness": history["fitness"].fillna(0).tolist(),
    }


def measured(tree, table, candidates):
    code = f"import json, sharing; print(json.dumps(sharing.measure({str(table)!r}, {candidates})))"
    paths = os.pathsep.join(map(str, [tree.resolve(), Path(__file__).parent.resolve()]))
    environment = os.environ | {"PYTHONPATH": paths, "OMP_NUM_THREADS": "1"}
    return json.loads(subprocess.check_output([sys.executable, "-P", "-c", code], env=environment))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("before", type=Path)
    parser.add_argument("after", type=Path)
    parser.add_argument("tables", type=Path, nargs="+")
    parser.add_argument("--candidates", type=int, default=300)
    given, ratios = parser.parse_args(), []
    print("table | before | after | ratio | start-up ratio | same candidates | change in fitness")
    for table in given.tables:
        old, new = (measured(tree, table, given.candidates) for tree in (given.before, given.after))
        ratios.append((new["rate"] / old["rate"], new["start-up"] / old["start-up"]))
        same = sum(a == b for a, b in zip(old["candidates"], new["candidates"], strict=True))
        change = max(abs(a - b) for a, b in zip(old["fitness"], new["fitness"], strict=True))
        figures = " | ".join(f"{figure:.2f}" for figure in (old["rate"], new["rate"], *ratios[-1]))
        print(f"{table.name.partition('.')[0]} | {figures} | {same} | {change:.0e}", flush=True)
    speed, startup = map(statistics.geometric_mean, zip(*ratios, strict=True))
    print(f"geometric mean | | | {speed:.2f} | {startup:.2f}")
