"""One frozen record holds what a fit learned, and the estimator's attributes show it."""

import json
from dataclasses import FrozenInstanceError, fields
from pathlib import Path

import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

from eca_core import ECAClassifier, ECARegressor, load
from eca_core.model.fitted import FittedModel
from tests.search.problems import blobs, quick

X, y = blobs()
SAMPLES = sorted((Path(__file__).parents[1] / "samples").glob("model-*.eca"))


@pytest.fixture(scope="module")
def model():
    return quick(max_evaluations=3).fit(X, y)


def test_an_estimator_keeps_nothing_but_its_parameters_the_record_and_the_ids(model):
    assert vars(model).keys() - model.get_params().keys() == {"record_", "_ids"}
    twin = clone(model).adopt(model.record_)
    assert (twin.predict_proba(X) == model.predict_proba(X)).all()
    assert twin.summary() == model.summary()


def test_neither_the_record_nor_a_view_can_be_assigned_to(model):
    with pytest.raises(FrozenInstanceError):
        model.record_.best_score = 1
    with pytest.raises(AttributeError):
        model.threshold_ = 0.3
    model.run_info_["limits"]["max_evaluations"] = 9
    assert model.run_info_["limits"]["max_evaluations"] == 3


def test_the_views_need_a_fit_and_are_those_of_the_task(model):
    for name in ("history_", "run_info_", "set_aside_", "classes_", "n_features_in_"):
        with pytest.raises(NotFittedError):
            getattr(ECAClassifier(), name)
    assert not hasattr(model, "residuals_") and not hasattr(ECARegressor, "classes_")


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
@pytest.mark.parametrize("path", SAMPLES, ids=lambda path: path.stem)
def test_a_file_of_any_age_has_every_fact(model, path):
    loaded = load(path)
    assert vars(loaded.record_).keys() == {field.name for field in fields(FittedModel)}
    assert json.loads(json.dumps(loaded.run_info_)).keys() >= model.run_info_.keys()
    assert loaded.best_config_.keys() >= {"pretreatments", "screen", "target"}
    assert "pretreatments" in loaded.history_
    assert loaded.best_config_["transform"] in loaded.summary()
