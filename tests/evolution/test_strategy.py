import math
import pickle
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from eca_core import Boolean, Categorical, EvolutionStrategy, Integer, Real, StrategySettings

SMALL = StrategySettings(survivors=5, offspring=25, first_population=25)
PATTERN = np.arange(12) % 3 == 0
MIXED = {
    "rate": Real(1e-4, 1, log=True),
    "shift": Real(-5, 5),
    "count": Integer(0, 30),
    "color": Categorical(["red", "green", "blue", "black"]),
    "mask": Boolean(12),
}


def closeness(point):
    """Zero at the optimum, and negative everywhere else."""
    return -(
        (math.log10(point["rate"]) + 2) ** 2
        + (point["shift"] - 1.5) ** 2
        + abs(point["count"] - 7)
        + (point["color"] != "blue")
        + np.count_nonzero(point["mask"] != PATTERN)
    )


def run(strategy, objective, evaluations):
    individuals = []
    for _ in range(evaluations):
        individuals.append(strategy.ask())
        strategy.tell(individuals[-1], objective(individuals[-1]))
    return individuals


def test_a_mixed_optimum_is_reached_where_random_search_fails_with_ten_times_the_evaluations():
    blind = EvolutionStrategy(MIXED, StrategySettings(first_population=10**6), random_state=0)
    run(blind, closeness, 15_000)
    assert blind.best.fitness < -1

    for seed in range(3):
        strategy = EvolutionStrategy(MIXED, SMALL, random_state=seed)
        run(strategy, closeness, 1_500)
        assert strategy.best.fitness > -0.01


@st.composite
def variables(draw):
    low, width = draw(st.integers(1, 1000)), draw(st.integers(0, 1000))
    scale, flag = 10.0 ** draw(st.integers(-9, 9)), draw(st.booleans())
    options = [
        Real(low * scale, (low + width) * scale, log=flag),
        Real(-low * scale, width * scale),
        Integer(low, low + width, log=flag),
        Integer(-low, width),
        Categorical([None, "a", 2.5, (1, 2)][: 1 + width % 4]),
        Boolean(),
        Boolean(low, keep_density=flag),
    ]
    return draw(st.sampled_from(options))


@given(st.lists(variables(), min_size=1, max_size=6), st.integers(1, 4), st.integers(0, 99))
def test_the_operators_keep_every_variable_valid(declared, parents, seed):
    space, rng = {f"v{i}": v for i, v in enumerate(declared)}, np.random.default_rng(seed)
    settings = StrategySettings(survivors=3, offspring=5, first_population=5, parents=parents)
    strategy = EvolutionStrategy(space, settings, seed)
    for individual in run(strategy, lambda _: rng.choice([rng.normal(), 0.0, np.nan]), 60):
        assert all(individual[name] in variable for name, variable in space.items())


@pytest.mark.parametrize(("lifespan", "lasts"), [(2, False), (None, True)])
def test_a_champion_stops_being_a_parent_when_its_lifespan_ends(lifespan, lasts):
    settings = StrategySettings(
        survivors=1, parents=1, offspring=20, first_population=1, lifespan=lifespan
    )
    strategy = EvolutionStrategy({"mask": Boolean(400)}, settings, random_state=0)
    strategy.tell(strategy.ask({"mask": np.ones(400, bool)}), 100)
    later = run(strategy, lambda individual: -individual["mask"].mean(), 400)
    assert (np.mean([i["mask"].mean() for i in later[-100:]]) > 0.7) == lasts


def test_the_run_converges_after_three_flat_generations_but_not_before_the_fifth():
    def generations(fitness_of_generation):
        strategy = EvolutionStrategy({"x": Real(0, 1)}, SMALL, random_state=0)
        while not strategy.converged:
            run(strategy, lambda individual: fitness_of_generation(individual.generation), 1)
        return strategy.generation + 1

    assert generations(lambda _: 0.5) == 5
    assert generations(lambda _: np.nan) == 5
    assert generations(lambda generation: 0.01 * min(generation, 6)) == 7 + 3


def test_a_niche_keeps_a_weaker_kind_alive():
    def share_of_weak(per_niche):
        settings = StrategySettings(
            survivors=4, parents=1, first_population=40, per_niche=per_niche
        )
        strategy = EvolutionStrategy({"strong": Boolean()}, settings, random_state=0)
        for individual in [strategy.ask() for _ in range(40)]:
            strategy.tell(individual, 1 + individual["strong"], niche=individual["strong"])
        return np.mean([not strategy.ask()["strong"] for _ in range(200)])

    assert share_of_weak(2) > share_of_weak(None) + 0.05


def test_results_may_be_told_in_any_order():
    def second_generation(order):
        strategy = EvolutionStrategy(MIXED, SMALL, random_state=0)
        for individual in [strategy.ask() for _ in range(25)][::order]:
            strategy.tell(individual, closeness(individual))
        return [strategy.ask()["shift"] for _ in range(25)]

    assert second_generation(1) == second_generation(-1)


def test_a_pickled_strategy_goes_on_where_it_was():
    strategy = EvolutionStrategy(MIXED, SMALL, random_state=0)
    run(strategy, closeness, 60)
    copy = pickle.loads(pickle.dumps(strategy))
    original, copied = ([i.fitness for i in run(s, closeness, 60)] for s in (strategy, copy))
    assert original == copied


def test_a_long_mask_is_one_array_and_keeps_its_density():
    strategy = EvolutionStrategy({"mask": Boolean(20_000, 0.002, keep_density=True)}, SMALL, 0)
    tracemalloc.start()
    individuals = run(strategy, lambda _: 0.0, 100)
    objects = sum(line.count for line in tracemalloc.take_snapshot().statistics("filename"))
    tracemalloc.stop()
    assert objects < 20_000
    assert 15 < np.mean([i["mask"].sum() for i in individuals[-25:]]) < 100


def test_misuse_is_refused():
    strategy = EvolutionStrategy(MIXED, random_state=0)
    (told,) = run(strategy, closeness, 1)
    with pytest.raises(ValueError, match="told already"):
        strategy.tell(told, 0)
    with pytest.raises(ValueError, match="count=99"):
        strategy.ask({"count": 99})
    with pytest.raises(TypeError, match="declare it"):
        EvolutionStrategy({"x": (0, 1)})
    with pytest.raises(ValueError, match="offspring"):
        StrategySettings(offspring=0)
