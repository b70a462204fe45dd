"""The rules that weigh the finalists by how well they did out of fold."""

import numpy as np
from scipy.special import softmax

from eca_core.numerics import Floats
from eca_core.search.ensemble.resamples import Resamples

# The share of the ensemble that is set aside for the favourite, while nothing speaks against it.
PRIOR_SHARE = 0.6
# A smaller share is not worth its refit.
LEAST_SHARE = 0.01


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


def favouring(resamples: Resamples, weights: Floats, favourite: int) -> Floats:
    """The weights, with a share moved to a pipeline that is known to do well on such rows.

    The share falls like a normal density with the favourite's lag behind the weighted finalists,
    in units of the uncertainty. So the more rows there are, the smaller is the lag that ends it.
    """
    weights, fitness = weights / weights.sum(axis=1, keepdims=True), resamples.fitness
    lags = (np.vecdot(weights, fitness) - fitness[:, favourite]) / resamples.uncertainty
    shares = PRIOR_SHARE * np.exp(-(np.maximum(lags, 0) ** 2) / 2)
    weights *= 1 - shares[:, None]
    weights[:, favourite] += shares * (shares >= LEAST_SHARE)
    return weights
