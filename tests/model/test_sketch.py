"""Training rows are counted, and new rows are not taken for them."""

import itertools

import numpy as np
import pytest

from eca_core.model.sketch import Sketch, _hashes


def sketch_of(matrix, labels=None):
    labels = np.zeros(len(matrix)) if labels is None else labels
    return Sketch.learn(matrix, np.arange(matrix.shape[1]), labels)


def count(sketch, matrix):
    return sketch.count(matrix, np.arange(len(matrix)))


def with_gaps(rng, n):
    return np.where(rng.random((n, 8)) < 0.2, np.nan, rng.normal(size=(n, 8)))


def related_flags(rng, n):
    kinds = np.random.default_rng(0).random((6, 60)) < 0.5
    return 1.0 * (kinds[rng.integers(6, size=n)] ^ (rng.random((n, 60)) < 0.01))


def isomers(rng, n):
    """Many columns follow from the formula, which rows share, and only small counts differ."""
    formulas = np.random.default_rng(0).normal(size=(300, 8))
    return np.c_[formulas[rng.integers(300, size=n)], rng.poisson(1, (n, 30))]


TELLING = {
    "isomers": isomers,
    "measurements": lambda rng, n: rng.normal(size=(n, 6)),
    "one measurement": lambda rng, n: rng.normal(size=(n, 1)),
    "far from zero": lambda rng, n: 1e8 + rng.normal(size=(n, 3)),
    "spectra": lambda rng, n: rng.normal(size=(n, 1)) + rng.normal(0, 1e-3, (n, 500)),
    "counts": lambda rng, n: 1.0 * rng.poisson(3, (n, 40)),
    "many flags": lambda rng, n: 1.0 * (rng.random((n, 80)) < 0.3),
    "gaps": with_gaps,
}
RECURRING = {
    "few flags": lambda rng, n: 1.0 * rng.integers(2, size=(n, 4)),
    "some levels": lambda rng, n: 1.0 * rng.integers(4, size=(n, 6)),
    "age and sex": lambda rng, n: 1.0 * np.c_[rng.integers(20, 80, n), rng.integers(2, size=n)],
    "related flags": related_flags,
    "constant": lambda rng, n: np.ones((n, 2)),
}


@pytest.mark.parametrize("kind", TELLING)
def test_a_part_of_the_training_rows_is_counted(kind):
    rng = np.random.default_rng(0)
    train, new = TELLING[kind](rng, 200), TELLING[kind](rng, 70)
    mixed = rng.permutation(np.vstack([train[:30], new]))
    assert count(sketch_of(train), mixed) == pytest.approx(30, abs=4)
    assert count(sketch_of(train), train[:10]) == 10


@pytest.mark.parametrize("rows", [12, 150, 1000])
@pytest.mark.parametrize("kind", TELLING | RECURRING)
def test_new_rows_raise_no_alarm_and_the_whole_table_does(kind, rows):
    rng, draw = np.random.default_rng(1), (TELLING | RECURRING)[kind]
    train, labels = draw(rng, rows), rng.normal(size=rows)
    sketch = sketch_of(train, labels)
    assert [count(sketch, draw(rng, size)) for size in (1, 20, 1000)] == [0, 0, 0]
    assert sketch.count(train[::-1], labels[::-1]) == rows


@pytest.mark.parametrize(
    "design", [np.array([*itertools.product(range(3), repeat=4)]), np.linspace(0, 1, 40)[:, None]]
)
def test_a_design_that_is_run_again_is_new(design):
    first, second = design[:, 0] + np.random.default_rng(0).normal(0, 1e-3, (2, len(design)))
    assert sketch_of(1.0 * design, first).count(1.0 * design, second) == 0


def test_dropped_digits_and_copies_in_training_hide_nothing():
    train = np.random.default_rng(0).normal(size=(100, 20))
    sketch = sketch_of(np.repeat(train, 2, axis=0))
    for part in (train[:50].astype(np.float32).astype(float), train[:50].round(4)):
        assert count(sketch, part) >= 47


def test_trying_every_possible_row_does_not_find_the_training_rows():
    possible = 1.0 * np.array([*itertools.product(range(5), repeat=6)])
    train = np.random.default_rng(0).permutation(possible)[:100]
    sketch = sketch_of(train)
    marked = np.isin(
        _hashes(possible[:, sketch.columns], sketch.steps) % sketch.modulus, sketch.marks
    )
    assert marked.sum() > 4 * len(train)
