"""Two instruments that measure the same flours, and two hospitals that measure the same genes."""

import numpy as np
import pandas as pd

NM = np.arange(1300, 1700, 8)
QUICK = {"max_evaluations": 8, "cv": 3, "random_state": 0, "transforms": "identity"}


def flours(count, seed):
    """The spectra on the old and on the new instrument, and the contents."""
    rng = np.random.default_rng(seed)
    contents = rng.normal([12, 14, 70], [1.5, 1, 2], (count, 3))
    ids = pd.Index([f"flour{seed}-{number}" for number in range(count)], name="sample")

    def measured(shift, gain, background):
        bands = np.exp(-(((NM - shift - np.c_[[1510, 1440, 1590]]) / np.c_[[20, 35, 45]]) ** 2))
        spectra = gain * contents @ bands / 100 + background + rng.normal(0.3, 0.02, (count, 1))
        return pd.DataFrame(spectra + rng.normal(0, 0.001, spectra.shape), ids, NM.astype(str))

    known = contents[:, :2] + rng.normal(0, 0.1, (count, 2))
    old, new = measured(0, 1, 0), measured(3, 0.9, 0.03 * np.sin(NM / 40))
    return old, new, pd.DataFrame(known, ids, ["protein", "water"])


def patients(count, seed, classes=("sick", "well")):
    """The genes on the old and on the new platform, and the diagnoses."""
    rng, platform = np.random.default_rng(seed), np.random.default_rng(0)
    codes = np.arange(count) % len(classes)
    genes = rng.normal(size=(count, 12))
    genes[:, :4] += 2 * codes[:, None]
    moved = genes * platform.uniform(0.5, 2, 12) + np.r_[[4] * 4, platform.normal(0, 3, 8)]
    names = [f"gene_{letter}" for letter in "abcdefghijkl"]
    old, new = (pd.DataFrame(own, columns=names) for own in (genes, moved))
    return old, new, pd.Series(np.array(classes)[codes], name="diagnosis")


def rmse(model, X, y):
    return np.sqrt(np.mean((model.predict(X) - np.asarray(y)) ** 2))
