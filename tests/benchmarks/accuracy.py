"""Test error of ECA and its peers on folders of tables. Pin it to one core.

    taskset -c 0 python tests/benchmarks/accuracy.py RESULTS.jsonl TABLES... --budgets 10

Every run appends one line, so the same command resumes. The error is 1 - accuracy, or the RMSE over
the target's standard deviation. ``summary.py`` turns the lines into tables.
"""

import argparse
import itertools
import json
import time
import warnings
from pathlib import Path

import numpy as np
from protocol import halves, tables_in
from systems import SYSTEMS
from threadpoolctl import threadpool_limits

KEY = ("system", "data", "seed", "budget")


def measure(system, path, seed, budget):
    train, test = halves(path, seed)
    start = time.perf_counter()
    model = SYSTEMS[system](train, budget, seed)
    seconds, guess = time.perf_counter() - start, np.asarray(model.predict(test.X))
    if train.regression:
        error = np.sqrt(np.mean((guess - test.y) ** 2)) / test.y.std()
    else:
        error = np.mean(guess != test.y)
    figures = {"seconds": seconds, "error": error, "rows": len(train.y)}
    if hasattr(model, "corrected_score_"):
        figures |= own_figures(model, test)
    return {k: round(float(v), 4) if isinstance(v, float) else v for k, v in figures.items()}


def own_figures(model, test):
    """What ECA says of itself, and how honest its probabilities or intervals are."""
    low, high = model.corrected_interval_
    figures = {
        "candidates": len(model.history_),
        "stop": model.run_info_["stop_reason"],
        "caveat": model.run_info_["caveat"] is not None,
        "fitness": model.history_["fitness"][model.run_info_["winner"]],
        "best": model.best_score_,
        "corrected": model.corrected_score_,
        "low": low,
        "high": high,
    }
    if test.regression:
        lower, upper = model.predict_interval(test.X, confidence=0.9).T
        return figures | {"covered": np.mean((lower <= test.y) & (test.y <= upper))}
    probabilities = model.predict_proba(test.X).astype(float)
    squares = (probabilities - (test.y[:, None] == model.classes_)) ** 2
    return figures | {
        "brier": squares.sum(axis=1).mean() / 2,
        "confidence": probabilities.max(axis=1).mean(),
    }


def finished(results):
    lines = results.read_text().splitlines() if results.exists() else []
    return {tuple(row[name] for name in KEY) for row in map(json.loads, lines)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path)
    parser.add_argument("tables", type=Path, nargs="+", help="folders of compressed CSV files")
    parser.add_argument("--systems", nargs="+", default=["eca"], choices=SYSTEMS)
    parser.add_argument("--budgets", nargs="+", type=float, default=[60])
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    parser.add_argument("--only", nargs="+", help="names of tables; all by default")
    options = parser.parse_args()
    tables = tables_in(*options.tables)
    for seed, budget, name, system in itertools.product(
        options.seeds, options.budgets, options.only or tables, options.systems
    ):
        if (key := (system, name, seed, budget)) not in finished(options.results):
            figures = measure(system, tables[name], seed, budget)
            with options.results.open("a") as file:
                print(json.dumps(dict(zip(KEY, key, strict=True)) | figures), file=file)


if __name__ == "__main__":
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        main()
