"""A stage is one class: the search, the journal and the recipe follow from it."""

import json

import numpy as np
import pytest
from sklearn.model_selection import cross_val_score
from sklearn.preprocessing import PowerTransformer

from eca_core.pipeline import stages
from eca_core.pipeline.stages import Link, OptionStage
from eca_core.storage import RecipeClassifier
from tests.search.problems import blobs, quick


class PowerStage(OptionStage):
    parameter = "scaling"

    def options(self, scope):
        return "standard", "none"

    def links(self, settings, problem):
        setting = settings[self]
        return [Link(self.name, setting, lambda _: PowerTransformer(standardize=setting != "none"))]


def test_a_new_stage_is_searched_scored_resumed_and_refitted(monkeypatch, tmp_path):
    monkeypatch.setattr(stages, "BEFORE_LEARNER", (*stages.BEFORE_LEARNER, PowerStage("power")))
    (X, y), options = blobs(45, 4), {"preset": "paper", "max_evaluations": 8, "run_dir": tmp_path}
    model = quick(**options).fit(X, y)
    assert {own["power__scaling"] for own in model.history_["params"]} == {"standard", "none"}
    assert isinstance(model.best_pipeline_["power"], PowerTransformer)
    scores = cross_val_score(model.best_pipeline_, X, y, cv=model.folds_)
    assert scores.mean() == pytest.approx(model.best_score_)
    assert quick(**options).fit(X, y).history_.equals(model.history_)
    again = RecipeClassifier(json.loads(json.dumps(model.recipe_))).fit(X, y)
    np.testing.assert_allclose(again.predict_proba(X), model.predict_proba(X))
