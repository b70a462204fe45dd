"""Bootstrap samples of the out-of-fold predictions, on each of which an ensemble can be chosen."""

from collections.abc import Sequence

import numpy as np

from eca_core.numerics import Floats, Indices
from eca_core.pipeline import Problem
from eca_core.search.trials import CrossValidation
from eca_core.targets import Target

# There are as many resamples as fit in this many blended predictions, within these bounds.
CELLS, FEWEST, MOST = 300_000, 40, 200
# The least uncertainty of a user's score, as a share of its range among the finalists.
LEAST_UNCERTAINTY = 1e-3


class Resamples:
    """The finalists' fitness on all rows, and then on each bootstrap sample.

    Rows are drawn, or groups if there are any. A scorer is too slow to call for every finalist on
    every sample, so with one, whole folds are drawn and their scores are averaged. Where folds
    share rows, each row counts towards the first that has it.

    Parameters
    ----------
    target : Target
        What judges the finalists: the problem's, or its `for_blending`.

    Attributes
    ----------
    predictions : ndarray of shape (finalists, predictions, outputs)
    counts : ndarray of shape (samples, predictions)
        How often each prediction was drawn. The first sample holds each once, and every other
        leaves some out.
    fitness : ndarray of shape (samples, finalists)
    uncertainty : float
        The difference in fitness between two finalists that chance often gives.

    References
    ----------
    Paraschakis, Castellani, Borboudakis and Tsamardinos (2024). Confidence interval estimation of
    predictive performance in the context of AutoML. AutoML Conference.
    """

    def __init__(
        self, problem: Problem, finalists: Sequence[CrossValidation], target: Target
    ) -> None:
        self.rows = rows = problem.validated
        self.predictions = np.array([finalist.predictions for finalist in finalists])
        self.fold_scores = np.array([finalist.scores for finalist in finalists])
        sizes = [len(validation) for _, validation in problem.folds]
        folds = np.repeat(np.arange(len(sizes)), sizes)
        _, first, places = np.unique(rows, return_index=True, return_inverse=True)
        if (
            target.scorer
            and not target.needs_model
            and len(first) < len(rows)
            and any(folds[first])
        ):
            folds = folds[first][places]
            self.fold_scores = _pseudo_values(problem, self.predictions, folds)
        units = folds if target.scorer else rows if target.groups is None else target.groups[rows]
        distinct, units = np.unique(units, return_inverse=True)
        wanted = FEWEST if problem.target.scorer else CELLS // self.predictions[0].size
        self.draws = _draws(len(distinct), min(max(wanted, FEWEST), MOST), problem.seed)
        self.counts, self._seed, self.target = self.draws[:, units], problem.seed, target
        self.fitness, self._exponents = target.resampled(
            self.predictions, rows, self.counts, problem.refined
        )
        if target.scorer:
            self.fitness = self.draws @ self.fold_scores.T / len(distinct)
            self.uncertainty = _spread_of_differences(self.fold_scores)
        else:
            self.uncertainty = target.noise / len(np.unique(rows)) ** 0.5

    def leaders(self) -> list[int]:
        """The fittest in each sample. Chance breaks ties, as the order knows the rows left out."""
        ties = np.isclose(self.fitness[1:], self.fitness[1:].max(axis=1, keepdims=True), atol=0)
        lots = 1 + np.random.default_rng(self._seed).random(ties.shape)
        return [0, *np.argmax(ties * lots, axis=1).tolist()]

    def blends(self, weights: Floats) -> Floats:
        """The predictions of each sample's ensemble, with members calibrated on that sample."""
        members, shares = [], []
        for exponent in np.unique(self._exponents):
            own = weights * (self._exponents == exponent)
            used = own.any(axis=0)
            members.append(self.target.calibrated(self.predictions[used], exponent))
            shares.append(own[:, used])
        return self.target.means(np.concatenate(members), np.hstack(shares))


def _pseudo_values(problem: Problem, predictions: Floats, blocks: Indices) -> Floats:
    """What each block of rows says of each model's score, by the jackknife."""
    rows, names = problem.validated, np.unique(blocks)
    without = [
        problem.target.scores(predictions[:, rest], rows[rest], problem.table)
        for rest in blocks != names[:, None]
    ]
    whole = problem.target.scores(predictions, rows, problem.table)
    return (whole + (len(names) - 1) * np.nan_to_num(whole - np.array(without))).T


def _draws(units: int, samples: int, seed: int) -> Floats:
    drawn = np.random.default_rng([seed, 2]).integers(units, size=(samples, units))
    counts = np.array([np.bincount(sample, minlength=units) for sample in drawn], np.float32)
    return np.vstack([np.ones(units, np.float32), counts[(counts == 0).any(axis=1)]])


def _spread_of_differences(fold_scores: Floats) -> float:
    """The usual standard error of a finalist's difference from the mean of all, over the folds."""
    differences = fold_scores - fold_scores.mean(axis=0)
    error = np.median(differences.std(axis=1)) * (2 / fold_scores.shape[1]) ** 0.5
    return float(max(error, LEAST_UNCERTAINTY * np.ptp(fold_scores.mean(axis=1)))) or 1.0
