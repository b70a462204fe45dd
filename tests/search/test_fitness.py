"""The fitness of a candidate, fold by fold and when it is discarded."""

from types import SimpleNamespace

import numpy as np
import pytest
from sklearn.metrics import r2_score

from eca_core.search.evaluation.discarding import ClearlyBehind
from eca_core.search.evaluation.tally import Tally
from eca_core.search.trials import CrossValidation
from eca_core.targets import Amounts

ROWS = np.arange(60)
FOLDS = [(None, rows) for rows in np.split(ROWS, [10, 35])]
AMOUNTS, ERRORS = np.random.default_rng(0).normal(0, [[50], [20]], (2, len(ROWS)))
PROBLEM = SimpleNamespace(
    target=Amounts(AMOUNTS),
    folds=FOLDS,
    validated=ROWS,
    rows_to_see_every_stratum=0,
    table=None,
    refined=True,
)


def test_that_of_amounts_is_the_logarithm_of_their_deviation_over_the_pooled_error():
    tally, guesses = Tally(PROBLEM, 1), AMOUNTS + ERRORS
    for _, rows in FOLDS:
        tally.add(guesses[None, rows, None])
    assert tally.fitness == pytest.approx(-np.log(1 - r2_score(AMOUNTS, guesses)) / 2)


@pytest.mark.parametrize("fold", [0, 1])
def test_a_discarded_candidate_stays_as_far_behind_the_best_as_it_was(fold):
    best = CrossValidation(trace=(0.95, 0.7, 0.8))
    rule = ClearlyBehind(best, PROBLEM)
    assert rule.discard(fold, best.trace[fold] - 0.01) is None
    assert rule.discard(fold, best.trace[fold] - 0.6) == pytest.approx(0.8 - 0.6)
