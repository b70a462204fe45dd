"""Novelty flags what is unlike the training rows, at the stated rate, and stores none of them."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn.preprocessing import FunctionTransformer

from eca_core import ECAClassifier, ECARegressor, load
from eca_core.model.novelty import MOST_AXES, MOST_COLUMNS, ClassDistance, Novelty, _View
from eca_core.model.structure import Structure
from eca_core.tables import DataWarning

SMALL = {"preprocessors": "standardize", "transforms": "identity", "max_evaluations": 2, "cv": 2}


def spectra(rng, classes):
    """Each class has a small peak of its own, under much larger changes of gain and offset."""
    axis = np.linspace(0, 1, 120)
    peak = np.exp(-(((axis - 0.35 - 0.15 * classes[:, None]) / 0.03) ** 2))
    clean = np.exp(-(((axis - 0.2) / 0.2) ** 2)) + 0.05 * peak
    gain, offset = rng.normal([[[1]], [[1]]], 0.15, (2, len(classes), 1))
    return gain * clean + offset + rng.normal(0, 0.003, clean.shape)


def learn(X, kind="table", **labels):
    return Novelty.learn(X, np.arange(X.shape[1]), Structure(kind, range(X.shape[1])), **labels)


def test_the_distance_is_that_of_mahalanobis_to_the_nearest_class():
    rng, y = np.random.default_rng(0), np.arange(300) % 2
    mixing = np.array([[1, 0, 0], [0.9, 0.4, 0], [5, 5, 1]])
    X, new = rng.normal(size=(300, 3)) @ mixing.T + y[:, None], rng.normal(size=(9, 3))
    means = np.array([X[y == label].mean(axis=0) for label in (0, 1)])
    precision = np.linalg.inv(np.cov(X - means[y], rowvar=False, bias=True))
    expected = cdist(new, means, "mahalanobis", VI=precision).min(axis=1)
    distance = ClassDistance.learn(_View(X, 0.0, 1e-9), np.arange(300), y)
    np.testing.assert_allclose(distance(new), expected, rtol=1e-4)


@pytest.mark.parametrize("shape", [(60, 300), (200, 5)])
def test_ordinary_rows_have_uniform_p_values(shape):
    rng = np.random.default_rng(0)
    p_values = [learn(rng.normal(size=shape))(rng.normal(size=(100, shape[1]))) for _ in range(15)]
    assert 0.025 < np.mean(np.array(p_values) <= 0.05) < 0.08
    assert np.mean(p_values) == pytest.approx(0.5, abs=0.12)


def test_replicates_are_held_out_together():
    rng, groups = np.random.default_rng(0), np.arange(120) // 4
    X = rng.normal(size=(30, 50))[groups] + rng.normal(0, 0.05, (120, 50))
    new = rng.normal(size=(300, 50))
    assert np.mean(learn(X, groups=groups)(new) <= 0.05) < 0.1
    assert np.mean(learn(X)(new) <= 0.05) > 0.7


@pytest.mark.parametrize("rows", [12, 90])
def test_another_class_and_faulty_spectra_are_flagged(rows):
    rng, y = np.random.default_rng(0), np.arange(rows) % 3
    novelty, new = learn(spectra(rng, y), "ordered", classes=y), spectra(rng, np.arange(60) % 3)
    assert np.mean(novelty(new) <= 0.05) < 0.15
    noise = rng.normal(new.mean(), new.std(), new.shape)
    other = spectra(rng, np.full(20, 3))
    for faulty in (other, 0 * new, noise, new[:, ::-1], 100 * new, 1e300 * new, np.nan * new):
        assert novelty(faulty).max() < 0.05


def test_one_stray_row_does_not_blind_a_tiny_table():
    X = np.random.default_rng(0).normal(size=(15, 3))
    X[0] = 40
    assert learn(X)(np.array([[12.0, -12, 0]]))[0] < 0.05


def test_zeros_are_flagged_even_where_they_are_the_mean_row():
    novelty = learn(np.random.default_rng(0).normal(size=(40, 100)))
    assert novelty(np.zeros((1, 100)))[0] < 0.001


def test_a_few_values_and_two_rows_still_give_p_values():
    for X in (np.eye(2), np.ones((9, 20)), np.arange(50.0)[:, None] % 2):
        assert 0.3 <= learn(X)(X).min() <= 1


def test_the_state_is_bounded_and_no_class_of_one_row_is_stored():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(81, 40)) @ (rng.normal(size=(40, 3000)) * 0.8 ** np.arange(40)[:, None])
    distance = learn(X, classes=np.append(np.arange(80) % 2, 2)).distances[0]
    assert distance.axes.shape[0] == MOST_COLUMNS and 10 < distance.axes.shape[1] <= MOST_AXES
    assert len(distance.means) == 2


@pytest.mark.filterwarnings("ignore:.*empty")
def test_a_model_judges_text_and_gaps_in_only_the_columns_that_it_reads(tmp_path):
    rng, y = np.random.default_rng(0), np.arange(120) % 2
    X = pd.DataFrame(rng.normal(size=(120, 8))).add_prefix("m")
    X = X.assign(m0=X["m0"] + 3 * y, colour=np.array(["red", "blue"])[y ^ (rng.random(120) < 0.1)])
    X.loc[::9, "m0"] = np.nan
    model = ECAClassifier(
        **SMALL, classifiers="logistic_regression", max_features=2, random_state=0
    ).fit(X, y)
    assert model.selected_features_ == ["m0", "colour"]
    model.save(tmp_path / "model.eca")
    loaded, read = load(tmp_path / "model.eca"), X[["colour", "m0"]]
    np.testing.assert_array_equal(loaded.novelty(read), model.novelty(X.assign(m5=1e9)))
    assert np.mean(loaded.novelty(read) <= 0.05) < 0.1
    assert loaded.novelty(read.assign(m0=50)).max() < 0.001
    with pytest.warns(DataWarning, match="not seen"):
        assert loaded.novelty(read.assign(colour="green")).max() < 0.01


def test_a_regressor_with_a_first_step_judges_what_that_gives():
    X = np.random.default_rng(0).normal(size=(60, 4))
    first_step = FunctionTransformer(np.abs)
    model = ECARegressor(**SMALL, regressors="ridge", first_step=first_step, random_state=0)
    model.fit(X, np.abs(X).sum(axis=1))
    np.testing.assert_array_equal(model.novelty(X), model.novelty(-X))
    assert model.novelty(X + 9).max() < 0.01 < np.median(model.novelty(X))


def test_a_released_model_asks_to_be_fitted_again():
    model = load(Path(__file__).parents[1] / "samples" / "model-1.eca")
    with pytest.raises(ValueError, match="Fit it again"):
        model.novelty(np.zeros((1, model.n_features_in_)))
