"""What holds for every bundled classifier."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.utils.estimator_checks import check_estimator

from eca_core.numerics import blocks
from eca_core.numerics.sharing import Cache, frozen
from eca_core.registry import list_plugins
from tests.classifiers.data import TALL, WIDE, table

pytestmark = pytest.mark.filterwarnings("error")

CLASSIFIERS = {
    info.name: info.cls
    for info in list_plugins()
    if info.kind == "classifier" and info.distribution == "eca-automl"
}
QUICK = {"random_state": 0, "n_estimators": 12, "n_members": 3, "max_epochs": 10}


@pytest.fixture(params=CLASSIFIERS)
def model(request):
    plugin = CLASSIFIERS[request.param]()
    return plugin.set_params(**{name: QUICK[name] for name in QUICK.keys() & plugin.get_params()})


def answer(model, X, y, new):
    return clone(model).fit(X, y).predict_proba(new)


def assert_sound(probabilities):
    assert probabilities.min() >= 0
    assert_allclose(probabilities.sum(axis=1), 1)


@pytest.mark.filterwarnings("default::UserWarning")
def test_follows_scikit_learns_conventions(model):
    # scikit-learn passes its own extra trees only after forbidding light leaves.
    excused = {"check_class_weight_classifiers": "no weight changes a pure leaf"}
    is_excused = isinstance(model, CLASSIFIERS["extra_trees"])
    relative = {
        "check_sample_weight_equivalence_on_dense_data": "only the ratios of the weights count"
    }
    check_estimator(
        model, expected_failed_checks=relative | (excused if is_excused else {}), on_skip=None
    )


@pytest.mark.parametrize("shape", [TALL, WIDE])
def test_learns_distinct_classes(model, shape):
    X, y, _ = table(2 * shape[0], *shape[1:], separation=4)
    assert model.fit(X[::2], y[::2]).score(X[1::2], y[1::2]) >= 0.8


@pytest.mark.parametrize(
    "labels",
    [
        np.array(["ash", "oak"]),
        np.array(["ash", "oak"], dtype=object),
        np.array([False, True]),
        np.array([-7, 40]),
        np.array([2.0, 5.0]),
    ],
    ids=lambda labels: labels.dtype.name,
)
def test_labels_of_any_type_come_back_and_key_the_weights(model, labels):
    X, y, new = table(30, 3, 2)
    expected = clone(model).set_params(class_weight={0: 3}).fit(X, y).predict(new)
    model.set_params(class_weight={labels.tolist()[0]: 3}).fit(X, pd.Series(labels[y]))
    assert_array_equal(model.predict(new), labels[expected])


@pytest.mark.parametrize("scale", [2.0**-200, 2.0**-27, 2.0**27, 2.0**200])
def test_the_unit_of_measurement_does_not_matter(model, scale):
    X, y, new = table(*TALL)
    assert_allclose(answer(model, X * scale, y, new * scale), answer(model, X, y, new), atol=1e-9)


def test_a_large_offset_does_not_matter(model):
    X, y, new = table(*TALL, separation=2)
    moved, plain = answer(model, X + 1e8, y, new + 1e8), answer(model, X, y, new)
    assert np.abs(moved - plain).mean() < 0.01


def test_balancing_favours_the_rare_class(model):
    rng = np.random.default_rng(0)
    y = (np.arange(200) < 20).astype(int)
    X, new = rng.normal(size=(200, 2)) + y[:, None], rng.normal(size=(100, 2)) + 1
    if "min_samples_leaf" in model.space:
        model.set_params(min_samples_leaf=8)
    plain = answer(model, X, y, new)[:, 1].mean()
    assert answer(model.set_params(class_weight="balanced"), X, y, new)[:, 1].mean() > plain + 0.05


def awkward_tables():
    X, y, _ = table(20, 4, 3)
    return {
        "a class of one row": (X, np.append(y[1:], 3)),
        "one row a class": (X[:3], y[:3]),
        "one row a class, one feature": (X[:2, :1], y[:2]),
        "constant columns": (X * [1, 0, 1, 0] + 0.1, y),
        "only constant columns": (np.full_like(X, 0.1), y),
        "wide and constant": (np.full((4, 9), 0.1), y[:4]),
        "equal rows in different classes": (np.tile(X[:2], (10, 1)), y),
        "features that are the label": (np.eye(3)[y], y),
        "scales from 1e-8 to 1e8": (X * np.logspace(-8, 8, 4), y),
        "an outlier": (np.vstack([1e8 * X[:1], X[1:]]), y),
    }


@pytest.mark.parametrize("position", [None, 0, 0.4, 1])
def test_awkward_tables_give_probabilities(model, position):
    if position is not None:
        tuned = model.space.keys() - QUICK.keys()
        model.set_params(**{name: model.space[name].at(position) for name in tuned})
    for name, (X, y) in awkward_tables().items():
        probabilities = answer(model, X, y, np.vstack([X, X + 1, 1e8 * X]))
        assert probabilities.shape == (3 * len(X), y.max() + 1), name
        assert_sound(probabilities)


def test_wide_data_needs_no_features_by_features_matrix(model):
    # Here it would take 320 GB.
    rng = np.random.default_rng(0)
    y = np.arange(6) % 2
    X = rng.random((6, 200_000)) + y[:, None]
    if "n_units" in model.space:
        model.set_params(n_units=5)
    if "n_estimators" in model.space:
        model.set_params(n_estimators=2, min_samples_leaf=1)
    assert_array_equal(model.fit(X, y).predict(X), y)


def test_blocks_give_the_same_answer(model, monkeypatch):
    X, y, new = table(*TALL, separation=2)
    whole = answer(model, X, y, new)
    monkeypatch.setattr(blocks, "BLOCK_CELLS", 700)
    assert_allclose(answer(model, X, y, new), whole, atol=1e-3)


@pytest.mark.parametrize("shape", [TALL, WIDE])
def test_sharing_between_candidates_changes_nothing(model, shape):
    X, y, new = frozen(tuple(part.copy() for part in table(*shape)))
    tuned = model.space.keys() - QUICK.keys()
    other = clone(model).set_params(**{name: model.space[name].at(0.6) for name in tuned})
    with Cache(2**26).active():
        shared = [answer(each, X, y, new) for each in (model, other, model)]
    assert_array_equal(shared, [answer(each, X, y, new) for each in (model, other, model)])


@pytest.mark.parametrize("value", [-1, np.nan, np.inf, "much", [1]], ids=repr)
def test_a_bad_hyperparameter_is_named(model, value):
    X, y, _ = table(20, 3, 2)
    for name in model.space:
        with pytest.raises(ValueError, match=name):
            clone(model).set_params(**{name: value}).fit(X, y)


@pytest.mark.parametrize("weights", [{0: 0}, {0: np.inf}, {0: "much"}, {"0": 2}], ids=repr)
def test_bad_class_weights_are_refused(weights):
    X, y, _ = table(20, 3, 2)
    with pytest.raises(ValueError, match="class_weight"):
        CLASSIFIERS["naive_bayes"](class_weight=weights).fit(X, y)


def test_weights_may_name_a_class_that_a_fold_lacks():
    X, y, new = table(20, 3, 2)
    model = CLASSIFIERS["naive_bayes"]
    spare, exact = model(class_weight={0: 2, 1: 1, 2: 9}), model(class_weight={0: 2})
    assert_array_equal(answer(spare, X, y, new), answer(exact, X, y, new))
