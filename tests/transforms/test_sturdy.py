"""What every transform must survive, because a search will throw it at them."""

import tracemalloc

import numpy as np
import pytest

from eca_core import get_plugin
from eca_core.numerics.sharing import Cache, frozen
from tests.transforms.learners import EVERY_TRANSFORM, build

# An overflow or a division by zero is a fault even where the answer comes out finite.
pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

NEW_ROWS = 6
# Longer training would cost time and meet no other edge case.
BRIEF = {"n_components": 3, "n_epochs": 2, "max_iter": 5}


def clusters(rows=24, features=5, gap=3.0):
    """Training rows and then new ones, and the labels of the former."""
    labels = np.arange(rows + NEW_ROWS) % 3
    noise = np.random.default_rng(0).normal(size=(len(labels), features))
    return noise + gap * np.eye(3, features)[labels], labels[:rows]


def awkward_cases():
    X, y = clusters()
    varying = np.arange(5) % 2 == 0
    return {
        "duplicate rows": (X[np.arange(len(X)) % 7], y, {"n_neighbors": 3}),
        "all rows equal": (np.full_like(X, 0.1), y, {}),
        "constant columns": (np.where(varying, X, 0.1), y, {"n_components": 5}),
        "one feature": (*clusters(features=1), {}),
        "more features than rows": (*clusters(rows=9, features=40), {"n_components": 40}),
        "a class of one row": (X, np.append(y[:-1], 3), {}),
        "a disconnected graph": (*clusters(gap=1e3), {"n_neighbors": 3, "perplexity": 2}),
        "a far outlier": (np.vstack([X[0] + 1e6, X[1:]]), y, {}),
        "k above the row count": (*clusters(rows=7), {"n_neighbors": 50}),
        "two rows": (*clusters(rows=2), {}),
        "scale 1e-8": (X * 1e-8, y, {}),
        "scale 1e8": (X * 1e8, y, {}),
        "scales from 1e-8 to 1e8": (X * np.logspace(-8, 8, 5), y, {}),
    }


CASES = awkward_cases()


def embed(name, X, y, **settings):
    learner = build(name, **BRIEF | settings).fit(X[: len(y)], y)
    return learner, learner.transform(X)


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize("name", EVERY_TRANSFORM)
def test_the_answer_is_finite_whole_and_repeatable(name, case):
    X, y, settings = CASES[case]
    learner, placed = embed(name, X, y, **settings)
    assert placed.shape == (len(X), learner.n_components_)
    assert learner.embedding_.shape == (len(y), learner.n_components_)
    assert np.isfinite(placed).all() and np.isfinite(learner.embedding_).all()
    np.testing.assert_array_equal(embed(name, X, y, **settings)[1], placed)


@pytest.mark.parametrize("case", ["scale 1e-8", "scale 1e8", "a disconnected graph"])
@pytest.mark.parametrize("name", EVERY_TRANSFORM)
def test_the_embedding_does_not_collapse(name, case):
    X, y, settings = CASES[case]
    _, placed = embed(name, X, y, **settings)
    assert np.ptp(placed, axis=0).max() > 1e-3 * np.abs(placed).max() > 0


@pytest.mark.parametrize("on_a_grid", [False, True], ids=["plain", "tied distances"])
@pytest.mark.parametrize("name", EVERY_TRANSFORM)
def test_a_row_is_placed_regardless_of_its_batch(name, on_a_grid):
    X, y = clusters()
    X = X.round() / 3 if on_a_grid else X
    learner, together = embed(name, X, y, n_neighbors=5)
    alone = np.vstack([learner.transform(row[None]) for row in X])
    backwards_among_outliers = learner.transform(np.vstack([1e4 * X, X[::-1]]))[len(X) :]
    tolerance = 1e-8 * np.abs(together).max()
    np.testing.assert_allclose(alone, together, atol=tolerance)
    np.testing.assert_allclose(backwards_among_outliers[::-1], together, atol=tolerance)


@pytest.mark.parametrize("name", EVERY_TRANSFORM)
def test_earlier_candidates_in_the_cache_do_not_change_the_answer(name):
    X, y = frozen(clusters())
    train, new = np.split(X, [len(y)])
    space = build(name).space
    candidates = [{"n_components": 2}, {}, {key: space[key].at(0.2) for key in space}, {}]

    def answers():
        for settings in candidates:
            learner = build(name, **BRIEF | settings)
            yield np.vstack([learner.fit_transform(train, y), learner.transform(new)]).tolist()

    with Cache(2**24).active():
        with_cache = list(answers())
    assert with_cache == list(answers())


@pytest.mark.parametrize("name", EVERY_TRANSFORM)
def test_a_single_row_is_refused(name):
    with pytest.raises(ValueError, match="at least two rows"):
        build(name).fit(np.ones((1, 3)), [0])


@pytest.fixture(scope="module")
def wide():
    return clusters(rows=40, features=20_000, gap=50)


@pytest.mark.parametrize("name", [*EVERY_TRANSFORM, "whiten"])
def test_no_features_by_features_matrix_is_formed(name, wide):
    X, y = wide
    step = get_plugin("preprocessor", name)() if name == "whiten" else build(name, **BRIEF)
    # Imports and compiling are slow to trace, and are no part of the method.
    step.fit(*(part[:9] for part in (X[:, :20], y)))
    tracemalloc.start()
    try:
        step.fit(X[: len(y)], y).transform(X[len(y) :])
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    # Not even with one byte for each pair. Tensors that torch allocates are not traced.
    assert peak < X.shape[1] ** 2
