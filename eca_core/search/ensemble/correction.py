"""What an ensemble is worth on rows that had no part in choosing it."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from eca_core.numerics import Floats, Indices
from eca_core.pipeline import Problem
from eca_core.search.ensemble.resamples import Resamples

CONFIDENCE = 0.95

# Stands in for `Target.score`.
Score = Callable[[Floats, Indices, Any], float]


class Correction(NamedTuple):
    """The ensembles of the bootstrap samples, judged on the rows that each sample left out.

    Attributes
    ----------
    scores : ndarray
        One for each sample, or NaN where the score is undefined.
    rows, predictions : ndarray
        Each row that was left out, with the mean prediction of the ensembles that did not see it.
    """

    scores: Floats
    rows: Indices
    predictions: Floats

    @property
    def score(self) -> float | None:
        return None if np.isnan(self.scores).all() else float(np.nanmean(self.scores))

    def interval(self, problem: Problem) -> tuple[float, float] | None:
        if (score := self.score) is None:
            return None
        tail = (1 - CONFIDENCE) / 2
        bounds = np.nanquantile(self.scores, [tail, 1 - tail]).tolist()
        return problem.target.widened(score, bounds, self.rows, CONFIDENCE, problem.table)


def correct_bias(
    problem: Problem, resamples: Resamples, weights: Floats, score: Score | None = None
) -> Correction:
    """Score each sample's ensemble, whose `weights` were chosen on it, on the rows it left out.

    References
    ----------
    Tsamardinos, Greasidou and Borboudakis (2018). Bootstrapping the out-of-sample predictions for
    efficient and accurate cross-validation. Machine Learning 107.
    """
    target, rows, left_out = problem.target, problem.validated, resamples.counts[1:] == 0
    blends = resamples.blends(weights)
    if not left_out.any():
        return Correction(np.full(1, np.nan), rows, blends[0])
    times = left_out.sum(axis=0)
    bagged = np.einsum("sr,sro->ro", left_out, blends[1:]) / np.maximum(times, 1)[:, None]
    judged = times > 0
    if target.needs_model:
        # Such a scorer cannot judge a blend, so the members' own scores stand for it.
        unseen = resamples.draws[1:] == 0
        scores = np.sum(weights[1:] @ resamples.fold_scores * unseen, axis=1) / unseen.sum(axis=1)
    else:
        scores = np.array(
            [
                _score(problem, np.where(out[:, None], blend, bagged), out, judged, score)
                for blend, out in zip(blends[1:], left_out, strict=True)
            ]
        )
    return Correction(scores, rows[judged], bagged[judged])


def _score(
    problem: Problem,
    predictions: Floats,
    left_out: np.ndarray,
    judged: np.ndarray,
    score: Score | None,
) -> float:
    """A pooled score needs every class. One that was not left out is taken from other samples."""
    target, rows = problem.target, problem.validated
    if target.pooled and not target.is_fair_sample(rows[left_out]):
        strata = target.strata[rows]
        left_out = left_out | (judged & ~np.isin(strata, strata[left_out]))
    return (score or target.score)(predictions[left_out], rows[left_out], problem.table)
