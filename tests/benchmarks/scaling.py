"""How a search scales with its workers and its length. Each part runs alone.

python tests/benchmarks/scaling.py speedup TABLES/coins.csv.gz   # needs two idle cores
python tests/benchmarks/scaling.py driver TABLES/coins.csv.gz
python tests/benchmarks/scaling.py busy                          # needs about 6 GB
python tests/benchmarks/scaling.py memory
"""

import argparse
import os
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
from protocol import split

from eca_core import Classifier, ECAClassifier, Real


class Sleeper(Classifier):
    """Takes time but no core, and notes in a folder when each process first used it."""

    space = {"scale": Real(0.01, 100, log=True), "shrink": Real(0, 0.9)}

    def __init__(self, scale=1.0, shrink=0.0, seconds=0.0, folder=None):
        self.scale, self.shrink, self.seconds, self.folder = scale, shrink, seconds, folder

    def _fit(self, X, y):
        self.centres_ = np.array([X[y == label].mean(axis=0) for label in (0, 1)])
        if self.folder:
            with suppress(FileExistsError):
                (Path(self.folder) / str(os.getpid())).touch(exist_ok=False)
            # From a tenth of `seconds` to twice that, by chance and unrelated to the fitness.
            time.sleep(self.seconds * np.random.default_rng().uniform(0.1, 2))

    def _scores(self, X):
        return -self.scale * ((X[:, None] - (1 - self.shrink) * self.centres_) ** 2).sum(axis=2)


def synthetic():
    y = np.arange(200) % 2
    return np.random.default_rng(0).normal(size=(200, 40)) + 0.2 * y[:, None], y


def search(**arguments):
    return ECAClassifier(random_state=0, **arguments)


def show(*rows):
    head, *body = ("| " + " | ".join(map(str, row)) + " |" for row in rows)
    print(head, "|---" * len(rows[0]) + "|", *body, sep="\n")


def speedup(options):
    """Two workers against one, in the same time, and on the very same candidates."""
    X, _, y, _ = split(options.table, 0)
    counts = [len(search(time_budget=options.budget, n_jobs=n).fit(X, y).history_) for n in (1, 2)]
    rates = []
    for jobs in (1, 2):
        model = search(max_evaluations=options.evaluations, candidate_timeout=600, n_jobs=jobs)
        ends = model.fit(X, y).history_["elapsed"]
        rates.append((len(ends) - 1) / (ends.max() - ends.min()))
    show(
        ("Measure", "One worker", "Two workers", "Ratio"),
        (f"Candidates in {options.budget:g} s", *counts, f"{counts[1] / counts[0]:.2f}"),
        (
            f"Candidates a second, of the same {options.evaluations}",
            *(f"{rate:.1f}" for rate in rates),
            f"{rates[1] / rates[0]:.2f}",
        ),
    )


def driver(options):
    """The processor time of this process, all threads, for each candidate of a timed search."""
    X, _, y, _ = split(options.table, 0)
    search(max_evaluations=2).fit(X, y)
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for run_dir in (None, folder):
            start = time.process_time()
            history = search(time_budget=options.budget, run_dir=run_dir).fit(X, y).history_
            own, theirs = (time.process_time() - start) / len(history), history["seconds"].mean()
            costs = f"{1000 * own:.2f}", f"{1000 * theirs:.1f}", f"{theirs / own:.0f}"
            rows.append(("yes" if run_dir else "no", len(history), *costs))
    show(("Journal", "Candidates", "Driver, ms", "Worker, ms", "Workers at the limit"), *rows)


def busy(options):
    """The share of the workers' time in candidates, once they have all started."""
    with tempfile.TemporaryDirectory() as folder:
        model = search(
            transforms="identity",
            classifiers=[Sleeper(seconds=0.2, folder=folder)],
            cv=5,
            time_budget=options.budget,
            n_jobs=options.workers,
        )
        start = time.time()
        history = model.fit(*synthetic()).history_
        arrivals = [path.stat().st_mtime - start for path in Path(folder).iterdir()]
    ends, starts = history["elapsed"], history["elapsed"] - history["seconds"]
    first, last = sorted(arrivals)[options.workers - 1], starts[history["seconds"] > 0].max()
    share = (ends.clip(first, last) - starts.clip(first, last)).sum() / (last - first)
    quick, slow = history["seconds"].quantile([0.05, 0.95])
    show(
        ("Workers", "Candidates", "Seconds each, 5-95%", "From, s", "To, s", "Busy"),
        (
            options.workers,
            len(history),
            f"{quick:.2f}-{slow:.2f}",
            f"{first:.0f}",
            f"{last:.0f}",
            f"{share / options.workers:.1%}",
        ),
    )


def memory(options):
    """The resident memory of the driver and its worker as a search goes on."""
    model = search(
        transforms="identity",
        classifiers=[Sleeper],
        cv=2,
        max_evaluations=options.evaluations,
        candidate_timeout=600,
    )
    samples, done, me = [], threading.Event(), psutil.Process()

    def sample():
        while not done.wait(0.25):
            with suppress(psutil.NoSuchProcess):
                worker = max((child.memory_info().rss for child in me.children()), default=0)
                samples.append((time.monotonic() - start, me.memory_info().rss, worker))

    start = time.monotonic()
    threading.Thread(target=sample, daemon=True).start()
    ends = np.sort(model.fit(*synthetic()).history_["elapsed"])
    done.set()
    times, own, theirs = np.transpose(samples)
    counts = np.linspace(0, len(ends), 6).astype(int)[1:]
    marks = np.searchsorted(times, ends[counts - 1]) - 1
    show(
        ("Evaluations", "Driver, MiB", "Worker, MiB"),
        *(
            (count, f"{own[mark] / 2**20:.0f}", f"{theirs[mark] / 2**20:.0f}")
            for count, mark in zip(counts, marks, strict=True)
        ),
    )
    growth = np.polyfit(counts, own[marks], 1)[0]
    print(f"\nThe driver grows by {growth:,.0f} bytes for each evaluation.")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parts = parser.add_subparsers(required=True)
    for part, defaults in {
        speedup: {"budget": 30.0, "evaluations": 600},
        driver: {"budget": 20.0},
        busy: {"budget": 30.0, "workers": 32},
        memory: {"evaluations": 20_000},
    }.items():
        command = parts.add_parser(part.__name__, help=part.__doc__)
        command.set_defaults(run=part)
        if part in (speedup, driver):
            command.add_argument("table", type=Path, help="a CSV file with a column 'class'")
        for name, default in defaults.items():
            command.add_argument(f"--{name}", type=type(default), default=default)
    options = parser.parse_args()
    options.run(options)


if __name__ == "__main__":
    main()
