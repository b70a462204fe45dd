"""Columns that give the target away, and good measurements that do not."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_breast_cancer, load_digits, load_iris, load_wine

from eca_core import ECAClassifier, load
from eca_core.tables import DataWarning
from eca_core.tables.leaks import find_leaks

RNG = np.random.default_rng(0)
SICK, RARE, STAGE = np.arange(300) % 2, np.arange(300) % 10 // 9, np.arange(300) % 3
SLIPS, COIN = RNG.random(300) < 0.05, RNG.integers(2, size=300)
FIRST, SECOND, NOISE = RNG.normal(size=(3, 300))
AMOUNT = FIRST + SECOND

LEAKS = {
    "two copies": (SICK, [SICK, 5 - 2 * SICK]),
    "two blurred copies": (SICK, [SICK + FIRST / 50, SICK + SECOND / 50]),
    "95% of the label": (SICK, [SICK ^ SLIPS]),
    "95% of a rare label": (RARE, [RARE ^ SLIPS]),
    "95% of three classes, twice": (STAGE, [(STAGE + SLIPS) % 3] * 2),
    "two codes together": (SICK, [COIN, COIN ^ SICK]),
    "indicators of the classes": (STAGE, [STAGE == 1, STAGE == 2]),
    "two units": (AMOUNT, [AMOUNT, np.exp(AMOUNT)]),
    "the amount and noise": (AMOUNT, [AMOUNT + NOISE / 7]),
    "a copy with gaps": (AMOUNT, [np.where(SLIPS, np.nan, AMOUNT)]),
    "a sum": (AMOUNT, [FIRST, SECOND]),
    "a difference": (AMOUNT, [AMOUNT + 20 * NOISE, 20 * NOISE]),
    "a ratio": (np.exp(AMOUNT), [np.exp(FIRST), np.exp(-SECOND)]),
}


def leaks_in(matrix, y):
    return find_leaks(matrix, (), y, y.dtype.kind == "f")


@pytest.mark.parametrize("kind", LEAKS)
def test_a_leak_is_found_beside_honest_columns(kind):
    y, columns = LEAKS[kind]
    honest = RNG.normal(size=(300, 6)) + (y > np.median(y))[:, None]
    assert leaks_in(np.column_stack([*columns, honest]), y) == [*range(len(columns))]


@pytest.mark.parametrize("kind", ["95% of the label", "the amount and noise"])
@pytest.mark.parametrize("width", [500, 5000])
def test_a_leak_is_found_in_a_wide_table(kind, width):
    y, columns = LEAKS[kind]
    assert leaks_in(np.column_stack([RNG.normal(size=(300, width)), *columns]), y) == [width]


@pytest.mark.parametrize("loader", [load_iris, load_wine, load_breast_cancer, load_digits])
def test_an_easy_table_raises_no_alarm(loader):
    assert leaks_in(*loader(return_X_y=True)) == []


def test_chance_and_related_measurements_raise_no_alarm():
    assert leaks_in(RNG.integers(2, size=(12, 3000)).astype(float), SICK[:12]) == []
    leaning = 3.6 * SICK - 1.8 + NOISE
    votes = leaning[:, None] + RNG.normal(size=(300, 6)) * [0, 1.5, 1.5, 2, 2, 2] > 0
    assert leaks_in(votes.astype(float), SICK) == []
    assert leaks_in(np.column_stack([FIRST, SECOND]), AMOUNT + NOISE / 10) == []


def test_a_saved_model_still_tells_of_its_leak(tmp_path):
    model = ECAClassifier(classifiers="naive_bayes", max_evaluations=1, cv=3)
    with pytest.warns(DataWarning, match="give the label away: 'billed'"):
        model.fit(pd.DataFrame({"a": FIRST, "billed": np.where(SICK ^ SLIPS, "y", "n")}), SICK)
    model.save(tmp_path / "model.eca")
    assert "give the target away: 'billed'" in load(tmp_path / "model.eca").summary()
