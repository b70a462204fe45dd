"""The warning that a batch predicts the target."""

import warnings

import numpy as np
import pandas as pd
import pytest

from eca_core import ECARegressor
from eca_core.tables import DataWarning, warn_of_suspect_data
from eca_core.tables.batches import is_batch_name, warn_of_batch_columns

RNG = np.random.default_rng(2)
SICK = np.arange(60) % 2 == 1
TABLE = pd.DataFrame(RNG.normal(size=(60, 2)), columns=["a", "b"])
# Five of six rows are on the plate of their class.
PLATE = (SICK ^ (np.arange(60) >= 50)).astype(int)
BALANCED = np.arange(60) // 20


def warnings_of(check, *arguments, **keywords):
    with warnings.catch_warnings(record=True, action="always") as caught:
        check(*arguments, **keywords)
    return [str(warning.message) for warning in caught if "predict the" in str(warning.message)]


def test_names_of_batches():
    batches = "batch,RNA_batch,PlateID,Study site,run.order,scan_date,Flow cell,lot no."
    assert all(map(is_batch_name, batches.split(",")))
    others = "tumour_site,runtime,lab_value,site_12,order,platelets,birth date,label"
    assert not any(map(is_batch_name, others.split(",")))


@pytest.mark.parametrize(
    "column",
    [PLATE, np.array(["P1", "P2"])[PLATE], PLATE + RNG.random(60)],
    ids=["numbers", "text", "order of runs"],
)
def test_a_confounded_batch_is_named_and_neither_a_balanced_one_nor_a_marker_is(column):
    table = TABLE.assign(run=column, site=BALANCED, marker=PLATE)
    (line,) = warnings_of(warn_of_suspect_data, table, SICK)
    assert "batches predict the target: 'run'." in line


def test_a_regressor_warns_of_batches_and_of_leaks():
    amount = TABLE["a"] + 3 * BALANCED
    table = TABLE.assign(plate=BALANCED, lot=PLATE, grams=1000 * amount)
    model = ECARegressor(regressors="ridge", transforms="identity", max_evaluations=1, cv=2)
    with pytest.warns(DataWarning) as caught:
        model.fit(table, amount)
    leak, batch = (str(warning.message) for warning in caught)
    assert "give the target away: 'grams'." in leak
    assert "predict the target: 'plate'." in batch


def test_groups_count_as_batches_unless_they_are_subjects():
    for groups in PLATE, pd.Series(SICK + 2 * BALANCED, name="batch"):
        (line,) = warnings_of(warn_of_suspect_data, TABLE, SICK, groups)
        assert line.startswith("The groups predict")
    for groups in BALANCED, pd.Series(SICK + 2 * BALANCED, name="patient"):
        assert warnings_of(warn_of_suspect_data, TABLE, SICK, groups) == []


@pytest.mark.parametrize("amounts", [False, True])
def test_chance_rarely_gets_a_warning_even_with_replicates(amounts):
    rng, subject, alarms = np.random.default_rng(0), np.repeat(np.arange(24), 5), 0
    for _ in range(100):
        y = rng.normal(size=24) if amounts else rng.integers(2, size=24)
        plates = pd.DataFrame({"plate": rng.integers(3, size=24)[subject]})
        alarms += len(warnings_of(warn_of_batch_columns, plates, y[subject], subject))
    assert alarms <= 5  # One is expected, and more than five have a chance of 1 in 2,000.
