"""Pipelines that join representations, and the favourite among them."""

import json
import math

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.model_selection import cross_val_score
from sklearn.preprocessing import scale

from eca_core import ECAClassifier, ECARegressor, get_plugin, load
from eca_core.export import run_onnx
from eca_core.model.join import Join
from eca_core.model.pretreatment import Pretreat
from eca_core.model.structure import Structure
from eca_core.numerics import blocks
from eca_core.search.budget import schedule
from eca_core.search.space import favourite
from eca_core.storage import RecipeClassifier, holds_training_rows

LABELS = np.arange(24) % 2
SMALL = "identity, multirocket(n_kernels=84), hydra(n_groups=2), shapelets(n_shapelets=20)"
OPTIONS = {"structure": "ordered", "transforms": "identity", "cv": 3, "random_state": 0}


def wandering_bumps(spread=20):
    """The width of a bump tells the class, and its place nothing."""
    rng = np.random.default_rng(0)
    places = 25 + spread * rng.uniform(-1, 1, (len(LABELS), 1))
    bumps = np.exp(-(((np.arange(50) - places) / (3 + 0.5 * LABELS[:, None])) ** 2))
    return bumps + rng.normal(0, 0.005, bumps.shape)


def search(**options):
    given = {"preprocessors": SMALL, "classifiers": "kernel_ridge", "max_evaluations": 8}
    return ECAClassifier(**OPTIONS | given | options)


def joins_in(model):
    return model.history_[model.history_["pretreatments"].str.contains(" + ", regex=False)]


def test_a_linear_kernel_on_the_join_is_the_sum_of_the_scaled_kernels():
    signal, age = wandering_bumps(), np.r_[np.nan, np.arange(23.0)]
    structure = Structure("ordered", range(1, 51), others=(0,))
    plugins = [get_plugin("preprocessor", name)() for name in ("snv", "quant")]
    join = Join([[("step", Pretreat(plugin, structure))] for plugin in plugins])
    output = join.fit_transform(X := np.column_stack([age, signal]))
    shapes, quantiles = (plugin.fit_transform(signal) for plugin in plugins)
    kernels = [own @ own.T for own in (scale(shapes, with_std=False), scale(quantiles))]
    expected = sum(kernel / kernel.diagonal().mean() for kernel in kernels)
    assert_allclose(output[:, 1:] @ output[:, 1:].T, expected, atol=1e-9)
    assert_allclose(output[:, 0], age)
    assert_allclose(join.transform(X[:3]), output[:3])


def test_a_join_is_scored_shown_resumed_stored_and_exported(tmp_path, monkeypatch):
    X, y, options = wandering_bumps(), LABELS, {"run_dir": tmp_path / "run", "max_evaluations": 12}
    model = search(**options).fit(X, y)
    assert joins_in(model)["pretreatments"].iloc[0] == "multirocket + hydra + shapelets"
    assert search(**options).fit(X, y).history_.equals(model.history_)

    heaviest, expected = model.recipe_["members"][0], model.predict_proba(new := X[:, ::-1])
    assert [branch["name"] for branch in heaviest["branches"]] == ["hydra", "shapelets"]
    assert heaviest["weight"] > 0.6
    scores = cross_val_score(model.estimators_[0], X, y, cv=model.folds_)
    assert scores.mean() == pytest.approx(joins_in(model)["score"].iloc[0])
    assert holds_training_rows(model.estimators_[0])

    again = RecipeClassifier(json.loads(json.dumps(model.recipe_))).fit(X, y)
    assert_allclose(again.predict_proba(new), expected)
    model.save(tmp_path / "model.eca")
    assert_allclose(load(tmp_path / "model.eca").predict_proba(new), expected)
    with pytest.warns(UserWarning, match="training rows"):
        model.to_onnx(tmp_path / "model.onnx")
    for rows in len(new), 0:
        outputs = run_onnx((tmp_path / "model.onnx").read_bytes(), new[:rows].copy())
        assert_allclose(outputs[-1], expected[:rows], atol=1e-5)
    monkeypatch.setattr(blocks, "BLOCK_CELLS", 5000)
    assert_allclose(model.predict_proba(new), expected)


def test_the_summary_names_the_branches(monkeypatch):
    only = [(favourite.ridge_on_shapes(2), "favourite")]
    monkeypatch.setattr("eca_core.search.space.start._opening", lambda *_: only)
    summary = str(search(max_evaluations=1).fit(wandering_bumps(), LABELS).summary())
    assert "joined with   hydra" in summary and "and shapelets" in summary


def test_the_favourite_runs_once_at_the_largest_size_that_the_budget_allows(monkeypatch):
    def kernels(budget):
        monkeypatch.setattr(schedule, "NOMINAL_BUDGET", budget)
        model = ECARegressor(**OPTIONS, max_evaluations=7).fit(wandering_bumps(), 1.0 * LABELS)
        (params,) = joins_in(model)["params"]
        return params["pretreatment_1__n_kernels"]

    assert kernels(0.25) < kernels(10) == 84 * max(favourite.SCALES)


def test_a_favourite_that_runs_out_of_time_gives_way_to_a_smaller_one(monkeypatch):
    allowances = iter([0.0, math.inf])

    def limits(_, is_favourite):
        return next(allowances) if is_favourite else math.inf, math.inf

    monkeypatch.setattr(schedule.Schedule, "limits", limits)
    monkeypatch.setattr(favourite, "SCALES", (3, 2, 1))
    joins = joins_in(ECAClassifier(**OPTIONS, max_evaluations=12).fit(wandering_bumps(), LABELS))
    assert joins["status"].tolist() == ["timeout", "ok"]
    assert [own["pretreatment_1__n_kernels"] for own in joins["params"]] == [252, 168]


def test_rows_of_one_shape_and_spectra_have_no_favourite():
    spectra = pd.DataFrame(wandering_bumps()).rename(columns=lambda point: 400 + 2 * point)
    for X in (wandering_bumps(spread=0), spectra):
        assert joins_in(ECAClassifier(**OPTIONS, max_evaluations=7).fit(X, LABELS)).empty


@pytest.mark.parametrize(
    ("structure", "names"),
    [("ordered", "snv, l2, spectrum"), ("counts", "clr, presence, hellinger")],
)
def test_evolution_tries_joins_of_several_sizes(structure, names, monkeypatch):
    monkeypatch.setattr("eca_core.pipeline.stages.joining.RELUCTANCE", 0.1)
    counts = np.random.default_rng(0).poisson(1 + 20 * wandering_bumps())
    options = {"preprocessors": f"identity, {names}", "classifiers": "naive_bayes"}
    model = search(**options, structure=structure, max_evaluations=170)
    history = model.fit(counts, LABELS).history_
    assert set(history["pretreatments"].str.count(r" \+ ")) == {0, 1, 2}
    assert set(history["status"]) <= {"ok", "discarded"}
