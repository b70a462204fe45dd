"""Small tables and searches, and comparisons of given scores."""

import numpy as np
import pandas as pd

from eca_core import ECAClassifier
from eca_core.analysis import Comparison

FACTS = {"task": "classification", "scoring": "accuracy", "rows": 40, "features": 3, "groups": None}


def blobs(seed=0, rows=48, features=5):
    rng = np.random.default_rng(seed)
    y = rng.permutation(rows) % 2
    return rng.normal(size=(rows, features)) + 1.2 * y[:, None] * (np.arange(features) < 3), y


def search(**arguments):
    small = {"preprocessors": "standardize", "classifiers": "knn", "max_evaluations": 2, "cv": 2}
    return ECAClassifier(**small | {"random_state": 0} | arguments)


def untimed(comparison):
    return comparison.runs.drop(columns=["seconds", "cpu_seconds"], errors="ignore")


def of_scores(scores, by="table"):
    """From a frame with a column for each contender, and a row for each table or each repeat."""
    runs = pd.DataFrame(scores).rename_axis(index=by, columns="contender").stack()
    runs = runs.rename("score").reset_index().astype({"contender": str})
    runs = (
        runs.assign(repeat=0, table=runs[by].astype(str))
        if by == "table"
        else runs.assign(table="t")
    )
    runs = runs.assign(status="ok", seconds=1.0, train_rows=20, test_rows=20)
    return Comparison({"tables": dict.fromkeys(runs["table"], FACTS)}, runs, pd.DataFrame())
