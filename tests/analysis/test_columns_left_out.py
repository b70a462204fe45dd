"""Repeated runs leave out the columns that a single fit does."""

import numpy as np
import pandas as pd
import pytest

from eca_core import ECARegressor, nested_estimate
from eca_core.analysis import run_study
from eca_core.tables import DataWarning

RANDOM = np.random.default_rng(0)
AMOUNTS = RANDOM.normal(size=60)
SPECTRA = pd.DataFrame(
    1 + RANDOM.normal(0, 0.01, (60, 40)).cumsum(axis=1),
    columns=[str(1100 + 2 * at) for at in range(40)],
)
SEARCH = {"max_evaluations": 1, "cv": 2, "random_state": 0}


def test_a_baseline_does_not_lean_on_another_analyte():
    table = SPECTRA.assign(starch=60 - AMOUNTS + RANDOM.normal(0, 0.3, 60))
    with pytest.warns(DataWarning, match="left out: 'starch'"):
        study = run_study(
            ECARegressor(**SEARCH),
            table,
            AMOUNTS,
            variants=["baseline_pls"],
            repeats=1,
            verbose=False,
        )
    assert study.runs["n_features"].max() == 40
    assert study.runs["test_score"].max() < -0.6
    assert any("'starch'" in text for text in study.warnings)


@pytest.mark.filterwarnings("ignore::eca_core.tables.DataWarning")
def test_covariates_are_scored_alone_beside_ids_and_other_analytes():
    ids = pd.Series([f"S{row:03}" for row in range(60)], name="sample_id")
    table = pd.concat([ids, SPECTRA], axis=1).assign(starch=RANDOM.normal(size=60), age=AMOUNTS)
    search = ECARegressor(always_use=["age"], **SEARCH)
    noisy = AMOUNTS + RANDOM.normal(0, 0.1, 60)
    estimate = nested_estimate(search, table, noisy, cv=2, verbose=False)
    assert estimate.added_value.loc["rmse", "alone"] < 0.2
