"""The rules that weigh the finalists by how well they did out of fold."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from scipy.special import softmax

from eca_core.numerics import Floats
from eca_core.search.ensemble.resamples import Resamples

# The share of the ensemble that is set aside for the favourite, while nothing speaks against it.
PRIOR_SHARE = 0.6
# A smaller share is not worth its refit.
LEAST_SHARE = 0.01
# On this many independent rows, half of the ensemble is fitted jointly; in so many greedy steps.
EVEN_ROWS, STEPS = 1000, 12


def spread_over(learners: Sequence[str], priors: Floats) -> Floats:
    """Pipelines with one learner err alike, so together they get the root of their priors' sum."""
    kinds = np.unique(learners, return_inverse=True)[1]
    return priors / np.sqrt(np.maximum(np.bincount(kinds, priors), 1))[kinds]


def exponential_weights(resamples: Resamples, priors: Floats) -> Floats:
    """Each prior times the exponential of the fitness, counted in units of its uncertainty.

    Finalists that the folds cannot tell apart are averaged, so with few rows the weights stay near
    the priors. With many rows they settle on the best.

    References
    ----------
    Leung and Barron (2006). Information theory and mixing least-squares regressions. IEEE
    Transactions on Information Theory 52(8).
    """
    with np.errstate(divide="ignore"):
        return softmax(resamples.fitness / resamples.uncertainty + np.log(priors), axis=1)


def joint_weights(resamples: Resamples, allowed: np.ndarray) -> Floats:
    """Each step adds the `allowed` finalist that lowers the squared error of the mean most.

    So a weaker finalist gets weight if it errs differently. One may be added several times.

    References
    ----------
    Caruana, Niculescu-Mizil, Crew and Ksikes (2004). Ensemble selection from libraries of models.
    ICML.
    """
    residuals = resamples.target.residuals(resamples.predictions, resamples.rows)
    counts, samples = resamples.counts, np.arange(len(resamples.counts))

    @cache
    def products_with(member: int) -> Floats:
        return counts @ np.einsum("fro,ro->rf", residuals, residuals[member])

    # Of the summed residuals' square, this is the part that depends on the next member.
    increase = np.where(allowed, counts @ np.einsum("fro,fro->rf", residuals, residuals), np.inf)
    weights = np.zeros(increase.shape)
    for _ in range(STEPS):
        chosen = increase.argmin(axis=1)
        weights[samples, chosen] += 1 / STEPS
        increase += [2 * products_with(member)[sample] for sample, member in enumerate(chosen)]
    return weights


def joint_share(resamples: Resamples) -> float:
    """How far `joint_weights` are trusted. On few rows they fit the noise of the folds."""
    rows = resamples.target.independent(resamples.rows)
    return 0.0 if resamples.target.scorer else rows / (rows + EVEN_ROWS)


def favouring(resamples: Resamples, weights: Floats, favourite: int, rivals: Floats) -> Floats:
    """The weights, with a share moved to a pipeline that is known to do well on such rows.

    The share falls like a normal density with the favourite's lag behind the mean of its `rivals`,
    in units of the uncertainty. So the more rows there are, the smaller is the lag that ends it.
    Evolved candidates are no fair rivals, as they were bred on these folds.
    """
    weights, fitness = weights / weights.sum(axis=1, keepdims=True), resamples.fitness
    lags = (np.vecdot(rivals, fitness) - fitness[:, favourite]) / resamples.uncertainty
    shares = PRIOR_SHARE * np.exp(-(np.maximum(lags, 0) ** 2) / 2)
    weights *= 1 - shares[:, None]
    weights[:, favourite] += shares * (shares >= LEAST_SHARE)
    return weights
