from functools import partial

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.spatial.distance import cdist, pdist, squareform
from scipy.special import log_softmax
from sklearn.datasets import load_digits, make_circles, make_classification
from sklearn.neighbors import KNeighborsClassifier, NeighborhoodComponentsAnalysis

from eca_plugins.transforms.metric import LEAST_CHANCE, LMNN, MCML, NCA, _balanced, _mapped_loss
from tests.transforms.probes import assert_is_the_gradient


@pytest.fixture(scope="module")
def digits():
    X, y = load_digits(return_X_y=True)
    return X[:100], y[:100]


def log_choices(points):
    squared = squareform(pdist(points, "sqeuclidean"))
    return log_softmax(-squared - np.diag(np.full(len(points), np.inf)), axis=1)


def classmates(y, row):
    return np.flatnonzero((y == y[row]) & (np.arange(len(y)) != row))


def nca_cost(X, y, points):
    correct = (np.exp(log_choices(points)) * (y[:, None] == y)).sum(axis=1)
    return -np.log(correct + LEAST_CHANCE).mean()


def mcml_cost(X, y, points):
    logs = log_choices(points)
    picks = [logs[row, classmates(y, row)] for row in range(len(y))]
    return -sum(pick.mean() for pick in picks if pick.size) / len(y)


def lmnn_cost(X, y, points):
    before, after = cdist(X, X), cdist(points, points, "sqeuclidean")
    terms = []
    for row in range(len(y)):
        for target in sorted(classmates(y, row), key=before[row].__getitem__)[:3]:
            hinges = np.maximum(1 + after[row, target] - after[row, y != y[row]], 0)
            terms.append(after[row, target] + hinges.sum())
    return np.mean(terms)


COSTS = {NCA: nca_cost, LMNN: lmnn_cost, MCML: mcml_cost}


@pytest.mark.parametrize("learner", COSTS)
def test_the_loss_is_the_published_one_and_has_its_gradient(learner):
    rng = np.random.default_rng(0)
    # Two classes are too small for three targets, and one has no pair at all.
    y = np.repeat(np.arange(4), [8, 6, 2, 1])
    X, linear_map = rng.normal(size=(len(y), 5)), rng.normal(0, 0.4, (5, 3))
    objective = partial(_mapped_loss, X, learner()._loss(X, y), 0.1)
    expected = COSTS[learner](X, y, X @ linear_map) + 0.1 * np.sum(linear_map**2)
    assert objective(linear_map)[0] == pytest.approx(expected, rel=1e-5)
    assert_is_the_gradient(objective, linear_map)


def test_each_learner_beats_the_others_at_its_own_cost():
    X, y = load_digits(return_X_y=True)
    X, y = X[:200, 20:40], y[:200]
    embeddings = [learner(4).fit_transform(X, y) for learner in COSTS]
    costs = [[cost(X, y, points) for points in embeddings] for cost in COSTS.values()]
    assert np.argmin(costs, axis=1).tolist() == [0, 1, 2]


def test_nca_classifies_unseen_rows_as_well_as_that_of_scikit_learn():
    X, y = load_digits(return_X_y=True)

    def score(learner):
        nearest = KNeighborsClassifier(1).fit(learner.fit_transform(X[:300], y[:300]), y[:300])
        return nearest.score(learner.transform(X[300:]), y[300:])

    assert score(NCA(5)) > score(NeighborhoodComponentsAnalysis(5, random_state=0)) - 0.02


@pytest.mark.parametrize("learner", [LMNN, MCML])
def test_a_convex_problem_is_solved_as_from_any_start(learner):
    X, y = make_classification(80, 5, n_informative=3, n_redundant=0, n_classes=3, random_state=0)
    objective = partial(_mapped_loss, X, learner()._loss(X, y), 0)

    def flattened(entries):
        value, gradient = objective(entries.reshape(5, 5))
        return value, gradient.ravel()

    least = minimize(flattened, np.eye(5).ravel(), jac=True).fun
    assert COSTS[learner](X, y, learner(5).fit_transform(X, y)) == pytest.approx(least, rel=2e-3)


def test_nca_finds_rings_that_share_their_mean_among_noise():
    rings, y = make_circles(400, noise=0.05, factor=0.4, random_state=0)
    X = np.hstack([rings, np.random.default_rng(0).normal(0, 0.8, (400, 4))])
    fitted = NCA(6).fit(X[:250], y[:250])

    def score(rows):
        return KNeighborsClassifier(1).fit(rows[:250], y[:250]).score(rows[250:], y[250:])

    assert score(fitted.transform(X)) > 0.95 > 0.85 > score(X)


def test_the_penalty_shrinks_the_map(digits):
    free, held = (NCA(5, penalty).fit(*digits).extension_.axes for penalty in (0, 1))
    assert np.linalg.norm(held) < np.linalg.norm(free) / 2


def test_balancing_evens_the_variances_and_keeps_the_distances():
    rng = np.random.default_rng(0)
    rows, linear_map = rng.normal(size=(50, 8)), rng.normal(size=(8, 6)) * np.geomspace(1, 5, 6)
    before, after = rows @ linear_map, rows @ _balanced(linear_map, rows)
    np.testing.assert_allclose(pdist(after), pdist(before))
    np.testing.assert_allclose(np.sum(after**2, axis=0), np.sum(before**2) / 6)


@pytest.mark.parametrize("learner, name", [(NCA, "penalty"), (LMNN, "n_neighbors")])
def test_a_negative_setting_is_refused_by_name(learner, name, digits):
    with pytest.raises(ValueError, match=name):
        learner(**{name: -1}).fit(*digits)
