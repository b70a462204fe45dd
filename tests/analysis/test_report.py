import re
from collections import Counter
from dataclasses import replace
from pathlib import Path

import matplotlib as mpl
import numpy as np
import pytest
from click.testing import CliRunner
from sklearn.decomposition import PCA
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import RidgeClassifier

from eca_core import ECAClassifier, Preprocessor, Switches, get_plugin, run_study, write_report
from eca_core.analysis.report.checklist import ITEMS
from eca_core.cli import main
from eca_core.global_state import ignoring_warnings
from eca_core.registry import describe
from eca_core.search.ensemble.correction import correct_bias
from tests.analysis import reported
from tests.analysis.reported import COLUMNS, FAILURE, LABELS, Page, changed, page_of, search

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")


def papers(kind, name):
    return set(describe(get_plugin(kind, name))[1])


def cited(page):
    return set(re.findall(r'<li id="reference-\d+">(.*)</li>', page.source.replace("&#39;", "'")))


class Halve(Preprocessor):
    """Halves every value.

    References
    ----------
    Zeno (-450). On halves.
    """

    def _fit(self, X):
        self.share_ = 0.5

    def _transform(self, X):
        return self.share_ * X


def test_a_model_opens_with_one_figure_beside_a_guess_and_a_standard_method():
    model, answer = reported.model(), page_of(reported.model)["header"]
    assert "Predicting a class from 8 variables" in answer
    figures = model.corrected_score_, *model.corrected_interval_
    assert "accuracy {:.3f} 95% interval {:.3f} to {:.3f}".format(*figures) in answer
    assert "corrected for having chosen the best of 40 tries" in answer
    assert f"Standard method {model.baselines_['score'].max():.3f}" in answer
    assert f"Constant guess {71 / 178:.3f}" in answer
    assert len(re.findall(r"\b\d\.\d{3}\b", answer.partition("Predicts")[0])) == 5
    assert len(answer.split()) < 250


def test_a_model_gives_its_plots_and_rows_and_folds_its_search_away():
    model, page = reported.model(), page_of(reported.model)
    for name, score in model.baselines_[["classifier", "score"]].to_numpy():
        assert f"{score:.3f} {name}" in page["search"]
    assert page["search"].count("›") == 3 * len(model.ensemble_) > 3
    rows = model.out_of_fold_.drop_duplicates("row")
    is_right = rows["label"] == rows["prediction"]
    assert f"{(~is_right).sum()} of 178 predictions were wrong" in page["rows"]
    for label, own in is_right.groupby(rows["label"]):
        assert f"{label}{len(own)}{own.mean():.0%}" in page["confusion"]
    assert f"Why {(model.history_['status'] == 'error').sum()} candidate" in page["search"]
    assert f"{FAILURE} error" in page["search"]
    assert "classifier Failing" in page["search"]
    assert "Seed0" in page["methods"]
    assert f"numpy{np.__version__}" in page["methods"]
    shown, _, folded = page.source.partition('<details class="fold">')
    assert re.findall('<section id="(.*?)"', shown) == ["confusion", "field", "rows"]
    assert re.findall('<section id="(.*?)"', folded)[-2:] == ["search", "features"]


def test_the_papers_are_those_of_the_plugins_that_were_used():
    model = search(1, transforms=["isomap"], classifiers=["knn"]).fit(*reported.awkward_table())
    eca = set(describe(ECAClassifier)[1])
    page = Page(model)
    correction = set(describe(correct_bias)[1])
    assert cited(page) - correction == eca | papers("transform", "isomap") | papers(
        "classifier", "knn"
    )
    assert "the transform isomap [2]; and the classifier knn [3]" in page["methods"]
    assert "Tenenbaum" in page["methods"]


def test_every_member_of_the_ensemble_is_cited():
    for member in reported.model().recipe_["members"]:
        for kind in ("transform", "classifier"):
            assert papers(kind, member[kind]) <= cited(page_of(reported.model))


def test_the_users_own_steps_and_switches_are_told():
    model = search(
        1,
        first_step=PCA(3),
        preprocessors=[Halve],
        classifiers=[RidgeClassifier()],
        scoring="neg_log_loss",
        switches=Switches(holistic_cv=False),
    ).fit(*reported.awkward_table())
    page = Page(model)
    assert f"log loss {-model.corrected_score_:.3f}" in page["header"]
    assert "far too optimistic" in page["header"]
    assert "with only the classifier fitted" in page["methods"]
    assert "output of PCA(n_components=3, random_state=0)" in page["methods"]
    assert "Halve [2]" in page["methods"]
    assert "Zeno (-450). On halves." in cited(page)
    assert "the classifier RidgeClassifier." in page["methods"]


@pytest.mark.parametrize("make", [reported.model, reported.estimate])
def test_names_stay_text(make):
    page = page_of(make)
    assert not {"script", "img", "i"} & {tag for tag, _ in page.elements}
    features = make().best_config_["features"] if make is reported.model else COLUMNS
    for name in [*features, *LABELS]:
        assert any(name in piece for piece in page.pieces), name


@pytest.mark.parametrize("make", [reported.model, reported.estimate, reported.study])
def test_every_link_leads_to_one_place_in_the_page(make):
    page = page_of(make)
    ids = Counter(page.values("id"))
    links = [*page.values("href"), *page.values("xlink:href"), *page.values("src")]
    links += re.findall(r"url\((.*?)\)", page.source)
    assert max(ids.values()) == 1
    assert {link for link in links if not link.startswith("data:")} <= {f"#{id}" for id in ids}


def test_one_candidate_without_an_embedding():
    page = Page(changed(reported.lone_model(), embedding=None))
    assert "It tried 1 candidate in" in page["search"]
    assert "A map of the samples" not in page["field"]


def test_the_papers_preset_on_true_and_false():
    X, y = reported.awkward_table()
    model = search(4, preset="paper").fit(X.to_numpy()[:, :2], y == LABELS[0])
    page = Page(model)
    assert "The search finished none." in page["header"]
    assert "TrueFalse" in page["rows"].partition("Taken for")[2].replace(" ", "")


def test_twenty_thousand_candidates_make_a_small_page():
    page = Page(reported.long_model())
    assert "the best of 20,000 tries" in page["header"]
    assert len(page.source) < 2_000_000


def test_twenty_thousand_features_are_all_named():
    page = Page(reported.lone_model(features=20_000))
    assert len(set(re.findall(r"x\d+", page["features"]))) == 20_000
    assert len(page.elements) < 2_000


def test_an_estimate_opens_with_the_figure_to_publish():
    estimate, page = reported.estimate(), page_of(reported.estimate)
    low, high = estimate.interval
    assert f"Estimated accuracy on new rows: {estimate.score:.3f}" in page["header"]
    assert f"95% interval runs from {low:.3f} to {high:.3f}" in page["header"]
    assert "not optimistic" in page["header"]
    assert f"a mean of {estimate.folds['cv_score'].mean():.3f}" in page["header"]
    assert "p = 0.333" in page["folds"]
    assert estimate.interval_method in page["methods"]
    assert {"Varma", "Ojala", "Nadeau", "Wilson"} <= {paper.split()[0] for paper in cited(page)}
    assert papers("classifier", estimate.folds["classifier"][0]) <= cited(page)


def test_an_estimate_without_permutations_claims_no_p_value():
    page = Page(replace(reported.estimate(), p_value=None, permuted_scores=np.array([])))
    assert "there is no p-value" in page["folds"]
    assert "p =" not in page["methods"]
    assert "Ojala" not in page["methods"]


def test_an_evaluation_gives_its_metrics_batches_and_the_ids_of_its_mistakes():
    result, page = reported.evaluation(), page_of(reported.evaluation)
    assert "AUC {:.3f} ({:.3f} to {:.3f})".format(*result.metrics.loc["roc_auc"]) in page["header"]
    assert f"{result.specimen_metrics.at['roc_auc', 'low']:.3f} to" in page["metrics"]
    assert all(name in page["batches"] for name in COLUMNS[:3])
    wrong = result.predictions.query("label != prediction")["id"]
    assert set(re.findall(r"<b>\d+</b>", page["rows"])) == set(wrong) != set()
    assert not {"script", "img", "i"} & {tag for tag, _ in page.elements}
    assert "over groups" in page["methods"]


def test_included_results_add_parts_methods_and_answers(tmp_path):
    with ignoring_warnings(message="These columns give the target away"):
        reported.regression_estimate().save(tmp_path / "estimate.eca")
        page = Page(reported.regressor(), include=[tmp_path / "estimate.eca"])
    rmse = -reported.regression_estimate().score
    assert f"Estimated RMSE on new rows: {rmse:#.3g}" in page["part-1-answer"]
    assert f"RMSE {rmse:#.3g} 95% interval" in page["header"]
    assert "Nested cross-validation" in page["header"]
    assert "RPD" in page["part-1-metrics"]
    assert page.source.count("<h3>Predicted against measured") == 1
    assert "Predicted against measured" in page["part-1-residuals"]
    assert "stratified by quantiles of the target" in page["methods"]
    assert "repeated on the training part of each of 3 outer folds" in page["methods"]
    assert max(Counter(page.values("id")).values()) == 1
    assert "Metrics within each batch." in page["checklist"]
    assert "Include a nested estimate" not in page["checklist"]
    assert "Include a nested estimate" in page_of(reported.lone_model)["checklist"]


def test_the_checklist_has_every_item_of_both_guidelines():
    def spelled_out(numbers):
        for first, last in re.findall(r"([\d.a-g]+)(?:–([\d.a-g]+))?", ", ".join(numbers)):
            ends = ord(first[-1]), ord((last or first)[-1])
            yield from (first[:-1] + chr(end) for end in range(ends[0], ends[1] + 1))

    tripod = set(spelled_out(item.tripod for item in ITEMS))
    assert len(tripod) == 52
    assert {int(item.rstrip("abcdefg")) for item in tripod} == set(range(1, 28))
    dome = {f"{part}.{n + 1}" for part, size in enumerate((4, 8, 4, 5), 1) for n in range(size)}
    assert set(spelled_out(item.dome for item in ITEMS)) == dome


def test_a_study_opens_with_what_matters():
    page = page_of(reported.study)
    assert "Test accuracy of the full search: 0.900" in page["header"]
    assert "clearly changes with simple_classifier (−0.200)." in page["header"]
    assert "too few to tell whether it changes with 9 other variants" in page["header"]
    assert "the transform isomap" in page["header"]
    assert "naive Bayes only" in page["variants"]
    assert all(author in page["methods"] for author in ("Welch", "Nadeau", "Holm", "Tenenbaum"))
    assert "and Uninstalled;" in page["methods"]
    assert not papers("classifier", "random_forest") & cited(page)


@pytest.mark.parametrize(
    ("variants", "repeats", "words"),
    [
        (("full",), 2, "No other variant was run."),
        (("baseline_svm", "simple_classifier"), 2, "is 0.900, by baseline_svm."),
        (("baseline_svm",), 1, "The full search was not run"),
        (("full", "no_transform"), 2, "The repeats are too few to tell"),
        (("full", "no_transform"), 6, "No variant's test score differs clearly"),
    ],
)
def test_a_partial_study_claims_no_more_than_it_can(variants, repeats, words):
    assert words in reported.wording(reported.study(variants, repeats))["header"]


def test_a_real_study_of_one_split():
    variants = ["full", "no_preprocessing"]
    study = run_study(
        search(2), *reported.awkward_table(), variants=variants, repeats=1, verbose=False
    )
    assert "The repeats are too few to tell" in reported.wording(study)["header"]


@pytest.mark.parametrize("make", [reported.lone_model, reported.estimate, reported.study])
def test_the_command_gives_the_same_page_from_a_file(make, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    make().save("result.eca")
    expected = page_of(make).source
    with mpl.rc_context({"text.usetex": True, "font.size": 30, "axes.facecolor": "black"}):
        outcome = CliRunner().invoke(main, ["report", "result.eca"])
        assert (mpl.rcParams["font.size"], mpl.rcParams["svg.fonttype"]) == (30, "path")
    assert (outcome.exit_code, outcome.stderr) == (0, "Wrote the report to report.html.\n")
    assert Path("report.html").read_text("utf-8") == expected


def test_the_command_asks_before_it_trusts_code(tmp_path):
    model, out = tmp_path / "model.eca", tmp_path / "page.html"
    search(1, preprocessors=[Halve]).fit(*reported.awkward_table()).save(model)
    command = ["report", str(model), "--out", str(out)]
    refused = CliRunner().invoke(main, command)
    assert (refused.exit_code, out.exists()) == (1, False)
    assert "Halve" in refused.stderr
    assert CliRunner().invoke(main, [*command, "--trust", f"{__name__}.Halve"]).exit_code == 0
    assert "Zeno" in out.read_text("utf-8")


def test_bad_input_is_refused_and_nothing_is_lost(tmp_path):
    saved, table, out = tmp_path / "model.eca", tmp_path / "table.csv", tmp_path / "page.html"
    reported.lone_model().save(saved)
    table.write_text("a,b\n1,2\n")
    before = saved.read_bytes()
    with pytest.raises(ValueError, match="replace its own source"):
        write_report(saved, saved)
    with pytest.raises(ValueError, match="not an ECA"):
        write_report(table, out)
    with pytest.raises(FileNotFoundError, match="make the folder"):
        write_report(saved, tmp_path / "missing" / "page.html")
    with pytest.raises(NotFittedError):
        write_report(ECAClassifier(), out)
    with pytest.raises(TypeError, match=r"ECAClassifier or .* or Study.*, not list"):
        write_report([], out)
    assert saved.read_bytes() == before
    assert sorted(tmp_path.iterdir()) == [saved, table]
