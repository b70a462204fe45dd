"""Weights that are fitted together, against the closed form for independent errors."""

from types import SimpleNamespace

import numpy as np
import pytest

from eca_core.search.ensemble.resamples import Resamples
from eca_core.search.ensemble.rules import STEPS, joint_share, joint_weights
from eca_core.targets import Amounts, Classes


def resamples_of(target, predictions):
    rows = np.arange(len(target.y))
    folds = [(None, part) for part in np.array_split(rows, 5)]
    problem = SimpleNamespace(target=target, validated=rows, folds=folds, seed=0, refined=True)
    finalists = [SimpleNamespace(predictions=own, scores=np.arange(5.0)) for own in predictions]
    return Resamples(problem, finalists, target.for_blending())


def noisy_models(rows, deviations, scoring=None):
    rng = np.random.default_rng(0)
    y = rng.normal(size=rows)
    errors = rng.normal(size=(len(deviations), rows)) * np.array(deviations)[:, None]
    return resamples_of(Amounts(y, scoring=scoring), (y + errors)[..., None])


def test_independent_errors_are_weighed_by_their_precision():
    deviations = np.array([1, 1.4, 2])
    resamples = noisy_models(5000, deviations)
    found = joint_weights(resamples, np.ones(resamples.fitness.shape, bool))
    assert found[0] == pytest.approx(deviations**-2 / sum(deviations**-2), abs=1 / STEPS)


def test_a_finalist_that_is_not_allowed_gets_nothing():
    resamples = noisy_models(200, [1, 2, 2])
    found = joint_weights(resamples, np.tile([False, True, True], (len(resamples.counts), 1)))
    assert not found[:, 0].any()
    assert found.sum(axis=1) == pytest.approx(1)


def test_a_sample_chooses_without_the_rows_that_it_left_out():
    resamples = noisy_models(60, [1, 1, 1, 1])
    allowed = np.ones(resamples.fitness.shape, bool)
    before = joint_weights(resamples, allowed)
    resamples.predictions[before[1].argmax(), resamples.counts[1] == 0] += 100
    after = joint_weights(resamples, allowed)
    assert after[1] == pytest.approx(before[1])
    assert after[0, before[1].argmax()] == 0


def test_their_share_grows_with_the_rows_and_needs_a_score_that_follows_the_squared_error():
    few, many = (joint_share(noisy_models(rows, [1, 2])) for rows in (40, 3000))
    assert few < 0.05 < 0.7 < many
    assert joint_share(noisy_models(3000, [1, 2], "r2")) == many
    assert joint_share(noisy_models(3000, [1, 2], "neg_mean_absolute_error")) == 0
    assert Classes(np.arange(9) % 2, scoring="recall").for_blending().scoring == "recall"
