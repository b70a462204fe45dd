from functools import cache

import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import NotFittedError
from sklearn.metrics import recall_score

from eca_core import ECAClassifier, evaluate, load, write_report
from eca_core.analysis import Evaluation
from tests.analysis import reported
from tests.analysis.searches import numbered, only

X, CODES = numbered(120, shift=1.5)
TABLE = pd.DataFrame(X[:, :3], [f"s{row}" for row in range(120)], list("abc"))
LABELS = np.array(["sick", "well"])[CODES]
NEW, TRUTH = TABLE[:60], LABELS[:60]


@cache
def model(**arguments):
    return only("naive_bayes", **arguments).fit(TABLE[60:], LABELS[60:])


def test_rows_keep_their_ids_and_come_back_from_a_file(tmp_path):
    evaluate(model(), NEW[::-1], TRUTH[::-1]).save(tmp_path / "evaluation.eca")
    result = Evaluation.load(tmp_path / "evaluation.eca")
    rows = result.predictions.set_index("id").loc[NEW.index]
    assert list(rows["label"]) == list(TRUTH)
    assert list(rows["prediction"]) == list(model().predict(NEW))
    np.testing.assert_allclose(result.probabilities[::-1], model().predict_proba(NEW))
    assert result.metrics.at["accuracy", "value"] == model().score(NEW, TRUTH)
    assert result.metrics.at["sensitivity_well", "value"] == recall_score(
        TRUTH, rows["prediction"], pos_label="well"
    )


def test_a_regressor_is_measured_even_on_one_reference_sample():
    table, amounts = reported.amounts()
    result = evaluate(reported.regressor(), table, amounts)
    assert result.metrics.at["r2", "value"] == pytest.approx(
        reported.regressor().score(table, amounts)
    )
    metrics = evaluate(reported.regressor(), table[:5], [100] * 5).metrics
    assert list(metrics["value"].dropna().index) == ["rmse", "bias"]


@pytest.mark.parametrize("fitted, given", [(int, str), (str, int), (bool, str), (int, float)])
def test_labels_of_another_type_are_matched(fitted, given):
    own = only("naive_bayes").fit(TABLE, CODES.astype(fitted))
    result = evaluate(own, TABLE, CODES.astype(fitted).astype(given))
    assert result.metrics.at["accuracy", "value"] == own.score(TABLE, CODES.astype(fitted))
    assert result.class_metrics["value"].notna().all()


def test_an_unknown_label_is_a_mistake_and_an_absent_class_is_named(tmp_path):
    labels = np.where(TRUTH == "sick", "ill", TRUTH)
    with pytest.warns(UserWarning) as caught:
        result = evaluate(model(), NEW, labels)
    assert [str(warning.message) for warning in caught] == result.warnings
    assert "does not know these labels: 'ill'" in result.warnings[0]
    assert "No row has the class 'sick'" in result.warnings[1]
    assert result.metrics.at["accuracy", "value"] == np.mean(model().predict(NEW) == labels)

    with pytest.warns(UserWarning, match="No row has the class 'well'"):
        result = evaluate(model(), NEW[TRUTH == "sick"], TRUTH[TRUTH == "sick"])
    assert "AUC undefined" in write_report(result, tmp_path / "page.html").read_text("utf-8")


def test_copies_count_as_one_specimen_unless_groups_part_them():
    rows = np.repeat(np.arange(60), 2)
    found, given = (evaluate(model(), NEW.iloc[rows], TRUTH[rows], g) for g in (None, rows))
    pd.testing.assert_frame_equal(found.metrics, given.metrics)
    assert evaluate(model(), NEW.iloc[rows], TRUTH[rows], np.arange(120)).run_info["groups"] == 120
    assert evaluate(model(), NEW.iloc[rows], TRUTH[rows], rows).warnings == []
    assert evaluate(model(), np.sign(NEW), TRUTH).warnings == []


def test_without_a_positive_label_metrics_are_named_by_class(tmp_path):
    result = evaluate(model(), NEW, TRUTH, batches=np.arange(60) % 2)
    assert result.positive_label is None and "sensitivity" not in result.metrics.index
    for label in ("sick", "well"):
        own = evaluate(model(positive_label=label), NEW, TRUTH).metrics
        for metric in ("sensitivity", "ppv", "average_precision"):
            np.testing.assert_allclose(result.metrics.loc[f"{metric}_{label}"], own.loc[metric])
        shared = ["accuracy", "roc_auc", "brier_score"]
        np.testing.assert_allclose(result.metrics.loc[shared], own.loc[shared])
    for text in (result.summary(), write_report(result, tmp_path / "page.html").read_text("utf-8")):
        assert "sensitivity for sick" in text and "positive label" not in text


def test_a_loaded_model_notices_its_training_rows_in_a_file(tmp_path):
    model().save(tmp_path / "model.eca")
    TABLE.assign(label=LABELS)[:80].sample(frac=1, random_state=0).to_csv(tmp_path / "rows.csv")
    table = pd.read_csv(tmp_path / "rows.csv", index_col=0)
    labels = table.pop("label")
    with pytest.warns(UserWarning, match="training rows"):
        result = evaluate(load(tmp_path / "model.eca"), table, labels)
    assert result.run_info["seen_rows"] == pytest.approx(20, abs=1)
    assert len(result.predictions) == 80
    first = result.summary().splitlines()[0]
    assert "accuracy for 'label'" in first and "of the 80 rows are training rows" in first
    assert ", with training rows" in write_report(result, tmp_path / "page.html").read_text("utf-8")


def test_mostly_novel_rows_are_noticed_and_all_scored():
    with pytest.warns(UserWarning, match="novel"):
        result = evaluate(model(), NEW + 10, TRUTH)
    assert "60 of the 60 rows are novel" in result.summary().splitlines()[0]
    assert result.metrics.at["accuracy", "value"] == model().score(NEW + 10, TRUTH)
    assert evaluate(model(), NEW, TRUTH).warnings == []


def test_the_summary_compares_with_a_constant_guess():
    share = max(np.mean(TRUTH == "sick"), np.mean(TRUTH == "well"))
    expected = f"constant guess is {share:.3f}. The model is "
    assert expected + "clearly better" in evaluate(model(), NEW, TRUTH).summary()
    assert expected + "not clearly better" in evaluate(model(), NEW, TRUTH[::-1]).summary()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"y": TRUTH[1:]}, "Give one label for each row"),
        ({"y": [None, *TRUTH[1:]]}, "label is missing in row 0"),
        ({"y": CODES[:60]}, "No label is one of the model's classes"),
        ({"batches": pd.Series(np.nan, NEW.index)}, "batch is missing in row 's0'"),
        ({"confidence": 95}, "such as 0.95"),
        ({"model": "model.eca"}, "`load` opens"),
        ({"model": ECAClassifier()}, "not fitted"),
    ],
)
def test_bad_input_is_named(changes, message):
    with pytest.raises((NotFittedError, TypeError, ValueError), match=message):
        evaluate(**{"model": model(), "X": NEW, "y": TRUTH} | changes)
