"""Rows that sum up others are found by their arithmetic."""

import itertools

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_digits, load_iris, load_wine

from eca_core.tables.totals import find_totals


def samples(rows=24, columns=5, seed=0):
    return pd.DataFrame(np.random.default_rng(seed).uniform(1, 9, (rows, columns)))


@pytest.mark.parametrize("rows", [6, 24, 900])
@pytest.mark.parametrize("place", [0, 0.5, 1])
@pytest.mark.parametrize("names", [["sum"], ["mean"], ["sum", "mean", "std", "min", "max"]])
def test_statistics_are_found_wherever_they_stand(rows, place, names):
    table, at = samples(rows), int(place * rows)
    shown = np.insert(table.to_numpy(), at, table.agg(names), axis=0).round(3)
    assert find_totals(shown).tolist() == list(range(at, at + len(names)))


@pytest.mark.parametrize("name", ["std", "median", "max", "sem", "var"])
def test_any_statistic_is_found_at_the_end(name):
    table = samples().round(2)
    assert find_totals(np.vstack([table, table.agg(name).round(3)])).tolist() == [24]


def test_subtotals_and_the_grand_total():
    parts = np.split(samples().round(2).to_numpy(), [5, 14])
    rows = [np.vstack([part, part.sum(axis=0)]) for part in parts]
    table = np.vstack([*rows, np.vstack(parts).sum(axis=0)])
    assert find_totals(table).tolist() == [5, 15, 26, 27]


def test_the_mean_below_each_part():
    parts = np.split(samples().round(1).to_numpy(), [5, 14])
    table = np.vstack([np.vstack([part, part.mean(axis=0).round(2)]) for part in parts])
    assert find_totals(table).tolist() == [5, 15, 26]


def test_a_description_by_pandas():
    table = samples(50)
    assert find_totals(np.vstack([table, table.describe()])).tolist() == list(range(50, 58))


def test_a_total_of_counts_with_gaps_and_a_column_that_is_not_summed():
    counts = np.random.default_rng(0).poisson(40, (4, 300)).astype(float)
    counts[1, ::7] = np.nan
    table = np.column_stack([np.arange(5), np.vstack([counts, np.nansum(counts, axis=0)])])
    assert find_totals(table).tolist() == [4]


def test_real_samples_stay():
    rng = np.random.default_rng(0)
    tables = [
        *(load(return_X_y=True)[0] for load in (load_iris, load_wine, load_digits)),
        np.array([*itertools.product([150.0, 200], [20, 80], [300, 700]), (175, 50, 500)]),
        np.outer(np.arange(1, 10), rng.uniform(size=30)),
        *(rng.poisson(rate, (300, width)) * 1.0 for rate in (0.05, 2) for width in (2, 6, 40)),
        *(samples(5, 2, seed).round(1).to_numpy() for seed in range(50)),
    ]
    assert [find_totals(table).tolist() for table in tables] == [[]] * len(tables)
