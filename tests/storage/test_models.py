"""Whole models: through a file and back, and fitted again from their recipes."""

import json
import subprocess
import sys
from importlib.metadata import version

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, TransformerMixin, is_regressor
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_iris
from sklearn.decomposition import PCA
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import StratifiedKFold
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, OneHotEncoder, StandardScaler

from eca_core import Categorical, ECAClassifier, Real, StrategySettings, Switches, get_plugin, load
from eca_core.registry import list_plugins
from eca_core.storage import RecipeClassifier, holds_training_rows, read_about
from eca_core.storage.serialization import Serializer
from tests.registry.conftest import install  # noqa: F401
from tests.storage.stored_fields import fields_of, stored_classes
from tests.storage.values import write_values

X, y = (part[::3] for part in load_iris(return_X_y=True))
LABELS = np.array(["setosa", "versicolor", "virginica"])[y]
TABLE = pd.DataFrame(X, columns=["a", "b", "größe", "d"]).assign(
    b=lambda table: table["b"].where(table.index % 7 > 0),
    colour=np.where(y + np.arange(len(y)) % 2 > 1, "red", "blue"),
    batch=pd.Categorical(np.arange(len(y)) % 3),
)


class Doubler(TransformerMixin, BaseEstimator):
    def fit(self, X, y=None):
        self.factor_ = 2
        return self

    def transform(self, X):
        return self.factor_ * np.asarray(X)


def search(**arguments):
    quick = {
        "preprocessors": ["identity", "standardize"],
        "transforms": ["identity", "pca", "lda"],
        "classifiers": ["knn", "naive_bayes", "kernel_ridge"],
        "max_evaluations": 12,
        "cv": 2,
        "random_state": 0,
    }
    return ECAClassifier(**quick | arguments)


def encoder():
    return make_column_transformer((OneHotEncoder(), ["colour"]), (StandardScaler(), ["a", "d"]))


# For each: the search's arguments, its rows, and what its recipe must be given.
CASES = {
    "array": ({}, X, {}),
    "frame": ({"max_evaluations": 40}, TABLE, {}),
    "paper": (
        {
            "preset": "paper",
            "cv": StratifiedKFold(2),
            "switches": Switches(early_discarding=False),
            "strategy": StrategySettings(survivors=3, offspring=4, first_population=4),
            "transforms": "ica",
            "classifiers": "elm",
        },
        TABLE,
        {},
    ),
    "fixed values": (
        {"classifiers": [("svm_rbf", {"C": 0.37}), ("svm_rbf", {"C": Real(2, 3)})]},
        X,
        {},
    ),
    "first step": ({"first_step": encoder()}, TABLE, {"first_step": encoder()}),
    "scikit-learn": (
        {
            "preprocessors": (MinMaxScaler, {"feature_range": Categorical([(0, 2), (-1, 3)])}),
            "transforms": make_pipeline(StandardScaler(), PCA()),
            "classifiers": (RidgeClassifier(class_weight={"setosa": 2}), {"alpha": Real(0.1, 9)}),
        },
        X,
        {
            "steps": {
                "MinMaxScaler": (MinMaxScaler, {"feature_range": Categorical([(0, 2), (-1, 3)])}),
                "Pipeline": make_pipeline(StandardScaler(), PCA()),
                "RidgeClassifier": RidgeClassifier(class_weight={"setosa": 2}),
            }
        },
    ),
}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.eca"


@pytest.fixture(scope="module", params=CASES)
def case(request, tmp_path_factory):
    arguments, rows, needs = CASES[request.param]
    model, path = search(**arguments).fit(rows, LABELS), tmp_path_factory.mktemp("case") / "m.eca"
    model.save(path)
    return model, path, rows, needs


@pytest.mark.filterwarnings("error", "ignore:These columns give the label away")
def test_a_model_comes_back_whole(case):
    model, path, rows, _ = case
    loaded = load(path)
    np.testing.assert_array_equal(loaded.predict_proba(rows), model.predict_proba(rows))
    assert list(loaded.best_pipeline_.predict(rows)) == list(model.best_pipeline_.predict(rows))
    pd.testing.assert_frame_equal(loaded.history_, model.history_)
    assert vars(loaded).keys() == vars(model).keys()
    assert loaded.record_.run == model.record_.run
    assert (repr(loaded), loaded.summary()) == (repr(model), model.summary())


def test_the_recipe_in_a_file_gives_the_same_model(case):
    model, path, rows, needs = case
    again = RecipeClassifier(read_about(path)["recipe"], **needs).fit(rows, LABELS)
    np.testing.assert_allclose(again.predict_proba(rows), model.predict_proba(rows), atol=1e-9)
    assert list(again.predict(rows)) == list(model.predict(rows))


def test_a_recipe_finds_its_features_by_name_in_other_rows():
    recipe = search(max_features=2).fit(TABLE, LABELS).recipe_
    other = TABLE.iloc[1::2]
    plain = RecipeClassifier(recipe).fit(other, LABELS[1::2])
    turned = RecipeClassifier(recipe).fit(other.iloc[:, ::-1], LABELS[1::2])
    np.testing.assert_allclose(turned.predict_proba(TABLE), plain.predict_proba(TABLE), atol=1e-6)
    with pytest.raises(ValueError, match="needs features that X does not give"):
        RecipeClassifier(recipe).fit(X, LABELS)


def test_a_recipe_says_what_it_cannot_hold():
    recipe = search(first_step=Doubler(), classifiers=GaussianNB).fit(X, y).recipe_
    with pytest.raises(ValueError, match=r"needs first_step=Doubler\(\)"):
        RecipeClassifier(recipe).fit(X, y)
    with pytest.raises(ValueError, match=r"pass steps=\{'GaussianNB'"):
        RecipeClassifier(recipe, first_step=Doubler()).fit(X, y)


@pytest.mark.parametrize("argument", ["first_step", "transforms"])
def test_a_model_with_a_class_of_the_users_opens_only_with_trust(argument, path):
    model = search(**{argument: Doubler()}, max_evaluations=2).fit(X, y)
    model.save(path)
    with pytest.raises(ValueError, match=r"trusted=\[.*Doubler"):
        load(path)
    np.testing.assert_array_equal(load(path, [Doubler]).predict_proba(X), model.predict_proba(X))


def test_a_loaded_model_can_search_again(path):
    model = search(max_evaluations=4).fit(X, y)
    model.save(path)
    assert load(path).fit(X, y).best_config_ == model.best_config_


# umap takes half a minute to compile. It keeps the same kind of extension as `lle`.
STEPS = [p for p in list_plugins() if p.kind != "reader"]
BUNDLED = [p for p in STEPS if p.distribution == "eca-automl" and p.name != "umap"]


@pytest.fixture(scope="module")
def fitted():
    plugins = [info.cls(**shorter(info.cls)) for info in BUNDLED if not info.reason]
    return [plugin.fit(X, X[:, 0] + y if is_regressor(plugin) else y) for plugin in plugins]


def shorter(cls):
    return dict.fromkeys({"n_estimators", "n_epochs"} & cls().get_params().keys(), 3)


def output_of(plugin, rows):
    method = next(m for m in ("predict_proba", "predict", "transform") if hasattr(plugin, m))
    return getattr(plugin, method)(rows)


def is_made_of_rows(array):
    """Whether it has some of the training rows, or the whole table can be recovered from it."""
    if array.shape[1:] == X.shape[1:] and np.isin(array, X).all():
        return True
    if array.ndim != 2 or len(array) != len(X) or not X.shape[1] <= array.shape[1] < len(X) / 2:
        return False
    design = np.column_stack([array, np.ones(len(X))])
    return np.allclose(design @ np.linalg.lstsq(design, X)[0], X, atol=1e-4)


def test_a_bundled_plugin_is_said_to_hold_rows_exactly_if_it_does(fitted):
    """A plugin that fails this must keep its training rows in a field called `rows_` or `rows`."""
    for plugin in fitted:
        serializer = Serializer()
        serializer.serialize(plugin)
        holds = any(map(is_made_of_rows, serializer.arrays.values()))
        # Shapelets are pieces of rows, which no search for whole ones finds.
        holds |= type(plugin) is get_plugin("preprocessor", "shapelets")
        assert holds_training_rows(plugin) == holds, plugin


def test_every_class_that_a_bundled_plugin_stores_is_guarded(fitted):
    serializer = Serializer()
    serializer.serialize(fitted)
    assert set(serializer.definitions) <= set(stored_classes().values())
    assert [p for p in fitted if not vars(p).keys() <= fields_of(type(p))] == []


def test_every_bundled_plugin_works_in_a_new_process_without_the_extras(fitted, path):
    write_values(path, {"plugins_": fitted, "rows_": X + 0.05})
    script = (
        "import json, sys\n"
        "from importlib.machinery import PathFinder\n"
        "find = PathFinder.find_spec\n"
        "PathFinder.find_spec = lambda name, *a: None if name == 'torch' else find(name, *a)\n"
        "from eca_core.storage import read_state\n"
        "state = read_state(sys.argv[1], 'values')\n"
        "names = 'predict_proba', 'predict', 'transform'\n"
        "plugins = state['plugins_']\n"
        "methods = [next(getattr(p, n) for n in names if hasattr(p, n)) for p in plugins]\n"
        "print(json.dumps([method(state['rows_']).tolist() for method in methods]))\n"
    )
    printed = subprocess.check_output([sys.executable, "-c", script, path])
    for plugin, output in zip(fitted, json.loads(printed), strict=True):
        expected = output_of(plugin, X + 0.05)
        np.testing.assert_allclose(output, expected, atol=1e-9, err_msg=repr(plugin))


def test_an_installed_plugin_needs_no_trust_and_is_named_once_it_is_gone(install, path):  # noqa: F811
    folder = install("eca-stranger")
    model = search(transforms="first", max_evaluations=2).fit(X, y)
    model.save(path)
    np.testing.assert_array_equal(load(path).predict_proba(X), model.predict_proba(X))
    sys.path.remove(str(folder))
    with pytest.raises(ValueError, match=r"plugin 'first' of eca-stranger 1\.2 is missing"):
        load(path)


def test_a_plugin_declares_its_outside_classes_and_the_file_names_their_packages(install, path):  # noqa: F811
    plugins = """
    from packaging.specifiers import Specifier

    def keep(self, X, y):
        self.outside_ = Specifier(">1")

    First._fit = keep
    """
    install("eca-stranger", plugins=plugins, requires={"click": "click>=8"})
    model = search(transforms="first", max_evaluations=2).fit(X, y)
    model.save(path)
    with pytest.raises(ValueError, match=r"trusted=\['packaging.specifiers.Specifier'\]"):
        load(path)
    cls = type(model.best_pipeline_["transform"])
    cls.stores = ("packaging.specifiers.Specifier",)
    assert load(path).best_pipeline_["transform"].outside_.contains("2")
    versions = read_about(path)["versions"]
    assert versions["eca-stranger"] == "1.2"
    assert (versions["click"], versions["packaging"]) == (version("click"), version("packaging"))
