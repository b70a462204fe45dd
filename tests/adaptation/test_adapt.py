from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.preprocessing import StandardScaler

from eca_core import ECAClassifier, ECARegressor, adapt, evaluate, explain, load, write_report
from eca_core.adaptation.evidence import Evidence
from eca_core.adaptation.source import SourceModel
from eca_core.cli import main
from eca_core.export.runtime import run_onnx
from eca_core.model.linear import linear_model
from eca_core.storage import read_about
from eca_core.tables import DataWarning
from tests.adaptation.labs import QUICK, flours, patients, rmse

OLD, ON_NEW, CONTENTS = flours(50, seed=1)
FEW_OLD, FEW, FEW_CONTENTS = flours(10, seed=2)
LATER_OLD, LATER, LATER_CONTENTS = flours(300, seed=3)
PROTEIN, FEW_PROTEIN, LATER_PROTEIN = (
    c["protein"] for c in (CONTENTS, FEW_CONTENTS, LATER_CONTENTS)
)
GENES, _, DIAGNOSES = patients(80, seed=1)
OLD_COHORT, COHORT, TRUTH = patients(200, seed=2)
LINEAR = {"regressors": ["ridge", "pls"], "preprocessors": ["identity", "savitzky_golay"]}


@pytest.fixture(scope="module")
def model():
    return ECARegressor(**QUICK, **LINEAR).fit(OLD, PROTEIN)


@pytest.fixture(scope="module")
def moved(model):
    return adapt(model, FEW, FEW_PROTEIN, FEW_OLD, (OLD, PROTEIN))


@pytest.fixture(scope="module")
def classifier():
    learners = {"classifiers": ["shrinkage_lda", "naive_bayes"], "preprocessors": "standardize"}
    return ECAClassifier(**QUICK, **learners).fit(GENES, DIAGNOSES)


@pytest.mark.parametrize(
    "given",
    [
        {"y_new": FEW_PROTEIN},
        {"paired": FEW_OLD},
        {"paired": FEW_OLD[::-1][:6], "y_new": FEW_PROTEIN.mask(np.arange(10) > 6)},
        {"y_new": FEW_PROTEIN, "training": (OLD, PROTEIN)},
        {"paired": FEW_OLD, "training": (OLD, PROTEIN)},
    ],
    ids=["labels", "pairs", "some of each", "refit", "projection"],
)
def test_each_kind_of_evidence_brings_the_error_back(model, given):
    before = model.predict(LATER)
    new = adapt(model, FEW, **given)
    assert rmse(new, LATER, LATER_PROTEIN) < 2 * rmse(model, LATER_OLD, LATER_PROTEIN)
    assert rmse(model, LATER, LATER_PROTEIN) > 5 * rmse(model, LATER_OLD, LATER_PROTEIN)
    assert ("unknown" in repr(new.adaptation_)) == ("y_new" not in given)
    assert model.adaptation_ is None
    assert (model.predict(LATER) == before).all()


def test_it_says_what_error_to_expect_and_where_it_came_from(model, moved):
    facts = moved.adaptation_
    assert -facts.before == pytest.approx(rmse(model, FEW, FEW_PROTEIN))
    assert facts.interval[0] < -rmse(moved, LATER, LATER_PROTEIN) < facts.interval[1]
    assert sum(facts.methods.values()) == pytest.approx(1)
    assert (facts.labelled, facts.pairs, facts.training_rows) == (10, 10, 50)
    assert moved.summary().startswith(f"Adapted from model {model.record_.fingerprint}")
    assert moved.corrected_score_ == facts.after


def test_intervals_and_novelty_describe_the_new_instrument(model, moved):
    low, high = moved.predict_interval(LATER).T
    needed = np.quantile(np.abs(moved.predict(LATER) - LATER_PROTEIN), 0.9)
    assert 0.8 < np.mean(high - low) / 2 / needed < 1.8
    assert (moved.predict_interval(LATER, 0.99)[:, 1] > high).all()
    assert np.mean(moved.novelty(LATER) < 0.05) < 0.1 < 0.9 < np.mean(model.novelty(LATER) < 0.05)
    adulterated = LATER + 0.02 * np.exp(-(((LATER.columns.astype(int) - 1370) / 10) ** 2))
    assert (moved.novelty(pd.concat([LATER_OLD, adulterated])) < 0.05).mean() > 0.95


def test_where_nothing_shifted_it_costs_nothing(model):
    for start in range(0, 50, 10):
        rows = slice(start, start + 10)
        same = adapt(model, LATER_OLD[rows], LATER_PROTEIN[rows])
        before, after = (rmse(own, LATER_OLD, LATER_PROTEIN) for own in (model, same))
        assert after < 1.03 * before
    for own in same, adapt(model, LATER_OLD):
        assert (own.predict_interval(FEW_OLD) == model.predict_interval(FEW_OLD)).all()


def test_it_saves_exports_explains_and_reports(moved, tmp_path):
    moved.save(tmp_path / "moved.eca")
    loaded, rows = load(tmp_path / "moved.eca"), LATER[:5].copy()
    rows.iloc[0, 7] = np.nan
    assert (loaded.predict_interval(rows) == moved.predict_interval(rows)).all()
    assert repr(loaded.adaptation_) == repr(moved.adaptation_)
    assert loaded.record_.fingerprint == moved.record_.fingerprint
    assert not read_about(tmp_path / "moved.eca")["holds_training_rows"]
    table = linear_model(loaded.record_)
    sums = LATER @ table.coefficients.to_numpy()[:, 0] + table.intercept.item()
    np.testing.assert_allclose(sums, moved.predict(LATER), rtol=1e-6)
    explanation = explain(loaded, LATER[:8], effort=0.02)
    assert abs(int(explanation.importances.idxmax()) - 1510) < 30
    write_report(loaded, tmp_path / "moved.html")
    with pytest.warns(DataWarning, match="All 10 rows are training rows"):
        evaluate(loaded, FEW, FEW_PROTEIN)
    pytest.importorskip("onnxruntime")
    loaded.to_onnx(tmp_path / "moved.onnx")
    (amounts,) = run_onnx((tmp_path / "moved.onnx").read_bytes(), rows.to_numpy())
    np.testing.assert_allclose(amounts, moved.predict(rows), rtol=1e-6)


def test_it_can_be_adapted_again(moved):
    third = 1.2 * LATER + np.linspace(0, 0.2, 50) ** 2
    again = adapt(moved, third[:10], LATER_PROTEIN[:10], LATER[:10], (ON_NEW, PROTEIN))
    assert rmse(again, third, LATER_PROTEIN) < 1.5 * rmse(moved, LATER, LATER_PROTEIN)
    assert again.adaptation_.earlier is moved.adaptation_
    assert again.adaptation_.source == moved.record_.fingerprint


@pytest.mark.parametrize("plain", [np.asarray, lambda own: own], ids=["arrays", "tables"])
def test_a_left_out_sample_is_in_no_table(model, plain):
    scans = pd.concat([ON_NEW[:30:5], ON_NEW[:30:5] + 1e-4])
    given = map(plain, (scans, PROTEIN[scans.index], OLD.loc[scans.index]))
    source = SourceModel(model.record_)
    with pytest.warns(DataWarning) if plain is np.asarray else np.errstate():
        evidence = Evidence.of(source, *given, (plain(OLD), plain(PROTEIN)), None)
    rest = evidence.without(evidence.new.specimens[[1]])
    assert evidence.seen.all()
    assert sorted({*range(12)} - {*rest.new.positions}) == [1, 7]
    assert {*range(50)} - {*rest.training.positions} == {5}


@pytest.mark.parametrize("kind", [ECAClassifier, ECARegressor])
@pytest.mark.parametrize("has_training", [False, True])
def test_what_the_model_learned_by_heart_does_not_flatter_it(kind, has_training):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(60, 100)), rng.normal(size=60)
    y, learner = (y > 0, "classifiers") if kind is ECAClassifier else (y, "regressors")
    model = kind(**QUICK | {"max_evaluations": 1, learner: "kernel_ridge"}).fit(X, y)
    assert model.score(X, y) > 0.3
    new = adapt(model, X[:30] + 1, y[:30], X[:30], (X, y) if has_training else None)
    assert new.adaptation_.after < (0.7 if kind is ECAClassifier else -0.8 * y[:30].std())


@pytest.mark.parametrize("labelled", [0, 12])
def test_a_classifier_follows_to_another_platform(classifier, labelled, tmp_path):
    new = adapt(classifier, COHORT[:12], TRUTH[:12]) if labelled else adapt(classifier, COHORT[:60])
    assert classifier.score(COHORT, TRUTH) < 0.7 < 0.9 < new.score(COHORT, TRUTH)
    assert "like mix of classes" in repr(new.adaptation_)
    assert np.mean(new.novelty(COHORT[60:]) < 0.05) < 0.15
    pytest.importorskip("onnxruntime")
    new.to_onnx(tmp_path / "new.onnx")
    labels, probabilities = run_onnx((tmp_path / "new.onnx").read_bytes(), COHORT.to_numpy())
    np.testing.assert_allclose(probabilities, new.predict_proba(COHORT), atol=1e-6)
    assert (labels == new.predict(COHORT)).all()


def test_a_batch_of_one_class_is_no_shift(classifier):
    sick = OLD_COHORT[TRUTH == "sick"]
    assert adapt(classifier, sick).adaptation_.methods == {}
    with pytest.raises(ValueError, match="only the class 'sick'"):
        adapt(classifier, COHORT[:20:2], TRUTH[:20:2])


def test_a_class_that_no_new_sample_has_is_not_lost():
    classes = "a", "b", "c"
    (X, _, y), (old, new, truth) = patients(90, 1, classes), patients(90, 2, classes)
    model = ECAClassifier(**QUICK, classifiers="shrinkage_lda").fit(X, y)
    some = np.flatnonzero(truth != "c")[:12]
    moved = adapt(model, new.iloc[some], truth.iloc[some], old.iloc[some], (X, y))
    assert moved.score(new[truth == "c"], truth[truth == "c"]) > 0.8
    assert "No new sample has the class 'c'" in repr(moved.adaptation_)


def test_a_threshold_is_set_anew_and_the_coefficients_keep_it():
    wishes = {"positive_label": "sick", "sensitivity": 0.9, "classifiers": "logistic_regression"}
    model = ECAClassifier(**QUICK, **wishes, preprocessors="standardize", ensemble_size=1)
    model.fit(GENES, DIAGNOSES)
    new = adapt(model, COHORT[:80], TRUTH[:80])
    assert new.threshold_ != model.threshold_
    assert np.mean(new.predict(COHORT[TRUTH == "sick"]) == "sick") > 0.85
    assert "threshold is the old one" in repr(adapt(model, COHORT[:10], TRUTH[:10]).adaptation_)
    corrected = replace(new.adaptation_, slope=0.5, offsets=(1.0, -1.0))
    model.adopt(replace(model.record_, adaptation=corrected))
    table = linear_model(model.record_)
    slopes = table.coefficients.droplevel("level").iloc[:, 0]
    sums = OLD_COHORT[slopes.index] @ slopes + table.intercept.item()
    assert ((sums >= 0) == (model.predict(OLD_COHORT) == "sick")).all()


def test_covariates_are_not_matched_and_a_first_step_is_followed():
    X, new = (
        GENES.assign(age=np.arange(80.0), sex=["f", "f", "m", "m"] * 20),
        COHORT.assign(sex="f"),
    )
    settings = QUICK | {"classifiers": "shrinkage_lda", "max_evaluations": 1}
    model = ECAClassifier(**settings, always_use=["age"]).fit(X, DIAGNOSES)
    step = adapt(model, new.assign(age=90.0 + np.arange(200) % 7)).estimators_[0]["transfer_1"]
    assert step.transform(np.ones((1, 14)))[0, 12:].tolist() == [1, 1]
    model = ECAClassifier(**settings, first_step=StandardScaler()).fit(GENES, DIAGNOSES)
    moved = adapt(model, COHORT[:12], TRUTH[:12], OLD_COHORT[:12], (GENES, DIAGNOSES))
    assert moved.score(COHORT, TRUTH) > 0.9


def test_each_of_several_targets_is_adapted():
    model = ECARegressor(**QUICK | {"max_evaluations": 3}, **LINEAR).fit(OLD, CONTENTS)
    new = adapt(model, FEW, FEW_CONTENTS[["water"]], FEW_OLD, (OLD, CONTENTS))
    assert rmse(new, LATER, LATER_CONTENTS) < 2 * rmse(model, LATER_OLD, LATER_CONTENTS)
    assert [own.adaptation_.labelled for own in new.targets_.values()] == [0, 10]


def test_a_target_without_new_references_stays_as_it_was(tmp_path):
    model = ECARegressor(**QUICK | {"max_evaluations": 1}, **LINEAR).fit(OLD, CONTENTS)
    with pytest.warns(DataWarning, match="'protein' is still that of the old instrument"):
        new = adapt(model, FEW, FEW_CONTENTS[["water"]])
    assert (new.predict(LATER)[:, 0] == model.predict(LATER)[:, 0]).all()
    is_unlike = new.predict_table(LATER).eq("unlike the training samples").mean()
    assert is_unlike["verdict_protein"] > 0.9 > 0.1 > is_unlike["verdict_water"]
    write_report(new, tmp_path / "page.html")
    assert "Not adapted." in (tmp_path / "page.html").read_text(encoding="utf-8")
    with pytest.raises(ValueError, match=r"'water'.*at least 4 samples with a known target"):
        adapt(model, FEW[:3], FEW_CONTENTS[["water"]][:3])


@pytest.mark.parametrize("sign", [0, 1])
def test_the_stated_errors_are_those_of_the_real_predictions(model, sign):
    """The members lie far apart on the new instrument, where the ensemble would limit them."""
    # A background misleads the first of these, and not the second.
    one = QUICK | {"max_evaluations": 1, "regressors": "ridge", "structure": "table"}
    chains = [
        ECARegressor(**one, preprocessors=name).fit(OLD, PROTEIN).record_
        for name in ("standardize", "snv")
    ]
    members = [own.recipe["members"][0] | {"weight": 0.5} for own in chains]
    record = replace(
        model.record_,
        pipelines=[own.pipelines[0] for own in chains],
        members=pd.concat([own.members[:1] for own in chains]),
        recipe=model.record_.recipe | {"members": members, "sign": sign},
    )
    old, background = ECARegressor().adopt(record), -0.4 * (-1) ** (np.arange(50) // 5)
    few, later = FEW_OLD + background, LATER_OLD + background
    assert np.ptp([own.predict(few).mean() for own in old.estimators_]) > 2 * record.recipe["reach"]
    new = adapt(old, few, FEW_PROTEIN)
    assert -new.adaptation_.before == pytest.approx(rmse(old, few, FEW_PROTEIN))
    assert rmse(new, later, LATER_PROTEIN) == pytest.approx(-new.adaptation_.after, rel=0.5)


@pytest.mark.parametrize("weight", [0, 1e-6])
def test_a_refit_keeps_the_weights_of_the_fit(weight):
    is_wrong = np.arange(50) % 5 < 2
    y, weights = PROTEIN.mask(is_wrong, 24 - PROTEIN), np.where(is_wrong, weight, 1)
    model = ECARegressor(**QUICK | {"max_evaluations": 2}, **LINEAR)
    model.fit(OLD, y, sample_weight=weights)
    with pytest.raises(ValueError, match="fitted with sample_weight"):
        adapt(model, FEW, FEW_PROTEIN, training=(OLD, y))
    new = adapt(model, FEW, FEW_PROTEIN, FEW_OLD, (OLD, y, None, weights))
    assert any("refit" in method for method in new.adaptation_.methods)
    assert rmse(new, LATER, LATER_PROTEIN) < 0.2


def test_unlabelled_rows_get_intervals_for_the_error_that_they_cannot_show(model):
    """The predictions spread as the training amounts do, and yet they err by 0.45 of that."""
    rng = np.random.default_rng(0)
    new = adapt(model, ON_NEW)
    predicted = new.predict(LATER)
    truth = predicted + rng.normal(0, 0.45 * PROTEIN.std(), len(LATER))
    low, high = new.predict_interval(LATER).T
    assert 0.85 < np.mean((low <= truth) & (truth <= high)) < 0.99


@pytest.mark.parametrize("name", ["model-1", "model-2", "model-2-regressor"])
def test_models_of_earlier_releases_can_be_adapted(name, tmp_path):
    model = load(Path(__file__).parents[1] / "samples" / f"{name}.eca")
    columns, rng = model.columns_, np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(0, 3, (40, len(columns.names_))), columns=columns.names_)
    for at, categories in zip(columns.categorical_, columns.categories_, strict=True):
        X.isetitem(at, rng.choice(categories or ["any"], 40))
    shifted = X.copy()
    shifted[X.select_dtypes("number").columns] = X.select_dtypes("number") + 50
    adapt(model, shifted[:20], paired=X[:20]).save(tmp_path / "new.eca")
    agree = load(tmp_path / "new.eca").score(shifted[20:], model.predict(X[20:]))
    assert agree > 0.9


@pytest.mark.parametrize(
    "arguments, message",
    [
        ((FEW[:3], FEW_PROTEIN[:3]), "at least 4 samples with a known target, and there are 3"),
        ((FEW.iloc[[0, 1, 2] * 3], FEW_PROTEIN.iloc[[0, 1, 2] * 3]), "there are 3"),
        ((FEW,), "at least 20 unlabelled samples"),
        ((FEW, FEW_PROTEIN.to_numpy()[:9]), "10 rows, but 9 labels"),
        ((FEW, ["much"] * 10), "holds 'much'"),
        ((FEW.add_prefix("band "), FEW_PROTEIN), "X_new does not suit the model"),
        ((FEW, None, FEW_OLD.iloc[:, :9]), "paired does not suit the model"),
        ((FEW, None, FEW_OLD.reset_index(drop=True)[:9]), "paired has 9 rows and X_new has 10"),
        ((FEW[1:], None, FEW_OLD), "X_new lacks these samples of paired: 'flour2-0'"),
        ((FEW, None, FEW_OLD[::-1].set_axis(FEW.index)), "pairs do not match"),
        ((FEW, None, FEW_OLD.iloc[[1, 0, *range(2, 10)]].set_axis(FEW.index)), "do not match"),
        ((FEW, None, LATER_OLD[:10]), "pairs do not match"),
    ],
)
def test_what_cannot_serve_is_refused(model, arguments, message):
    with pytest.raises(ValueError, match=message):
        adapt(model, *arguments)


def test_an_unknown_class_and_wrong_kinds_of_argument_are_refused(classifier):
    with pytest.raises(ValueError, match="does not know the classes 'ill'"):
        adapt(classifier, COHORT[:10], TRUTH[:10].replace("sick", "ill"))
    with pytest.raises(TypeError, match=r"training=\(X, y\)"):
        adapt(classifier, COHORT, TRUTH, training=GENES)
    with pytest.raises(TypeError, match="not a str"):
        adapt("model.eca", COHORT)


def test_a_code_for_a_missing_amount_is_set_aside(model):
    with pytest.warns(DataWarning, match="Set aside.*flour2-3"):
        new = adapt(model, FEW, FEW_PROTEIN.mask(np.arange(10) == 3, -999))
    assert new.adaptation_.labelled == 9


def test_the_command_does_as_the_function(model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    known = FEW_PROTEIN.mask(np.arange(10) == 4)
    model.save("old.eca")
    for name, table in {
        "new": FEW.join(known),
        "pairs": FEW_OLD[::-1],
        "all": OLD.join(PROTEIN),
    }.items():
        table.to_csv(f"{name}.csv")
    flags = "--id sample --target protein --paired pairs.csv --training all.csv"
    result = CliRunner().invoke(main, f"adapt old.eca new.csv {flags} --out new.eca")
    expected = adapt(model, FEW, known, FEW_OLD, (OLD, PROTEIN))
    assert result.stdout.splitlines() == expected.adaptation_.in_words()
    np.testing.assert_allclose(load("new.eca").predict(LATER), expected.predict(LATER))
    assert CliRunner().invoke(main, f"adapt old.eca new.csv {flags} --out old.eca").exit_code
