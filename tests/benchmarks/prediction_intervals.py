"""How 90% prediction intervals hold in each fifth of the predictions, on simulated errors.

    python -m tests.benchmarks.prediction_intervals

A cell has the coverage of the worst fifth and then the mean width, each as the mean over the tables
and each followed by that of intervals of one width.
"""

import numpy as np
import pandas as pd

from eca_core.analysis.markup import markdown_table
from eca_core.model.intervals import Intervals, conformal_radius

# From a standard normal signal and noise to the predicted and the measured amount.
SHAPES = {
    "constant": lambda x, e: (x, x + 0.3 * e),
    "constant, heavy tails": lambda x, e: (x, x + 0.3 * np.sinh(e)),
    "proportional": lambda x, e: (np.exp(x), np.exp(x + 0.4 * e)),
    "proportional, negative": lambda x, e: (-np.exp(x), -np.exp(x + 0.4 * e)),
    "slowly growing": lambda x, e: (5 + x, 5 + x + 0.1 * (5 + x) * e),
    "zero below a limit": lambda x, e: (0.5 * x + 0.4, np.maximum(x + 0.3 * e, 0)),
    "shrinking": lambda x, e: (x, x + 0.3 * np.exp(-0.6 * x) * e),
    "least in the middle": lambda x, e: (x, x + (0.05 + 0.3 * abs(x)) * e),
    "most in the middle": lambda x, e: (np.tanh(x), np.tanh(x + 0.3 * e)),
}
# Specimens, and the replicates of each.
SIZES = [(30, 1), (100, 1), (400, 1), (60, 4)]
TABLES = 40


def draw(shape, rng, specimens, replicates=1):
    groups = np.repeat(np.arange(specimens), replicates)
    signal, shared = rng.normal(size=(2, specimens))[:, groups]
    return *SHAPES[shape](signal, 0.8 * shared + 0.6 * rng.normal(size=len(groups))), groups


def worst_fifth(bounds, predicted, measured):
    held = (bounds[:, 0] <= measured) & (measured <= bounds[:, 1])
    return min(part.mean() for part in np.array_split(held[np.argsort(predicted)], 5))


def figures(shape, rng, *size):
    predicted, measured, groups = draw(shape, rng, *size)
    new, truth, _ = draw(shape, rng, 4000)
    own = Intervals.learn(measured, predicted, groups)(new, 0.9)
    even = new[:, None] + conformal_radius(measured - predicted, groups, 0.9) * np.array([-1, 1])
    held = [worst_fifth(bounds, new, truth) for bounds in (own, even)]
    return *held, np.diff(own).mean(), np.diff(even).mean()


if __name__ == "__main__":
    rng, cell = np.random.default_rng(0), "{:.0%} ({:.0%}), {:.2f} ({:.2f})"
    table = {
        "{} × {}".format(*size): {
            shape: cell.format(*np.mean([figures(shape, rng, *size) for _ in range(TABLES)], 0))
            for shape in SHAPES
        }
        for size in SIZES
    }
    print(markdown_table(pd.DataFrame(table).reset_index(names="Error")))
