"""The error on spectra with empty cells, over the error on the same spectra without.

    python -m tests.benchmarks.gaps FOLDER

The folder's ``index.csv`` gives each table's ``kind`` and ``task``. A model is fitted on half of up
to 240 rows. The error is the RMSE of the amounts or of the probabilities. In the last column, the
training rows have runs of gaps too.
"""

import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

from eca_core import ECAClassifier, ECARegressor


def masks(shape, rng):
    columns, start = np.arange(shape[1]), rng.integers(shape[1] - 5, size=(shape[0], 1))
    return {
        "one": columns == start,
        "run of 5": (columns >= start) & (columns < start + 5),
        "5 at an end": np.where(start % 2, columns < 5, columns >= shape[1] - 5),
        "a tenth": rng.random(shape) < 0.1,
    }


def error(model, X, y):
    if isinstance(model, ECARegressor):
        return np.sqrt(np.mean((model.predict(X) - y) ** 2))
    return np.sqrt(np.mean((model.predict_proba(X) - (y[:, None] == model.classes_)) ** 2))


def ratios(path, task, rng):
    table = pd.read_csv(path).drop(columns="group", errors="ignore").sample(frac=1, random_state=0)
    y = table.pop("target" if task == "regression" else "class").to_numpy()
    X, new, y, truth = table[:240:2], table[1:240:2], y[:240:2], y[1:240:2]
    kind = ECARegressor if task == "regression" else ECAClassifier
    model, spoiled = (
        kind(max_evaluations=8, random_state=0).fit(rows, y)
        for rows in (X, X.mask(masks(X.shape, rng)["run of 5"]))
    )
    holed = {name: new.mask(mask) for name, mask in masks(new.shape, rng).items()}
    errors = {name: error(model, rows, truth) for name, rows in holed.items()}
    errors["also at fit"] = error(spoiled, holed["run of 5"], truth)
    return pd.Series(errors) / error(model, new, truth)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    folder, rng = Path(sys.argv[1]), np.random.default_rng(0)
    tasks = pd.read_csv(folder / "index.csv", index_col="name").query("kind == 'spectra'")["task"]
    results = pd.DataFrame({n: ratios(folder / f"{n}.csv.gz", t, rng) for n, t in tasks.items()}).T
    print(pd.concat([results, results.agg(["median", "max"])]).round(3).to_string())
