"""The protocol that every benchmark on real data shares: half of the rows train, and half test.

A table is a CSV file. Its label is the column ``class`` or, for regression, ``target``. A column
``group`` names the specimen, whose rows stay on one side.
"""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.model_selection import GroupKFold, StratifiedGroupKFold, train_test_split
from sklearn.preprocessing import LabelEncoder


class Half(NamedTuple):
    X: pd.DataFrame
    y: np.ndarray
    groups: np.ndarray | None

    @property
    def regression(self):
        return self.y.dtype.kind == "f"


def tables_in(*folders):
    """Each compressed CSV table in the folders, by name."""
    paths = (path for folder in folders for path in sorted(Path(folder).glob("*.csv.gz")))
    return {path.name.split(".")[0]: path for path in paths}


def load(path):
    """The features of a table of numbers, and its label-encoded classes."""
    table = pd.read_csv(path)
    y = LabelEncoder().fit_transform(table.pop("class"))
    return table.to_numpy(float), y


def halves(path, seed):
    """The training half and the test half: stratified, or split by group."""
    X = pd.read_csv(path)
    groups = X.pop("group").to_numpy() if "group" in X else None
    regression = "class" not in X
    y = (
        X.pop("target").to_numpy(float)
        if regression
        else LabelEncoder().fit_transform(X.pop("class"))
    )
    if groups is None:
        strata = None if regression else y
        parts = train_test_split(
            np.arange(len(y)), test_size=0.5, stratify=strata, random_state=seed
        )
    else:
        splitter = GroupKFold if regression else StratifiedGroupKFold
        parts = next(splitter(2, shuffle=True, random_state=seed).split(X, y, groups))
    return [Half(X.iloc[rows], y[rows], None if groups is None else groups[rows]) for rows in parts]


def split(path, seed):
    """``X_train, X_test, y_train, y_test`` of a table of numbers."""
    train, test = halves(path, seed)
    return train.X.to_numpy(float), test.X.to_numpy(float), train.y, test.y
