"""The estimator behaves as scikit-learn's do."""

import pickle

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.linear_model import RidgeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

from eca_core import ECAClassifier, get_plugin
from tests.search.problems import blobs, quick


@parametrize_with_checks([quick(max_evaluations=2, cv=None)])
@pytest.mark.filterwarnings("ignore:Some classes have fewer rows")
def test_scikit_learn_check(estimator, check):
    check(estimator)


def test_a_clone_keeps_classes_copies_instances_and_shares_the_client():
    pca, ridge, client = get_plugin("transform", "pca"), RidgeClassifier(), object()
    twin = clone(ECAClassifier(transforms=[pca], classifiers=[ridge], client=client))
    assert twin.transforms == [pca]
    assert twin.classifiers[0] is not ridge
    assert twin.client is client


def test_a_pickled_model_predicts_the_same():
    X, y = blobs()
    model = quick(max_evaluations=10).fit(X, y)
    copy = pickle.loads(pickle.dumps(model))
    np.testing.assert_array_equal(copy.predict_proba(X), model.predict_proba(X))


@pytest.mark.parametrize(
    ("argument", "value"),
    [
        ("preset", "fast"),
        ("time_budget", 0),
        ("time_budget", "60"),
        ("candidate_timeout", -1),
        ("max_evaluations", 2.5),
        ("max_features", 0),
        ("ensemble_size", True),
        ("n_jobs", 0),
        ("random_state", -1),
        *(("memory_limit", limit) for limit in (2, -1, 0.5, "2GB", True)),
        ("scoring", "acuracy"),
        ("scoring", ["accuracy", "f1"]),
        ("cv", 1),
        ("cv", "five"),
        ("first_step", np.log),
        ("strategy", {"offspring": 10}),
        ("switches", {"holistic_cv": False}),
        ("client", "scheduler:8786"),
    ],
)
def test_a_bad_argument_is_refused_by_name(argument, value):
    with pytest.raises((ValueError, TypeError), match=argument):
        quick(**{argument: value}).fit(*blobs())
