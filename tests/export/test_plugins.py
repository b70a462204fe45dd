"""What the contract's small tables do not reach: long rows, ties, gaps and empty batches."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from eca_core import get_plugin
from eca_core.export import run_onnx, serialize, trace
from eca_core.model.pretreatment import Arrange, Pretreat
from eca_core.model.structure import Structure
from eca_core.registry import list_plugins
from eca_core.tracing import Traced

RNG = np.random.default_rng(0)
SIGNALS = RNG.normal(size=(12, 150)).cumsum(axis=1)
# With so few different values, many distances and ranks are equal.
COUNTS = RNG.poisson(1, size=(240, 6)).astype(float)


def exported(step, rows):
    X = Traced.input(rows.shape[1])
    return run_onnx(serialize(X.port, {"Y": trace(step, X).port}, {}), rows)[0]


# Those that need an extra are slow to start, and keep the same records as others.
STEPS = [p for p in list_plugins() if p.kind != "reader"]
BUNDLED = [p for p in STEPS if p.distribution == "eca-automl" and not p.requires]


@pytest.mark.parametrize("info", BUNDLED, ids=lambda info: f"{info.kind}-{info.name}")
def test_each_plugin_takes_many_rows_one_or_none(info):
    """.ci/lowest runs this on the oldest runtime, whose optimiser has faults of its own."""
    rows, plugin = np.abs(SIGNALS).reshape(-1, 50)[:, ::4], info.cls()
    plugin.set_params(**{"n_estimators": 2} if "n_estimators" in plugin.get_params() else {})
    plugin.fit(rows[6:], rows[6:, 0] if info.kind == "regressor" else np.arange(30) % 3)
    method = {"classifier": "predict_proba", "regressor": "predict"}.get(info.kind, "transform")
    expected = getattr(plugin, method)(rows[:6])
    for count in 6, 1, 0:
        output = exported(plugin, rows[:count])
        assert output.shape == expected[:count].shape
        assert_allclose(output, expected[:count], rtol=1e-5, atol=1e-6)


@pytest.mark.parametrize(
    ("name", "settings", "tolerance"),
    [
        ("minirocket", {"n_features": 1000, "random_state": 0}, 0),
        ("multirocket", {"n_kernels": 252, "random_state": 0}, 1e-4),
        ("hydra", {"n_groups": 4, "random_state": 0}, 1e-10),
        ("shapelets", {"n_shapelets": 60, "random_state": 0}, 1e-10),
        ("quant", {"depth": 4}, 1e-10),
        ("arpls", {"smoothness": 1e7}, 1e-5),
        ("arpls", {"max_iterations": 2, "smoothness": 1e3}, 1e-8),
        ("savitzky_golay", {"window": 51, "derivative": 2}, 1e-10),
        ("gradients", {"width": 11, "pooling": 2.3}, 1e-10),
        ("binning", {"size": 16}, 1e-10),
    ],
)
def test_a_pretreatment_agrees_on_training_rows_and_on_far_larger_ones(name, settings, tolerance):
    plugin = get_plugin("preprocessor", name)(**settings).fit(SIGNALS)
    rows = np.vstack([SIGNALS, 50 * SIGNALS[:2], np.zeros(150)])
    assert_allclose(exported(plugin, rows), plugin.transform(rows), rtol=0, atol=tolerance)


@pytest.mark.parametrize(
    ("kind", "name", "settings"),
    [
        ("preprocessor", "row_ranks", {}),
        ("preprocessor", "quantile", {}),
        ("transform", "lle", {}),
        ("classifier", "knn", {"metric": "euclidean"}),
        ("classifier", "knn", {"metric": "chebyshev"}),
        ("classifier", "random_forest", {"n_estimators": 5}),
        ("classifier", "gradient_boosting", {"n_estimators": 5}),
    ],
)
def test_ties_are_broken_in_the_same_way(kind, name, settings):
    plugin = get_plugin(kind, name)(**settings).fit(COUNTS[:200], np.arange(200) % 3)
    # The halves lie exactly on a forest's thresholds.
    rows = np.vstack([COUNTS[180:], COUNTS[:20] + 0.5])
    expected = (plugin.predict_proba if kind == "classifier" else plugin.transform)(rows)
    assert_allclose(exported(plugin, rows), expected, rtol=0, atol=1e-10)


def test_a_block_is_arranged_imputed_and_pretreated_between_its_gaps():
    rows = SIGNALS[:, :41].copy()
    rows[2, 5] = rows[3, 40] = np.nan
    arrange = Arrange(Structure("ordered", range(40), others=(40,), gaps=(15,))).fit(rows)
    arranged = arrange.transform(rows)
    pretreat = Pretreat(get_plugin("preprocessor", "detrend")(), arrange.structure_).fit(arranged)
    assert_allclose(exported(arrange, rows), arranged)
    assert_allclose(exported(pretreat, arranged), pretreat.transform(arranged), atol=1e-12)
