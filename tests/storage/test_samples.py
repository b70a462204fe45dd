"""Files of format 1 must go on working. If one does not, mend the code and leave the file alone."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from eca_core import load
from eca_core.analysis import NestedEstimate, Study
from eca_core.storage import RecipeClassifier, read_about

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


@pytest.mark.filterwarnings("error")
def test_the_model_predicts_as_it_did():
    model = load(SAMPLES / "model-1.eca")
    np.testing.assert_allclose(model.predict_proba(ROWS), PROBABILITIES, atol=1e-6)
    assert list(model.predict(ROWS)) == LABELS
    assert len(model.history_) == 25
    assert "0.800" in model.summary()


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
