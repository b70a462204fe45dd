"""The ensemble that is concluded, and its corrected score, from made-up predictions."""

from types import SimpleNamespace

import numpy as np
import pytest
from scipy.stats import norm

from eca_core.search.ensemble.correction import Correction
from eca_core.search.ensemble.selection import Weighing
from eca_core.search.trials import CrossValidation, Trial
from eca_core.targets import Amounts, Classes

ROWS = np.arange(40)
y = ROWS % 2


def weighing(guesses, repeats=1, size=25):
    """Of finalists that each guess the same classes in every repeat of the folds."""
    validated = np.tile(ROWS, repeats)
    evaluations = [
        CrossValidation(scores=(0.0,) * repeats, predictions=0.2 + 0.6 * np.eye(2)[own[validated]])
        for own in guesses
    ]
    finalists = [Trial(0, None, "starter", 0, own, 0.0, 0.0) for own in evaluations]
    problem = SimpleNamespace(
        target=Classes(y),
        validated=validated,
        folds=[(None, ROWS)] * repeats,
        table=None,
        has_few_rows=True,
        structure=SimpleNamespace(kind="ordered"),
        seed=0,
        refined=False,
    )
    options = SimpleNamespace(ensemble_size=size, max_features=None, calibrated=False)
    return Weighing(problem, finalists, SimpleNamespace(all=finalists), options)


def with_mistakes(*counts):
    return [np.where(count > ROWS, 1 - y, y) for count in counts]


def test_the_best_of_many_random_guesses_is_worth_a_half():
    scores = []
    for seed in range(8):
        guesses = np.random.default_rng(seed).integers(2, size=(200, len(y)))
        assert (guesses == y).mean(axis=1).max() > 0.65
        selection = weighing(guesses, size=1)
        selection.conclude(fitted=selection.finalists)
        scores.append(selection.correction.score)
    assert np.mean(scores) == pytest.approx(0.5, abs=0.03)


def test_repeated_folds_are_no_further_evidence_for_the_best():
    once, thrice = (weighing(with_mistakes(4, 5, 7), repeats).members for repeats in (1, 3))
    assert list(thrice.values()) == pytest.approx(list(once.values()), rel=1e-4)


def test_a_member_that_could_not_be_fitted_leaves_the_ensemble_of_the_others(monkeypatch):
    monkeypatch.setattr("eca_core.search.ensemble.rules.EVEN_ROWS", np.inf)
    selection, others = weighing(with_mistakes(4, 5, 7)), weighing(with_mistakes(4, 7))
    selection.conclude(fitted=selection.finalists[::2])
    assert list(selection.members) == selection.finalists[::2]
    assert list(selection.members.values()) == pytest.approx(list(others.members.values()))


def test_the_interval_holds_95_percent_of_the_samples():
    scores = norm(-3, 0.2)
    correction = Correction(scores.ppf(np.linspace(0, 1, 2001)[1:-1]), ROWS, None)
    interval = correction.interval(SimpleNamespace(target=Amounts(1.0 * ROWS), table=None))
    assert interval == pytest.approx(scores.interval(0.95), abs=0.005)
