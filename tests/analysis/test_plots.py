import io
import subprocess
import sys
from dataclasses import replace

import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.container import BarContainer, ErrorbarContainer
from matplotlib.figure import Figure
from sklearn.calibration import calibration_curve
from sklearn.exceptions import NotFittedError
from sklearn.metrics import confusion_matrix

from eca_core import ECAClassifier
from eca_core.analysis import plots
from eca_core.analysis.plots.text import percent, shorten, width_of
from tests.analysis import reported
from tests.analysis.reported import LABELS, changed

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")

SOURCES = dict.fromkeys(plots.__all__, reported.model) | {
    **dict.fromkeys(("plot_batches", "plot_calibration"), reported.evaluation),
    **dict.fromkeys(("plot_precision_recall", "plot_roc"), reported.estimate),
    **dict.fromkeys(("plot_predictions", "plot_residuals"), reported.regressor),
    **dict.fromkeys(("plot_bands", "plot_contributions"), reported.explanation),
    **dict.fromkeys(("plot_importances", "plot_novelty"), reported.explanation),
    **dict.fromkeys(("plot_critical_difference", "plot_embeddings"), reported.comparison),
    **dict.fromkeys(("plot_head_to_head", "plot_score_dimension"), reported.comparison),
    "plot_score_time": reported.comparison,
    "plot_choices": reported.estimate,
    "plot_folds": reported.estimate,
    "plot_panels": reported.panels,
    "plot_permutations": reported.estimate,
    "plot_sites": reported.sites,
    "plot_study": reported.study,
}


def names(axis):
    return [label.get_text() for label in axis.get_ticklabels()]


def legend(figure):
    return [text.get_text() for text in figure.legends[0].get_texts()]


def line(figure, label):
    return next(line for line in figure.axes[0].lines if line.get_label() == label)


def notes(axes):
    return [text.get_text() for text in axes.texts]


def cells(axes):
    rows, columns = names(axes.yaxis), names(axes.xaxis)
    places = {text: text.get_position() for text in axes.texts}
    return {(rows[y], columns[x]): text.get_text() for text, (x, y) in places.items()}


def bar_lengths(axes):
    bars = (bars for bars in axes.containers if isinstance(bars, BarContainer))
    return np.array([[bar.get_width() for bar in own] for own in bars])


def small_history():
    """The highest score, 1.0, is of a candidate that was discarded after an easy fold."""
    rows = [
        ("ok", 0.7, "pca", "knn", 1.0),
        ("discarded", 1.0, "pca", "svm", 2.0),
        ("ok", 0.9, "lda", "knn", 3.0),
        ("error", np.nan, "lda", "svm", 4.0),
        ("ok", 0.8, "lda", "knn", 5.0),
    ]
    history = pd.DataFrame(rows, columns=["status", "score", "transform", "classifier", "seconds"])
    model = reported.model()
    return changed(
        model,
        history=history.assign(elapsed=history["seconds"].cumsum()),
        best_score=0.9,
        run=replace(model.record_.run, winner=2),
    )


@pytest.mark.parametrize("name", plots.__all__)
def test_a_plot_is_drawn_with_awkward_names_and_leaves_the_settings_alone(name, caplog):
    source, settings = SOURCES[name](), mpl.rcParams.copy()
    figure = getattr(plots, name)(source)
    figure.savefig(io.BytesIO(), format="png", dpi=50)
    assert isinstance(figure, Figure)
    assert figure.canvas.manager is None
    assert mpl.rcParams.copy() == settings
    assert "findfont" not in caplog.text


@pytest.mark.parametrize("name", plots.__all__)
def test_a_plot_names_what_it_expected(name):
    with pytest.raises(TypeError, match=r"Expected \w+.*, not DataFrame"):
        getattr(plots, name)(pd.DataFrame())


def test_pyplot_is_never_imported():
    code = "import sys, eca_core.analysis.report; sys.exit('matplotlib.pyplot' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_bad_arguments_are_explained():
    model, study = reported.model(), reported.study(("full", "no_transform"))
    with pytest.raises(NotFittedError):
        plots.plot_progress(ECAClassifier())
    with pytest.raises(ValueError, match="no kind of plugin called 'transforms'"):
        plots.plot_plugins(model, "transforms")
    with pytest.raises(ValueError, match="two different kinds"):
        plots.plot_pairs(model, "transform", "transform")
    with pytest.raises(ValueError, match="top must be a whole number"):
        plots.plot_features(model, top=0)
    with pytest.raises(ValueError, match="no embedding_"):
        plots.plot_embedding(changed(model, embedding=None))
    with pytest.raises(ValueError, match="no permuted scores"):
        plots.plot_permutations(replace(reported.estimate(), p_value=None))
    with pytest.raises(ValueError, match="panel takes"):
        plots.plot_study(study, "seconds")
    with pytest.raises(ValueError, match="needs 'baseline_svm'"):
        plots.plot_study(study, variants=["baseline_svm"])
    with pytest.raises(ValueError, match="needs 'full'"):
        plots.plot_study(reported.study(("no_transform",)))
    with pytest.raises(ValueError, match="needs a variant to compare"):
        plots.plot_study(reported.study(("full",)))


def test_the_best_so_far_counts_only_finished_candidates():
    figure = plots.plot_progress(small_history())
    expected = [[1, 0.7], [3, 0.7], [6, 0.9], [10, 0.9], [15, 0.9]]
    assert line(figure, "best so far").get_xydata().tolist() == expected
    assert line(figure, "chosen").get_xydata().tolist() == [[6, 0.9]]


def test_a_long_search_is_told_in_hours_and_drawn_as_pixels():
    figure = plots.plot_progress(reported.long_model())
    assert figure.axes[0].get_xlabel() == "hours into the search"
    assert line(figure, "best so far").get_xdata().max() == pytest.approx(40_000 / 3600)
    assert line(figure, "finished").get_rasterized()


def test_plugins_are_ranked_by_their_best_finished_candidate():
    (axes,) = plots.plot_plugins(small_history(), "transform").axes
    assert (names(axes.yaxis), notes(axes)) == (["lda", "pca"], ["0.900", "0.700"])
    (axes,) = plots.plot_plugins(small_history(), "classifier").axes
    assert (names(axes.yaxis), notes(axes)) == (["knn", "svm"], ["0.900", "–"])
    assert names(plots.plot_plugins(small_history(), top=1).axes[0].yaxis) == ["knn"]


def test_only_a_pair_that_finished_is_coloured():
    (axes,) = plots.plot_pairs(small_history()).axes
    assert cells(axes) == {
        ("lda", "knn"): "0.900",
        ("lda", "svm"): "×",
        ("pca", "knn"): "0.700",
        ("pca", "svm"): "1.000",
    }
    assert axes.collections[0].get_array().tolist() == [[0.9, None], [0.7, None]]


def test_the_leading_plugins_may_never_have_met():
    history = pd.DataFrame({"transform": list("bcdefgha"), "classifier": list("abcdefgz")})
    history = history.assign(status="ok", score=1.0, seconds=1.0)
    (axes,) = plots.plot_pairs(changed(reported.model(), history=history), top=1).axes
    axes.figure.draw_without_rendering()
    assert (names(axes.yaxis), cells(axes)) == (["a"], {})


def test_time_is_split_by_outcome():
    figure = plots.plot_time(small_history(), "transform")
    (axes,) = figure.axes
    assert (names(axes.yaxis), notes(axes)) == (["lda", "pca"], ["80%", "20%"])
    assert legend(figure) == ["finished", "discarded early", "failed"]
    assert bar_lengths(axes).tolist() == [[8, 1], [0, 2], [4, 0]]


def test_a_feature_weighs_as_much_as_the_members_that_use_it():
    members = [(0.5, "all"), (0.3, ["b", "c"]), (0.2, ["c"])]
    recipe = {"members": [{"weight": weight, "features": used} for weight, used in members]}
    fitted = {
        "selected_features": list("abc"),
        "pipelines": [reported.model().best_pipeline_] * 3,
    }
    model = changed(reported.model(), recipe=recipe, **fitted)
    (axes,) = plots.plot_features(model).axes
    assert names(axes.yaxis) == ["c", "b", "a"]
    assert bar_lengths(axes).tolist() == [[1.0, 0.8, 0.5]]


def test_an_estimate_shows_its_folds_choices_and_permutations():
    estimate = reported.estimate()
    (axes,) = plots.plot_choices(estimate).axes
    shares = estimate.folds["classifier"].value_counts(normalize=True).to_dict()
    assert dict(zip(names(axes.yaxis), *bar_lengths(axes), strict=True)) == pytest.approx(shares)

    (axes,) = plots.plot_folds(estimate).axes
    own, honest, mean = (list(line.get_ydata()) for line in axes.lines)
    assert [own, honest] == estimate.folds[["cv_score", "test_score"]].T.to_numpy().tolist()
    assert mean == [estimate.score] * 2
    assert axes.patches[0].get_bbox().intervaly == pytest.approx(estimate.interval)

    (axes,) = plots.plot_permutations(estimate).axes
    assert sum(bar.get_height() for bar in axes.patches) == 2


def test_the_embedding_rings_the_held_out_rows_and_lists_every_label():
    model = reported.lone_model()
    lines = plots.plot_embedding(model).axes[0].lines
    ringed = np.vstack([line.get_xydata() for line in lines if line.get_markeredgewidth()])
    held_out = model.embedding_.loc[model.folds_[0][1], ["x", "y"]]
    assert sorted(ringed.tolist()) == sorted(held_out.to_numpy().tolist())
    assert legend(plots.plot_embedding(reported.model())) == [*sorted(LABELS), "held out"]


def test_one_dimension_is_spread_out_by_class():
    (axes,) = plots.plot_embedding(reported.lone_model(transform="lda")).axes
    assert axes.get_xlabel() == "the only dimension"
    assert axes.lines[0].get_ydata().min() > axes.lines[1].get_ydata().max()


def test_forty_classes_look_different_and_the_rest_are_grey():
    figure = plots.plot_embedding(reported.lone_model(classes=45))
    marks = {(mark.get_marker(), mark.get_color()) for mark in figure.legends[0].legend_handles}
    assert len(marks) == len(legend(figure)) == 42
    assert legend(figure)[:3] == ["class 0", "class 1", "class 2"]
    assert legend(figure)[-2:] == ["other classes", "held out"]
    assert sum(len(line.get_xdata()) for line in figure.axes[0].lines) == 45 * 9


@pytest.mark.parametrize("result", [reported.model, reported.estimate])
def test_the_confusion_matrix_is_that_of_scikit_learn(result):
    table = result().out_of_fold_ if result is reported.model else result().out_of_fold
    table = table.drop_duplicates("row")
    counts = confusion_matrix(table["label"], table["prediction"], labels=LABELS)
    short = [shorten(label, 18) for label in LABELS]
    expected = {(short[i], short[j]): str(counts[i, j]) for i, j in np.argwhere(counts)}
    assert cells(plots.plot_confusion(result()).axes[0]) == expected


@pytest.mark.parametrize("labels", [[2, 10, 30], [0.5, 1.5, 2.5], ["c2", "c10", "c30"]])
def test_of_too_many_classes_the_most_confused_are_shown(labels):
    a, b, c = labels
    table = pd.DataFrame({"label": [a, a, b, b, c], "prediction": [a, a, c, c, c], "row": range(5)})
    (axes,) = plots.plot_confusion(changed(reported.model(), out_of_fold=table), top=2).axes
    assert names(axes.yaxis) == [str(b), str(c)]
    assert cells(axes) == {(str(b), str(c)): "2", (str(c), str(c)): "1"}


def test_repeated_folds_count_each_row_once():
    model = reported.lone_model()
    once = model.out_of_fold_.drop_duplicates("row")
    (axes,) = plots.plot_confusion(changed(model, out_of_fold=pd.concat([once] * 3))).axes
    assert sum(map(int, cells(axes).values())) == 18


def test_the_curves_enclose_their_metrics_and_mark_the_decisions():
    result = reported.evaluation()
    value = result.metrics["value"]
    curve, dot, _ = plots.plot_roc(result).axes[0].lines
    assert np.trapezoid(curve.get_ydata(), curve.get_xdata()) == pytest.approx(value["roc_auc"])
    assert dot.get_xydata()[0] == pytest.approx([1 - value["specificity"], value["sensitivity"]])
    curve, dot, _ = plots.plot_precision_recall(result).axes[0].lines
    recall, precision = curve.get_data()
    assert -np.diff(recall) @ precision[:-1] == pytest.approx(value["average_precision"])
    assert dot.get_xydata()[0] == pytest.approx([value["sensitivity"], value["ppv"]])


def test_the_calibration_curve_is_that_of_scikit_learn():
    result = reported.evaluation()
    actual = result.predictions["label"] == result.positive_label
    scores = result.probabilities[result.positive_label]
    observed, predicted = calibration_curve(actual, scores, n_bins=4, strategy="quantile")
    dots = plots.plot_calibration(result).axes[0].lines[0]
    np.testing.assert_allclose(dots.get_data(), [predicted, observed])


def test_amounts_are_drawn_against_the_measured_ones():
    estimate = reported.regression_estimate()
    measured, predicted = (estimate.out_of_fold[name] for name in ("label", "prediction"))
    dots = plots.plot_predictions(estimate).axes[0].lines[0]
    np.testing.assert_allclose(dots.get_data(), [measured, predicted])
    dots = plots.plot_residuals(estimate).axes[0].lines[0]
    np.testing.assert_allclose(dots.get_data(), [predicted, predicted - measured])
    with pytest.raises(ValueError, match="use plot_predictions"):
        plots.plot_roc(estimate)


def test_the_study_shows_differences_deviations_and_significance():
    study = reported.study(("full", "no_transform", "simple_classifier"))
    scores, time = plots.plot_study(study).axes
    assert names(scores.yaxis) == ["no_transform", "simple_classifier"]
    assert bar_lengths(scores) == pytest.approx(np.array([[0, -0.1], [0, -0.2]]))
    assert bar_lengths(time) == pytest.approx(np.array([[0, -30]]))
    assert notes(scores) == ["+0.000 ", "−0.100 *†", "+0.000 ", "−0.200 *†"]
    whiskers = next(c for c in time.containers if isinstance(c, ErrorbarContainer)).lines[2][0]
    deviation = np.std([0.3, -0.3, 0.3, -0.3], ddof=1)
    assert whiskers.get_segments()[1][:, 0] == pytest.approx([-30 - deviation, -30 + deviation])
    (alone,) = plots.plot_study(study, "time", variants=["no_transform"]).axes
    assert names(alone.yaxis) == ["no_transform"]


@given(st.text(st.characters(), max_size=60), st.integers(5, 30))
def test_a_shortened_name_is_one_narrow_line(name, width):
    short = shorten(name, width)
    assert short.isprintable()
    assert width_of(short) <= width
    assert short == name or not name.isprintable() or width_of(name) > width


def test_a_long_name_keeps_both_ends():
    assert shorten("sensor " + "x" * 50 + " left", 15) == "sensor …xx left"


def test_only_none_and_all_are_rounded_to_none_and_all():
    assert list(map(percent, [0, 0.001, 0.5, 0.999, 1])) == ["0%", "<1%", "50%", ">99%", "100%"]
