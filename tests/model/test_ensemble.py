"""The ensemble gives what its pipelines give, and computes common pretreatments once."""

import numpy as np
from numpy.testing import assert_allclose
from sklearn.pipeline import Pipeline

from eca_core import get_plugin
from eca_core.model.ensemble import Ensemble
from eca_core.model.pretreatment import Arrange, Pretreat
from eca_core.model.structure import Structure
from eca_core.tables import TypeColumns
from eca_core.targets import Amounts, Blend

X = np.random.default_rng(0).normal(size=(20, 12))
STRUCTURE = Structure("ordered", range(12))


def member(*chain):
    steps = [("columns", TypeColumns()), ("arrange", Arrange(STRUCTURE))]
    for at, (name, settings) in enumerate(chain):
        plugin = get_plugin("preprocessor", name)(**settings)
        steps.append((f"pretreatment{at}", Pretreat(plugin, STRUCTURE)))
    return Pipeline([*steps, ("regressor", get_plugin("regressor", "ridge")())]).fit(X, X[:, 0])


def test_only_equal_pretreatments_after_equal_steps_are_shared(monkeypatch):
    snv, l2, linear, cubic = ("snv", {}), ("l2", {}), *(("detrend", {"order": n}) for n in (1, 3))
    members = [member(snv, linear), member(l2, linear), member(snv, cubic), member(snv, linear)]
    weights = [0.1, 0.2, 0.3, 0.4]
    expected = np.average([own.predict(X) for own in members], 0, weights)

    calls, transform = [], Pretreat.transform
    monkeypatch.setattr(Pretreat, "transform", lambda *given: calls.append(1) or transform(*given))
    assert_allclose(Ensemble(Amounts, members, Blend(weights)).predict(X)[:, 0], expected)
    assert len(calls) == 5
