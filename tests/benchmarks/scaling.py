"""How a search scales with its workers. Each part runs alone.

python tests/benchmarks/scaling.py speedup TABLES/coins.csv.gz   # needs two idle cores
python tests/benchmarks/scaling.py driver TABLES/coins.csv.gz
"""

import argparse
import tempfile
import time
from pathlib import Path

from corpus import halves

from eca_core import ECAClassifier


def search(**arguments):
    return ECAClassifier(random_state=0, **arguments)


def show(*rows):
    head, *body = ("| " + " | ".join(map(str, row)) + " |" for row in rows)
    print(head, "|---" * len(rows[0]) + "|", *body, sep="\n")


def speedup(options):
    """Two workers against one, in the same time, and on the very same candidates."""
    X, y, _ = halves(options.table)[0]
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
    X, y, _ = halves(options.table)[0]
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


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parts = parser.add_subparsers(required=True)
    for part, defaults in {
        speedup: {"budget": 30.0, "evaluations": 600},
        driver: {"budget": 20.0},
    }.items():
        command = parts.add_parser(part.__name__, help=part.__doc__)
        command.set_defaults(run=part)
        command.add_argument("table", type=Path, help="a CSV file with a column 'class'")
        for name, default in defaults.items():
            command.add_argument(f"--{name}", type=type(default), default=default)
    options = parser.parse_args()
    options.run(options)


if __name__ == "__main__":
    main()
