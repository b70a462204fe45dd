"""`explain` finds what was planted, and its values are those of the definition."""

from functools import cache
from itertools import permutations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import logit
from sklearn.decomposition import PCA
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.svm import SVR

from eca_core import ECAClassifier, ECARegressor, explain, load
from eca_core.analysis import Explanation
from eca_core.analysis.plots import plot_bands, plot_contributions
from tests.analysis import reported
from tests.analysis.test_report import Page
from tests.storage.test_samples import ROWS, SAMPLES

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

SMALL = {"preprocessors": "standardize", "transforms": "identity", "max_evaluations": 1, "cv": 2}
UNITS = np.array([1, 1000, 0.001, 5])


def fit(X, y, **settings):
    estimator = ECARegressor if "regressors" in settings else ECAClassifier
    return estimator(**SMALL | settings, random_state=0).fit(X, y)


def table(rows=90):
    Z = np.random.default_rng(0).normal(size=(rows, 5))
    X = pd.DataFrame(Z[:, :4] * UNITS + 7, columns=list("abcd"))
    return X.rename(index="s{}".format), Z[:, :4] @ [2, -1, 0.5, 0] + 0.5 * Z[:, 4]


@cache
def least_squares():
    return fit(*table(), regressors=LinearRegression())


@cache
def three_classes():
    X, amounts = table()
    labels = np.array(["low", "middle", "top"])[np.digitize(amounts, [-1, 1])]
    return fit(X, labels, classifiers="naive_bayes, knn, shrinkage_lda", max_evaluations=4)


def assert_adds_up(explanation, expected):
    for parts in (explanation.contributions, explanation.group_contributions):
        np.testing.assert_allclose(explanation.base_values + parts.sum(axis=1), expected, atol=1e-8)
    np.testing.assert_allclose(explanation.predictions, expected, atol=1e-8)


def test_a_linear_model_has_its_coefficients_in_the_units_of_the_columns():
    X, y = table()
    found, oracle = explain(least_squares(), X), LinearRegression().fit((X - 7) / UNITS, y)
    slopes = oracle.coef_ / UNITS
    expected = [oracle.intercept_ - 7 * slopes.sum(), *slopes]
    np.testing.assert_allclose(found.coefficients["coefficient"], expected, rtol=1e-6)
    pd.testing.assert_frame_equal(found.contributions, (X - X.mean()) * slopes, check_names=False)
    np.testing.assert_allclose(found.importances, ((X - X.mean()) * slopes).abs().mean())
    assert found.effects[:2].to_dict() == {"a": "raise the amount", "b": "lower the amount"}


def test_the_values_of_a_model_with_interactions_are_the_mean_over_all_orders():
    X, y = table()
    model, (row, mean) = fit(X, y * X["d"], regressors=SVR(C=30)), (X.iloc[0], X.mean())
    orders = np.array(list(permutations(range(4))))
    mixed = np.where(orders[:, None, :] < np.arange(5)[:, None], row, mean).reshape(-1, 4)
    gains = np.diff(model.predict(pd.DataFrame(mixed, columns=X.columns)).reshape(-1, 5))
    expected = np.take_along_axis(gains, orders, axis=1).mean(axis=0)
    found = explain(model, X[:1])
    np.testing.assert_allclose(found.contributions.iloc[0], expected, atol=1e-9)
    assert (found.run_info["orders"], found.coefficients) == (None, None)
    sampled = explain(model, X.iloc[[0] * 200], effort=1e-3)
    assert sampled.run_info["orders"] == 2
    np.testing.assert_allclose(sampled.contributions.mean(), expected, atol=0.02 * np.ptp(expected))


def test_contributions_add_up_to_each_class_on_each_scale():
    model, X = three_classes(), table()[0][:12]
    probabilities = model.predict_proba(X)
    found = explain(model, X)
    assert_adds_up(found, logit(probabilities.max(axis=1)))
    assert list(found.labels) == list(model.predict(X))
    assert found.directions.loc["a", "low"] < -0.5 < 0.5 < found.directions.loc["a", "top"]
    assert_adds_up(explain(model, X, label="middle", scale="probability"), probabilities[:, 1])


@pytest.mark.parametrize("settings", [{"max_features": 3}, {"first_step": PCA(3)}, {}], ids=str)
def test_contributions_add_up_with_gaps_categories_and_unread_columns(settings):
    X, y = table()
    if "first_step" not in settings:
        colour = np.resize(["red", "green", "blue"], len(X))
        X, y = X.assign(a=X["a"].mask(y > 3), colour=colour), y + 9 * (colour == "blue")
    model = fit(X, y, regressors="knn", **settings)
    found = explain(model, X[:20])
    assert_adds_up(found, model.predict(X[:20]))
    assert set(found.importances.index[found.importances > 0]) == set(model.selected_features_)
    if "colour" in X:
        assert (found.groups.index[0], found.effects.iloc[0]) == ("colour", "")


def test_markers_are_found_among_thousands_and_correlated_ones_are_judged_together():
    rng, y = np.random.default_rng(0), np.arange(120) % 2
    X = pd.DataFrame(rng.normal(size=(120, 2000))).add_prefix("g")
    X["g700"] += 3 * y
    X["g1500"] -= 3 * y
    module = rng.normal(size=120) + 2 * y
    X[["g10", "g20", "g30"]] = np.outer(module, [1, 1, -1]) + rng.normal(0, 0.2, (120, 3))
    labels = np.where(y, "case", "control")
    model = fit(X, labels, classifiers=LogisticRegression(), positive_label="case")
    assert len(model.selected_features_) > 1000
    found = explain(model, X[:20], effort=0.2)
    members = found.membership.index.groupby(found.membership)
    assert {tuple(members[at]) for at in range(3)} == {("g700",), ("g1500",), ("g10", "g20", "g30")}
    signs = found.directions.loc[["g700", "g1500", "g10", "g30"], "case"].round()
    assert list(signs) == [1, -1, 1, -1]
    assert found.groups["pooled"].iloc[-1]
    assert found.groups["features"].sum() == len(model.selected_features_)
    assert_adds_up(found, logit(model.predict_proba(X[:20])[:, 0]))


def peak(center, width=3):
    return np.exp(-0.5 * ((np.arange(200) - center) / width) ** 2)


def spectra(amounts, rng):
    """The amount raises a peak at point 62 and lowers one at 137. Scatter is ten times as large."""
    up, down = 0.1 + 0.03 * (np.outer([1, -1], amounts) + rng.normal(0, 0.3, (2, len(amounts))))
    X = peak(30, 15) + peak(100, 20) + np.outer(up, peak(62)) + np.outer(down, peak(137))
    factor, offset, slope = rng.normal(0, 0.2, (3, len(amounts), 1))
    X = X * (1 + factor / 2) + offset + slope * np.linspace(-1, 1, 200)
    return pd.DataFrame(X + rng.normal(0, 0.002, X.shape), columns=map(str, range(1000, 1400, 2)))


@pytest.mark.parametrize("learner", [{"classifiers": "pls_da"}, {"regressors": "pls"}], ids=str)
def test_bands_are_found_under_scatter(learner):
    rng = np.random.default_rng(0)
    amounts = rng.uniform(-1, 1, 100)
    X, is_amount = spectra(amounts, rng), "regressors" in learner
    model = fit(X, amounts if is_amount else amounts > 0, max_evaluations=4, **learner)
    found = explain(model, X[:20], effort=0.1)
    target = "the amount" if is_amount else True
    bands = found.groups.dropna(subset="start")
    # A derivative of a peak reaches into the neighbouring band.
    first = bands[:2].sort_values("start")
    assert np.allclose(first["start"] + 2, [62, 137], atol=5)
    assert found.effects[first.index].tolist() == [f"raise {target}", f"lower {target}"]
    # If the baseline were left in the bands, those far from any planted peak would be large too.
    is_far = (abs(bands["start"] - 60) > 15) & (abs(bands["start"] - 135) > 15)
    assert bands["importance"][is_far].max() < 0.5 * bands["importance"].iloc[1]
    rows = X[:20]
    assert_adds_up(
        found, model.predict(rows) if is_amount else logit(model.predict_proba(rows)[:, 1])
    )
    bars = sorted(plot_bands(found).axes[0].patches, key=lambda bar: -bar.get_height())
    assert {bar.get_center()[0] for bar in bars[:2]} == set(first["start"] + 2)


def test_a_lone_peak_is_not_taken_for_the_scale_of_the_signal():
    rng = np.random.default_rng(0)
    heights = rng.uniform(1, 2, 60)
    X = np.outer(heights, peak(62, 2)) + rng.normal(0, 0.01, (60, 200))
    groups = explain(
        fit(X, heights, regressors="pls", structure="ordered"), X[:10], effort=0.1
    ).groups
    assert groups["start"].iloc[0] == 60
    assert groups.at["baseline and scale", "importance"] < 0.1 * groups["importance"].iloc[0]


def test_the_steps_of_a_rows_plot_lead_to_its_prediction():
    found = explain(least_squares(), table()[0][:3])
    bars = plot_contributions(found, row=2, top=2).axes[0].patches
    assert len(bars) == 3
    assert bars[0].get_x() == pytest.approx(found.base_values.iloc[2])
    assert bars[-1].get_x() + bars[-1].get_width() == pytest.approx(found.predictions.iloc[2])


def test_an_explanation_is_repeatable_and_survives_its_file(tmp_path):
    model, X = three_classes(), table()[0][:30]
    model.save(tmp_path / "model.eca")
    explain(load(tmp_path / "model.eca"), X, effort=1e-3).save(tmp_path / "why.eca")
    first, loaded = explain(model, X, effort=1e-3), Explanation.load(tmp_path / "why.eca")
    for name in ("groups", "contributions", "directions"):
        pd.testing.assert_frame_equal(getattr(loaded, name), getattr(first, name))
    assert loaded.summary() == first.summary()


def test_a_released_model_is_explained_against_the_given_rows():
    model, rows = load(Path(SAMPLES, "model-1.eca")), pd.concat([ROWS[:3]] * 4)
    with pytest.raises(ValueError, match="give at least 10 rows"):
        explain(model, rows[:3])
    with pytest.warns(UserWarning, match="stand in"):
        found = explain(model, rows, scale="probability")
    assert_adds_up(found, model.predict_proba(rows).max(axis=1))
    assert "novelty" not in Page(found).values("id")


def test_a_models_report_shows_the_explanation():
    X = table()[0][:10].mul([1] * 9 + [50], axis=0)
    page = Page(least_squares(), include=explain(least_squares(), X[:9]))
    assert page.source.index("part-1-importances") < page.source.index("<details class")
    assert "a (higher values raise the amount)" in page["part-1-answer"]
    assert "(intercept)" in page["part-1-coefficients"]
    assert "Shapley" in page["methods"]
    assert "The least like them Row p-value s9" in Page(explain(least_squares(), X))["novelty"]


def test_names_stay_text_in_the_page():
    page = reported.page_of(reported.explanation)
    assert not {"script", "img", "i", "b"} & {tag for tag, _ in page.elements}
    assert reported.COLUMNS[0] in page["importances"]
    assert len(set(page.values("id"))) == len(page.values("id"))


def test_mistakes_are_named():
    X = table()[0]
    with pytest.raises(NotFittedError):
        explain(ECAClassifier(), X)
    with pytest.raises(TypeError, match="not a LinearRegression"):
        explain(LinearRegression(), X)
    for model, rows, options, message in [
        (three_classes(), X, {"label": "high"}, "no class 'high'. Choose from 'low'"),
        (three_classes(), X, {"scale": "odds"}, "no scale 'odds'"),
        (three_classes(), X, {"effort": 0}, "effort must be"),
        (least_squares(), X, {"label": 1}, "Give no label"),
        (least_squares(), X.drop(columns="a"), {}, "'a'"),
        (least_squares(), X[:0], {}, "0 sample|no row"),
    ]:
        with pytest.raises(ValueError, match=message):
            explain(model, rows, **options)
