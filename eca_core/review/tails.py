"""Tells gross errors from the end of a long tail."""

import numpy as np

from eca_core.numerics import Floats, Indices

# The shape of a tail is estimated twice: from a few values below a gap, and from up to a third.
FEWEST_BELOW, MOST_BELOW = 5, 20
# Ties would make a tail seem to end abruptly.
LIGHTEST_TAIL = 0.05
# More rows than this share are a kind of sample, and no accident.
MOST_ERRORS = 0.05


def isolated(sizes: Floats, factor: float, chance: float, share: float = MOST_ERRORS) -> Indices:
    """The positions of the largest sizes, up to a `share`, beyond a gap that no tail explains.

    They must be `factor` times the next size. Even the Pareto tail that fits the sizes below must
    give so wide a gap with less than this `chance`; lighter tails give it more seldom still.

    References
    ----------
    Hill (1975). A simple general approach to inference about the tail of a distribution. The Annals
    of Statistics 3(5).
    """
    order = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes > 0)]
    below, logs = min(MOST_BELOW, len(order) // 3), np.log(sizes[order])
    if below < FEWEST_BELOW:
        return order[:0]
    most = max(2, int(share * len(order)))
    gaps = -np.diff(logs[: most + below + 1])
    # Under a Pareto tail, each gap times its rank is exponential, and all have the same mean.
    spacings = gaps * np.arange(1, len(gaps) + 1)
    for count in np.flatnonzero(gaps[:most] >= np.log(factor))[::-1] + 1:
        # Most tails end sooner than a Pareto tail, which only their last few values show.
        spans = np.array([FEWEST_BELOW, below])
        sums = np.maximum(np.cumsum(spacings[count:])[spans - 1], spans * LIGHTEST_TAIL)
        if ((1 + spacings[count - 1] / sums) ** -spans).min() < chance / 2 or chance >= 1:
            return order[:count]
    return order[:0]
