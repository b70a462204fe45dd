"""Evolution goes on, and narrows, where the folds can tell candidates apart."""

from collections import Counter
from types import SimpleNamespace

import numpy as np
import pytest

from eca_core import EvolutionStrategy, Real, StrategySettings
from eca_core.search.budget.plateau import MOST_ON_FEW_ROWS, Plateau
from eca_core.search.presets import AUTO
from eca_core.search.trials import CrossValidation, Trial
from eca_core.targets import Amounts


def fruitless_candidates(rows, lead):
    """How many offspring end a search whose best leads the others by so many times the noise."""
    target = Amounts(np.arange(float(rows)))
    options = SimpleNamespace(preset=AUTO, panel_sizes=(), panel_size=lambda _: 0)
    plateau = Plateau(SimpleNamespace(target=target, has_few_rows=rows <= 150), options)

    def note(origin, fitness):
        plateau.note(Trial(0, None, origin, 0, CrossValidation(fitness=fitness), 0.0, 0.0))

    for fitness in (0, 0, lead * target.noise / rows**0.5):
        note("starter", fitness)
    count = 0
    while not plateau.reached:
        note("offspring", 0)
        count += 1
    return count


def test_the_patience_grows_with_the_square_of_what_the_folds_resolve():
    assert fruitless_candidates(200, 0.5) == AUTO.patience
    assert fruitless_candidates(200, 4) == pytest.approx(16 * AUTO.patience, abs=1)
    assert fruitless_candidates(100, 40) == MOST_ON_FEW_ROWS


@pytest.mark.parametrize(("noise", "least", "most"), [(0.01, 0.97, 1), (100, 0.4, 0.6)])
def test_parents_are_drawn_alike_unless_the_noise_tells_them_apart(noise, least, most):
    settings = StrategySettings(first_population=2, parents=1, offspring=300)
    strategy = EvolutionStrategy({"x": Real(0, 1), "parent": Real(0, 1)}, settings, 0)
    strategy.noise = noise
    for fitness in (0.0, 1.0):
        strategy.tell(strategy.ask({"parent": fitness}), fitness, expressed=["x"])
    parents = Counter(strategy.ask()["parent"] for _ in range(300))
    assert least <= parents[1.0] / 300 <= most
