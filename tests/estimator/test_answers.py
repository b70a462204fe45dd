"""The table for daily use: verdicts, and one row for each specimen."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from eca_core import ECAClassifier
from eca_core.tables import DataWarning
from tests.estimator.lab import BANDS, NM, lab, quick

X, Y = lab(60)
FOREIGN = 2 * np.exp(-(((NM - 1170) / 4) ** 2))


@pytest.fixture(scope="module")
def model():
    return quick().fit(X, Y[["oil", "protein"]])


def test_each_row_gets_its_interval_and_the_worst_verdict_of_its_targets(model):
    rows = np.array([[4, 10, 12], [5.3, 10, 12], [4, 10, 12]]) @ BANDS + np.outer(
        [0, 0, 1], FOREIGN
    )
    new = pd.DataFrame(rows, ["usual", "oily", "odd"], X.columns)
    table = model.predict_table(new, 0.8)
    assert table["verdict"].to_dict() == {
        "usual": "in range",
        "oily": "outside the calibrated range",
        "odd": "unlike the training samples",
    }
    assert table.at["oily", "verdict_protein"] == "in range"
    assert_allclose(table[["predicted_oil", "predicted_protein"]], model.predict(new))
    assert_allclose(table[["lower_oil", "upper_oil"]], model.predict_interval(new, 0.8)[:, 0])


def test_a_stray_scan_is_left_out_of_its_specimen_but_several_decide_the_verdict(model):
    new = X.iloc[[1, 0, 1, 0, 1, 0]] + np.outer([0, 1, 1, 1, 0, 0], FOREIGN)
    with pytest.warns(DataWarning, match="left out of their specimens' means: 's1'"):
        table = model.predict_table(new, per_specimen=True)
    assert table["scans"].to_dict() == {"s1": 2, "s0": 3}
    assert table["verdict"].tolist() == ["in range", "unlike the training samples"]
    assert table.at["s1", "predicted_oil"] == pytest.approx(model.predict(X[1:2])[0, 0])
    with pytest.raises(ValueError, match="Name each row's in groups"):
        model.predict_table(X.reset_index(drop=True), per_specimen=True)


@pytest.mark.parametrize(("noise", "error"), [(0.15, 0.02), (0.02, 0.15)])
def test_a_specimens_interval_holds_its_share_wherever_the_error_comes_from(noise, error):
    (X, Y), (new, truth) = (lab(n, 4, noise, error, seed=n) for n in (150, 600))
    model = quick().fit(X, Y["protein"], groups=X.index)
    with pytest.warns(DataWarning, match="left out"):
        table = model.predict_table(new + np.outer(np.arange(2400) == 0, FOREIGN), groups=new.index)
    assert 0.84 < truth["protein"][::4].between(table["lower"], table["upper"]).mean() < 0.96


def test_a_specimens_class_is_that_of_its_mean_probabilities():
    portfolio = {"preprocessors": "standardize", "transforms": "identity", "classifiers": "qda"}
    model = ECAClassifier(**portfolio, max_evaluations=1, cv=2, random_state=0)
    model.fit(X, np.where(Y["oil"] > 4, "rich", "lean"))
    shares = model.predict_proba(X).reshape(20, 3, 2).mean(axis=1)
    table = model.predict_table(X, groups=np.arange(60) // 3)
    assert table["prediction"].tolist() == model.classes_[shares.argmax(axis=1)].tolist()
    assert_allclose(table["probability"], shares.max(axis=1))


def test_too_few_training_rows_leave_the_intervals_empty_unless_they_were_asked_for():
    model = quick().fit(X[:7], Y["oil"][:7])
    with pytest.warns(DataWarning, match="left empty"):
        assert model.predict_table(X)["lower"].isna().all()
    with pytest.raises(ValueError, match="Lower the confidence"):
        model.predict_table(X, 0.9)
