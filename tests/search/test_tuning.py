"""The tuner of a named plugin learns from its results."""

import math

import numpy as np

from eca_core import Boolean, Categorical, Integer, Real
from eca_core.search.space.tuning import Tuner


def tuned(space, objective, seed, tries=30):
    tuner, results = Tuner(space, seed), []
    for _ in range(tries):
        point = tuner.suggest()
        assert all(point[name] in variable for name, variable in space.items())
        results.append(objective(point))
        tuner.tell(point, results[-1])
    return tuner.best, results


def test_it_comes_nearer_to_a_peak_than_as_many_random_points():
    space = dict.fromkeys("abc", Real(0, 1))

    def nearness(point):
        return -math.dist(point.values(), (0.7, 0.35, 0.2))

    ours = [max(tuned(space, nearness, seed)[1]) for seed in range(8)]
    drawn = np.random.default_rng(0).random((1000, 30, 3))
    by_chance = np.linalg.norm(drawn - [0.7, 0.35, 0.2], axis=2).min(axis=1).mean()
    assert -np.mean(ours) < 0.6 * by_chance


def test_it_learns_where_a_plugin_fails():
    space = {"size": Integer(1, 100), "other": Real(0, 1)}

    def objective(point):
        return math.nan if point["size"] > 30 else point["other"]

    late = [tuned(space, objective, seed)[1][10:] for seed in range(5)]
    assert np.isnan(late).mean() < 0.35


def test_it_takes_every_type_of_variable():
    space = {"kind": Categorical([None, "a", (1, 2)]), "flag": Boolean(), "mask": Boolean(4)}
    best, _ = tuned(space, lambda point: (point["kind"] == "a") + point["flag"], 0)
    assert (best["kind"], best["flag"]) == ("a", True)
