"""Shapley values of groups of columns, against a reference row."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import comb

from eca_core.analysis.explanation.signal import Signal
from eca_core.numerics import Floats, Indices

# Each call of the model gets at most so many cells and rows.
BATCH_CELLS, BATCH_ROWS = 2**20, 2048
# So many coalitions are held at once.
CHUNK = 2**14
MOST_ENUMERATED, MOST_PAIRS = 12, 256


class Game(NamedTuple):
    """A model's `output`, from a matrix to another with as many rows, and the training `mean`.

    A coalition is worth the output for a row that has its players' columns from the row being
    explained, and all others from that row's reference. A `signal` mixes its columns itself.
    """

    output: Callable[[Floats], Floats]
    mean: Floats
    signal: Signal | None

    @property
    def has_baseline(self) -> bool:
        return self.signal is not None and len(self.signal.baseline) > 0

    def references(self, rows: Floats) -> Floats:
        if self.signal is None:
            return np.broadcast_to(self.mean, rows.shape)
        return self.signal.references(rows)

    def worths(self, rows: Floats, players: Indices, coalitions: np.ndarray) -> Floats:
        """For `coalitions` of shape (rows, coalitions, players), and each column's player."""
        flat, each = coalitions.reshape(-1, coalitions.shape[2]), coalitions.shape[1]
        step, parts = int(np.clip(BATCH_CELLS // len(players), 1, BATCH_ROWS)), []
        references = self.references(rows)
        for start in range(0, len(flat), step):
            members = flat[start : start + step].take(players, axis=1)
            own = np.arange(start, start + len(members)) // each
            if self.signal is None:
                mixed = np.where(members, rows[own], references[own])
            else:
                some = slice(own[0], own[-1] + 1)
                mixed = self.signal.mixed(rows[some], references[some], own - own[0], members)
            parts.append(self.output(mixed))
        return np.vstack(parts).reshape(len(rows), each, -1)


def affordable_pairs(players: int, predictions: float) -> int | None:
    """The pairs of orders that so many predictions allow; None if they allow every coalition."""
    if players <= MOST_ENUMERATED and 2**players <= max(predictions, 2 * players + 2):
        return None
    return int(np.clip(predictions // (2 * players + 2), 1, MOST_PAIRS))


def shapley_values(
    game: Game, rows: Floats, players: Indices, pairs: int | None, rng: np.random.Generator
) -> Floats:
    """Each player's mean gain on joining the others, in the shape (rows, players, outputs).

    The mean is over all orders if `pairs` is None. Otherwise it is over so many random orders and
    their reverses, which is exact for a model whose players interact at most two at a time. Either
    way, a row's values add up to its output less its reference's.
    """
    count = int(players.max()) + 1
    step = max(1, CHUNK // (2**count if pairs is None else 2 * pairs * (count + 1)))
    chunks = (rows[start : start + step] for start in range(0, len(rows), step))
    if pairs is None:
        return np.vstack([_enumerated(game, chunk, players, count) for chunk in chunks])
    return np.vstack([_sampled(game, chunk, players, (pairs, count), rng) for chunk in chunks])


def _enumerated(game: Game, rows: Floats, players: Indices, count: int) -> Floats:
    coalitions = (np.arange(2**count)[:, None] >> np.arange(count) & 1).astype(bool)
    worths = game.worths(rows, players, np.tile(coalitions, (len(rows), 1, 1)))
    others = coalitions.sum(axis=1, keepdims=True) - coalitions
    weights = np.where(coalitions, 1, -1) / (count * comb(count - 1, others))
    return weights.T @ (worths - worths[:, :1])


def _sampled(
    game: Game, rows: Floats, players: Indices, shape: tuple[int, int], rng: np.random.Generator
) -> Floats:
    # Each row has its own orders, so that their errors cancel in a mean over the rows.
    count, turns = shape[1], rng.random((len(rows), *shape)).argsort(axis=2)
    turns = np.hstack([turns, count - 1 - turns])
    coalitions = turns[:, :, None, :] < np.arange(count + 1)[:, None]
    worths = game.worths(rows, players, coalitions.reshape(len(rows), -1, count))
    gains = np.diff(worths.reshape(*coalitions.shape[:3], -1), axis=2)
    return np.take_along_axis(gains, turns[..., None], axis=2).mean(axis=1)
