"""Spoils tables with each blemish, and gives the test error over that of the clean table.

    python tests/benchmarks/blemishes.py TABLES --only spectra --blemishes gap

Every search has the same seed and number of candidates. The error is the RMSE of the amounts, or of
the classes' probabilities: on a small table, a ratio of two counts of mistakes is mostly chance.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from corpus import both, kinds_in, load, tables_in
from sklearn.base import BaseEstimator

from eca_core import compare


class Spoiled(BaseEstimator):
    """A search whose training rows pass through `at_fit`, and whose new rows through `later`."""

    def __init__(self, at_fit=None, later=None, candidates=20, random_state=None):
        self.at_fit, self.later = at_fit, later
        self.candidates, self.random_state = candidates, random_state

    def fit(self, X, y):
        searches = both(max_evaluations=self.candidates, random_state=self.random_state)
        rows = self.at_fit(X.copy(), y.copy(), self._rng()) if self.at_fit else (X, y)
        self.model_ = searches[y.dtype.kind == "f"].fit(*rows)
        return self

    def predict(self, X):
        return self.model_.predict(self._new(X))

    def errors(self, X, y):
        if y.dtype.kind == "f":
            return self.predict(X) - y
        return self.model_.predict_proba(self._new(X)) - (y[:, None] == self.model_.classes_)

    def _new(self, X):
        return self.later(X, self._rng()) if self.later else X

    def _rng(self):
        return np.random.default_rng(self.random_state)


def one_target(change):
    def spoil(X, y, rng):
        return X, np.where(np.arange(len(y)) == rng.integers(len(y)), change(y), y)

    return spoil


def one_scan(change):
    def spoil(X, y, rng):
        X, row = X.astype(float), rng.integers(len(y))
        X.iloc[row] = change(X.iloc[row].to_numpy(), rng)
        return X, y

    return spoil


def totals(X, y, rng):
    total = X.select_dtypes("number").sum().to_frame("Total").T
    return pd.concat([X, total]), np.append(y, y.sum())


def gaps(length, at_ends=False):
    def spoil(X, rng):
        last = X.shape[1] - length
        starts = rng.choice([0, last] if at_ends else last + 1, size=(len(X), 1))
        offsets = np.arange(X.shape[1]) - starts
        return X.mask((offsets >= 0) & (offsets < length))

    return spoil


def shouted(X, rng):
    return X.assign(**{name: " " + X[name].str.upper() for name in X.select_dtypes("str")})


def counted(X, y, rng):
    order = np.argsort(y, kind="stable")
    return X.iloc[order].assign(no=np.arange(len(y)) + 1), y[order]


def replicated(X, y, rng):
    rows = rng.permutation(np.repeat(np.arange(len(y)), 2))
    varying = [name for name, own in X.select_dtypes("number").items() if own.nunique() > 10]
    X = X.iloc[rows].reset_index(drop=True).astype(dict.fromkeys(varying, float))
    X[varying] *= 1 + rng.normal(0, 1e-5, (len(rows), len(varying)))
    return X, y[rows]


# By the tables that they suit.
BLEMISHES = {
    "amounts": {
        "target of -9999": Spoiled(one_target(lambda y: -9999)),
        "target times 10": Spoiled(one_target(lambda y: y * 10)),
        "target over 10": Spoiled(one_target(lambda y: y / 10)),
        "row of totals": Spoiled(totals),
    },
    "spectra": {
        "blank scan": Spoiled(one_scan(lambda x, rng: 0 * x)),
        "saturated scan": Spoiled(one_scan(lambda x, rng: np.minimum(x, np.median(x)))),
        "scan of noise": Spoiled(one_scan(lambda x, rng: rng.uniform(0, 3 * x.max(), len(x)))),
        "gap of one cell": Spoiled(later=gaps(1)),
        "gap of 5": Spoiled(later=gaps(5)),
        "gap of 5 at an end": Spoiled(later=gaps(5, at_ends=True)),
        "gaps in a tenth": Spoiled(later=lambda X, rng: X.mask(rng.random(X.shape) < 0.1)),
        "gap of 5 at fit too": Spoiled(lambda X, y, rng: (gaps(5)(X, rng), y), gaps(5)),
    },
    "words": {"case and spaces": Spoiled(later=shouted)},
    "any": {
        "row counter": Spoiled(counted, lambda X, rng: X.assign(no=len(X) + 1 + np.arange(len(X)))),
        "labels in another order": Spoiled(
            lambda X, y, rng: (X, pd.Series(y, X.index).sample(frac=1, random_state=rng))
        ),
        "unmarked replicates": Spoiled(replicated),
    },
}


def suits(need, table, kind):
    has_words = not table[0].select_dtypes("str").empty
    found = {"amounts": table[1].dtype.kind == "f", "words": has_words}
    return need in (kind, "any") or found.get(need)


def rmse(model, X, y):
    return {"rmse": np.sqrt(np.mean(model.errors(X, y) ** 2))}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", type=Path, nargs="+")
    parser.add_argument("--only", nargs="+", help="names or kinds of tables")
    parser.add_argument("--blemishes", default="", help="a part of their names")
    parser.add_argument("--candidates", type=int, default=20)
    parser.add_argument("--rows", type=int, default=600)
    options = parser.parse_args()
    paths, kinds = tables_in(*options.tables, only=options.only), kinds_in(*options.tables)
    tables = {name: load(path, options.rows) for name, path in paths.items()}
    for need, blemishes in BLEMISHES.items():
        own = {name: table for name, table in tables.items() if suits(need, table, kinds.get(name))}
        chosen = {name: way for name, way in blemishes.items() if options.blemishes in name}
        if own and chosen:
            ways = (chosen | {"clean": Spoiled()}).items()
            ways = {name: way.set_params(candidates=options.candidates) for name, way in ways}
            result = compare(both(random_state=0), own, estimators=ways, repeats=1, measure=rmse)
            errors = result.runs.pivot(index="table", columns="contender", values="rmse")
            ratios = errors[list(chosen)].div(errors["clean"], axis=0)
            print(ratios.agg(["count", "median", "max"]).T.round(3), *result.warnings, sep="\n")
