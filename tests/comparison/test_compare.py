"""`compare` is fair, shows what failed, and writes what it found."""

import io
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.decomposition import PCA
from sklearn.linear_model import Ridge
from sklearn.metrics import get_scorer
from sklearn.model_selection import GridSearchCV, GroupKFold, train_test_split
from sklearn.naive_bayes import GaussianNB
from sklearn.svm import SVC

from eca_core import ECAClassifier, ECARegressor, compare, get_plugin, write_report
from eca_core.analysis import Comparison, plots
from eca_core.analysis.comparison.lineup import plugins_in
from eca_core.cli import main
from eca_core.storage import read_about
from tests.analysis.searches import watch_fits
from tests.comparison.made import blobs, search, untimed

pytestmark = pytest.mark.usefixtures("in_process")

X, y = blobs()
GROUPS = np.arange(len(y)) // 3
AMOUNTS = X[:, 0] + X[:, 3] + np.random.default_rng(5).normal(size=len(y))
HOSTILE = "=1+1 <b>&_$x$|"
SAMPLE = Path(__file__).parents[1] / "samples" / "comparison-3.eca"


class BadDefaults(get_plugin("transform", "pca")):
    def __init__(self, n_components=1):
        super().__init__(n_components)


class Narrow(PCA):
    def fit(self, X, y=None):
        if len(X) > 25:
            raise MemoryError("too many rows")
        return super().fit(X)


def test_every_contender_gets_the_same_rows_seeds_and_other_choices(monkeypatch):
    fits = watch_fits(monkeypatch)
    wide = search(classifiers="knn, naive_bayes, svm_rbf", preprocessors=None, max_evaluations=6)
    contenders = {"mine": BadDefaults, "pca": "pca", "isomap": "isomap"}
    comparison = compare(wide, {"t": (X, y, GROUPS)}, transforms=contenders, repeats=1)
    assert set(comparison.table.index) == {*contenders, "no transform"}
    assert all(np.array_equal(fit.X, fits[0].X) and fit.model.random_state == 0 for fit in fits)
    tested = ~np.isin(X[:, 0], fits[0].X[:, 0])
    assert not np.isin(GROUPS[tested], GROUPS[~tested]).any()
    histories = [fit.model.history_ for fit in fits]
    assert [set(own["transform"]) for own in histories] == [
        {name} for name in ("BadDefaults", "pca", "isomap", "identity")
    ]
    others = [own[["preprocessor", "classifier", "n_features"]] for own in histories]
    assert all(len(own) == 6 and own.equals(others[0]) for own in others)
    assert histories[0]["n_components"].nunique() > 1
    assert len({str(own.get("transform__n_neighbors")) for own in histories[2]["params"]}) > 1
    table = comparison.table.drop(columns="seconds")
    assert table.loc["mine"].equals(table.loc["pca"])
    assert table.loc["no transform", "trustworthiness"] == 1 > table.loc["isomap", "neighbors_kept"]


def test_a_table_that_a_contender_cannot_take_counts_against_it():
    tables = {"small": (X, y), "large": blobs(rows=120)}
    comparison = compare(search(), tables, transforms=[Narrow], repeats=1)
    failed = comparison.runs.set_index(["contender", "table"]).loc["Narrow", "large"]
    assert (failed["status"], failed["score"], np.isnan(failed["test_score"])) == ("error", 0.5, 1)
    small = comparison.scores.loc["small", "Narrow"]
    assert comparison.table.loc["Narrow", ["score", "failures"]].tolist() == [(small + 0.5) / 2, 1]
    for text in (comparison.summary(), comparison.methods):
        assert "'Narrow' failed in 1 of 2 runs, on 'large'" in text
        assert "too many rows" in text


def test_a_report_is_written_even_if_every_run_failed(tmp_path):
    comparison = compare(search(), (X, y), estimators=[SVC(C=-1), Ridge()], repeats=1)
    assert comparison.table["failures"].tolist() == [1, 1]
    assert "needs a classifier" in write_report(comparison, tmp_path / "r.html").read_text("utf-8")


def test_whole_estimators_on_tables_of_both_kinds():
    searches = [search(), ECARegressor(regressors="ridge", max_evaluations=2, cv=2)]
    tables = {"classes": (X, y), "grams": (X, AMOUNTS), "milligrams": (X, 1000 * AMOUNTS)}
    comparison = compare(
        searches,
        tables,
        estimators={"eca": searches, "plain": (SVC(), Ridge)},
        repeats=1,
        measure=lambda model, X, y: {"own": getattr(model, "best_score_", np.nan)},
    )
    runs = comparison.runs.set_index(["contender", "table"])
    X_train, X_test, y_train, y_test = train_test_split(
        X, y, test_size=0.5, stratify=y, random_state=0
    )
    for name, model in {"eca": search(), "plain": SVC()}.items():
        assert runs["score"][name, "classes"] == model.fit(X_train, y_train).score(X_test, y_test)
    assert runs["own"]["eca"].equals(runs["cv_score"]["eca"])
    # No table outweighs another by its unit.
    assert (
        0 < runs["score"]["plain", "grams"] == pytest.approx(runs["score"]["plain", "milligrams"])
    )
    alone = comparison.only("milligrams")
    assert alone.table["score"]["plain"] == runs["test_score"]["plain", "milligrams"] < -100
    assert "RMSE (lower is better)" in alone.caption()


@pytest.mark.parametrize("scoring", ["recall", "average_precision", "roc_auc"])
def test_a_rival_without_probabilities_is_scored_on_the_positive_class(scoring):
    own = search(scoring=scoring, positive_label="ill")
    runs = compare(own, (X, np.array(["ill", "well"])[y]), estimators=[SVC, SVC], repeats=1).runs
    train, test = train_test_split(np.arange(48), test_size=0.5, stratify=y, random_state=0)
    expected = get_scorer(scoring)(SVC().fit(X[train], 1 - y[train]), X[test], 1 - y[test])
    assert runs["score"][0] == pytest.approx(expected)


def test_a_subclass_of_the_search_runs_as_itself(tmp_path):
    class Refusing(ECAClassifier):
        def fit(self, X, y, groups=None):
            raise ValueError("Its own fit.")

    own = search(run_dir=tmp_path)
    for rival, status in (ECAClassifier, "ok"), (Refusing, "error"):
        estimators = {"rival": rival(**search().get_params(deep=False))}
        runs = compare(own, (X, y), estimators=estimators, repeats=1).runs
        assert runs["status"].tolist() == ["ok", status]


def test_a_lone_tuned_rival_meets_the_search_and_gets_the_groups():
    tuned = GridSearchCV(GaussianNB(), {"var_smoothing": [1e-9, 1]}, cv=GroupKFold(2))
    runs = compare(search(), (X, y, GROUPS), estimators=[tuned], repeats=1).runs
    assert dict(runs[["contender", "status"]].values) == {"eca": "ok", "GridSearchCV": "ok"}


@pytest.mark.parametrize(
    ("slot", "contenders", "names"),
    [
        ("preprocessors", "snv, standardize", {"snv", "standardize", "no preprocessor"}),
        ("classifiers", ["knn", SVC(), SVC(C=2)], {"knn", "SVC", "SVC (2)"}),
        ("regressors", {"a": "pls", "b": Ridge}, {"a", "b"}),
    ],
)
def test_the_other_slots(slot, contenders, names):
    small = {"transforms": "identity", "max_evaluations": 1, "cv": 2}
    own, labels = (ECARegressor(**small), AMOUNTS) if slot == "regressors" else (search(**small), y)
    table = compare(own, (X, labels), **{slot: contenders}, repeats=1).table
    assert (set(table.index), table["failures"].sum()) == (names, 0)


def test_a_group_stands_for_its_plugins():
    names = plugins_in("transform", ["pca", "linear", "-ica", PCA], ["regression"], True)
    assert {"pca", "PCA", "factor_analysis", "no transform"} < set(names)
    assert not {"ica", "lda", "pca (2)"} & set(names)


@pytest.mark.parametrize(
    ("tables", "arguments", "message"),
    [
        ((X, y), {}, "exactly one of"),
        ((X, y), {"transforms": "pca", "classifiers": "knn"}, "exactly one of"),
        ((X, y), {"transforms": ["pcaa"]}, "Did you mean 'pca'"),
        ((X, y), {"transforms": {"mine": "linear"}}, "must be one transform"),
        ((X, y), {"classifiers": ["knn"]}, "at least two contenders"),
        ((X, y), {"classifiers": ["knn", search()]}, "as estimators="),
        ((X, y), {"regressors": "pls, ridge"}, "has no regressors"),
        ((X, y), {"estimators": ["knn"]}, "belongs in classifiers="),
        ((X, y), {"transforms": "pca", "timeout": 0}, "timeout must be"),
        ({"short": (X, y[1:])}, {"transforms": "pca"}, "The table 'short'"),
        ({"bare": X}, {"transforms": "pca"}, r"The table 'bare': Give \(X, y\)"),
        ({}, {"transforms": "pca"}, "tables must be a dict"),
    ],
)
def test_bad_input_is_named(tables, arguments, message):
    with pytest.raises((TypeError, ValueError), match=message):
        compare(search(), tables, **arguments)


def test_text_stays_text_in_every_output(tmp_path):
    tables = {HOSTILE: (X, np.array([HOSTILE, "b"])[y])}
    comparison = compare(search(), tables, transforms={HOSTILE: "pca"}, repeats=2)
    table = pd.read_csv(io.StringIO(comparison.to_csv()), index_col=0)
    assert table["score"][f"'{HOSTILE}"] == pytest.approx(comparison.table["score"][HOSTILE])
    assert r"\<b\>\&\_\$x\$\|" in comparison.to_markdown()
    assert r"\textless{}b\textgreater{}\&\_\$x\$" in comparison.to_latex()
    comparison.save(tmp_path / "c.eca")
    pd.testing.assert_frame_equal(Comparison.load(tmp_path / "c.eca").runs, comparison.runs)
    page = write_report(tmp_path / "c.eca", tmp_path / "c.html").read_text("utf-8")
    assert (page.count("<svg"), "<b>" in page) == (5, False)
    assert "with the seeds 0 and 1" in page
    assert f"numpy {np.__version__}" in comparison.methods


def test_the_sample_opens_and_is_drawn():
    comparison = Comparison.load(SAMPLE)
    assert read_about(SAMPLE)["format"] == 3
    assert comparison.table["failures"].to_dict() == {"pca": 0, "no transform": 0, "lda": 2}
    assert "too few tables" in comparison.verdict
    (axes,) = plots.plot_head_to_head(comparison, "lda", "pca").axes
    assert np.array_equal(axes.lines[1].get_xydata(), comparison.scores[["pca", "lda"]])
    titles = [own.get_title() for own in plots.plot_embeddings(comparison, "amounts").axes]
    assert "lda\nfailed" in titles
    with pytest.raises(ValueError, match="Did you mean 'amounts'"):
        plots.plot_embeddings(comparison, "amount")


def test_the_command_takes_folders_and_groups_where_there_are_any(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("data").mkdir()
    table = pd.DataFrame(X.round(3), columns=list("abcde"))
    table.assign(label=y).to_csv("data/plain.csv.gz", index=False)
    table.assign(label=y, mouse=GROUPS + 10).to_csv("data/mice.csv", index=False)
    Path("data/README.md").write_text("Two tables.")

    def eca(flags):
        small = "--classifiers knn --preprocessors standardize --max-evaluations 2 --cv 2 --seed 0"
        command = f"compare data --target label {small} --repeats 1 {flags}"
        return CliRunner().invoke(main, shlex.split(command))

    outputs = "--out c.eca --out c.tex --out c.svg --out c.csv --runs r.xlsx --pairs p.csv"
    result = eca(f"--transforms pca,identity --group mouse {outputs}")
    assert result.exit_code == 0, result.stderr
    assert "plain.csv.gz has no column 'mouse'" in result.stderr
    assert "too few tables" in result.stdout
    tables = {"mice": (table, y, GROUPS), "plain": (table, y)}
    expected = compare(search(), tables, transforms=["pca", "identity"], repeats=1)
    pd.testing.assert_frame_equal(untimed(Comparison.load("c.eca")), untimed(expected))
    assert len(pd.read_excel("r.xlsx")) == 4
    assert "--slot transforms" in eca("--transforms pca").stderr
    assert "No table has a column 'rat'" in eca("--transforms pca,lda --group rat").stderr
