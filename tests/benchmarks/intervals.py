"""How often the 95% intervals of `evaluate` hold the truth, on simulated predictions.

    python -m tests.benchmarks.intervals

The truth is each metric's value on a million rows. Replicates share 70% of their variance.
"""

import argparse

import numpy as np
import pandas as pd
from scipy.special import expit

from eca_core.analysis import Evaluation
from eca_core.analysis.markup import markdown_table

SHARED = 0.7
# Specimens, and the replicates of each.
SIZES = [(30, 1), (200, 1), (30, 5)]


def noise(rng, specimens, replicates):
    shared = np.repeat(rng.normal(size=specimens), replicates)
    return SHARED**0.5 * shared + (1 - SHARED) ** 0.5 * rng.normal(size=len(shared))


def classes(rng, specimens, replicates, distance):
    """Two Gaussians, of which 40% are positive, and their true probabilities."""
    y = np.repeat(rng.random(specimens) < 0.4, replicates).astype(int)
    x = distance * (y - 0.5) + noise(rng, specimens, replicates)
    p = expit(distance * x + np.log(0.4 / 0.6))
    return y, (p > 0.5).astype(int), pd.DataFrame({0: 1 - p, 1: p})


def amounts(rng, specimens, replicates, error):
    y = np.repeat(rng.normal(size=specimens), replicates)
    predicted = 0.9 * y + error * noise(rng, specimens, replicates)
    return y, predicted, pd.DataFrame(index=range(len(y)))


def metrics(draw, rng, specimens, replicates, setting):
    y, predicted, probabilities = draw(rng, specimens, replicates, setting)
    rows = pd.DataFrame({"row": range(len(y)), "label": y, "prediction": predicted})
    rows["group"] = rows["row"] // replicates
    task = "regression" if draw is amounts else "classification"
    return Evaluation({"task": task}, rows, probabilities, 0.95).metrics


def coverage(draw, setting, tables):
    rng = np.random.default_rng(0)
    truth = metrics(draw, rng, 10**6, 1, setting)["value"]
    columns = {"True value": truth.map("{:z.3f}".format)}
    for size in SIZES:
        drawn = np.array([metrics(draw, rng, *size, setting) for _ in range(tables)]).T
        held = (truth.to_numpy() >= drawn[1].T) & (truth.to_numpy() <= drawn[2].T)
        columns["{} × {}".format(*size)] = [f"{share:.0%}" for share in held.mean(axis=0)]
    return pd.DataFrame(columns).reset_index()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=int, default=400, help="for each figure")
    tables = parser.parse_args().tables
    for draw, setting in (classes, 1.2), (classes, 2.8), (amounts, 0.3):
        print(markdown_table(coverage(draw, setting, tables)), flush=True)
