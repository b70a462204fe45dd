"""Test accuracy of ECA and its peers on a folder of tables, on one pinned core (Linux).

    python tests/benchmarks/accuracy.py TABLES RESULTS.jsonl --systems eca svm --seeds 0 1 2

Every run is a fresh process and appends one line, so the same command resumes.
``summary.py`` turns the lines into a table and a plot.
"""

import argparse
import itertools
import json
import multiprocessing
import os
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import psutil
from protocol import split, tables_in
from systems import SYSTEMS

KEY = ("system", "budget", "table", "seed")


class PeakMemory(threading.Thread):
    """Samples the resident memory of this process and its descendants."""

    def __init__(self):
        super().__init__(daemon=True)
        self.megabytes = 0

    def run(self):
        me = psutil.Process()
        while True:
            try:
                used = sum(p.memory_info().rss for p in [me, *me.children(recursive=True)])
            except psutil.NoSuchProcess:
                continue
            self.megabytes = max(self.megabytes, used // 2**20)
            time.sleep(0.5)


def measure(system, budget, path, seed):
    X_train, X_test, y_train, y_test = split(path, seed)
    memory = PeakMemory()
    memory.start()
    start = time.perf_counter()
    predict = SYSTEMS[system](X_train, y_train, budget, seed)
    seconds = time.perf_counter() - start
    return {
        "accuracy": float((predict(X_test) == y_test).mean()),
        "seconds": round(seconds, 2),
        "megabytes": memory.megabytes,
        "test_rows": len(y_test),
    }


def finished(results):
    lines = results.read_text().splitlines() if results.exists() else []
    return {tuple(row[name] for name in KEY) for row in map(json.loads, lines)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", type=Path, help="a folder of CSV files with a column 'class'")
    parser.add_argument("results", type=Path)
    parser.add_argument("--systems", nargs="+", default=["eca"], choices=SYSTEMS)
    parser.add_argument("--budgets", nargs="+", type=int, default=[60])
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    parser.add_argument("--only", nargs="+", help="names of tables; all by default")
    parser.add_argument("--core", type=int, default=0)
    options = parser.parse_args()

    os.sched_setaffinity(0, {options.core})
    os.environ["OMP_NUM_THREADS"] = "1"
    tables = tables_in(options.tables)
    for seed, system, budget, name in itertools.product(
        options.seeds, options.systems, options.budgets, options.only or tables
    ):
        key = (system, budget, name, seed)
        if key in finished(options.results):
            continue
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            run = process.submit(measure, system, budget, tables[name], seed)
            outcome = {"error": repr(run.exception())} if run.exception() else run.result()
        line = json.dumps(dict(zip(KEY, key, strict=True)) | outcome)
        print(line, flush=True)
        with options.results.open("a") as file:
            file.write(line + "\n")


if __name__ == "__main__":
    main()
