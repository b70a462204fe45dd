"""Keeps an explanation quick: how many predictions it may make, and which groups it tells apart."""

from collections.abc import Sequence

import numpy as np
from sklearn.pipeline import Pipeline

from eca_core.analysis.explanation.shapley import Game, shapley_values
from eca_core.interfaces import Shape
from eca_core.model.features import evenly
from eca_core.model.join import unfolded
from eca_core.model.pretreatment import Pretreat
from eca_core.numerics import Floats, Indices

SECONDS, MOST_PREDICTIONS = 3.0, 100_000
# Rough seconds to predict one row: for a member, for each cell that a step takes, and for each of
# those cells and each training row.
MEMBER_SECONDS, CELL_SECONDS, PAIR_SECONDS = 1e-5, 4e-9, 3e-11
# To mix one column of a signal with its reference.
MIXING_SECONDS = 2e-8
# The usual number is enough for all the bands of a signal.
FEWEST_PLAYERS, USUAL_PLAYERS, MOST_PLAYERS = 20, 48, 256
# Screening tests so many pools, and then in each round cuts the most promising into parts.
FIRST_POOLS, ROUNDS, POOLS_CUT, PARTS = 128, 6, 4, 8
PILOT_ROWS = 4, 24


def affordable_predictions(members: Sequence[Pipeline], game: Game, trained_on: int) -> float:
    """From the size of the model rather than a clock, so that an explanation can be repeated."""
    seconds, pretreatments = len(members) * (MEMBER_SECONDS + len(game.mean) * CELL_SECONDS / 4), {}
    if game.signal is not None:
        seconds += len(game.signal.columns) * MIXING_SECONDS
    for _, step in (pair for member in members for pair in unfolded(member)):
        if isinstance(step, Pretreat):
            # Members share their pretreatments, and those cost as much to apply as to fit.
            cost = step.plugin.cost(Shape(1000, step.edges_[-1], 2))
            pretreatments[repr(step.plugin)] = cost.seconds / 1000
        else:
            cells = getattr(step, "n_features_in_", 0)
            seconds += cells * (CELL_SECONDS + trained_on * PAIR_SECONDS)
    return min(SECONDS / (seconds + sum(pretreatments.values())), MOST_PREDICTIONS)


def affordable_players(predictions: float) -> int:
    """For so many predictions of each row. Beyond the usual number, more orders come first."""
    usual = np.clip(predictions // 2, FEWEST_PLAYERS, USUAL_PLAYERS)
    return int(max(usual, min(predictions // 8, MOST_PLAYERS)))


def leading_groups(
    game: Game,
    rows: Floats,
    groups: Indices,
    association: Floats,
    most: int,
    predictions: float,
    rng: np.random.Generator,
) -> Indices:
    """At most so many groups that move the output most, found by testing pools of them.

    The groups most associated with the target are tested alone, and the others in ever larger
    pools. A pool that moves the output is cut up, so a feature is found even if it shows no
    association by itself.
    """
    count = int(groups.max()) + 1
    size = int(np.clip(predictions // (8 * FIRST_POOLS), *PILOT_ROWS))
    pilot = rows[evenly(np.arange(len(rows)), size)]

    def tested(pools: list[Indices]) -> list[tuple[float, Indices]]:
        players = np.full(count, len(pools))
        for player, pool in enumerate(pools):
            players[pool] = player
        effects = np.abs(shapley_values(game, pilot, players[groups], 1, rng)).mean(axis=(0, 2))
        # The effect of many small, independent terms grows as the root of their number.
        return [(effects[at] / len(pool) ** 0.5, pool) for at, pool in enumerate(pools)]

    strongest = np.zeros(count)
    np.maximum.at(strongest, groups, association)
    alone = count if count <= 2 * max(most, FIRST_POOLS) else most
    edges = np.append(np.arange(1, alone), np.geomspace(alone, count, FIRST_POOLS // 2).round())
    edges = np.unique(edges[edges < count]).astype(np.intp)
    found = tested(np.split(np.argsort(-strongest, kind="stable"), edges))
    for _ in range(ROUNDS):
        found.sort(key=lambda pair: -pair[0])
        promising = [
            at for at, (effect, pool) in enumerate(found[:most]) if effect and len(pool) > 1
        ]
        if not promising:
            break
        pools = [found.pop(at)[1] for at in reversed(promising[:POOLS_CUT])]
        found += tested([p for pool in pools for p in np.array_split(pool, min(PARTS, len(pool)))])
    found.sort(key=lambda pair: -pair[0])
    return np.array([pool[0] for _, pool in found if len(pool) == 1][:most])
