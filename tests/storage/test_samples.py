"""Stored files must keep working. If one does not, fix the code and leave the file alone."""

import json
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from eca_core import load
from eca_core.analysis import Evaluation, Explanation, NestedEstimate, Panels, Study
from eca_core.model.filling import FillSignal
from eca_core.storage import RecipeClassifier, read_about, read_state
from tests.faults.searches import assert_kept, entries
from tests.storage import sampled
from tests.storage.stored_fields import fields_of

SAMPLES = Path(__file__).parents[1] / "samples"

ROWS = pd.DataFrame(
    {
        "length": [2.0, 0.1, 0.3, 1.0],
        "width": [0.2, 1.8, np.nan, 1.0],
        "height": [-0.3, 0.4, 1.9, 1.0],
        "noise": [0.5, -1.0, 0.0, 0.2],
        "colour": ["blue", "red", "red", "green"],
    }
)
LABELS = ["ash", "beech", "oak", "ash"]

# What the model gave before it was saved.
PROBABILITIES = [
    [0.942585, 0.028484, 0.028931],
    [0.069172, 0.696662, 0.234166],
    [0.045308, 0.089469, 0.865223],
    [0.390449, 0.233881, 0.37567],
]


@pytest.mark.filterwarnings("error", "ignore:Column 'colour' has categories that were not seen")
def test_the_model_predicts_as_it_did():
    model = load(SAMPLES / "model-1.eca")
    np.testing.assert_allclose(model.predict_proba(ROWS), PROBABILITIES, atol=1e-6)
    assert list(model.predict(ROWS)) == LABELS
    assert len(model.history_) == 25
    assert "0.800" in model.summary()
    about = read_about(SAMPLES / "model-1.eca")
    assert (about["task"], about["holds_training_rows"]) == ("classification", True)


def test_the_recipe_can_be_fitted():
    noise = np.random.default_rng(0).normal(scale=0.05, size=(40, 4))
    rows = ROWS.loc[np.arange(40) % 4].reset_index(drop=True)
    rows.iloc[:, :4] += noise
    model = RecipeClassifier(read_about(SAMPLES / "model-1.eca")["recipe"]).fit(rows, LABELS * 10)
    assert list(model.predict(ROWS)) == LABELS


def test_the_study_opens():
    table = Study.load(SAMPLES / "study-1.eca").table
    assert table["test_score"].to_dict() == pytest.approx(
        {"full": 33 / 46, "no_transform": 34 / 46}
    )


def test_the_estimate_opens():
    estimate = NestedEstimate.load(SAMPLES / "estimate-1.eca")
    assert "0.778 (95% interval 0.627 to 0.929)" in estimate.summary()
    assert (estimate.out_of_fold["label"] == estimate.out_of_fold["prediction"]).sum() == 35


def test_an_evaluation_and_a_regressions_estimate_open():
    evaluation = Evaluation.load(SAMPLES / "evaluation-2.eca")
    assert evaluation.batch_metrics["value"]["north", "accuracy"] == pytest.approx(6 / 9)
    assert "RMSE: 0.562 (" in NestedEstimate.load(SAMPLES / "estimate-2.eca").summary()


def test_a_pretreated_classifier_keeps_its_threshold_and_its_novelty():
    model, rows = load(SAMPLES / "model-2.eca"), sampled.SPECTRA[:4]
    expected = [0.504828, 0.652591, 0.266549, 0.475037]
    np.testing.assert_allclose(model.predict_proba(rows)[:, 0], expected, atol=1e-6)
    assert list(model.predict(rows)) == ["ash", "ash", "oak", "ash"]
    np.testing.assert_allclose(model.novelty(rows[:2]), [0.766513, 0.61942], atol=1e-5)


def test_a_regressor_keeps_its_intervals_and_its_corrected_score():
    model, rows = load(SAMPLES / "model-2-regressor.eca"), sampled.SPECTRA[:2]
    np.testing.assert_allclose(model.predict(rows), [1.531497, 2.405184], atol=1e-6)
    np.testing.assert_allclose(model.predict_interval(rows)[0], [-0.055517, 3.118511], atol=1e-6)
    assert model.corrected_score_ == pytest.approx(-0.882886, abs=1e-6)


def test_the_journal_of_a_pretreated_regression_resumes(tmp_path):
    shutil.copytree(SAMPLES / "run-2", tmp_path, dirs_exist_ok=True)
    earlier, search = entries(tmp_path), sampled.calibration(tmp_path)
    model = search.set_params(max_evaluations=10).fit(sampled.SPECTRA, sampled.AMOUNTS)
    assert_kept(earlier, model)
    assert (len(earlier), len(model.history_)) == (8, 10)


@pytest.mark.filterwarnings("error")
def test_a_model_keeps_its_filled_signal_its_many_categories_and_its_intervals():
    model, rows = load(SAMPLES / "model-3.eca"), sampled.ASSAYS[:2]
    assert rows.isna().any(axis=1).tolist() == [True, False]
    assert isinstance(model.columns_, FillSignal)
    assert model.best_pipeline_["features"].encoding_.effects.shape == (35, 1)
    np.testing.assert_allclose(model.predict(rows), [11.898231, 11.897407], atol=1e-6)
    np.testing.assert_allclose(model.predict_interval(rows)[0], [8.940972, 14.85549], atol=1e-6)
    np.testing.assert_allclose(model.novelty(rows), [0.085691, 0.085669], atol=1e-5)
    assert model.set_aside_["row"].to_dict() == {17: 17}
    assert (model.run_info_["rows"], model.run_info_["groups"]) == (339, 170)
    about = read_about(SAMPLES / "model-3.eca")
    assert (about["format"], about["task"]) == (3, "regression")


@pytest.mark.filterwarnings("ignore:These columns look like IDs", "ignore:Set aside")
def test_the_journal_of_reviewed_rows_resumes_and_no_file_gets_an_id(tmp_path):
    shutil.copytree(SAMPLES / "run-3", tmp_path, dirs_exist_ok=True)
    earlier, search = entries(tmp_path), sampled.assay(tmp_path)
    model = search.set_params(max_evaluations=8).fit(sampled.ASSAYS, sampled.CONTENTS)
    assert_kept(earlier, model)
    assert (len(earlier), len(model.history_)) == (6, 8)
    assert (model.set_aside_["row"].to_dict(), model.run_info_["groups"]) == ({"tube-17": 17}, 170)
    assert list(model.columns_.ids_) == ["scan_id"]

    model.save(tmp_path / "model.eca")
    with zipfile.ZipFile(tmp_path / "model.eca") as archive:
        stored = b"".join(map(archive.read, archive.namelist()))
    stored += (tmp_path / "journal.jsonl").read_bytes()
    for text, is_stored in {"farm 7": True, "tube-": False, "scan-7": False}.items():
        assert any(text.encode(code) in stored for code in ("utf-8", "utf-32-le")) == is_stored


def test_panels_open():
    panels = Panels.load(SAMPLES / "panels-2.eca")
    assert panels.table["features"].to_dict() == {1: ["c"], 3: ["a", "b", "c"]}
    assert panels.smallest == 3


def test_an_explanation_opens():
    explanation = Explanation.load(SAMPLES / "explanation-2.eca")
    sums = explanation.base_values + explanation.contributions.sum(axis=1)
    np.testing.assert_allclose(sums, explanation.predictions)
    assert explanation.effects.iloc[0] == "raise the amount"
    assert explanation.coefficients.shape == (33, 1)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
@pytest.mark.parametrize(
    ("name", "probabilities"),
    [
        ("kernels", [[0.99398, 0.0033, 0.00272], [0.015541, 0.960671, 0.023788]]),
        ("wrapped", [[0.436944, 0.12389, 0.439166], [0.00868, 0.76438, 0.22694]]),
    ],
)
def test_other_models_predict_as_they_did_and_can_be_saved_again(name, probabilities, tmp_path):
    load(SAMPLES / f"model-1-{name}.eca").save(tmp_path / "again.eca")
    for path in (SAMPLES / f"model-1-{name}.eca", tmp_path / "again.eca"):
        model = load(path)
        np.testing.assert_allclose(model.predict_proba(sampled.TABLE[:2]), probabilities, atol=1e-6)
        assert model.best_config_["classifier"] in model.summary()


def test_every_released_plugin_gives_the_output_that_it_gave():
    """The file holds each plugin fitted, once for each categorical choice, with its output."""
    state = read_state(SAMPLES / "plugins-1.eca", "plugins")
    assert len({type(plugin) for plugin in state["plugins_"]}) == 62
    for plugin, expected in zip(state["plugins_"], state["outputs_"], strict=True):
        assert vars(plugin).keys() <= fields_of(type(plugin)), type(plugin)
        output = (getattr(plugin, "predict_proba", None) or plugin.transform)(state["rows_"])
        np.testing.assert_allclose(output, expected, rtol=1e-6, atol=1e-8, err_msg=repr(plugin))


def resumed(sample, call, folder):
    """The result of resuming an interrupted folder, whose finished runs must not be redone."""
    shutil.copytree(SAMPLES / sample, folder, dirs_exist_ok=True)
    result = call(folder)
    for path in (SAMPLES / sample).glob("*-*.json"):
        earlier, now = (json.loads(p.read_text()) for p in (path, folder / path.name))
        assert earlier.items() <= now.items()
    assert not list(folder.glob("unfinished/*/journal.jsonl"))
    return result


def test_the_folder_of_a_nested_estimate_resumes(tmp_path):
    estimate = resumed("estimate-run-1", sampled.estimate, tmp_path)
    assert (estimate.score, len(estimate.permuted_scores)) == (pytest.approx(0.5), 1)


def test_the_folder_of_a_study_resumes(tmp_path):
    study = resumed("study-run-1", sampled.study, tmp_path)
    assert len(study.runs) == 5
    assert study.table.loc["full", "test_score"] == pytest.approx(23 / 36)
