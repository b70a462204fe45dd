import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.svm import SVC

from eca_plugins._fitting import libsvm
from eca_plugins.classifiers import svm
from eca_plugins.classifiers.svm import RBFSVM, LinearSVM, PolySVM
from tests.classifiers.data import TALL, behind_winner, log_odds, shapes, table, weightings


def pair(kernel, features):
    """One of ours, and the library's machine that it equals on standardised features."""
    return {
        "linear": (LinearSVM(3), SVC(C=3 / features, kernel="linear")),
        "rbf": (RBFSVM(3, gamma=2), SVC(C=3, gamma=1 / features)),
        "poly": (PolySVM(3, 4), SVC(C=3, kernel="poly", degree=4, gamma=0.5 / features, coef0=0.5)),
    }[kernel]


def coupled(machine, X):
    """Price's rule on the library's pairwise decision values."""
    classes = len(machine.classes_)
    values = machine.decision_function(X).reshape(len(X), -1) * (-1 if classes == 2 else 1)
    contests = np.zeros((len(X), classes, classes))
    contests[:, *np.triu_indices(classes, 1)] = values
    contests -= contests.transpose(0, 2, 1)
    wins = 1 / (1 + np.exp(-svm.MARGIN_LOG_ODDS * contests))
    return behind_winner(-np.log((1 / wins).sum(axis=2) - classes))


@shapes
@weightings
@pytest.mark.parametrize("kernel", ["linear", "rbf", "poly"])
@pytest.mark.parametrize("most_precomputed", [0, 1000])
def test_matches_scikit_learn(shape, class_weight, kernel, most_precomputed, monkeypatch):
    monkeypatch.setattr(libsvm, "MAX_PRECOMPUTED_ROWS", most_precomputed)
    X, y, new = table(*shape)
    model, oracle = pair(kernel, X.shape[1])
    model.set_params(class_weight=class_weight).fit(X, y)
    oracle.set_params(class_weight=class_weight, decision_function_shape="ovo", tol=1e-8).fit(X, y)
    assert_allclose(log_odds(model, new), coupled(oracle, new), rtol=0.01, atol=0.03)


def test_a_price_at_which_libsvm_would_never_converge_still_ends():
    X, y, new = table(*TALL, separation=0.1)
    assert np.isfinite(LinearSVM(1e15).fit(X, y).predict_proba(new)).all()
