"""The pretreatments' processor time, beside their declared costs and beside other libraries.

    python tests/benchmarks/pretreatments.py costs
    python tests/benchmarks/pretreatments.py libraries

The second needs pybaselines.
"""

import sys
import time
from functools import partial

import numpy as np
import pandas as pd
from scipy.signal import savgol_filter

from eca_core.interfaces import Shape
from eca_core.registry import list_plugins
from eca_plugins.preprocessors.baselines import ArPLS
from eca_plugins.preprocessors.spectra import SavitzkyGolay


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


if __name__ == "__main__":
    benchmark = {"costs": costs, "libraries": libraries}[sys.argv[1]]
    print(pd.DataFrame(benchmark()).to_string(index=False, float_format="%.2f"))
