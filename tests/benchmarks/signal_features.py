"""MiniRocket, MultiRocket, Hydra and dilated shapelets beside aeon's, which must be installed.

    python tests/benchmarks/signal_features.py TABLES --only signal

Each set of features goes to ridge. aeon compiles in its first run, so the times are medians.
"""

import argparse
from pathlib import Path

import numpy as np
from aeon.transformations.collection import convolution_based, shapelet_based
from corpus import load, tables_in
from sklearn.linear_model import RidgeClassifierCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from eca_core import ECAClassifier, compare, get_plugin

# aeon leaves the square root of Hydra's counts to its classifier.
ROOT = FunctionTransformer(lambda counts: np.sqrt(np.asarray(counts).clip(0)))
# The same numbers of kernels, groups and shapelets as our defaults.
AEON = {
    "minirocket": [convolution_based.MiniRocket()],
    "multirocket": [convolution_based.MultiRocket(n_kernels=840)],
    "hydra": [convolution_based.HydraTransformer(n_groups=16), ROOT],
    "shapelets": [shapelet_based.RandomDilatedShapeletTransform(1000)],
}


def with_ridge(*steps):
    numbers = FunctionTransformer(np.ascontiguousarray)
    ridge = RidgeClassifierCV(np.logspace(-3, 3, 10))
    return make_pipeline(numbers, *steps, StandardScaler(), ridge)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", type=Path, nargs="+")
    parser.add_argument("--only", nargs="+", help="names or kinds of tables")
    parser.add_argument("--plugins", nargs="+", choices=AEON, default=list(AEON))
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    tables = {n: load(path) for n, path in tables_in(*options.tables, only=options.only).items()}
    channel = FunctionTransformer(np.expand_dims, kw_args={"axis": 1})
    for name in options.plugins:
        pair = {name: with_ridge(get_plugin("preprocessor", name)())}
        pair["aeon"] = with_ridge(channel, *AEON[name])
        search = ECAClassifier(random_state=0)
        comparison = compare(search, tables, estimators=pair, repeats=options.repeats)
        seconds = comparison.runs.groupby("contender")["seconds"].median()
        lead = comparison.against("aeon").join(seconds).round(3).to_string()
        print(comparison.summary(), lead, sep="\n")
