"""A constant guess scores chance, whatever the folds."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.dummy import DummyClassifier
from sklearn.metrics import balanced_accuracy_score, make_scorer
from sklearn.model_selection import LeaveOneGroupOut

from eca_core import nested_estimate, run_study
from eca_core.analysis.runs.held_out import HeldOut
from eca_core.analysis.study.variants import VARIANTS, GridBaseline
from eca_core.targets import Classes
from tests.analysis.searches import only

# From the number of classes, and the share of the class that is guessed.
CHANCE = {
    "balanced_accuracy": lambda classes, share: 1 / classes,
    make_scorer(balanced_accuracy_score): lambda classes, share: 1 / classes,
    "recall_macro": lambda classes, share: 1 / classes,
    "f1_macro": lambda classes, share: 2 * share / (1 + share) / classes,
    "matthews_corrcoef": lambda classes, share: 0,
    "roc_auc_ovr": lambda classes, share: 0.5,
}

GROUPS = np.arange(48) // 4
RARE = (GROUPS < 3).astype(int)
NOISE = np.random.default_rng(0).normal(size=(48, 3))


@given(
    st.lists(st.integers(1, 12), min_size=2, max_size=4),
    st.integers(2, 12),
    st.sampled_from(list(CHANCE)),
    st.randoms(use_true_random=False),
)
def test_for_any_folds_and_scorer(sizes, count, scoring, random):
    y = np.repeat(np.arange(len(sizes)), sizes)
    order = np.array(random.sample(range(len(y)), len(y)))
    guess = np.eye(len(sizes))[0]
    parts = [
        HeldOut.of(rows, [guess] * len(rows)) for rows in np.array_split(order, count) if len(rows)
    ]
    target = Classes(y, None, scoring)
    assert target.pooled
    expected = CHANCE[scoring](len(sizes), sizes[0] / len(y))
    assert HeldOut.pooled(parts).score(target, y[:, None]) == pytest.approx(expected)


@pytest.mark.parametrize("cv", [5, LeaveOneGroupOut()], ids=["five folds", "one group each"])
def test_in_a_nested_estimate_whose_folds_lack_a_class(cv):
    search = only(DummyClassifier(), scoring="balanced_accuracy")
    with pytest.warns(UserWarning, match="1, with only 3 groups"):
        estimate = nested_estimate(search, NOISE, RARE, GROUPS, cv=cv, verbose=False)
    assert estimate.score == estimate.metrics.at["balanced_accuracy", "value"] == 0.5
    assert estimate.interval[0] < 0.3
    assert not (estimate.folds["test_score"] > 0.5).any()
    assert "with only 3 groups" in estimate.summary()


@pytest.mark.filterwarnings("ignore:Some classes have fewer")
def test_in_a_study_and_its_baselines(monkeypatch):
    guess = DummyClassifier(strategy="constant", constant=0)
    monkeypatch.setitem(VARIANTS, "baseline_svm", GridBaseline("a guess", "guess", {}, guess))
    search = only(guess, scoring="balanced_accuracy", cv=LeaveOneGroupOut())
    labels, variants = (GROUPS < 4).astype(int), ["full", "baseline_svm"]
    runs = run_study(search, NOISE, labels, GROUPS, variants=variants, repeats=1).runs
    np.testing.assert_allclose(runs[["cv_score", "test_score"]], 0.5)
