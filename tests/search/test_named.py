"""A plugin that the user names is really searched, and contenders are searched alike."""

import numpy as np
import pytest
from sklearn import decomposition, neighbors
from sklearn.datasets import make_regression

from eca_core import (
    ECAClassifier,
    ECARegressor,
    Integer,
    Preprocessor,
    Real,
    Switches,
    argument,
    get_plugin,
)
from eca_core.registry import Contender
from tests.search.problems import blobs, quick, without_times

X, y = blobs(rows=120, features=10, class_sep=1.5)
LEARNERS = {"classifiers": ["shrinkage_lda", "kernel_ridge"], "preprocessors": "standardize"}
NEIGHBORS = {"n_neighbors": Integer(1, 80, log=True)}


class CopyOfPCA(get_plugin("transform", "pca")):
    n_components: int = argument(1, least=1)


class NoisyPCA(CopyOfPCA):
    """It is PCA only at the low end of its range."""

    noise: float = argument(30.0, Real(0.01, 30, log=True))

    def _transform(self, X):
        return super()._transform(X) + self.noise * np.sin(1e4 * X[:, :1] * self._phases)

    @property
    def _phases(self):
        return 1 + np.arange(self.n_components_)


class Noisy(Preprocessor):
    noise: float = argument(30.0, Real(0.01, 30, log=True))

    def _fit(self, X):
        pass

    def _transform(self, X):
        return X + self.noise * np.sin(1e4 * X)


def searched(wrap=lambda item: item, switches=None, **slot):
    ((name, item),) = slot.items()
    portfolios = LEARNERS | {"transforms": "identity", name: wrap(item)}
    return quick(**portfolios, switches=switches).fit(X, y)


@pytest.mark.parametrize("wrap", [lambda item: item, Contender], ids=["alone", "contender"])
@pytest.mark.parametrize(
    ("slot", "good", "bad"),
    [
        ("transforms", "pca", NoisyPCA),
        ("preprocessors", "identity", Noisy),
        ("classifiers", "knn", (neighbors.KNeighborsClassifier(80), NEIGHBORS)),
    ],
)
def test_bad_defaults_cost_nothing_at_thirty_candidates(wrap, slot, good, bad):
    # Which subset of the features a short search happens on would outweigh the defaults.
    switches = Switches(feature_selection=False)
    best = searched(wrap, switches, **{slot: good}).best_score_
    assert searched(wrap, switches, **{slot: bad}).best_score_ >= best - 0.03


def test_a_default_that_was_beaten_is_not_tried_again():
    history = searched(classifiers=(neighbors.KNeighborsClassifier(80), NEIGHBORS)).history_
    assert [own["classifier__n_neighbors"] for own in history["params"][10:]].count(80) <= 1


@pytest.mark.parametrize("named", ["pca", decomposition.PCA(), ["linear", CopyOfPCA]])
def test_the_dimension_of_a_named_transform_is_searched(named):
    history = quick(**LEARNERS, transforms=named, max_evaluations=12).fit(X, y).history_
    assert history.groupby("transform")["n_components"].nunique().max() >= 4


def test_a_named_regressor_is_searched():
    table, amounts = make_regression(80, 3, random_state=0)
    bad = neighbors.KNeighborsRegressor(50), {"n_neighbors": Integer(1, 50, log=True)}
    model = ECARegressor(regressors=bad, max_evaluations=10, cv=3, random_state=0)
    assert model.fit(table, amounts).best_config_["regressor_params"]["n_neighbors"] < 10


def surroundings(history, slot):
    own = (slot, "rescale") if slot == "transform" else (slot,)
    params = [{k: v for k, v in row.items() if not k.startswith(own)} for row in history["params"]]
    sizes = ["n_features", "ranking", *["n_components"] * (slot != "transform")]
    others = [name for name in ("preprocessor", "transform", "classifier") if name != slot]
    return params, history[["pretreatments", *sizes, *others]].astype(str).to_dict("records")


@pytest.mark.parametrize(
    ("slot", "contenders"),
    [
        ("transform", ["identity", "lda", NoisyPCA]),
        ("preprocessor", ["standardize", Noisy]),
        ("classifier", ["kernel_ridge", neighbors.NearestCentroid()]),
    ],
)
def test_contenders_meet_the_same_choices_in_the_other_slots(slot, contenders):
    # Without a path, whose best value is a result, all that the history lists was chosen.
    search = quick(classifiers=["naive_bayes", neighbors.NearestCentroid], max_evaluations=20)
    histories = [
        search.set_params(**{f"{slot}s": Contender(item)}).fit(X, y).history_ for item in contenders
    ]
    for history in histories:
        assert len(history) == 20
        assert history[slot].nunique() == 1
        assert surroundings(history, slot) == surroundings(histories[0], slot)


def test_a_copy_of_a_bundled_contender_gets_the_very_same_search():
    own, copy = (
        ECAClassifier(transforms=Contender(item), max_evaluations=8, cv=3, random_state=0).fit(X, y)
        for item in ("pca", CopyOfPCA)
    )
    assert without_times(own.history_)["fitness"].equals(copy.history_["fitness"])
    np.testing.assert_allclose(own.predict_proba(X), copy.predict_proba(X))


def test_a_contender_is_one_plugin():
    with pytest.raises(ValueError, match="A contender is one transform, but 'linear' stands for"):
        quick(transforms=Contender("linear")).fit(X, y)
