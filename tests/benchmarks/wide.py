"""A search on 200 rows and 200,000 columns, of which twenty tell the two classes apart.

    python tests/benchmarks/wide.py [--seeds 0 1 2]

Each of the twenty is shifted by one standard deviation. The test has 200 more rows. The peak
counts this process and its workers together, and pages that they share once.
"""

import argparse
import threading
import time
from contextlib import suppress

import numpy as np
import psutil
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_selection import SelectKBest
from sklearn.pipeline import make_pipeline

from eca_core import ECAClassifier

ROWS, TEST_ROWS, COLUMNS, INFORMATIVE = 200, 200, 200_000, 20


class PeakMemory(threading.Thread):
    """Samples the memory of this process and its descendants."""

    megabytes = 0

    def run(self):
        me = psutil.Process()
        while True:
            with suppress(psutil.NoSuchProcess):
                used = sum(p.memory_full_info().pss for p in [me, *me.children(recursive=True)])
                self.megabytes = max(self.megabytes, used // 2**20)
            time.sleep(0.5)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    parser.add_argument("--budget", type=float, default=20)
    options = parser.parse_args()
    memory = PeakMemory(daemon=True)
    memory.start()
    for seed in options.seeds:
        rng = np.random.default_rng(seed)
        y = np.arange(ROWS + TEST_ROWS) % 2
        X = rng.normal(size=(len(y), COLUMNS))
        X[:, rng.choice(COLUMNS, INFORMATIVE, replace=False)] += y[:, None]
        start = time.perf_counter()
        model = ECAClassifier(time_budget=options.budget, random_state=seed).fit(X[:ROWS], y[:ROWS])
        seconds, accuracy = time.perf_counter() - start, model.score(X[ROWS:], y[ROWS:])
        peer = make_pipeline(SelectKBest(k=INFORMATIVE), LinearDiscriminantAnalysis())
        theirs = peer.fit(X[:ROWS], y[:ROWS]).score(X[ROWS:], y[ROWS:])
        print(
            f"seed {seed}: accuracy {accuracy:.3f}, {seconds:.1f} s, peak {memory.megabytes} MB; "
            f"SelectKBest with LDA {theirs:.3f}"
        )
