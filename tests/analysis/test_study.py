import io
import json
from dataclasses import asdict, replace

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.cross_decomposition import PLSRegression
from sklearn.metrics import root_mean_squared_error
from sklearn.model_selection import (
    GridSearchCV,
    KFold,
    PredefinedSplit,
    cross_val_predict,
    train_test_split,
)
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from eca_core import Switches, nested_estimate, run_study
from eca_core.analysis import Study
from eca_core.analysis.markup import latex_text, markdown_table
from eca_core.analysis.runs.experiment import Experiment, LabelledRows
from eca_core.analysis.runs.halves import halves
from eca_core.analysis.study.running import _usual
from eca_core.analysis.study.variants import BY_LEARNER, VARIANTS
from tests.analysis import reported
from tests.analysis.searches import (
    numbered,
    positions,
    tiny,
    tiny_regressor,
    watch_fits,
    without_times,
)

X, y = numbered()
SEARCHES = [name for name in VARIANTS if not name.startswith("baseline")]


@pytest.fixture(scope="module")
def study():
    return run_study(tiny(), X, y, variants={"full": 3, "no_transform": 2})


def test_a_repeat_is_a_plain_fit_on_the_stratified_half_of_its_seed(study):
    for run in study.runs[study.runs["variant"] == "full"].itertuples():
        X_train, X_test, y_train, y_test = train_test_split(
            X, y, test_size=0.5, stratify=y, random_state=run.repeat
        )
        model = tiny(random_state=run.repeat).fit(X_train, y_train)
        assert (run.cv_score, run.test_score) == (model.best_score_, model.score(X_test, y_test))
        assert run.n_features == len(model.best_config_["features"])
    assert study.table["repeats"].to_dict() == {"full": 3, "no_transform": 2}


def test_each_variant_changes_one_thing_on_the_same_rows(monkeypatch):
    fits = watch_fits(monkeypatch)
    runs = run_study(tiny(), X, y, variants=SEARCHES, repeats=1).runs.set_index("variant")
    settings = [fit.model.get_params(deep=False) | asdict(fit.model.switches) for fit in fits]
    changes = [
        {key: own[key] for key in own.keys() - {"switches"} if own[key] != settings[0][key]}
        for own in settings
    ]
    assert dict(zip(runs.index, changes, strict=True)) == {
        "full": {},
        "no_feature_selection": {"feature_selection": False},
        "no_preprocessing": {"preprocessors": ["identity"]},
        "no_transform": {"transforms": ["identity"]},
        "simple_classifier": {"classifiers": ["naive_bayes"]},
        "default_hyperparameters": {"hyperparameter_tuning": False},
        "no_holistic_cv": {"holistic_cv": False},
        "no_early_discarding": {"early_discarding": False},
        "no_importance_prior": {"importance_prior": False},
    }
    assert all(np.array_equal(fit.X, fits[0].X) for fit in fits)
    assert runs.loc["no_feature_selection", "n_features"] == X.shape[1]


def test_a_switch_that_the_user_turned_off_stays_off(monkeypatch):
    fits = watch_fits(monkeypatch)
    search = tiny(switches=Switches(importance_prior=False))
    run_study(search, X, y, variants="no_holistic_cv", repeats=1)
    assert fits[0].model.switches == Switches(importance_prior=False, holistic_cv=False)


def test_the_svm_baseline_is_a_grid_search():
    search = tiny(cv=KFold(2))
    (run,) = run_study(search, X, y, variants="baseline_svm", repeats=1).runs.itertuples()
    X_train, X_test, y_train, y_test = train_test_split(
        X, y, test_size=0.5, stratify=y, random_state=0
    )
    grid = {"C": np.logspace(-2, 4, 7), "gamma": np.logspace(-5, 2, 8)}
    expected = GridSearchCV(SVC(), grid, cv=KFold(2)).fit(X_train, y_train)
    assert run.cv_score == pytest.approx(expected.best_score_)
    assert run.test_score == pytest.approx(expected.score(X_test, y_test))


@pytest.mark.parametrize(
    ("name", "grid"), [("baseline_svm", {"C": [10]}), ("baseline_forest", {"n_estimators": [10]})]
)
def test_baselines_take_text_gaps_and_a_scorer_of_probabilities(name, grid, monkeypatch):
    monkeypatch.setitem(VARIANTS, name, replace(VARIANTS[name], grid=grid))
    labels = np.array(["no", "yes"])[y]
    table = pd.DataFrame({"tell": labels, "gaps": np.where(X[:, 1] > 1, np.nan, X[:, 1])})
    runs = run_study(tiny(scoring="neg_log_loss"), table, labels, variants=name, repeats=1).runs
    assert runs["test_score"].item() > np.log(0.6)


def test_no_group_is_in_both_halves_and_the_search_gets_its_groups(monkeypatch):
    fits, groups = watch_fits(monkeypatch), np.arange(len(y)) // 4
    run_study(tiny(), X, y, groups, variants="full", repeats=3)
    for fit in fits:
        train = positions(fit.X)
        assert not np.isin(np.delete(groups, train), groups[train]).any()
        assert np.array_equal(fit.groups, groups[train])
    assert len({tuple(fit.groups) for fit in fits}) == 3


def test_a_class_in_two_groups_is_in_both_halves():
    groups = np.arange(len(y)) // 4
    rows = LabelledRows(X, (groups < 2).astype(int), groups)
    assert all(rows.y[half].any() for seed in range(10) for half in halves(rows, seed, rows.y))


def test_a_split_is_not_run_twice():
    with pytest.warns(UserWarning, match="Only 6 different split"):
        study = run_study(tiny(), X, y, np.arange(48) // 12, variants="baseline_centroids")
    assert len(study.runs) == 6


def spectra(rows=40):
    """A weak peak under strong, random scatter and slope."""
    rng, axis = np.random.default_rng(0), np.linspace(0, 1, 60)
    labels, peak = np.arange(rows) % 2, np.exp(-(((axis - 0.3) / 0.05) ** 2))
    curves = np.sin(3 * axis) + 0.1 * labels[:, None] * peak + rng.normal(0, 0.003, (rows, 60))
    return curves * rng.uniform(0.5, 2, (rows, 1)) + rng.normal(size=(rows, 1)) * axis, labels


def test_the_baselines_are_those_that_suit_the_table():
    def baselines(search, table, target):
        experiment = Experiment(search, table, target, None)
        names = _usual(experiment, BY_LEARNER[experiment.target.learner])
        return [name.removeprefix("baseline_") for name in names[len(SEARCHES) + 2 :]]

    wide = np.random.default_rng(0).normal(size=(48, 100))
    assert baselines(tiny(), X, y) == []
    assert baselines(tiny(), *spectra()) == ["pls"]
    assert baselines(tiny(), wide, y) == ["elastic_net", "centroids"]
    assert baselines(tiny_regressor(), wide, wide[:, 0]) == ["pls", "elastic_net"]


def test_the_specialists_find_what_is_planted_for_them():
    (run,) = run_study(tiny(), *spectra(), variants="baseline_pls", repeats=1).runs.itertuples()
    assert (run.classifier, run.candidates, run.test_score) == ("pls_da", 10 * 2 * 25, 1)
    rng = np.random.default_rng(0)
    counts = rng.poisson(rng.uniform(5, 50, (48, 1)) * (1 + 2 * np.outer(y, np.arange(60) < 4)))
    sparse = ["baseline_elastic_net", "baseline_centroids"]
    runs = run_study(tiny(structure="counts"), counts, y, variants=sparse, repeats=1).runs
    assert runs["test_score"].min() > 0.9
    assert set(runs["pretreatments"]) <= {"log_cpm", "clr"}


def test_the_pls_baseline_of_a_regression_is_tuned_on_pooled_predictions():
    (table, amounts), folds = reported.amounts(), KFold(3)
    search = tiny_regressor(cv=folds)
    study = run_study(search, table, amounts, variants=["full", "baseline_pls"], repeats=1)
    experiment = Experiment(search, table, amounts, None)
    train, test = halves(experiment.rows, 0, experiment.target.strata)
    errors = {
        model: root_mean_squared_error(
            amounts[train], cross_val_predict(model, table[train], amounts[train], cv=folds)
        )
        for model in (PLSRegression(n, scale=scale) for n in (1, 2, 3) for scale in (False, True))
    }
    best = min(errors, key=errors.get).fit(table[train], amounts[train])
    expected = errors[best], root_mean_squared_error(amounts[test], best.predict(table[test]))
    row = study.table.loc["baseline_pls"]
    assert (-row["cv_score"], -row["test_score"]) == pytest.approx(expected, rel=1e-3)
    assert "RMSE (lower is better)" in study.summary()


def test_workers_change_no_result(study):
    parallel = run_study(tiny(n_jobs=2), X, y, variants="full", repeats=1)
    pd.testing.assert_frame_equal(without_times(parallel.runs), without_times(study.runs[:1]))


def test_a_folder_is_resumed_and_extended_without_redoing_runs(study, tmp_path, monkeypatch):
    first = run_study(tiny(run_dir=tmp_path), X, y, variants="full", repeats=2)
    fits = watch_fits(monkeypatch)
    again = run_study(tiny(run_dir=tmp_path), X, y, variants={"full": 3, "no_transform": 2})
    assert len(fits) == 3
    pd.testing.assert_frame_equal(without_times(again.runs), without_times(study.runs))
    assert again.runs["seconds"][0] == first.runs["seconds"][0]
    assert not list(tmp_path.rglob("journal*"))


def test_a_drawn_seed_is_kept_for_resuming(tmp_path):
    search = tiny(run_dir=tmp_path, random_state=None)
    first, again = (run_study(search, X, y, variants="full", repeats=1) for _ in range(2))
    assert first.run_info["seed"] == again.run_info["seed"]


def test_an_interrupted_search_is_not_recorded_but_resumed(tmp_path):
    calls = []

    def impatient(model, rows, labels):
        model.get_params()["steps" if hasattr(model, "steps") else "preset"]  # Needs the model.
        calls.append(len(labels))
        if len(calls) == 5:
            raise KeyboardInterrupt
        return model.score(rows, labels)

    search = tiny(run_dir=tmp_path, scoring=impatient, max_evaluations=8)
    with pytest.raises(KeyboardInterrupt):
        run_study(search, X, y, variants="full", repeats=1)
    assert not (tmp_path / "full-0.json").exists()
    resumed = run_study(search, X, y, variants="full", repeats=1).runs
    calls_to_resume = len(calls) - 5
    unbroken = run_study(clone(search).set_params(run_dir=None), X, y, variants="full", repeats=1)
    assert calls_to_resume < len(calls) - 5 - calls_to_resume
    pd.testing.assert_frame_equal(without_times(resumed), without_times(unbroken.runs))
    assert resumed["cpu_seconds"].isna().all()


def test_a_folder_of_other_runs_is_refused_by_name(tmp_path):
    search = tiny(run_dir=tmp_path)
    run_study(search, X, y, variants="full", repeats=1)
    others = {
        r"data \(X\)": (search, X + 1, y),
        r"labels \(y\)": (search, X, 1 - y),
        "groups": (search, X, y, np.arange(len(y))),
        "max_evaluations": (tiny(run_dir=tmp_path, max_evaluations=5), X, y),
        "first_step": (tiny(run_dir=tmp_path, first_step=StandardScaler()), X, y),
        "random_state": (tiny(run_dir=tmp_path, random_state=1), X, y),
    }
    for name, arguments in others.items():
        with pytest.raises(ValueError, match=f"differ in their {name}"):
            run_study(*arguments)
    with pytest.raises(ValueError, match="differ in their purpose"):
        nested_estimate(search, X, y)
    (tmp_path / "full-0.json").write_text('{"variant": "fu')
    with pytest.raises(ValueError, match=r"full-0\.json is damaged"):
        run_study(search, X, y)
    (tmp_path / "settings.json").write_text(json.dumps({"theme": "dark"}))
    with pytest.raises(ValueError, match="another program or a later release"):
        run_study(search, X, y)


@pytest.mark.filterwarnings("ignore:The classifier 'SVC' keeps failing")
def test_failures_in_the_first_population_are_counted(monkeypatch):
    fits = watch_fits(monkeypatch)
    search = tiny(classifiers=["naive_bayes", SVC(C=-1)], max_evaluations=10)
    runs = run_study(search, X, y, variants="full", repeats=1).runs
    doomed = (fits[0].model.history_["classifier"] == "SVC").mean()
    assert 0 < runs["first_failed"].item() == doomed


@pytest.mark.parametrize(
    ("arguments", "settings", "message"),
    [
        ((tiny(), X, y), {"variants": ["no_transfrom"]}, "Did you mean 'no_transform'"),
        ((tiny(), X, y), {"variants": []}, "is empty"),
        ((tiny(), X, y), {"repeats": 0}, "repeats must be a whole number of at least 1"),
        ((tiny(), X, np.r_[y[1:], 7]), {}, "these have one row: 7"),
        ((tiny(cv=PredefinedSplit(y)), X, y), {}, "names fixed rows"),
        ((tiny(cv=list(KFold(2).split(X))), X, y), {}, "names fixed rows"),
        ((tiny(scoring="acuracy"), X, y), {}, "Did you mean 'accuracy'"),
        ((X, y, None), {}, "first argument must be the search"),
    ],
)
def test_bad_input_is_named(arguments, settings, message):
    with pytest.raises((TypeError, ValueError), match=message):
        run_study(*arguments, **settings)


def test_the_tables_hold_the_figures(study, tmp_path):
    pd.testing.assert_frame_equal(
        pd.read_csv(io.StringIO(study.to_csv()), index_col=0), study.table
    )
    scores = study.runs.query("variant == 'full'")["test_score"]
    figures = f"{scores.mean():.3f} ± {scores.std():.3f}"
    assert figures in study.to_markdown(tmp_path / "study.md")
    assert figures in (tmp_path / "study.md").read_text(encoding="utf-8")
    assert figures.replace("±", r"$\pm$") in study.to_latex()
    assert r"no\_transform & 2 &" in study.to_latex()


def test_text_stays_text(study):
    named = Study(study.run_info | {"scoring": "<b>100%_$x$</b>"}, study.runs)
    assert r"\<b\>100%\_\$x\$\</b\>" in named.to_markdown()
    assert r"\textless{}b\textgreater{}100\%\_\$x\$" in named.to_latex()
    assert latex_text("\\input{a}\n& #~") == r"\textbackslash{}input\{a\} \& \#\textasciitilde{}"
    assert markdown_table(pd.DataFrame({"a_b": ["x|\ny"]})).splitlines()[::2] == [
        "| a_b   |",
        r"| x\| y |",
    ]


def test_a_study_comes_back_from_its_file(study, tmp_path):
    study.save(tmp_path / "study.eca")
    loaded = Study.load(tmp_path / "study.eca")
    pd.testing.assert_frame_equal(loaded.runs, study.runs)
    assert loaded.run_info == study.run_info
