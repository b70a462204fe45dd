"""Choosing plugins by name, group and family, and setting their hyperparameters."""

import pytest

from eca_core import Categorical, ECAClassifier, Integer, Real, get_plugin
from eca_core.registry import list_plugins, resolve_portfolio

SPECTRAL = {
    *("isomap", "landmark_isomap", "laplacian_eigenmaps", "diffusion_maps"),
    *("lle", "hessian_lle", "ltsa"),
}


def names(kind, choice, default="default"):
    return [member.name for member in resolve_portfolio(kind, choice, default)]


def only(kind, choice):
    (member,) = resolve_portfolio(kind, choice)
    return member


@pytest.mark.parametrize(
    "choice", ["pca, lda", " pca ,lda, ", ["pca", "lda"], ("pca", "lda"), ["pca, lda", "pca"]]
)
def test_names_come_as_one_text_or_a_list(choice):
    assert names("transform", choice) == ["pca", "lda"]


def test_paper_is_the_published_portfolio():
    assert len(names("preprocessor", "paper")) == 5
    assert len(names("transform", "paper")) == 33
    assert set(names("classifier", "paper")) == {
        *("naive_bayes", "knn", "svm_linear", "svm_rbf", "svm_poly"),
        *("mlp", "random_forest", "elm"),
    }


def test_all_is_everything_listed_and_default_leaves_out_umap():
    listed = [info.label for info in list_plugins() if info.kind == "transform"]
    assert names("transform", "all") == listed
    assert set(listed) - set(names("transform", None)) == {"umap"}


@pytest.mark.parametrize(
    ("choice", "expected"),
    [
        ("spectral", SPECTRAL),
        ("spectral, -lle, pca", SPECTRAL - {"lle"} | {"pca"}),
        ("-lle, spectral", SPECTRAL - {"lle"}),
        ("pca, lle, -lle", {"pca"}),
        ("spectral, lle, -spectral", {"lle"}),
    ],
)
def test_families_and_exclusions(choice, expected):
    assert set(names("transform", choice)) == expected


@pytest.mark.parametrize("default", ["default", "paper"])
def test_exclusions_alone_start_from_the_presets_group(default):
    expected = set(names("transform", default)) - SPECTRAL - {"tsne"}
    assert set(names("transform", ["-spectral", "-tsne"], default)) == expected


@pytest.mark.parametrize(
    "choice",
    [
        "knn(n_neighbors=5..9, metric=manhattan|chebyshev, weights=distance)",
        (
            "knn(weights=distance)",
            {
                "n_neighbors": Integer(5, 9, log=True),
                "metric": Categorical(["manhattan", "chebyshev"]),
            },
        ),
    ],
)
def test_a_setting_narrows_or_fixes_a_hyperparameter(choice):
    member = only("classifier", [choice])
    assert member.space == {
        "n_neighbors": Integer(5, 9, log=True),
        "metric": Categorical(["manhattan", "chebyshev"]),
        "class_weight": get_plugin("classifier", "knn").space["class_weight"],
    }
    built = member.build()
    assert (built.n_neighbors, built.metric, built.weights) == (5, "manhattan", "distance")


@pytest.mark.parametrize(
    ("text", "variable"),
    [
        ("1..100", Real(1, 100, log=True)),
        ("1 .. 100 linear", Real(1, 100)),
        ("1e-6..1e6 log", Real(1e-6, 1e6, log=True)),
        ("0..5", Real(0, 5)),
        ("1|2.5", Categorical([1, 2.5])),
    ],
)
def test_a_range_takes_its_type_and_scale_from_the_hyperparameter(text, variable):
    assert only("classifier", f"svm_rbf(C={text})").space["C"] == variable


@pytest.mark.parametrize(("text", "dimensions"), [("3", Integer(3, 3)), ("2..4", Integer(2, 4))])
def test_the_dimension_can_be_limited(text, dimensions):
    assert only("transform", f"pca(n_components={text})").space["n_components"] == dimensions


def test_a_groups_settings_reach_the_members_that_have_them():
    members = {m.name: m for m in resolve_portfolio("transform", "spectral(n_neighbors=7)")}
    assert set(members) == SPECTRAL
    assert members["isomap"].build().n_neighbors == members["ltsa"].build().n_neighbors == 7
    assert "n_neighbors" not in members["diffusion_maps"].build().get_params()


def test_each_mention_with_settings_is_a_member_in_place_of_the_groups():
    choice = "spectral(n_components=2), isomap(n_neighbors=5), isomap(n_neighbors=9)"
    members = {m.name: m for m in resolve_portfolio("transform", choice)}
    assert set(members) == SPECTRAL | {"isomap_2"}
    for name, neighbors in ("isomap", 5), ("isomap_2", 9):
        assert members[name].build().n_neighbors == neighbors
        assert members[name].space == {"n_components": Integer(2, 2)}


def test_settings_leave_the_class_and_the_users_instance_alone():
    knn = get_plugin("classifier", "knn")
    instance, declared = knn(), dict(knn.space)
    only("classifier", [(instance, {"n_neighbors": 9})])
    assert (instance.get_params(), knn.space) == (knn().get_params(), declared)


def test_what_is_set_on_an_instance_is_fixed():
    member = only("transform", get_plugin("transform", "isomap")(n_components=4, n_neighbors=6))
    assert (member.name, member.distribution) == ("isomap", "eca-automl")
    assert member.space == {"n_components": Integer(4, 4)}
    assert member.build().n_neighbors == 6


def test_the_search_seeds_a_plugin_unless_the_user_did():
    assert only("classifier", "elm").build(random_state=5).random_state == 5
    assert only("classifier", "elm(random_state=1)").build(random_state=5).random_state == 1


@pytest.mark.parametrize(
    ("argument", "choice", "message"),
    [
        ("transforms", "isomapp", "no transform called 'isomapp'. Did you mean 'isomap'"),
        ("transforms", "PCA", "Did you mean 'pca'"),
        ("transforms", "spectrall", "Did you mean 'spectral'"),
        ("transforms", "defualt", "Did you mean 'default'"),
        ("transforms", "all, -tnse", "Did you mean 'tsne'"),
        ("transforms", "knn", "'knn' is a classifier"),
        ("preprocessors", "zzz", "Choose from .*minmax"),
        ("transforms", "isomap(n_neighbours=5)", "Did you mean 'n_neighbors'"),
        ("transforms", [("isomap", {"neighbors": 5})], "Did you mean 'n_neighbors'"),
        ("transforms", "spectral(n_neighbours=5)", "Nothing in 'spectral'.*'n_neighbors'"),
        ("classifiers", "knn(metric=manhatan)", "Did you mean 'manhattan'"),
        ("classifiers", "knn(n_neighbors=2.5)", "n_neighbors of knn: it takes whole numbers"),
        ("classifiers", "knn(n_neighbors=9..3)", "low above high"),
        ("classifiers", "knn(metric=1..3)", "metric of knn: .*no range"),
        ("classifiers", "svm_rbf(C=big)", "it takes numbers"),
        ("classifiers", "svm_rbf(C=0..1 log)", "above zero"),
        ("classifiers", "svm_rbf(C=1..x)", "Cannot read the range"),
        ("classifiers", [("svm_rbf", {"C": (1, 10)})], r"Real\(low, high\)"),
        ("classifiers", "elm(random_state=0..9)", "not searched"),
        ("transforms", "pca(n_components=0)", "whole number from 1"),
        ("transforms", "pca lda", "Cannot read 'pca lda'"),
        ("transforms", "isomap(n_neighbors=5", "Cannot read"),
        ("transforms", "isomap(5)", "Cannot read"),
        ("transforms", "-isomap(n_neighbors=5)", "takes no settings"),
        ("transforms", [], "empty"),
        ("transforms", "pca, -pca", "empty"),
    ],
)
def test_a_mistake_is_named_before_the_search(argument, choice, message, tmp_path):
    model = ECAClassifier(max_evaluations=1, run_dir=tmp_path / "run", **{argument: choice})
    with pytest.raises(ValueError, match=message):
        model.fit([[i] for i in range(20)], [0, 1] * 10)
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    ("kind", "name", "message"),
    [("transform", "samon", "'sammon'"), ("transformer", "pca", "'transform'")],
)
def test_get_plugin_offers_the_nearest_match(kind, name, message):
    with pytest.raises(ValueError, match=f"Did you mean {message}"):
        get_plugin(kind, name)
