"""One far value in a new row must not throw the whole ensemble."""

import numpy as np
import pytest

from eca_core import ECARegressor
from eca_core.targets import Blend
from eca_core.targets.amounts.output import blended


def test_members_within_reach_give_their_mean_and_a_stray_one_counts_as_at_the_reach():
    blend = Blend([0.3, 0.3, 0.4], reach=2.0)
    members = np.array([[1.0, 1.0, 1e6], [2.0, 2.0, 1e6], [3.0, 1e9, 1e6]])
    assert blended(blend, list(members)) == pytest.approx([2.1, 0.3 + 0.6 + 0.4 * 4, 1e6])


def test_a_descriptor_of_a_new_size_leaves_the_prediction_near_the_training_amounts():
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.normal(size=(80, 3)), rng.lognormal(0, 2, 80)])
    y = np.tanh(2 * X[:, 0]) + rng.normal(0, 0.7, 80)
    model = ECARegressor(max_evaluations=20, random_state=0).fit(X, y)
    row = np.array([[0, 0, 0, 1e6 * X[:, 3].max()]])
    assert max(abs(member.predict(row)[0]) for member in model.estimators_) > 1000
    assert y.min() < model.predict(row)[0] < y.max()


def test_a_straight_line_is_still_followed_far_beyond_the_training_rows():
    X = np.random.default_rng(0).normal(size=(60, 2))
    model = ECARegressor(max_evaluations=12, random_state=0).fit(X, X @ [2.0, -1.0])
    assert model.predict([[30.0, 0.0]]) == pytest.approx(60, rel=0.02)


def test_the_tail_of_a_skewed_column_is_kept_but_a_value_in_another_unit_is_not():
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.normal(size=(80, 3)), rng.lognormal(0, 2, 80)])
    model = ECARegressor(max_evaluations=1, random_state=0)
    y = X[:, 0] + rng.normal(size=80)
    assert model.fit(X, y).set_aside_.empty
    X[5, 3] = 1000 * X[:, 3].max()
    assert len(model.fit(X, y).set_aside_) == 1
