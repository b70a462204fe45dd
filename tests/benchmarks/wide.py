"""A search on 80 rows and 20,000 columns, of which twenty tell the two classes apart.

    python tests/benchmarks/wide.py [--seeds 0 1 2]

Each of the twenty is shifted by one standard deviation. The test has 400 more rows, and the peak
is that of this process and its workers together.
"""

import argparse
import time

import numpy as np
from accuracy import PeakMemory

from eca_core import ECAClassifier

ROWS, TEST_ROWS, COLUMNS, INFORMATIVE = 80, 400, 20_000, 20

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    parser.add_argument("--budget", type=float, default=60)
    options = parser.parse_args()
    memory = PeakMemory()
    memory.start()
    for seed in options.seeds:
        rng = np.random.default_rng(seed)
        y = np.arange(ROWS + TEST_ROWS) % 2
        X = rng.normal(size=(len(y), COLUMNS))
        X[:, rng.choice(COLUMNS, INFORMATIVE, replace=False)] += y[:, None]
        start = time.perf_counter()
        model = ECAClassifier(time_budget=options.budget, random_state=seed).fit(X[:ROWS], y[:ROWS])
        seconds, accuracy = time.perf_counter() - start, model.score(X[ROWS:], y[ROWS:])
        print(f"seed {seed}: accuracy {accuracy:.3f}, {seconds:.1f} s, peak {memory.megabytes} MB")
