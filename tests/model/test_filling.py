import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.model_selection import cross_val_score

from eca_core import ECARegressor, explain, load
from eca_core.export import run_onnx
from eca_core.model.filling import Filling
from eca_core.model.structure import Structure

NM = np.r_[1100:1180:2, 1400:1480:2]
QUICK = {"regressors": "ridge", "transforms": "identity", "cv": 3, "random_state": 0}


def spectra(rows, seed):
    """Bands on an offset that dwarfs them, in two stretches. One band's height is the target."""
    rng = np.random.default_rng(seed)
    bands = np.exp(-(((NM - np.array([[1104], [1140], [1175], [1430], [1476]])) / 9) ** 2))
    heights = rng.uniform(1, 2, (rows, len(bands)))
    X = heights @ bands + rng.normal(0, 3, (rows, 2)).repeat(40, axis=1)
    X += rng.normal(0, 1e-3, X.shape)
    return pd.DataFrame(X).set_axis([f"nm{nm}" for nm in NM], axis=1), heights[:, 1]


def with_runs(X, length):
    """The runs begin in another column in each row, so they reach every end of a stretch."""
    past = np.arange(X.shape[1]) - np.arange(len(X))[:, None] % X.shape[1]
    return X.mask((past >= 0) & (past < length))


X, Y = spectra(60, 0)
NEW, TRUTH = spectra(80, 1)


@pytest.fixture(scope="module")
def model():
    return ECARegressor(max_evaluations=4, **QUICK).fit(X, Y)


@pytest.fixture(scope="module")
def panel():
    return ECARegressor(max_evaluations=3, max_features=4, **QUICK).fit(X, Y)


def test_without_shapes_each_stretch_is_interpolated():
    rng = np.random.default_rng(0)
    rows = np.where(rng.random((20, 30)) < 0.4, np.nan, rng.normal(size=(20, 30)))
    filling = Filling.learn(np.zeros((5, 30)), Structure("ordered", range(30), gaps=(12,)))
    for row, filled in zip(rows, filling(rows), strict=True):
        for stretch in np.split(np.arange(30), [12]):
            known = stretch[~np.isnan(row[stretch])]
            assert_allclose(filled[stretch], np.interp(stretch, known, row[known]))


@pytest.mark.parametrize("unit", [1e-30, 1.0, 1e60])
@pytest.mark.parametrize("training", [X, with_runs(X, 3)], ids=["complete", "with gaps"])
def test_a_run_gets_the_band_that_it_hides(training, unit):
    signal = Structure("ordered", range(80), gaps=(40,))
    filled = Filling.learn(unit * training.to_numpy(), signal)(unit * with_runs(NEW, 4).to_numpy())
    assert np.sqrt(np.mean((filled / unit - NEW.to_numpy()) ** 2) * 80 / 4) < 0.02


@pytest.mark.parametrize("length", [1, 5])
def test_gaps_do_not_spoil_predictions_or_novelty(model, length):
    holed = with_runs(NEW, length)
    assert np.abs(model.predict(holed) - model.predict(NEW)).max() < 0.1 * TRUTH.std()
    assert (model.novelty(holed) < 0.01).mean() < 0.15


@pytest.mark.filterwarnings("error")
def test_one_row_with_a_gap_is_predicted_and_explained_quietly(model):
    row = with_runs(NEW, 2).iloc[[20]]
    assert_allclose(explain(model, row).predictions, model.predict(row))


@pytest.mark.filterwarnings("ignore:The model reads these columns")
def test_a_row_that_is_nearly_empty_stays_novel(model):
    row = NEW[:1].copy()
    row.iloc[0, 8:] = np.nan
    assert model.novelty(row)[0] < 0.01


def test_a_panel_fills_its_gaps_from_columns_that_it_does_not_read(panel):
    holed, read = with_runs(NEW, 1), panel.selected_features_
    assert np.abs(panel.predict(holed) - panel.predict(NEW)).max() < 0.1 * TRUTH.std()
    assert_array_equal(panel.predict(NEW[read]), panel.predict(NEW))
    assert np.isfinite(panel.predict(holed[read])).all()


def test_gaps_at_fit_are_filled_within_each_fold():
    holed = with_runs(X, 3)
    model = ECARegressor(max_evaluations=2, scoring="neg_mean_absolute_error", **QUICK)
    model.fit(holed, Y)
    scores = cross_val_score(model.best_pipeline_, holed, Y, cv=model.folds_, scoring=model.scoring)
    assert scores.mean() == pytest.approx(model.best_score_, rel=1e-6)
    assert model.structure_ == "ordered"
    assert model.score(NEW, TRUTH) > 0.99


@pytest.mark.filterwarnings("ignore:These rows are empty")
@pytest.mark.parametrize("name", ["model", "panel"])
def test_the_files_fill_gaps_too(name, request, tmp_path):
    fitted, holed = request.getfixturevalue(name), pd.concat([with_runs(NEW, 5), NEW[:2]])
    fitted.save(tmp_path / "model.eca")
    fitted.to_onnx(tmp_path / "model.onnx")
    content = (tmp_path / "model.onnx").read_bytes()
    assert_array_equal(load(tmp_path / "model.eca").predict(holed), fitted.predict(holed))
    assert_allclose(run_onnx(content, holed.to_numpy())[-1], fitted.predict(holed), rtol=1e-6)
