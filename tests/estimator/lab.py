"""A lab's table: spectra of three constituents, and a quick search for them."""

import numpy as np
import pandas as pd

from eca_core import ECARegressor

NM = np.arange(1100, 1300, 5)
BANDS = np.exp(-(((NM - np.array([[1140], [1200], [1260]])) / 25) ** 2))
QUICK = {"preprocessors": "standardize", "transforms": "identity", "regressors": "ridge"}


def quick(**arguments):
    return ECARegressor(**QUICK | {"max_evaluations": 1, "cv": 3, "random_state": 0} | arguments)


def lab(samples=48, scans=1, noise=0.02, error=0.05, seed=0):
    """The spectra and the reference values, by scan. Those are wrong by `error`."""
    rng = np.random.default_rng(seed)
    contents = rng.uniform([3, 8, 10], [5, 12, 14], (samples, 3))
    reference = (contents + rng.normal(0, error, contents.shape)).repeat(scans, axis=0)
    seen = contents.repeat(scans, axis=0) + rng.normal(0, noise, reference.shape)
    spectra = seen @ BANDS + rng.normal(0, 0.005, (len(seen), len(NM)))
    ids = pd.Index([f"s{row // scans}" for row in range(len(seen))], name="sample")
    X = pd.DataFrame(spectra, ids, NM.astype(str))
    return X, pd.DataFrame(reference, ids, ["oil", "protein", "water"])
