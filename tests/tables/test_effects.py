"""Columns of many categories, against scikit-learn's TargetEncoder."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.preprocessing import TargetEncoder

from eca_core import ECAClassifier, ECARegressor, load, read_table
from eca_core.export.runtime import run_onnx
from eca_core.tables import Encoding, TypeColumns
from eca_core.tables.effects import FOLDS, folds_of, smoothing

RNG = np.random.default_rng(0)
CODES = RNG.integers(150, size=(1500, 1)).astype(float)
TRUE = RNG.normal(size=150)
AMOUNTS = TRUE[CODES[:, 0].astype(int)] + RNG.normal(0, 0.5, 1500)
TARGETS = {"amounts": AMOUNTS, "two": AMOUNTS > 0, "three": np.digitize(AMOUNTS, [-0.5, 0.5])}
QUICK = {"transforms": "identity", "max_evaluations": 1, "cv": 3, "random_state": 0}


@pytest.mark.parametrize("kind", TARGETS)
def test_effects_equal_target_encoder_for_new_rows_and_out_of_fold(kind):
    y, new = TARGETS[kind], np.array([[0], [149], [400], [np.nan]])
    targets = (y[:, None] == np.arange(3) if kind == "three" else y[:, None]).astype(float)
    encoding, folds = Encoding.learn(CODES, [0], y), folds_of(len(y))
    encoded = encoding.of_training_rows(CODES, y)
    assert encoded.shape == targets.shape
    for output, target in enumerate(targets.T):
        oracle = TargetEncoder(smooth=smoothing(CODES[:, 0], target), target_type="continuous")
        expected = oracle.fit(CODES, target).transform(new)[:, 0] - target.mean()
        assert_allclose(encoding(new)[:, output], expected, atol=1e-12)
        for own in folds == np.arange(FOLDS)[:, None]:
            expected = oracle.fit(CODES[~own], target[~own]).transform(CODES[own])[:, 0]
            assert_allclose(encoded[own, output], expected - target[~own].mean(), atol=1e-12)


def test_the_smoothing_is_the_ratio_of_the_true_variances():
    assert smoothing(CODES[:, 0], AMOUNTS) == pytest.approx(0.5**2 / TRUE.var(), rel=0.15)


def test_categories_that_are_noise_become_a_constant():
    y = np.random.default_rng(1).permutation(AMOUNTS)
    assert not Encoding.learn(CODES, [0], y).of_training_rows(CODES, y).any()


def test_a_common_category_also_gets_an_indicator():
    codes = np.where(CODES < 30, 7.0, CODES)
    assert_array_equal(Encoding.learn(codes, [0], AMOUNTS)(codes)[:, :-1], codes == 7)


def test_padded_codes_and_numbers_named_as_codes_are_categories(tmp_path):
    codes = CODES[:, 0].astype(int)
    table = pd.DataFrame({"strain": [f"{code:03}" for code in codes], "farm_id": codes, "n": codes})
    types = TypeColumns().fit(table)
    assert types.categorical_ == (0, 1)
    assert_array_equal(types.transform(table.astype(int)), types.transform(table))
    table.to_csv(tmp_path / "table.csv", index=False)
    assert TypeColumns().fit(read_table(tmp_path / "table.csv")).categories_ == types.categories_


@pytest.mark.parametrize("kind", ["amounts", "three"])
def test_every_category_is_learned_saved_and_exported(kind, tmp_path):
    pytest.importorskip("onnxruntime")
    y, variety = TARGETS[kind], [f"v{code:03.0f}" for code in CODES[:, 0]]
    table = pd.DataFrame({"variety": variety, "dose": RNG.normal(size=len(y))})
    if kind == "amounts":
        model = ECARegressor(regressors="ridge", **QUICK)
    else:
        model = ECAClassifier(classifiers="logistic_regression", **QUICK)
    model.fit(table[:1200], y[:1200]).save(tmp_path / "model.eca")
    assert load(tmp_path / "model.eca").score(table[1200:], y[1200:]) > 0.6

    with pytest.warns(UserWarning, match="hold text"):
        model.to_onnx(tmp_path / "model.onnx")
    new = table[1200:].assign(variety=[None, *variety[1201:]])
    exported = run_onnx((tmp_path / "model.onnx").read_bytes(), model.columns_.transform(new))[-1]
    assert_allclose(exported, getattr(model, "predict_proba", model.predict)(new), atol=1e-6)
