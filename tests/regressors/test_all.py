"""What holds for every bundled regressor."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.utils.estimator_checks import check_estimator

from eca_core.numerics import blocks
from eca_core.numerics.sharing import Cache, frozen
from eca_core.registry import list_plugins
from tests.regressors.data import TALL, shapes, table

pytestmark = pytest.mark.filterwarnings("error")

REGRESSORS = {
    info.name: info.cls
    for info in list_plugins()
    if info.kind == "regressor" and info.distribution == "eca-automl"
}
QUICK = {"random_state": 0, "n_estimators": 20, "learning_rate": 0.3}


@pytest.fixture(params=REGRESSORS)
def model(request):
    plugin = REGRESSORS[request.param]()
    if plugin.family == "neural":
        return plugin.set_params(random_state=0, n_members=3, max_epochs=20)
    return plugin.set_params(**{name: QUICK[name] for name in QUICK.keys() & plugin.get_params()})


def answer(model, X, y, new):
    return clone(model).fit(X, y).predict(new)


def at(model, position):
    tuned = model.space.keys() - QUICK.keys()
    return clone(model).set_params(**{name: model.space[name].at(position) for name in tuned})


@pytest.mark.filterwarnings("default::UserWarning")
def test_follows_scikit_learns_conventions(model):
    relative = {
        "check_sample_weight_equivalence_on_dense_data": "only the ratios of the weights count"
    }
    check_estimator(model, expected_failed_checks=relative, on_skip=None)


def test_learns_a_plain_trend(model):
    X, y, _ = table(200, 4)
    assert model.fit(X[::2], y[::2]).score(X[1::2], y[1::2]) > 0.75


@pytest.mark.parametrize("scale", [2.0**-60, 2.0**60])
def test_the_units_of_features_and_amounts_do_not_matter(model, scale):
    X, y, new = table(*TALL)
    assert_allclose(
        answer(model, X * scale, y / scale, new * scale) * scale, answer(model, X, y, new)
    )


def test_large_offsets_do_not_matter(model):
    X, y, new = table(*TALL)
    moved, plain = answer(model, X + 1e6, y + 1e8, new + 1e6) - 1e8, answer(model, X, y, new)
    # Rounding may choose between splits that are equally good.
    assert np.abs(moved - plain).mean() < (0.5 if model.family == "trees" else 0.01)


@pytest.mark.parametrize("position", [0, 0.4, 1])
def test_awkward_tables_give_finite_amounts(model, position):
    X, y, _ = table(20, 4)
    tables = {
        "one row": (X[:1], y[:1]),
        "two rows, one feature": (X[:2, :1], y[:2]),
        "constant columns": (X * [1, 0, 1, 0] + 0.1, y),
        "only constant columns": (np.full_like(X, 0.1), y),
        "wide and constant": (np.full((4, 9), 0.1), y[:4]),
        "equal rows with different amounts": (np.tile(X[:2], (10, 1)), y),
        "equal columns": (np.tile(X, 9), y),
        "scales from 1e-8 to 1e8": (X * np.logspace(-8, 8, 4), y),
        "an outlier": (np.vstack([1e8 * X[:1], X[1:]]), y),
    }
    for name, (X, y) in tables.items():
        amounts = answer(at(model, position), X, y, np.vstack([X, X + 1, 1e8 * X]))
        assert np.isfinite(amounts).all(), name


def test_a_constant_amount_is_predicted(model):
    X, y, new = table(*TALL)
    assert_allclose(answer(model, X, np.full_like(y, 0.1), new), 0.1)


def test_blocks_give_the_same_answer(model, monkeypatch):
    X, y, new = table(*TALL)
    whole = answer(model, X, y, new)
    monkeypatch.setattr(blocks, "BLOCK_CELLS", 700)
    assert_allclose(answer(model, X, y, new), whole, atol=1e-2)


@shapes
def test_sharing_between_candidates_changes_nothing(model, shape):
    X, y, new = frozen(tuple(part.copy() for part in table(*shape)))
    models = model, at(model, 0.6), model
    with Cache(2**26).active():
        shared = [answer(each, X, y, new) for each in models]
    assert_array_equal(shared, [answer(each, X, y, new) for each in models])


@pytest.mark.parametrize("value", [-1, np.nan, np.inf, "much", [1]], ids=repr)
def test_a_bad_hyperparameter_is_named(model, value):
    X, y, _ = table(20, 3)
    for name in model.space:
        with pytest.raises(ValueError, match=name):
            clone(model).set_params(**{name: value}).fit(X, y)
