"""Every step names its output, and the linear transforms map back."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn import config_context, decomposition, preprocessing
from sklearn.base import BaseEstimator

from eca_core import ECAClassifier, Preprocessor, Switches, get_plugin, load
from eca_core.model.join import Join
from eca_core.model.pretreatment import Arrange, Pretreat
from eca_core.model.structure import Structure
from eca_core.registry import list_plugins
from tests.search.problems import blobs

X, y = blobs(rows=40, features=5)
NAMES = [*"abcde"]
LINEAR = [
    info.name for info in list_plugins() if getattr(info.cls, "out_of_sample", None) == "projection"
]


class Doubled(Preprocessor):
    def _transform(self, X):
        return np.hstack([X, X])


class Nameless(BaseEstimator):
    def fit(self, X, y=None):
        return self

    def transform(self, X):
        return X[:, :2]


def first_pipeline(table, labels=y, **arguments):
    plain = {"preprocessors": "standardize", "transforms": "identity", "classifiers": "naive_bayes"}
    switches = Switches(feature_selection=False)
    return ECAClassifier(**plain | arguments, switches=switches, max_evaluations=1, cv=2).fit(
        table, labels
    )


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({}, NAMES),
        ({"transforms": "pca(n_components=2)"}, ["pca0", "pca1"]),
        ({"transforms": decomposition.TruncatedSVD(1)}, ["truncatedsvd0"]),
        ({"transforms": Nameless}, ["nameless0", "nameless1"]),
        ({"preprocessors": "whiten"}, [f"whiten{number}" for number in range(5)]),
        ({"preprocessors": Doubled}, [f"doubled{number}" for number in range(10)]),
        ({"preprocessors": preprocessing.RobustScaler}, NAMES),
        ({"first_step": decomposition.PCA(2)}, ["pca0", "pca1"]),
    ],
)
def test_the_best_pipeline_names_what_its_learner_sees(arguments, expected):
    model = first_pipeline(pd.DataFrame(X, columns=NAMES), **arguments)
    assert model.best_pipeline_[:-1].get_feature_names_out().tolist() == expected


def test_categories_and_gaps_are_named_also_in_a_loaded_model(tmp_path):
    table = pd.DataFrame({"colour": ["red", "blue"] * 20, "age": np.where(y == 0, np.nan, X[:, 0])})
    first_pipeline(table, preprocessors="identity").save(tmp_path / "model.eca")
    head = load(tmp_path / "model.eca").best_pipeline_[:-1]
    output = pd.DataFrame(head.transform(table), columns=head.get_feature_names_out())
    assert list(output) == ["colour_blue", "colour_red", "age", "age_missing"]
    assert_allclose(output["colour_red"], table["colour"] == "red")
    assert_allclose(output["age_missing"], y == 0)


def test_a_join_of_pretreatments_has_distinct_names():
    table = np.random.default_rng(0).normal(size=(10, 9))
    arrange = Arrange(Structure("ordered", range(8), (8,), gaps=(4,))).fit(table)
    plugins = {"snv": {}, "binning": {"size": 4}, "interval": {"start": 0.5, "width": 0.25}}
    join = Join(
        [
            [(name, Pretreat(get_plugin("preprocessor", name)(**params), arrange.structure_))]
            for name, params in plugins.items()
        ]
    ).fit(arrange.transform(table))
    names = join.get_feature_names_out(arrange.get_feature_names_out([*"abcdefgh", "age"]))
    assert names.tolist() == ["age", *"abcdefgh", "binning0", "binning0_2", "e_2", "f_2"]


@pytest.mark.parametrize(
    "name", [info.name for info in list_plugins() if info.kind == "preprocessor"]
)
def test_a_bundled_preprocessor_has_a_name_for_each_column(name):
    table = pd.DataFrame(np.random.default_rng(0).uniform(1, 9, (8, 16))).add_prefix("band")
    with config_context(transform_output="pandas"):
        output = get_plugin("preprocessor", name)().fit_transform(table)
    assert output.columns.is_unique
    assert (list(output) == list(table)) == get_plugin("preprocessor", name).keeps_columns


def test_weighted_features_keep_their_names():
    weighting = get_plugin("transform", "fisher_weighting")(n_components=2).fit(X, y)
    output = weighting.transform(X)
    for name, column in zip(weighting.get_feature_names_out(NAMES), output.T, strict=True):
        assert np.corrcoef(column, X[:, NAMES.index(name)])[0, 1] == pytest.approx(1)


@pytest.mark.parametrize("name", ["pca", "ica"])
def test_the_reconstruction_is_that_of_scikit_learns_pca(name):
    own, oracle = get_plugin("transform", name)(n_components=3), decomposition.PCA(3)
    reconstructions = (m.fit(X[:30]).inverse_transform(m.transform(X[30:])) for m in (own, oracle))
    assert_allclose(*reconstructions, atol=1e-9)


@pytest.mark.parametrize("name", ["identity", *LINEAR])
def test_a_linear_transform_gives_a_row_with_the_same_embedding(name):
    transform = get_plugin("transform", name)()
    assert hasattr(transform, "inverse_transform")
    embedded = transform.fit(X[:30], y[:30]).transform(X[30:])
    assert_allclose(transform.transform(transform.inverse_transform(embedded)), embedded, atol=1e-8)
    with pytest.raises(ValueError, match="X has 7 columns"):
        transform.inverse_transform(np.ones((1, 7)))


def test_a_curved_transform_has_no_inverse():
    assert not hasattr(get_plugin("transform", "isomap")().fit(X), "inverse_transform")
