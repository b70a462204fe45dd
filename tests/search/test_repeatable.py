import random

import numpy as np
import pandas as pd
import pytest

from eca_core import StrategySettings
from tests.search.problems import blobs, quick, without_times

X, y = blobs()
SEEDED = {"transforms": ["identity", "pca", "ica"], "classifiers": ["knn", "elm"]}
SMALL = StrategySettings(survivors=4, offspring=10, first_population=20, patience=None)


@pytest.mark.parametrize("options", [{"preset": "paper", "strategy": SMALL}, {"preset": "auto"}])
def test_any_number_of_jobs_gives_the_same_history_and_model(options):
    one, two = (
        quick(**SEEDED, **options, max_evaluations=150, n_jobs=jobs).fit(X, y) for jobs in (1, 2)
    )
    assert one.history_["generation"].max() > 2
    pd.testing.assert_frame_equal(without_times(one.history_), without_times(two.history_))
    np.testing.assert_array_equal(one.predict_proba(X), two.predict_proba(X))


def test_the_seed_that_was_drawn_repeats_the_run_and_another_does_not():
    first = quick(**SEEDED, random_state=None).fit(X, y)
    again, other = (
        quick(**SEEDED, random_state=first.run_info_["seed"] + step).fit(X, y) for step in (0, 1)
    )
    assert again.history_["score"].equals(first.history_["score"])
    assert not other.history_["score"].equals(first.history_["score"])


@pytest.mark.parametrize("seed", [0, None])
def test_the_global_random_state_is_left_alone(seed):
    def states():
        _, keys, position, *_ = np.random.get_state()  # noqa: NPY002
        return random.getstate(), keys.tolist(), position

    before = states()
    quick(classifiers=["elm", "random_forest", "svm_rbf"], random_state=seed).fit(X, y)
    assert states() == before
