"""What the checks of a table find and cost, on clean tables and on growing ones.

    python tests/benchmarks/checks.py TABLE.csv.gz...

Times are processor seconds. The checks are the review of the rows and the warnings about columns.
"""

import sys
import time
import tracemalloc
import warnings
from pathlib import Path

import numpy as np
from corpus import load
from sklearn.metrics import adjusted_rand_score

from eca_core import ECAClassifier
from eca_core.review import Reviewer
from eca_core.tables import TypedTable, warn_of_suspect_data
from eca_core.targets import Amounts, Classes

SHAPES = (10_000, 50), (100_000, 50), (200, 20_000), (200, 200_000)


def typed(X):
    """The fit needs the typed table anyway, so that is not counted."""
    table = TypedTable(X)
    assert table.is_readable
    return table


def checked(table, y):
    amounts = y.dtype.kind == "f"
    warn_of_suspect_data(table, y, amounts=amounts)
    return Reviewer.of(table, Amounts(y) if amounts else Classes(y)).review()


def cost(function, *arguments):
    start = time.process_time()
    function(*arguments)
    seconds = time.process_time() - start
    tracemalloc.start()
    function(*arguments)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return f"{seconds:.2f} s, {peak / 1e6:.0f} MB"


def clean_tables(paths):
    rows, aside, seconds = 0, 0, []
    for path in paths:
        X, y, groups = load(path)
        table, start = typed(X), time.process_time()
        review = checked(table, y)
        seconds.append(time.process_time() - start)
        rows, aside = rows + len(y), aside + len(y) - len(review.kept)
        if (found := review.specimens) is not None:
            known = groups is not None and adjusted_rand_score(groups[review.kept], found)
            print(Path(path).name, f"{len(found)} rows, {max(found) + 1} specimens", known or "")
    print(f"{aside} of {rows:,} rows set aside")
    print(f"median {np.median(seconds):.2f} s, at most {max(seconds):.2f} s")


def growing_tables():
    quickest = ECAClassifier(max_evaluations=1, random_state=0, memory_limit=None)
    for rows, columns in SHAPES:
        X, y = np.random.default_rng(0).normal(size=(rows, columns)), np.arange(rows) % 2
        print(
            rows, columns, "checks:", cost(checked, typed(X), y), "fit:", cost(quickest.fit, X, y)
        )


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    clean_tables(sys.argv[1:]) if sys.argv[1:] else growing_tables()
