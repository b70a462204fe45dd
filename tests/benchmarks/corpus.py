"""Reads the tables of the benchmarks as `compare` takes them.

A table is a compressed CSV file. Its label is the column ``class`` or, for regression, ``target``.
A column ``group`` names the specimen, whose rows stay on one side of every split.
"""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from eca_core import ECAClassifier, ECARegressor
from eca_core.analysis.comparison.tables import contests_for

# A class of which a sample holds fewer rows is dropped from it.
FEWEST_IN_CLASS = 6


class Half(NamedTuple):
    X: pd.DataFrame
    y: np.ndarray
    groups: np.ndarray | None

    @property
    def regression(self):
        return self.y.dtype.kind == "f"


def both(**settings):
    """A search for each kind of target."""
    return [ECAClassifier(**settings), ECARegressor(**settings)]


def kinds_in(*folders):
    """By name, the kind of each table that an ``index.csv`` in its folder lists."""
    indexes = (pd.read_csv(path) for folder in folders for path in Path(folder).glob("index.csv"))
    return {row.name: row.kind for index in indexes for row in index.itertuples()}


def tables_in(*folders, only=None):
    """The path of each table in the folders, by name. `only` lists names or kinds."""
    paths = (path for folder in folders for path in sorted(Path(folder).glob("*.csv.gz")))
    named, kinds = {path.name.split(".")[0]: path for path in paths}, kinds_in(*folders)
    return {n: path for n, path in named.items() if not only or n in only or kinds.get(n) in only}


def load(path, most_rows=None):
    """``X, y, groups``. Of a longer table, `most_rows` are drawn at random, group by group."""
    X = pd.read_csv(path).copy()
    if most_rows and len(X) > most_rows:
        units = pd.factorize(X["group"])[0] if "group" in X else np.arange(len(X))
        order = np.random.default_rng(0).permutation(units.max() + 1)[units].argsort(kind="stable")
        X = X.iloc[np.sort(order[:most_rows])]
        if "class" in X:
            X = X[X.groupby("class")["class"].transform("size") >= FEWEST_IN_CLASS]
    groups = X.pop("group").to_numpy() if "group" in X else None
    y = X.pop("target").to_numpy(float) if "target" in X else X.pop("class").to_numpy(str)
    return X, y, groups


def halves(path, seed=0):
    """The training and the test half of `compare`, for what it does not measure."""
    contest = contests_for(both(random_state=seed), load(path), 1)["table"]
    parts = map(contest.experiment.rows.take, contest.splits[0])
    return [Half(part.X, part.y, part.groups) for part in parts]
