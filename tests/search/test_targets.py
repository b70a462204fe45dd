"""Folds and scores that stay honest when classes are rare or groups uneven."""

import numpy as np
import pytest
from scipy.stats import beta
from sklearn.dummy import DummyClassifier
from sklearn.metrics import (
    balanced_accuracy_score,
    cohen_kappa_score,
    get_scorer,
    log_loss,
    make_scorer,
    roc_auc_score,
)
from sklearn.model_selection import LeaveOneGroupOut

from eca_core.targets import Amounts, Classes, FoldPlan
from tests.search.problems import quick

CHANCE = [
    ("balanced_accuracy", lambda y: 0.5),
    ("recall_macro", lambda y: 0.5),
    ("roc_auc", lambda y: 0.5),
    ("matthews_corrcoef", lambda y: 0.0),
    ("average_precision", lambda y: y.mean()),
    (make_scorer(cohen_kappa_score), lambda y: 0.0),
    (lambda model, X, y: balanced_accuracy_score(y, model.predict(X)), lambda y: 0.5),
]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("count", "rare", "guess"), [(2, 9, 1), (10, 2, 0)])
@pytest.mark.parametrize(("scoring", "chance"), CHANCE)
def test_a_constant_guess_scores_chance_on_uneven_folds(scoring, chance, count, rare, guess):
    rows = np.arange(24)
    y = (rows < rare).astype(int)
    # Any partition will do whose training parts hold both classes.
    fold_of = np.array([0, 1, *np.random.default_rng(0).integers(count, size=20), 0, 1])
    folds = [(rows[fold_of != fold], rows[fold_of == fold]) for fold in np.unique(fold_of)]
    constant = DummyClassifier(strategy="constant", constant=guess)
    search = quick(
        classifiers=[constant], scoring=scoring, cv=folds, max_evaluations=1, ensemble_size=1
    )
    X = np.random.default_rng(0).normal(size=(24, 2))
    assert search.fit(X, y).best_score_ == pytest.approx(chance(y), abs=1e-9)


@pytest.mark.parametrize("cv", [None, LeaveOneGroupOut()])
def test_a_class_of_three_subjects_gives_a_constant_guess_one_half(cv, recwarn):
    groups = np.repeat(np.arange(12), 6)
    X, y = np.random.default_rng(0).normal(size=(72, 3)), np.where(groups < 3, "case", "control")
    search = quick(classifiers=[DummyClassifier()], scoring="balanced_accuracy", cv=cv)
    assert search.fit(X, y, groups).history_["score"].max() == pytest.approx(0.5)
    if cv is None:
        assert any("'case', with only 3 groups" in str(warning.message) for warning in recwarn)


def test_a_scorer_that_cannot_be_pooled_is_reported_if_a_fold_lacks_a_class():
    y, rows = np.arange(20) // 10, np.arange(20)
    target = Classes(y, scoring=lambda pipeline, X, y: len(pipeline.steps))
    with pytest.warns(UserWarning, match="may be too high"):
        target.check_scorer([(rows[5:], rows[:5]), (rows[:5], rows[5:])])


@pytest.mark.parametrize("seed", range(3))
def test_repeated_folds_differ_though_no_two_groups_have_the_same_size(seed):
    groups = np.repeat(np.arange(14), np.arange(1, 15))
    folds = Classes(groups % 2, groups).draw_folds(None, groups, FoldPlan(105, 3), seed)
    assert len({frozenset(frozenset(b) for _, b in folds[i : i + 5]) for i in (0, 5, 10)}) == 3
    for train, validation in folds:
        assert not set(groups[train]) & set(groups[validation])
        assert set(groups[validation] % 2) == {0, 1}


def test_repeats_that_cannot_differ_are_not_run():
    groups = np.repeat(np.arange(5), 8)
    assert len(Classes(np.arange(40) % 2, groups).draw_folds(5, groups, FoldPlan(40, 3), 0)) == 5


@pytest.mark.parametrize(
    "scoring", ["neg_root_mean_squared_error", "r2", "neg_mean_absolute_error"]
)
def test_the_score_of_amounts_is_that_of_scikit_learn(scoring):
    y, guesses = np.random.default_rng(0).normal(1e4, 3, size=(2, 50))
    scorer = get_scorer(scoring)
    expected = scorer._sign * scorer._score_func(y, guesses)
    assert Amounts(y, scoring=scoring).score(guesses[:, None], np.arange(50)) == pytest.approx(
        expected
    )


@pytest.mark.filterwarnings("ignore:y_pred contains classes not in y_true")
def test_balanced_accuracy_is_that_of_scikit_learn_on_rows_that_lack_a_class():
    y, rows = np.repeat([0, 1, 2], [20, 10, 5]), np.arange(30)
    guesses = np.random.default_rng(0).dirichlet([1, 1, 1], len(rows))
    expected = balanced_accuracy_score(y[rows], guesses.argmax(axis=1))
    assert Classes(y, scoring="balanced_accuracy").score(guesses, rows) == pytest.approx(expected)


def test_one_split_through_a_group_is_enough_to_refuse_the_folds():
    rows = np.arange(20)
    target, folds = Classes(rows % 2, rows // 2), [(rows[10:], rows[:10]), (rows[:11], rows[11:])]
    with pytest.raises(ValueError, match="both sides"):
        target.draw_folds(folds, rows, FoldPlan(20), 0)


def test_a_sample_for_the_folds_keeps_a_rare_class_in_each():
    y = (np.arange(5000) < 10).astype(int)
    folds = Classes(y).draw_folds(5, y, FoldPlan(100), 0)
    assert sum(len(validation) for _, validation in folds) < 120
    assert [y[validation].sum() for _, validation in folds] == [2] * 5


def test_each_fold_has_its_share_of_each_tenth_of_the_amounts():
    y = np.random.default_rng(0).lognormal(size=100)
    for _, validation in Amounts(y).draw_folds(5, y, FoldPlan(100), 0):
        counts, _ = np.histogram(y[validation], np.quantile(y, np.linspace(0, 1, 11)))
        assert counts.tolist() == [2] * 10


def test_folds_are_shuffled_by_the_seed():
    y = np.arange(40) % 2
    first, again, other = (
        {frozenset(rows) for _, rows in Classes(y).draw_folds(4, y, FoldPlan(40), seed)}
        for seed in (0, 0, 1)
    )
    assert first == again and first.isdisjoint(other)


def test_a_score_on_which_all_samples_agree_has_jeffreys_interval_for_the_groups():
    rows = np.arange(200)
    target = Classes(rows // 100, rows // 10)
    interval = target.widened(0.9, [0.9, 0.9], rows, 0.95, None)
    assert interval == pytest.approx(beta(18 + 0.5, 2 + 0.5).interval(0.95))


@pytest.mark.parametrize("positive", [None, "a", "b"])
def test_the_quick_scores_are_scikit_learns_with_ties_and_zeros(positive):
    rng, rows = np.random.default_rng(0), np.arange(50)
    y, first = rng.choice(["a", "b"], 50), rng.integers(5, size=(3, 50)) / 4
    predictions = np.stack([first, 1 - first], axis=2)
    areas = Classes(y, scoring="roc_auc", positive=positive).scores(predictions, rows)
    losses = Classes(y, scoring="neg_log_loss", positive=positive).scores(predictions, rows)
    assert areas == pytest.approx([roc_auc_score(y, own[:, 1]) for own in predictions])
    assert -losses == pytest.approx([log_loss(y, own) for own in predictions])
