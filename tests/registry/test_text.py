"""A portfolio is the same in Python, as flags and in a file."""

from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import load_wine

from eca_core import Categorical, ECAClassifier, Integer, Real, load
from eca_core.cli import main
from eca_core.registry import list_plugins, read_portfolio, resolve_portfolio
from eca_core.registry.grammar import parse_choice, parse_item, spell

SAMPLE = Path(__file__).parents[1] / "samples" / "portfolio-1.toml"

IN_PYTHON = {
    "preprocessors": ["standardize", "minmax"],
    "transforms": [
        ("pca", {"n_components": 2}),
        "spectral",
        "-hessian_lle",
        ("isomap", {"n_neighbors": Integer(5, 15, log=True)}),
    ],
    "classifiers": [
        ("knn", {"n_neighbors": 3, "metric": Categorical(["euclidean", "manhattan"])}),
        ("svm_rbf", {"C": Real(1, 100, log=True)}),
    ],
}
AS_FLAGS = [
    *("--preprocessors", "standardize,minmax"),
    *("--transforms", "pca(n_components=2), spectral", "--transforms", "-hessian_lle"),
    *("--transforms", "isomap(n_neighbors=5..15 log)"),
    *("--classifiers", "knn(n_neighbors=3, metric=euclidean|manhattan), svm_rbf(C=1..100)"),
]


@pytest.fixture(scope="module")
def in_python():
    X, y = load_wine(return_X_y=True)
    return ECAClassifier(**IN_PYTHON, max_evaluations=25, ensemble_size=1, random_state=0).fit(X, y)


def fit(*flags):
    common = ["--max-evaluations", "25", "--ensemble-size", "1", "--seed", "0", "--quiet"]
    return CliRunner().invoke(main, ["fit", "sklearn:wine", *common, *map(str, flags)])


def test_a_search_stays_inside_the_portfolio(in_python):
    history = in_python.history_
    params = pd.DataFrame(history["params"].tolist(), index=history.index)
    knn = params[history["classifier"] == "knn"]
    assert set(history["classifier"]) == {"knn", "svm_rbf"}
    assert {"lle", "hessian_lle"} & set(in_python.plugins_["name"]) == {"lle"}
    assert set(knn["classifier__metric"]) <= {"euclidean", "manhattan"}
    assert "classifier__n_neighbors" not in knn
    assert params["classifier__C"].dropna().between(1, 100).all()
    assert set(history.loc[history["transform"] == "pca", "n_components"]) == {2}


@pytest.mark.parametrize("flags", [AS_FLAGS, ["--portfolio", SAMPLE]], ids=["flags", "file"])
def test_the_command_runs_the_same_search(flags, in_python, tmp_path):
    result = fit(*flags, "--out", tmp_path / "model.eca")
    assert result.exit_code == 0, result.output
    columns = ["preprocessor", "transform", "classifier", "params", "score"]
    history = load(tmp_path / "model.eca").history_
    pd.testing.assert_frame_equal(history[columns], in_python.history_[columns])


def test_the_command_offers_the_nearest_match_in_one_line():
    result = fit("--portfolio", SAMPLE, "--transforms", "isomp")
    assert result.exit_code == 1
    assert result.stderr == "Error: There is no transform called 'isomp'. Did you mean 'isomap'?\n"


def test_a_file_gives_only_the_kinds_that_it_has(tmp_path):
    path = tmp_path / "portfolio.toml"
    path.write_text('version = 1\ntransforms = "pca, lda"', encoding="utf-8-sig")
    assert read_portfolio(path) == {"transforms": ["pca", "lda"]}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('transforms = ["pca"]', "version = 1"),
        ("version = true", "version = 1"),
        ("version = 2", "newer.*upgrade"),
        ('version = 1\ntransform = ["pca"]', "Did you mean 'transforms'"),
        ("version = 1\n[transforms]\npca = 1", "list of strings"),
        ('version = 1\ntransforms = ["pca("]', "Cannot read"),
        ("version = 1\ntransforms = [pca]", "line 2"),
    ],
)
def test_a_bad_file_is_refused_by_name(text, message, tmp_path):
    path = tmp_path / "mine.toml"
    path.write_text(text)
    with pytest.raises(ValueError, match=rf"mine\.toml: .*{message}"):
        read_portfolio(path)


@pytest.mark.parametrize(
    ("text", "value"),
    [("3", 3), ("-0.5", -0.5), ("None", None), ("False", False), ("false", False), ("l2", "l2")],
)
def test_values_have_their_types(text, value):
    assert repr(parse_item(f"name(key={text})")) == repr(("name", {"key": value}))


def test_every_space_can_be_typed_as_it_is_shown():
    for info in (info for info in list_plugins() if info.kind != "reader"):
        settings = ", ".join(f"{name}={spell(v)}" for name, v in info.cls.space.items())
        (member,) = resolve_portfolio(info.kind, f"{info.label}({settings})")
        for name, variable in info.cls.space.items():
            parsed = member.space[name]
            assert spell(parsed) == spell(variable)
            assert parsed.at(0) == variable.at(0)


@given(st.text("ab1-.,()=|[]{}' :", max_size=12))
def test_any_text_is_read_or_refused_with_advice(setting):
    try:
        assert all(parse_choice(item) == [item] for item in parse_choice(f"a(b={setting})"))
    except ValueError as error:
        assert str(error).startswith("Cannot read")
