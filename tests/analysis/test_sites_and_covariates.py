"""What the measurements add to the covariates, and each site's own result."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy import stats
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import KFold, cross_val_predict

from eca_core import Switches, nested_estimate
from eca_core.analysis import NestedEstimate
from eca_core.analysis.estimate.covariates import difference
from eca_core.analysis.estimate.sites import site_column
from eca_core.analysis.results.intervals import Design
from eca_core.cli import main
from eca_core.targets.amounts.metrics import amount_measures
from eca_core.targets.measures import share
from tests.analysis.reported import Page, wording
from tests.analysis.searches import only, tiny_regressor

pytestmark = pytest.mark.filterwarnings("ignore:Some classes have fewer")

rng = np.random.default_rng(0)
X = pd.DataFrame(rng.normal(size=(120, 3)), columns=["age", "marker", "noise"])
AMOUNTS = X["age"] + 2 * X["marker"] + rng.normal(size=120)
LABELS, SITES = (AMOUNTS > 0).astype(int), np.repeat(["<b>north</b>", "south", "west"], 40)
FOLDS = KFold(3, shuffle=True, random_state=0)


@pytest.mark.parametrize("scoring", ["neg_root_mean_squared_error", "neg_mean_absolute_error"])
def test_the_covariates_are_scored_alone_on_the_same_folds(scoring, tmp_path):
    settings = {"max_evaluations": 1, "switches": Switches(feature_selection=False)}
    search = tiny_regressor(regressors=LinearRegression(), always_use="x0", **settings)
    nested_estimate(
        search.set_params(scoring=scoring),
        X.to_numpy(),
        AMOUNTS,
        cv=FOLDS,
    ).save(tmp_path / "estimate.eca")
    estimate = NestedEstimate.load(tmp_path / "estimate.eca")
    alone, together = (
        cross_val_predict(LinearRegression(), own, AMOUNTS, cv=FOLDS) for own in (X[["age"]], X)
    )
    expected = [np.sqrt(np.mean((own - AMOUNTS) ** 2)) for own in (alone, together)]
    row = estimate.added_value.loc["rmse"]
    assert list(row[:3]) == pytest.approx([*expected, expected[1] - expected[0]])
    assert row["low"] < row["difference"] < row["high"] < 0
    if "absolute" not in scoring:
        assert "which is a clear gain" in estimate.summary()
        return
    gains = np.abs(alone - AMOUNTS) - np.abs(together - AMOUNTS)
    by_fold = [gains[test].mean() for _, test in FOLDS.split(X)]
    margin = stats.t.ppf(0.975, 2) * np.sqrt((1 / 3 + 1 / 2) * np.var(by_fold, ddof=1))
    expected = gains.mean() + margin * np.array([0, -1, 1])
    assert list(estimate.added_value.loc["score"][2:]) == pytest.approx(expected)


def test_noise_adds_nothing():
    search = only(LogisticRegression(), always_use="marker")
    estimate = nested_estimate(search, X[["marker", "noise"]], LABELS, cv=3)
    low, high = estimate.added_value.loc["accuracy", ["low", "high"]]
    assert low < 0 < high
    assert "no clear gain" in wording(estimate)["added"]


@pytest.mark.parametrize("covariate", [np.zeros(120), np.tile(["f", "m"], 60), SITES])
def test_a_covariate_that_tells_nothing_is_no_fault(covariate):
    search = only("logistic_regression", always_use="given")
    estimate = nested_estimate(search, X.assign(given=covariate), LABELS, cv=KFold(3))
    assert estimate.added_value.at["roc_auc", "alone"] < 0.6


def test_a_scorer_that_reads_another_column_still_gives_an_estimate():
    def weighted(model, table, y):
        return np.average(model.predict(table) == y, weights=table["noise"].abs())

    search = only("naive_bayes", always_use="age", scoring=weighted)
    with pytest.warns(UserWarning, match="not scored alone"):
        assert nested_estimate(search, X, LABELS, cv=2).added_value is None


def interval(first, second):
    design = Design.of(pd.DataFrame({"row": range(len(first.influence))}))
    return design.paired(difference(first, second), 0.95)


def test_a_difference_of_shares_has_the_paired_t_interval_and_never_no_width():
    first, second = np.random.default_rng(0).random((2, 80)) < 0.7
    expected = stats.ttest_rel(1.0 * first, 1.0 * second).confidence_interval()
    assert list(interval(share(first), share(second))[1:]) == pytest.approx(expected)
    assert interval(share(first), share(first))[2] == pytest.approx(3 / 80, rel=0.1)


def test_the_interval_of_a_cross_validated_gain_holds_the_truth_and_shows_it():
    rng, fold = np.random.default_rng(0), np.arange(100) % 5
    design = Design.of(pd.DataFrame({"row": range(100), "fold": fold}), 1 / 4)

    def error(table, y):
        fits = [np.linalg.lstsq(table[fold != f], y[fold != f], rcond=None)[0] for f in range(5)]
        return amount_measures(y, np.sum(table * np.array(fits)[fold], axis=1))["rmse"]

    bounds = []
    for table in rng.normal(size=(300, 100, 3)):
        y = table.sum(axis=1)
        bounds.append(
            design.paired(difference(error(table[:, :2], y), error(table[:, :1], y)), 0.95)
        )
    # Least squares with p normal columns and n rows adds p / (n - p - 1) to the noise's variance.
    truth, (_, low, high) = np.sqrt(1 + 2 / 77) - np.sqrt(2 + 2 / 78), np.transpose(bounds)
    assert np.mean((low < truth) & (truth < high)) > 0.94
    assert np.mean(high < 0) > 0.8


@cache
def by_site(**arguments):
    search = only(LogisticRegression(), scoring="roc_auc", always_use="age", cv=None)
    sites = {"batches" if arguments["cv"] == "batches" else "groups": SITES}
    return nested_estimate(search, X, LABELS, **sites, **arguments)


@pytest.mark.parametrize("cv", ["batches", 3])
def test_each_site_has_its_own_result_and_the_score_is_their_mean(cv):
    estimate, areas = by_site(cv=cv), []
    for site in np.unique(SITES):
        model = LogisticRegression().fit(X[site != SITES], LABELS[site != SITES])
        areas.append(
            roc_auc_score(LABELS[site == SITES], model.decision_function(X[site == SITES]))
        )
        value, low, high = estimate.site_metrics.loc[site, "roc_auc"]
        assert value == pytest.approx(areas[-1]) and 0.05 < high - low < 0.3
        assert f"{value:.3f} ({low:.3f} to {high:.3f})" in estimate.summary()
    assert estimate.score == pytest.approx(np.mean(areas))
    assert estimate.added_value.at["roc_auc", "together"] == estimate.score
    student = stats.ttest_1samp(areas, 0).confidence_interval()
    assert estimate.interval[0] <= student.low + 1e-9 and np.ptp(estimate.interval) < 0.3


def test_the_mean_over_unlike_sites_has_students_interval_without_those_that_lack_a_class():
    rows = by_site(cv=3).out_of_fold.sort_values("row").assign(group=np.arange(120) // 24)
    rows = rows.assign(fold=rows["group"], label=np.where(rows["group"] == 4, 1, rows["label"]))
    wrong = (rows["group"] == 0) & (rows["row"] % 3 == 0)
    rows.loc[wrong, "label"] = 1 - rows["label"]
    estimate = replace(by_site(cv=3), out_of_fold=rows)
    areas = estimate.site_metrics["value"].xs("roc_auc", level="metric").dropna()
    value, low, _ = estimate.site_summary.loc["roc_auc"]
    assert len(areas) == 4 and value == pytest.approx(areas.mean())
    assert low == pytest.approx(stats.ttest_1samp(areas, 0).confidence_interval().low)


@pytest.mark.parametrize(
    ("group", "fold", "label"),
    [(2, 2, 1), (20, 20, 20), (20, 1, 1)],
    ids=["pairs", "one label", "split"],
)
def test_subjects_and_split_batches_are_no_sites(group, fold, label):
    row = np.arange(100)
    rows = pd.DataFrame({"group": row // group, "fold": row // fold, "label": row // label % 2})
    assert site_column(rows) is None


def test_a_models_page_shows_the_sites_and_the_gain():
    model, estimate = only(LogisticRegression(), always_use="age").fit(X, LABELS), by_site(cv=3)
    page = Page(model, include=estimate)
    assert f"AUC {estimate.score:.3f}" in page["header"] and "over 3 sites" in page["header"]
    assert "A clear gain over age alone" in page["header"]
    assert "<b>north</b>" in page["part-1-sites"]
    assert estimate.gain().difference in page["part-1-added"]


@pytest.mark.parametrize(
    ("given", "message"),
    [({}, "two or more batches"), ({"batches": SITES, "groups": np.arange(120) % 60}, "several")],
)
def test_batches_that_cannot_be_left_out_are_refused(given, message):
    with pytest.raises(ValueError, match=message):
        nested_estimate(only("naive_bayes"), X, LABELS, cv="batches", **given)


def test_the_command_leaves_out_each_of_two_sites(tmp_path):
    X.assign(y=LABELS, site=SITES)[40:].to_csv(tmp_path / "table.csv", index=False)
    flags = "--target y --always-use age --max-evaluations 1 --nested --batch site"
    result = CliRunner().invoke(
        main, ["fit", str(tmp_path / "table.csv"), *flags.split(), "--leave-batch-out"]
    )
    assert "mean over 2 sites" in result.stdout and "With only 'age'" in result.stdout
