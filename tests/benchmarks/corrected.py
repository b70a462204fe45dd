"""The corrected score on shuffled labels, where chance is 0.5, and the time that it takes.

    python tests/benchmarks/corrected.py --seeds 8 --budget 10

The table has 60 rows and 2,000 columns. The time includes weighing the ensemble, which shares the
bootstrap samples.
"""

import argparse
import time
from unittest import mock

import numpy as np
import pandas as pd

from eca_core import ECAClassifier
from eca_core.search.ensemble.selection import Weighing


def timing(name, spent):
    method = getattr(Weighing, name)

    def timed(*arguments, **keywords):
        start = time.process_time()
        method(*arguments, **keywords)
        spent.append(time.process_time() - start)

    return mock.patch.object(Weighing, name, timed)


def figures(seed, budget):
    rng, spent = np.random.default_rng(seed), []
    X, y = rng.normal(size=(60, 2000)), rng.permutation(60) % 2
    with timing("__init__", spent), timing("conclude", spent):
        model = ECAClassifier(time_budget=budget, random_state=seed).fit(X, y)
    low, high = model.corrected_interval_
    return {
        "best_score_": model.best_score_,
        "corrected_score_": model.corrected_score_,
        "interval holds 0.5": float(low <= 0.5 <= high),
        "share of the budget": sum(spent) / budget,
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=8)
    parser.add_argument("--budget", type=float, default=10)
    options = parser.parse_args()
    runs = pd.DataFrame(figures(seed, options.budget) for seed in range(options.seeds))
    print(runs.agg(["mean", "sem"]).round(3))
