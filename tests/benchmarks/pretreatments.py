"""The pretreatments' processor time, beside their declared costs and beside other libraries.

    python -m tests.benchmarks.pretreatments costs
    python -m tests.benchmarks.pretreatments libraries
    python -m tests.benchmarks.pretreatments aeon SIGNALS.csv [SIGNALS.csv ...]

The last needs aeon. It also compares the test error of ridge on the two sets of features.
"""

import sys
import time
from functools import partial

import numpy as np
import pandas as pd
from scipy.signal import savgol_filter
from sklearn.linear_model import RidgeClassifierCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from eca_core.interfaces import Shape
from eca_core.registry import list_plugins
from eca_plugins.preprocessors.baselines import ArPLS
from eca_plugins.preprocessors.minirocket import MiniRocket
from eca_plugins.preprocessors.spectra import SavitzkyGolay
from tests.benchmarks.protocol import split


def seconds(function, *arguments):
    start = time.process_time()
    return function(*arguments), time.process_time() - start


def least_seconds(function, *arguments):
    return min(seconds(function, *arguments)[1] for _ in range(3))


def spectra(rows, columns):
    rng, axis = np.random.default_rng(0), np.linspace(0, 1, columns)
    shapes = [*np.exp(-(((axis - rng.random((8, 1))) / 0.01) ** 2)), 1 + axis, axis**2]
    return rng.uniform(1, 3, (rows, 10)) @ shapes + rng.normal(0, 0.02, (rows, columns))


def costs():
    tables = [spectra(40, 200), spectra(300, 200), spectra(40, 3000)]
    for info in list_plugins():
        if getattr(info.cls, "pretreatment", False):
            plugin, row = info.cls(), {"plugin": info.name}
            for X in tables:
                taken = least_seconds(plugin.fit_transform, X)
                row[f"ms at {X.shape}"] = 1e3 * taken
                row[f"over declared {X.shape}"] = taken / plugin.cost(Shape(*X.shape)).seconds
            yield row


def libraries():
    from pybaselines import Baseline

    X, fitter = spectra(60, 700), Baseline()
    arpls = partial(fitter.arpls, lam=1e5, tol=0.02, max_iter=19)
    for ours, theirs in [
        (SavitzkyGolay(), partial(savgol_filter, window_length=15, polyorder=2, deriv=1)),
        (ArPLS(), lambda rows: [arpls(row) for row in rows]),
    ]:
        ratio = least_seconds(ours.fit_transform, X) / least_seconds(theirs, X)
        yield {"plugin": type(ours).__name__, "time over the library's": ratio}


def aeon(*paths):
    from aeon.transformations.collection.convolution_based import MiniRocket as Theirs

    Theirs(random_state=0).fit_transform(spectra(3, 50)[:, None])
    for path in paths:
        runs = []
        for seed in range(3):
            train, test, y_train, y_test = split(path, seed)
            train, test = np.ascontiguousarray(train), np.ascontiguousarray(test)
            run = {}
            for name, plugin, shape in [
                ("ours", MiniRocket(random_state=seed), np.s_[:]),
                ("aeon", Theirs(random_state=seed), np.s_[:, None]),
            ]:
                features, run[f"{name} fit_transform"] = seconds(plugin.fit_transform, train[shape])
                new, run[f"{name} transform"] = seconds(plugin.transform, test[shape])
                ridge = make_pipeline(
                    StandardScaler(with_mean=False), RidgeClassifierCV(np.logspace(-3, 3, 10))
                )
                run[f"{name} error"] = 100 * (1 - ridge.fit(features, y_train).score(new, y_test))
            runs.append(run)
        mean = pd.DataFrame(runs).mean()
        yield {
            "table": path.rpartition("/")[2].partition(".")[0],
            "fit_transform ratio": mean["ours fit_transform"] / mean["aeon fit_transform"],
            "transform ratio": mean["ours transform"] / mean["aeon transform"],
            "our error": mean["ours error"],
            "aeon's error": mean["aeon error"],
        }


if __name__ == "__main__":
    benchmark = {"costs": costs, "libraries": libraries, "aeon": aeon}[sys.argv[1]]
    print(pd.DataFrame(benchmark(*sys.argv[2:])).to_string(index=False, float_format="%.2f"))
