"""The rule that weighs the finalists by how well they did out of fold."""

import numpy as np
from scipy.special import softmax

from eca_core.numerics import Floats
from eca_core.search.ensemble.resamples import Resamples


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
