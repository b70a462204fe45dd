"""The ensemble's weights, against the formula of exponential weighting."""

from types import SimpleNamespace

import numpy as np
import pytest

from eca_core.search.ensemble import rules
from eca_core.search.ensemble.selection import Weighing
from eca_core.search.trials import CrossValidation, Trial
from eca_core.targets import Classes

ROWS = np.arange(100)
TARGET = Classes(ROWS % 2)


@pytest.fixture(autouse=True)
def without_joint_weights(monkeypatch):
    monkeypatch.setattr(rules, "EVEN_ROWS", np.inf)


def trial(origin, mistakes=10, learner="knn"):
    guesses = np.where(mistakes > ROWS, 1 - TARGET.y, TARGET.y)
    evaluation = CrossValidation(scores=(0.0,), predictions=0.2 + 0.6 * np.eye(2)[guesses])
    return Trial(
        0, SimpleNamespace(learner=SimpleNamespace(name=learner)), origin, 0, evaluation, 0.0, 0.0
    )


def weights(finalists, others=(), has_few_rows=False):
    folds = [(None, ROWS)]
    problem = SimpleNamespace(target=TARGET, validated=ROWS, folds=folds, seed=0, refined=False)
    problem.structure, problem.has_few_rows = SimpleNamespace(kind="table"), has_few_rows
    trials = SimpleNamespace(all=[*finalists, *others])
    options = SimpleNamespace(ensemble_size=25, max_features=None)
    members = Weighing(problem, finalists, trials, options).members
    return [members.get(finalist, 0) for finalist in finalists]


def test_a_weight_falls_exponentially_with_the_fitness_until_it_is_not_worth_a_refit():
    mistakes = np.array([10, 11, 12])
    odds = np.exp(-mistakes / len(ROWS) / (TARGET.noise / len(ROWS) ** 0.5))
    found = weights([trial("starter", count) for count in (*mistakes, 45)])
    assert found == pytest.approx([*odds / odds.sum(), 0], rel=1e-4)


@pytest.mark.parametrize(("starters", "evolved", "prior"), [(5, 20, 0.25), (8, 8, 1), (20, 5, 1)])
def test_all_evolved_candidates_together_count_no_more_than_the_starters(starters, evolved, prior):
    others = [trial("baseline")] * (starters - 1) + [trial("random")] * (evolved - 1)
    of_starter, of_offspring = weights([trial("starter"), trial("offspring")], others)
    assert of_offspring / of_starter == pytest.approx(prior)


def test_on_few_rows_an_offspring_counts_a_fifth_of_that():
    of_starter, of_offspring = weights([trial("starter"), trial("offspring")], has_few_rows=True)
    assert of_offspring / of_starter == pytest.approx(0.2)


def test_the_favourites_share_fades_as_it_falls_behind():
    def share(mistakes):
        return weights([*(trial("starter") for _ in range(9)), trial("favourite", mistakes)])[-1]

    assert share(10) == pytest.approx(0.6 + 0.4 / 10)
    assert share(10) > share(13) > 0.3 > share(16) > 0.05
    assert share(30) == 0


def test_four_pipelines_of_one_learner_count_as_two_of_others():
    found = weights([*(trial("starter") for _ in range(4)), trial("starter", learner="svm_rbf")])
    assert sum(found[:4]) / found[4] == pytest.approx(2)


def test_a_lucky_offspring_does_not_end_the_favourites_share():
    assert weights([trial("offspring", 0), trial("starter"), trial("favourite")])[-1] > 0.6
