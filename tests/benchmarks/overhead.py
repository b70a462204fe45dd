"""Time and memory outside the learners, at the usual size and at ten times the rows and columns.

    python tests/benchmarks/overhead.py [--rows 500] [--columns 100] [--evaluations 100]

The classifier ignores its input and the other plugins are the identity, so what is left of a
search is ours: typing, the prior, rankings, folds, imputing, encoding, the strategy and the
ensemble. One column in twenty is text, and one cell in a hundred is missing. Time is CPU time;
memory is the peak that tracemalloc sees in a second run. In brackets is the growth over the first
shape, to be held against that of the cells.
"""

import argparse
import tempfile
import time
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.dummy import DummyClassifier
from threadpoolctl import threadpool_limits

from eca_core import ECAClassifier, load, read_table
from eca_core.tables import warn_of_suspect_data

STAGES = ("Read CSV", "Check columns", "Search", "Save and load", "Predict")
GROWTHS = ((1, 1), (10, 1), (1, 10), (10, 10))


def make_table(rows, columns):
    rng = np.random.default_rng(0)
    cells = rng.normal(size=(rows, columns)).round(4)
    cells[rng.random(cells.shape) < 0.01] = np.nan
    table = pd.DataFrame(cells).add_prefix("x")
    words = {name: rng.choice(["low", "mid", "high"], rows) for name in table.columns[::20]}
    return table.assign(**words), pd.Series(rng.integers(3, size=rows))


def stages(rows, columns, evaluations, folder):
    """A function for each of STAGES, to be called in that order."""
    X, y = make_table(rows, columns)
    table_file, model_file = folder / "table.csv", folder / "model.eca"
    X.to_csv(table_file, index=False)
    model = ECAClassifier(
        preprocessors="identity",
        transforms="identity",
        classifiers=DummyClassifier(),
        cv=5,
        max_evaluations=evaluations,
        random_state=0,
    )
    return (
        lambda: read_table(table_file),
        lambda: warn_of_suspect_data(X, y.to_numpy()),
        lambda: model.fit(X, y),
        lambda: (model.save(model_file), load(model_file)),
        lambda: model.predict_proba(X),
    )


def measure(stage):
    """Seconds and megabytes."""
    start = time.process_time()
    stage()
    seconds = time.process_time() - start
    tracemalloc.start()
    stage()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return seconds, peak / 1e6


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, default=500)
    parser.add_argument("--columns", type=int, default=100)
    parser.add_argument("--evaluations", type=int, default=100)
    arguments = parser.parse_args()
    shapes = [(arguments.rows * down, arguments.columns * across) for down, across in GROWTHS]
    with tempfile.TemporaryDirectory() as folder, threadpool_limits(1):
        for warm_up in stages(50, 20, 5, Path(folder)):
            warm_up()
        results = np.array(
            [
                [measure(stage) for stage in stages(*shape, arguments.evaluations, Path(folder))]
                for shape in shapes
            ]
        )
    for unit, figures in ("Seconds", results[..., 0]), ("Peak MB", results[..., 1]):
        print(f"| {unit} | Cells | {' | '.join(STAGES)} |\n|{'---|' * (len(STAGES) + 2)}")
        for (rows, columns), growth, row in zip(shapes, GROWTHS, figures, strict=True):
            cells = (
                f"{x:.3g} ({ratio:.1f}×)" for x, ratio in zip(row, row / figures[0], strict=True)
            )
            print(f"| {rows:,} × {columns:,} | {np.prod(growth)}× | {' | '.join(cells)} |")
        print()


if __name__ == "__main__":
    main()
