"""The methods paragraph says what was done, whichever preset or release did it."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import recall_score

from eca_core import evaluate, load, nested_estimate
from eca_core.tables import DataWarning
from tests.analysis import reported
from tests.analysis.reported import Page, changed, wording
from tests.analysis.searches import numbered, only, tiny, tiny_regressor

SAMPLES = Path(__file__).parents[1] / "samples"
X, CODES = numbered(80, shift=1.5)
TABLE, LABELS = pd.DataFrame(X, columns=list("abcd")), np.array(["sick", "well"])[CODES]
GROUPS = 2 * (np.arange(80) // 8) + CODES
CLINICAL = {"positive_label": "sick", "sensitivity": 0.9, "always_use": ["b"], "max_features": 3}
LEARNED_START = "pipelines that did well on public data sets"


def assert_told(text, said, unsaid=()):
    assert [words for words in said if words not in text] == []
    assert [words for words in unsaid if words in text] == []


def test_every_setting_of_a_clinical_model_is_told():
    model = tiny("auto", **CLINICAL).fit(TABLE, LABELS, GROUPS)
    caveat = "The features were evolved on all folds."
    page = wording(changed(model, run=replace(model.record_.run, caveat=caveat)))
    assert_told(page["header"], [caveat, "for a sensitivity of 0.9."])
    said = [
        "80 rows in 20 groups",
        LEARNED_START,
        "accuracy and their Brier score",
        "Every pipeline kept b.",
        "limited to 4 candidates",
        "at most 3 features",
        "with sick as the positive label, on 2 shuffled folds, stratified by class",
        "temperature scaling",
        f"at least {model.threshold_:#.3g}",
        "without its threshold, bootstrap bias correction",
        "bootstrap samples of the groups",
        caveat,
    ]
    assert_told(page["methods"], said)


def test_the_papers_preset_claims_nothing_of_the_other():
    model = tiny(scoring="roc_auc").fit(TABLE, LABELS)
    assert len(model.selected_features_) < 4
    said = [
        "begins with random pipelines",
        "one pipeline, fitted on all rows. It uses",
        "was the same in every fold",
        "not recalibrated",
        "bootstrap samples of the folds",
        "No groups were given",
    ]
    assert_told(
        wording(model)["methods"], said, [LEARNED_START, "Brier", "exponentially", "ranked"]
    )


def test_too_few_amounts_are_not_called_stratified():
    table, amounts = reported.amounts()
    methods = wording(tiny_regressor().fit(table[:15], amounts[:15]))["methods"]
    assert_told(methods, ["on 2 shuffled folds, with every step"], ["stratified", "calibrated"])


def test_the_first_releases_files_are_told_as_it_made_them():
    page = Page(SAMPLES / "model-1.eca")
    score = load(SAMPLES / "model-1.eca").best_score_
    assert_told(page["header"], [f"accuracy {score:.3f}", "is optimistic"])
    unsaid = [LEARNED_START, "bootstrap", "exponentially", "marked by an indicator", "No groups"]
    assert_told(page["methods"], ["a fixed list", "does not record whether groups"], unsaid)
    for name in ("estimate-1.eca", "study-1.eca"):
        assert_told(wording(SAMPLES / name)["methods"], ["evolution strategy"], [LEARNED_START])


def test_an_estimate_and_an_evaluation_apply_the_threshold_and_tell_it():
    search = tiny("auto", scoring="recall", **CLINICAL)
    estimate = nested_estimate(search, TABLE, LABELS, cv=2, verbose=False)
    rows = estimate.out_of_fold
    called = estimate.probabilities["sick"] >= rows["threshold"]
    assert called.tolist() == (rows["prediction"] == "sick").tolist()
    assert estimate.score == pytest.approx(recall_score(rows["label"] == "sick", called))
    said = ["Every pipeline kept b.", "on 2 folds", "up to 25", "for a sensitivity of 0.9"]
    assert_told(wording(estimate)["methods"], said)

    model = search.fit(TABLE[:40], LABELS[:40])
    result = evaluate(model, TABLE[40:], LABELS[40:])
    assert result.predictions["prediction"].tolist() == model.predict(TABLE[40:]).tolist()
    assert result.metrics.at["sensitivity", "value"] == recall_score(
        LABELS[40:], model.predict(TABLE[40:]), pos_label="sick"
    )
    rate = f"the sensitivity was {result.metrics.at['sensitivity', 'value']:.3f} ("
    assert_told(wording(model, include=result)["header"], [rate], ["There it gave"])


def test_a_leak_and_a_confounded_batch_are_told_once_and_kept():
    sites = pd.Series(np.where(np.arange(80) < 10, 1 - CODES, CODES), name="clinic")
    with pytest.warns(DataWarning) as caught:
        estimate = nested_estimate(
            only("naive_bayes"), TABLE.assign(d=CODES), LABELS, batches=sites, cv=2, verbose=False
        )
    assert [str(warning.message) for warning in caught] == estimate.warnings
    assert len(estimate.warnings) == 2
    said = ["give the label away: 'd'", "predict the target: 'clinic'", "once the warnings"]
    assert_told(wording(estimate)["header"], said)


@pytest.mark.parametrize(("scoring", "is_joint"), [(None, 1), ("roc_auc", 1), ("f1_macro", 0)])
def test_the_rule_of_the_ensemble_is_the_one_that_was_used(scoring, is_joint):
    search = reported.search(3, classifiers=["naive_bayes", "shrinkage_lda"], scoring=scoring)
    model = search.fit(TABLE, LABELS)
    assert model.record_.joint_share == pytest.approx(is_joint * 80 / 1080, abs=0.01)
    page = wording(model)
    assert ("greedy ensemble selection" in page["methods"]) == is_joint
    assert ("Caruana" in page.source) == is_joint
    assert ("default score, which is steadier" in page["methods"]) == (scoring == "roc_auc")


def test_an_earlier_file_keeps_its_own_rule():
    text = wording(load(SAMPLES / "model-2.eca"))["methods"]
    assert_told(text, ["weights grow exponentially"], ["greedy", "prior weight", "weighted median"])
