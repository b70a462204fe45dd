"""The choice of the ensemble among the finalists, on all rows and on each bootstrap sample."""

from collections.abc import Container, Mapping, Sequence
from typing import Self

import numpy as np

from eca_core.numerics import Floats
from eca_core.pipeline import Problem
from eca_core.search.ensemble.correction import Correction, Score, correct_bias
from eca_core.search.ensemble.resamples import Resamples
from eca_core.search.ensemble.rules import (
    exponential_weights,
    favouring,
    joint_share,
    joint_weights,
    spread_over,
)
from eca_core.search.settings import Options
from eca_core.search.trials import EVOLVED, FAVOURITE, CrossValidation, Trial, Trials
from eca_core.targets import Blend

# A member with less than this share of the heaviest one's weight is not worth its refit.
LEAST_WEIGHT = 0.02
MOSTLY = 0.5
# On few rows, evolution fits the folds, so its candidates keep only this share of their prior.
FEW_ROWS_TRUST = 0.2


class Weighing:
    """Weighs the `finalists`, which come best first, within the user's limits.

    Attributes
    ----------
    members : dict of Trial to float
        The ensemble's weights, heaviest first.
    blend, correction
        The ensemble's calibration and its honest score, once `conclude` has been called.
    """

    blend: Blend
    correction: Correction

    def __init__(
        self,
        problem: Problem,
        finalists: Sequence[Trial],
        trials: Trials,
        options: Options,
        evaluations: Mapping[Trial, CrossValidation] | None = None,
    ) -> None:
        self.problem, self.finalists, self._trials, self._options = (
            problem,
            finalists,
            trials,
            options,
        )
        self._evaluations = evaluations or {trial: trial.evaluation for trial in finalists}
        target = problem.target.for_blending() if options.ensemble_size > 1 else problem.target
        self._resamples = Resamples(problem, [self._evaluations[f] for f in finalists], target)
        self._weights = self._weigh()

    @property
    def members(self) -> dict[Trial, float]:
        weights = self._weights[0]
        heaviest = np.argsort(-weights, kind="stable")[: np.count_nonzero(weights)]
        return {self.finalists[index]: float(weights[index]) for index in heaviest}

    @property
    def joint_share(self) -> float:
        return joint_share(self._resamples)

    @property
    def caveat(self) -> str | None:
        """Why the corrected score is likely to be too good all the same, if it is."""
        members = self.members.items()
        if not self.problem.holistic:
            return (
                "The steps before the learner saw the validation rows, so this score is worthless."
            )
        if sum(w for t, w in members if t.evolved and t.configuration.subset.mask) > MOSTLY:
            return "The features were evolved on all folds, so this score may still be too good."
        if sum(w for t, w in members if t.evolved) > MOSTLY and self.problem.has_few_rows:
            return "The pipelines were evolved on few rows, so this score may still be too good."
        return None

    def on(self, problem: Problem, evaluations: Mapping[Trial, CrossValidation]) -> Self:
        """The selection among the finalists that have these evaluations on other folds."""
        finalists = [trial for trial in self.finalists if trial in evaluations]
        return type(self)(problem, finalists, self._trials, self._options, evaluations)

    def conclude(self, fitted: Container[Trial]) -> None:
        """Drop the members that could not be `fitted`, then correct the score and calibrate."""
        members = self.members
        self._weights[:, [f in members and f not in fitted for f in self.finalists]] = 0
        self._weights[~self._weights.any(axis=1), 0] = 1
        self._weights /= self._weights.sum(axis=1, keepdims=True)
        self.correction = correct_bias(self.problem, self._resamples, self._weights)
        self.blend, members = Blend(), self.members
        if self._options.calibrated:
            exponents = [self._evaluations[trial].exponent for trial in members]
            _, rows, predictions = self.correction
            blend = Blend(list(members.values()), exponents)
            self.blend = self.problem.target.fit_blend(blend, predictions, rows)

    def corrected(self, score: Score) -> Correction:
        """The `correction`, by another score of the same predictions."""
        return correct_bias(self.problem, self._resamples, self._weights, score)

    def _weigh(self) -> Floats:
        options, leaders = self._options, self._resamples.leaders()
        if options.ensemble_size == 1:
            return np.eye(len(self.finalists))[leaders]
        resamples, size = self._resamples, options.ensemble_size
        beside = {i: _compatible(self.finalists, i, options.max_features) for i in set(leaders)}
        allowed = np.array([beside[leader] for leader in leaders])
        weights = _heaviest(exponential_weights(resamples, allowed * self._priors()), size)
        if share := self.joint_share:
            weights = (1 - share) * weights + share * joint_weights(resamples, allowed)
        origins = [trial.origin for trial in self.finalists]
        if FAVOURITE in origins:
            rivals = exponential_weights(resamples, allowed & ~np.isin(origins, EVOLVED))
            weights = favouring(resamples, weights, origins.index(FAVOURITE), rivals)
        return _heaviest(weights, size)

    def _priors(self) -> Floats:
        """The best of many may only be lucky, so the evolved weigh no more than the starters."""
        evolved = sum(trial.evolved for trial in self._trials.all)
        starters = max(len(self._trials.all) - evolved, 1)
        prior = min(1, starters / max(evolved, 1))
        prior *= FEW_ROWS_TRUST if self.problem.has_few_rows else 1
        priors = np.array([prior if trial.evolved else 1.0 for trial in self.finalists])
        if self.problem.structure.kind in ("ordered", "image"):
            # Here the representation decides how a pipeline errs, more than the learner does.
            return priors
        return spread_over([trial.configuration.learner.name for trial in self.finalists], priors)


def _heaviest(weights: Floats, size: int) -> Floats:
    """At most so many weights in each row, without trifles, summing to 1."""
    weights = np.where(weights < LEAST_WEIGHT * weights.max(axis=1, keepdims=True), 0, weights)
    np.put_along_axis(weights, np.argsort(-weights, axis=1, kind="stable")[:, size:], 0, axis=1)
    return weights / weights.sum(axis=1, keepdims=True)


def _compatible(finalists: Sequence[Trial], leader: int, limit: int | None) -> np.ndarray:
    """Which finalists, taken in order after the leader, use at most `limit` features in all."""
    if limit is None:
        return np.ones(len(finalists), bool)
    kept = np.zeros(len(finalists), bool)
    masked: set[int] = set()
    # The best features by one ranking are nested, so only the largest subset of each counts.
    ranked: dict[str | None, int] = {}
    for index in (leader, *range(len(finalists))):
        subset = finalists[index].configuration.subset
        with_masked, with_ranked = masked, ranked
        if (columns := subset.columns()) is not None:
            with_masked = masked | set(columns.tolist())
        else:
            with_ranked = ranked | {subset.ranking: max(subset.size, ranked.get(subset.ranking, 0))}
        if len(with_masked) + sum(with_ranked.values()) <= limit:
            kept[index], masked, ranked = True, with_masked, with_ranked
    return kept
