"""Whether the nested estimate is honest: on labels that mean nothing, and where the truth is known.

    python tests/benchmarks/nested.py

Every search is bounded by its number of candidates, so the figures do not depend on the machine.
"""

import argparse

import numpy as np
import pandas as pd
from scipy import stats

from eca_core import ECAClassifier, nested_estimate
from eca_core.analysis.markup import markdown_table
from eca_core.analysis.statistics import wilson_interval

QUICK = {
    "preprocessors": ["identity", "standardize"],
    "transforms": ["identity", "pca", "lda"],
    "classifiers": ["shrinkage_lda", "kernel_ridge", "knn", "naive_bayes"],
    "cv": 3,
}
FRESH_ROWS = 10_000


def shuffled(seed, candidates):
    """60 rows of 2,000 features, with two equal classes that have nothing to do with them."""
    rng = np.random.default_rng(seed)
    X, y = rng.normal(size=(60, 2000)), rng.permutation(60) % 2
    search = ECAClassifier(**QUICK, max_evaluations=candidates, random_state=seed)
    estimate = nested_estimate(search, X, y, verbose=False)
    low, high = estimate.interval
    return {
        "Search's own": estimate.search_score,
        "Nested": estimate.score,
        "From": low,
        "To": high,
    }


def gaussians(rng, rows, best):
    """Two classes that differ in 3 of 10 features, so that no classifier can beat `best`."""
    y = rng.integers(2, size=rows)
    X = rng.normal(size=(rows, 10))
    X[:, :3] += y[:, None] * 2 * stats.norm.ppf(best) / np.sqrt(3)
    return X, y


def known(seed, rows, best, candidates):
    """An estimate, and what it is meant to foretell: the final model's accuracy on fresh rows."""
    rng = np.random.default_rng(seed)
    X, y = gaussians(rng, rows, best)
    search = ECAClassifier(**QUICK, max_evaluations=candidates, random_state=seed)
    estimate = nested_estimate(search, X, y, verbose=False)
    truth = search.fit(X, y).score(*gaussians(rng, FRESH_ROWS, best))
    return truth, estimate.score, *estimate.interval


def coverage(rows, best, tables, candidates):
    results = [known(seed, rows, best, candidates) for seed in range(tables)]
    truth, score, low, high = np.array(results).T
    covered = np.mean((low <= truth) & (truth <= high))
    return {
        "Rows": rows,
        "Best possible": best,
        "Tables": tables,
        "True accuracy": f"{truth.mean():.3f}",
        "Nested": f"{score.mean():.3f}",
        "Width": f"{np.mean(high - low):.3f}",
        "Covered": "{:.0%} ({:.0%} to {:.0%})".format(
            covered, *wilson_interval(covered, tables, 0.95)
        ),
        "Truth below": f"{np.mean(truth < low):.0%}",
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=8, help="for shuffled labels")
    parser.add_argument("--tables", type=int, default=100, help="for each row of the coverage")
    args = parser.parse_args()

    table = pd.DataFrame(shuffled(seed, candidates=100) for seed in range(args.seeds))
    table.loc["mean"] = table.mean()
    print("Shuffled labels at 60 × 2,000, with 100 candidates a search; chance is 0.5.\n")
    print(markdown_table(table.map("{:.3f}".format).reset_index(names="Seed")), flush=True)

    print("How often the 95% interval holds the true accuracy, with 10 candidates a search.\n")
    settings = [(60, 0.8), (200, 0.95)]
    print(markdown_table(pd.DataFrame(coverage(*s, args.tables, candidates=10) for s in settings)))
