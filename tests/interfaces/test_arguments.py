"""A plugin states each argument once, and the plain scikit-learn way mixes with that."""

import pickle
import re
from dataclasses import dataclass
from inspect import signature

import cloudpickle
import numpy as np
import pytest
from sklearn.base import clone

from eca_core import (
    Categorical,
    FeatureTransform,
    Integer,
    Reader,
    Real,
    Regressor,
    argument,
    get_plugin,
    read_table,
)
from eca_core.registry import list_plugins

X, y = np.arange(12.0).reshape(6, 2), np.arange(6.0)


class Mean(Regressor):
    def _fit(self, X, y):
        self.mean_ = y.mean()

    def _predict(self, X):
        return np.full(len(X), self.mean_)


class Stated(Mean):
    count: int = argument(3, Integer(1, 5), least=1)
    share: float = argument(1, Real(0.1, 0.9), above=0, most=1)
    random_state: int | None = argument(None)
    rule: str = argument("a", Categorical(["a", "b"]))
    tried: str | float = argument("all", Categorical(["all", 0.5]), least=0, below=1)
    limit: "int | None" = argument(None, least=0)


def test_the_constructor_and_the_space_follow_from_the_fields():
    assert " ".join(signature(Stated).parameters) == "count share rule tried limit random_state"
    assert list(Stated.space) == ["count", "share", "rule", "tried"]
    assert Stated.space["share"] == Real(0.1, 0.9)
    assert repr(clone(Stated(4, rule="b"))) == "Stated(count=4, rule='b')"
    for args, kwargs in ((), {"cuont": 1}), ((1,), {"count": 1}), (range(7), {}):
        with pytest.raises(TypeError):
            Stated(*args, **kwargs)


@pytest.mark.parametrize(
    "name, allowed, refused, wanted",
    [
        ("count", [1, 99, np.int64(2)], [0, 2.0, True, None, "2"], "a whole number of at least 1"),
        ("share", [1, 1e-9], [0, 1.1, np.nan, [0.5]], "a finite number above 0 and at most 1"),
        ("rule", ["b"], ["c", 1, None], "one of a, b"),
        ("tried", ["all", 0], ["few", 1], "'all' or a finite number of at least 0 and below 1"),
        ("limit", [None, 0], [-1, 0.5, np.inf], "a whole number of at least 0"),
    ],
)
def test_a_fit_checks_the_limits_and_not_the_searched_range(name, allowed, refused, wanted):
    for value in allowed:
        Stated(**{name: value}).fit(X, y)
    for value in refused:
        plugin = Stated(**{name: value})
        with pytest.raises(ValueError, match=f"Stated's {name} must be {wanted}, not"):
            plugin.fit(X, y)


def test_each_value_of_a_path_is_checked():
    ridge = get_plugin("regressor", "ridge")()
    with pytest.raises(ValueError, match="alpha must be a finite number above 0, not -1"):
        ridge.predict_path(X, y, X, [1, -1])
    with pytest.raises(ValueError, match="alpha must be"):
        ridge.cross_validate_path(X, y, [([0, 1, 2], [3])], [1, 0])


def test_a_subclass_adds_arguments_and_states_others_anew():
    class Child(Stated):
        extra: int = argument(0, Integer(0, 1))
        count: int = argument(0, least=0)

    names = " ".join(signature(Child).parameters)
    assert names == "count share rule tried limit extra random_state"
    assert list(Child.space) == ["share", "rule", "tried", "extra"]
    assert Child().fit(X, y).count == 0
    assert Stated().count == 3 and "count" in Stated.space
    # A worker gets a class of a notebook by value.
    copy = pickle.loads(cloudpickle.dumps(Child(extra=1)))
    assert clone(copy).get_params() == Child(extra=1).get_params()


def test_a_plain_class_may_derive_from_a_stated_one():
    class Plain(Stated):
        space = {"rule": Categorical(["a", "mine"])}

        def __init__(self, rule="mine", count=2):
            super().__init__(count, rule=rule)

    assert Plain().fit(X, y).get_params() == {"count": 2, "rule": "mine"}
    with pytest.raises(ValueError, match="Plain's count"):
        Plain(count=0).fit(X, y)


def test_a_stated_class_may_derive_from_a_plain_one():
    class Plain(Mean):
        space = {"depth": Integer(1, 3)}

        def __init__(self, *, depth=2, **ignored):
            self.depth = depth

    class Child(Plain):
        width: int = argument(4, Integer(1, 9))

    assert Child().get_params() == {"depth": 2, "width": 4}
    assert list(Child.space) == ["depth", "width"]


def test_other_annotations_are_no_arguments():
    class Annotated(FeatureTransform):
        family: str = "linear"
        axes_: np.ndarray

    @dataclass
    class Record(Mean):
        depth: int = 3

    assert list(signature(Annotated).parameters) == ["n_components"]
    assert Record(5).get_params() == {"depth": 5}


def test_a_reader_is_checked_before_it_reads(tmp_path):
    class Smoothing(Reader):
        suffixes = (".scan",)
        window: int = argument(1, least=1)

        def read(self, path):
            raise AssertionError

    (path := tmp_path / "a.scan").write_text("1")
    with pytest.raises(ValueError, match="window must be a whole number"):
        read_table(path, reader=Smoothing(0))


def test_the_bundled_docstrings_give_the_true_defaults():
    for info in list_plugins():
        if info.distribution == "eca-automl" and info.kind != "reader":
            defaults = info.cls().get_params()
            described = re.findall(r"^ *(\w+) : .*default=(.+)$", info.cls.__doc__, re.M)
            assert {k: eval(v) for k, v in described}.items() <= defaults.items(), info.name
