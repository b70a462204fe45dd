"""Reads what ``store_predictions.py`` wrote, and replays a search on it in milliseconds."""

import pickle
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pipelines import representation_of

from eca_core.registry.grammar import parse_item
from eca_core.search.ensemble.rules import spread_over
from eca_core.search.space.start import group_of
from eca_core.targets import Amounts, Classes, Target

# Gains are measured on about this many test predictions, which bounds the time.
CELLS, FEWEST_ROWS = 1200, 80


@dataclass
class Stored:
    """One split of one table. The arrays have a row for each of `starters`."""

    name: str
    group: str
    target: Target
    folds: list
    truth: np.ndarray
    starters: list
    fitness: np.ndarray
    validation: np.ndarray
    test: np.ndarray
    seconds: np.ndarray
    params: list

    def __post_init__(self):
        self.rows = np.concatenate([validation for _, validation in self.folds])
        self.uncertainty = self.target.noise / len(self.rows) ** 0.5
        self.odds = np.exp(np.maximum((self.fitness - self.fitness.max()) / self.uncertainty, -60))
        self.learners = np.array([parse_item(starter.learner)[0] for starter in self.starters])
        self.index = {starter: number for number, starter in enumerate(self.starters)}
        # The first pipeline on each representation paid for it, and the others shared it.
        first, self._additions = {}, {}
        self.payer = np.array(
            [first.setdefault(representation_of(s), n) for s, n in self.index.items()]
        )

    def cost(self, number, earlier):
        """The seconds of one pipeline, after the `earlier` ones have been evaluated."""
        payer, own = self.payer[number], self.seconds[number]
        return own if payer == number or payer in self.payer[earlier] else own + self.seconds[payer]

    def within(self, starters, budget):
        """The pipelines that a search reaches. As there, none may take a fifth of the budget."""
        reached, spent = [], 0.0
        for number in (self.index[s] for s in dict.fromkeys(starters) if s in self.index):
            cost = self.cost(number, reached)
            if not reached or (cost < budget / 5 and spent + cost < budget):
                reached.append(number)
                spent += cost
        return reached

    def weights(self, numbers=slice(None)):
        """What exponential weighting gives each pipeline, if only these have run."""
        priors = np.zeros(len(self.starters))
        learners = self.learners[numbers]
        priors[numbers] = spread_over(learners, np.ones(len(learners)))
        return priors * self.odds / (priors @ self.odds)

    def ensemble_scores(self, numbers):
        return self.scores(self.target.means(self.test, self.weights(numbers)[None])[0])

    def additions(self, numbers):
        """What each pipeline would add to these, and its seconds.

        The gain in the smooth test loss is noisy. The gain in a soft maximum of the fitness is not,
        and keeps a pipeline that only one table needs.
        """
        key = frozenset(numbers)
        if key not in self._additions:
            every = range(len(self.starters))
            # The first ensemble is that of these pipelines alone.
            mixes = np.array([self.weights([*key]), *(self.weights([*key | {n}]) for n in every)])
            rows = slice(max(FEWEST_ROWS, CELLS // self.target.outputs))
            losses = self.scores(self.target.means(self.test[:, rows], mixes), rows)[1]
            fitter = 100 * self.uncertainty * np.log1p(self.odds / self.odds[[*key]].sum())
            seconds = np.array([self.cost(number, numbers) for number in every])
            self._additions[key] = (losses[0] - losses[1:] + fitter) / 2, seconds
        return self._additions[key]

    def scores(self, predictions, rows=slice(None)):
        """Error and Brier score in percent or, twice, 100 times the logarithm of the RMSE."""
        labels = self.truth[rows]
        if isinstance(self.target, Amounts):
            squares = np.mean((predictions[..., 0] - labels) ** 2, axis=-1)
            return (50 * np.log(squares / labels.var()),) * 2
        truth = labels[:, None] == self.target.classes
        error = np.mean(self.target.classes[predictions.argmax(axis=-1)] != labels, axis=-1)
        return 100 * error, 50 * np.sum((predictions - truth) ** 2, axis=-1).mean(axis=-1)


def read_store(folder):
    return [_read(path) for path in sorted(Path(folder).glob("*.pickle")) if path.stat().st_size]


def _read(path):
    record = pickle.loads(path.read_bytes())
    y, groups = record["train"]
    target = (Amounts if y.dtype.kind == "f" else Classes)(y, groups)
    results = record["results"].values()
    return Stored(
        path.stem.rpartition("-")[0],
        group_of(target.task, record["structure"], *record["shape"]),
        target,
        record["folds"],
        record["test"],
        list(record["results"]),
        *(
            np.array([r[key] for r in results])
            for key in ("fitness", "validation", "test", "seconds")
        ),
        [r["params"] for r in results],
    )
