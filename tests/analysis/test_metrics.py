"""The metrics and their intervals, against scikit-learn, scipy and the textbook formulas."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics as reference

from eca_core.analysis import Evaluation
from eca_core.targets.amounts.metrics import amount_measures
from eca_core.targets.classes.metrics import class_measures


def classified(rows=60, classes=2, seed=0):
    """Labels and probabilities, with ties."""
    rng = np.random.default_rng(seed)
    y = rng.choice(classes, rows, p=np.arange(1, classes + 1) / sum(range(classes + 1)))
    odds = rng.integers(1, 5, (rows, classes)) + 2 * np.eye(classes)[y]
    return y, odds / odds.sum(axis=1, keepdims=True)


def measured(rows=40):
    rng = np.random.default_rng(0)
    y = rng.normal(10, 2, rows)
    return y, 1.5 + 0.9 * y + rng.normal(size=rows)


def evaluation(y, outputs, **columns):
    is_amount = outputs.ndim == 1
    prediction = outputs if is_amount else outputs.argmax(axis=1)
    rows = pd.DataFrame({"row": range(len(y)), "label": y, "prediction": prediction, **columns})
    probabilities = pd.DataFrame(index=rows.index) if is_amount else pd.DataFrame(outputs)
    info = {"task": "regression" if is_amount else "classification"}
    return Evaluation(info, rows, probabilities, 0.95)


def class_reference(y, p, weights=None):
    called, count = p.argmax(axis=1), p.shape[1]

    def mean(metric, scores=called[:, None] == np.arange(count), **options):  # noqa: B008
        positives = [1] if count == 2 else range(count)
        return np.mean(
            [metric(y == k, scores[:, k], sample_weight=weights, **options) for k in positives]
        )

    squares = ((p - np.eye(count)[y]) ** 2).sum(axis=1)
    return {
        "accuracy": reference.accuracy_score(y, called, sample_weight=weights),
        "balanced_accuracy": reference.balanced_accuracy_score(y, called, sample_weight=weights),
        "roc_auc": mean(reference.roc_auc_score, p),
        "average_precision": mean(reference.average_precision_score, p),
        "brier_score": mean(reference.brier_score_loss, p)
        if count == 2
        else np.average(squares, weights=weights),
        "sensitivity": mean(reference.recall_score),
        "specificity": mean(reference.recall_score, pos_label=False),
        "ppv": mean(reference.precision_score),
        "npv": mean(reference.precision_score, pos_label=False),
    }


def amount_reference(y, predicted, weights=None):
    rmse = reference.root_mean_squared_error(y, predicted, sample_weight=weights)
    spread = np.cov(y, aweights=weights, ddof=0) * len(y) / (len(y) - 1)
    return {
        "rmse": rmse,
        "r2": reference.r2_score(y, predicted, sample_weight=weights),
        "bias": np.average(predicted - y, weights=weights),
        "slope": np.polyfit(y, predicted, 1, w=None if weights is None else weights**0.5)[0],
        "rpd": spread**0.5 / rmse,
    }


@pytest.mark.parametrize("classes", [0, 2, 3], ids=["amounts", "two classes", "three classes"])
def test_values_and_influences_are_those_of_the_libraries(classes):
    y, outputs = classified(classes=classes) if classes else measured()
    if classes:
        measures = class_measures(y, outputs.argmax(axis=1), outputs, 1 if classes == 2 else None)
    else:
        measures = amount_measures(y, outputs)
    expected = partial(class_reference if classes else amount_reference, y, outputs)
    values = expected()
    assert evaluation(y, outputs).metrics["value"].to_dict() == pytest.approx(values)

    step = 1e-6 * np.random.default_rng(1).normal(size=len(y))
    for name, moved in expected(1 + step).items():
        value, influence, _, shown, _ = measures[name]
        change = shown(value + influence @ step) - values[name]
        assert change == pytest.approx(moved - values[name], rel=1e-3), name


def test_a_share_has_wilsons_interval():
    y, p = classified()
    metrics, called = evaluation(y, p).metrics, p.argmax(axis=1)
    everywhere = np.ones(len(y), bool)
    for name, among in {
        "accuracy": everywhere,
        "sensitivity": y == 1,
        "specificity": y == 0,
        "ppv": called == 1,
        "npv": called == 0,
    }.items():
        test = stats.binomtest((called == y)[among].sum(), among.sum())
        assert tuple(metrics.loc[name])[1:] == pytest.approx(
            tuple(test.proportion_ci(0.95, "wilson"))
        )


def test_the_aucs_interval_is_close_to_delongs():
    y, p = classified(600)
    wins = np.sign(np.subtract.outer(p[y == 1, 1], p[y == 0, 1])) / 2 + 0.5
    variance = sum(wins.mean(axis).var(ddof=1) / wins.shape[1 - axis] for axis in (0, 1))
    expected = stats.norm.interval(0.95, wins.mean(), variance**0.5)
    assert tuple(evaluation(y, p).metrics.loc["roc_auc"])[1:] == pytest.approx(expected, abs=0.005)


def test_the_bias_has_students_interval_and_the_rmse_nearly_that_of_chi_squared():
    y, predicted = measured(400)
    metrics, errors = evaluation(y, predicted - 0.5).metrics, predicted - 0.5 - y
    expected = stats.ttest_1samp(errors, 0).confidence_interval()
    assert tuple(metrics.loc["bias"])[1:] == pytest.approx(tuple(expected))
    bounds = np.sqrt(errors @ errors / stats.chi2.ppf([0.975, 0.025], 400))
    assert tuple(metrics.loc["rmse"])[1:] == pytest.approx(bounds, rel=0.01)


@pytest.mark.parametrize("data", [classified, measured])
def test_identical_replicates_add_no_certainty(data):
    y, outputs = data(100)
    rows = np.repeat(np.arange(100), 4)
    once, replicated = evaluation(y, outputs), evaluation(y[rows], outputs[rows], group=rows)
    np.testing.assert_allclose(replicated.metrics, once.metrics, atol=0.015, rtol=0.005)
    np.testing.assert_allclose(replicated.specimen_metrics, once.metrics)


def test_no_mistake_still_leaves_doubt():
    y = np.repeat([0, 1], [36, 4])
    metrics = evaluation(y, np.eye(2)[y]).metrics
    # Two hit rates on 36 and 4 rows, averaged, vary as one on 4 / (1/36 + 1/4) = 14.4 rows.
    assert metrics.at["balanced_accuracy", "low"] == pytest.approx(14.4 / (14.4 + 1.959964**2))
    assert (metrics.drop("brier_score")["low"] < 0.92).all()


def test_a_specimen_is_judged_by_its_mean_probability():
    positive = np.array([0.9, 0.45, 0.45, 0.1, 0.2, 0.6])
    y, p = np.array([1, 1, 1, 0, 0, 0]), np.c_[1 - positive, positive]
    result = evaluation(y, p, group=list("aaabbb"))
    assert result.specimens.to_numpy().tolist() == [["a", 1, 3, 1], ["b", 0, 3, 0]]
    assert (
        result.metrics.at["accuracy", "value"],
        result.specimen_metrics.at["accuracy", "value"],
    ) == (0.5, 1)
    strict = evaluation(y, p, group=list("aaabbb"), threshold=0.7)
    assert list(strict.specimens["prediction"]) == [0, 0]
    assert evaluation(y, p, group=list("aabbcc")).specimen_metrics is None


@pytest.mark.filterwarnings("error")
def test_a_batch_has_the_metrics_of_its_rows_and_none_that_they_do_not_define():
    y, p = classified()
    batch = np.where(np.arange(60) < 30, "a", np.where(y, "positives", "negatives"))
    table = evaluation(y, p, batch=batch).batch_metrics
    pd.testing.assert_frame_equal(table.loc["a"], evaluation(y[:30], p[:30]).metrics)
    undefined = table.loc["positives", "value"].isna()
    assert set(undefined.index[undefined]) == {
        "balanced_accuracy",
        "roc_auc",
        "average_precision",
        "specificity",
    }
