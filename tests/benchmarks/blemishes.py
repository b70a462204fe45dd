"""Spoils tables with each blemish, and gives the test error over that of the clean table.

    python -m tests.benchmarks.blemishes OUT.jsonl TABLE.csv.gz...

Every search has the same seed and number of candidates. The error is the RMSE of the amounts, or of
the classes' probabilities: on a small table, a ratio of two counts of mistakes is mostly chance.
"""

import json
import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

from eca_core import ECAClassifier, ECARegressor
from tests.benchmarks.protocol import halves

SEARCH = {"max_evaluations": 20, "random_state": 0}
MOST_ROWS = 300


def with_row(half, row, X=None, y=None):
    table, target = half.X.copy(), half.y.copy()
    if X is not None:
        table.iloc[row] = X
    if y is not None:
        target[row] = y
    return half._replace(X=table, y=target)


def with_gaps(half, length, rng):
    starts = rng.integers(half.X.shape[1] - length + 1, size=(len(half.y), 1))
    offsets = np.arange(half.X.shape[1]) - starts
    return half._replace(X=half.X.mask((offsets >= 0) & (offsets < length)))


def take(half, rows):
    return half._replace(X=half.X.iloc[rows], y=half.y[rows])


def spoiled(train, test, structure, rng):
    """Each blemish that suits the table, by name, with the two halves."""
    row, rows = int(rng.integers(len(train.y))), np.arange(len(train.y))
    numbers, words = train.X.select_dtypes("number"), train.X.select_dtypes(exclude="number")
    if train.regression:
        yield "target of -9999", with_row(train, row, y=-9999), test
        yield "target times 10", with_row(train, row, y=train.y[row] * 10), test
        yield "target over 10", with_row(train, row, y=train.y[row] / 10), test
        total = pd.concat([train.X, numbers.sum().to_frame("Total").T])
        yield "row of totals", train._replace(X=total, y=np.append(train.y, train.y.sum())), test
    if structure == "ordered":
        scan = train.X.iloc[row].to_numpy()
        yield "blank scan", with_row(train, row, 0 * scan), test
        yield "saturated scan", with_row(train, row, np.minimum(scan, np.median(scan))), test
        yield "scan of noise", with_row(train, row, rng.uniform(0, 3 * scan.max(), len(scan))), test
        yield "gaps", with_gaps(train, 1, rng), with_gaps(test, 1, rng)
        yield "runs of gaps in new rows", train, with_gaps(test, 5, rng)
    if words.shape[1]:
        shouted = test.X.assign(**{name: " " + test.X[name].str.upper() for name in words})
        yield "case and spaces", train, test._replace(X=shouted)
    by_target = take(train, np.argsort(train.y, kind="stable"))
    counted = (
        by_target.X.assign(no=rows + 1),
        test.X.assign(no=len(rows) + 1 + np.arange(len(test.y))),
    )
    yield "row counter", by_target._replace(X=counted[0]), test._replace(X=counted[1])
    shuffled = pd.Series(train.y, train.X.index).sample(frac=1, random_state=0)
    yield "labels in another order", train._replace(y=shuffled), test
    copies = take(train, rng.permutation(np.repeat(rows, 2)))
    varying = numbers.columns[numbers.nunique() > 10]
    noise = 1 + rng.normal(0, 1e-5, (len(copies.y), len(varying)))
    table = copies.X.reset_index(drop=True).astype(dict.fromkeys(varying, float))
    table[varying] *= noise
    yield "unmarked replicates", copies._replace(X=table), test


def fit(train):
    kind = ECARegressor if train.regression else ECAClassifier
    return kind(**SEARCH).fit(train.X, train.y)


def error_of(model, test):
    if test.regression:
        errors = model.predict(test.X) - test.y
    else:
        errors = model.predict_proba(test.X) - (test.y[:, None] == model.classes_)
    return float(np.sqrt(np.mean(errors**2)))


def main(out, *paths):
    warnings.simplefilter("ignore")
    for path in paths:
        train, test = halves(path, 0)
        train = take(train, np.arange(min(len(train.y), MOST_ROWS)))
        model = fit(train)
        clean, rng = error_of(model, test), np.random.default_rng(0)
        for name, bad, new in spoiled(train, test, model.structure_, rng):
            ratio = error_of(model if bad is train else fit(bad), new) / clean
            line = {"table": Path(path).name.split(".")[0], "blemish": name, "ratio": ratio}
            with Path(out).open("a") as file:
                print(json.dumps(line), file=file)
    ratios = pd.read_json(out, lines=True).groupby("blemish", sort=False)["ratio"]
    print(ratios.agg(["count", "median", "max"]).round(2).to_markdown())


if __name__ == "__main__":
    main(*sys.argv[1:])
