"""One small search, and what is compared between its runs."""

import json

import numpy as np
import pandas as pd
import psutil

from eca_core import ECAClassifier
from tests.execution.tasks import wait_until
from tests.faults.plugins import Centroid

y = np.arange(60) % 3
X = np.random.default_rng(0).normal(size=(60, 6)) + np.outer(y, [2, 1, 1, 0, 0, 0])

# Ample for a candidate of milliseconds on a loaded machine; a hang costs a test this long.
TIMEOUT = 8


def search(**changes):
    arguments = {
        "preprocessors": ["standardize"],
        "transforms": ["identity"],
        "classifiers": [Centroid],
        "cv": 3,
        "max_evaluations": 70,
        "random_state": 0,
    }
    return ECAClassifier(**arguments | changes)


def assert_same(model, other):
    first, second = (m.history_.drop(columns=["seconds", "elapsed"]) for m in (model, other))
    pd.testing.assert_frame_equal(first, second, check_exact=True)
    assert model.recipe_ == other.recipe_
    np.testing.assert_array_equal(model.predict_proba(X), other.predict_proba(X))


def entries(run_dir):
    """The candidates on the whole lines of a journal."""
    return [json.loads(line) for line in (run_dir / "journal.jsonl").read_text().split("\n")[1:-1]]


def assert_kept(earlier, model):
    """No two evaluations end at the same instant, so one that has its old time was not redone."""
    assert earlier
    assert {entry["elapsed"] for entry in earlier} <= set(model.history_["elapsed"])


def signed_in(folder, count):
    """The processes that have left their number in a folder, once there are so many."""

    def numbers():
        return [int(path.name) for path in folder.iterdir() if path.name.isdigit()]

    wait_until(lambda: len(numbers()) >= count)
    return [psutil.Process(number) for number in numbers()]
