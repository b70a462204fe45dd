"""The wall time of `fit` against its budget, with every plugin in the portfolio.

    python tests/benchmarks/budget.py TABLES --only coins madelon letter --budgets 5 20 60

Every run is a fresh process, and trains on the half of the table that the protocol gives.
"""

import argparse
import itertools
import multiprocessing
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from protocol import split, tables_in

from eca_core import ECAClassifier


def measure(path, budget, preset, jobs, seed):
    X_train, X_test, y_train, y_test = split(path, seed)
    everything = dict.fromkeys(("preprocessors", "transforms", "classifiers"), "all")
    model = ECAClassifier(preset, time_budget=budget, n_jobs=jobs, random_state=seed, **everything)
    with warnings.catch_warnings(record=True) as caught:
        start = time.perf_counter()
        model.fit(X_train, y_train)
        seconds = time.perf_counter() - start
    allowed = 1.05 * budget + 1
    return (
        f"{seconds:.2f}",
        f"{seconds - budget:+.2f}",
        "yes" if seconds <= allowed else "**no**",
        len(model.history_),
        len(model.ensemble_),
        f"{model.score(X_test, y_test):.3f}",
        "; ".join(str(warning.message) for warning in caught),
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", type=Path, help="a folder of CSV files with a column 'class'")
    parser.add_argument("--only", nargs="+", help="names of tables; all by default")
    parser.add_argument("--budgets", nargs="+", type=float, default=[5, 20, 60])
    parser.add_argument("--preset", default="auto")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()

    tables = tables_in(options.tables)
    print(
        "| Table | Budget, s | Wall, s | Over, s | Within 5% + 1 s | Candidates | Members "
        "| Test accuracy | Warnings |\n" + "|---" * 9 + "|"
    )
    for name, budget in itertools.product(options.only or tables, options.budgets):
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            run = process.submit(
                measure, tables[name], budget, options.preset, options.jobs, options.seed
            )
            cells = [*[""] * 6, repr(run.exception())] if run.exception() else run.result()
        print("|", " | ".join(map(str, [name, f"{budget:g}", *cells])), "|", flush=True)


if __name__ == "__main__":
    main()
