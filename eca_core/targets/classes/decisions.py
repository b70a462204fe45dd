"""Which class is the positive one, and where the threshold on its probability lies."""

import math
import warnings
from numbers import Real
from typing import Any, NamedTuple, Self

import numpy as np

from eca_core.arguments import suggest
from eca_core.numerics import Floats, Indices
from eca_core.tables import name_some


def positive_of(classes: np.ndarray, wanted: Any) -> Any:
    """The positive one of two classes, or None: only 1 against 0 or -1 speaks for itself."""
    labels = classes.tolist()
    if wanted is None:
        return labels[1] if labels in ([0, 1], [-1, 1]) else None
    if len(labels) != 2:
        raise ValueError(
            f"positive_label needs two classes, but y has {len(labels)}. Drop it, or merge the "
            "other classes into one."
        )
    if wanted not in labels:
        hint = suggest(str(wanted), [label for label in labels if isinstance(label, str)])
        raise ValueError(
            f"positive_label={wanted!r} is not one of the classes, {name_some(labels)}. {hint}"
        )
    return labels[labels.index(wanted)]


class OperatingPoint(NamedTuple):
    """The `rate`, "sensitivity" or "specificity", and the least `level` that it should have."""

    rate: str
    level: float

    @classmethod
    def of(cls, sensitivity: Any, specificity: Any, classes: int) -> Self | None:
        """Check the user's arguments."""
        rates = {"sensitivity": sensitivity, "specificity": specificity}
        wanted = [cls(rate, level) for rate, level in rates.items() if level is not None]
        if len(wanted) > 1:
            raise ValueError("Give sensitivity or specificity, not both: each decides the other.")
        for rate, level in wanted:
            if not isinstance(level, Real) or not 0 < float(level) < 1:
                raise ValueError(f"{rate} must lie between 0 and 1, such as 0.95, not {level!r}.")
            if classes != 2:
                raise ValueError(f"{rate} needs two classes, but y has {classes}. Drop it.")
        return wanted[0] if wanted else None

    def threshold(self, probabilities: Floats, is_positive: np.ndarray, units: Indices) -> float:
        """The threshold on held-out probabilities of the positive class that gives this rate.

        A new row is as likely to take any rank among these, so n rows can allow
        ``(1 - level) * (n + 1)`` of them on the wrong side, counting the new one. From
        there, the threshold moves halfway to the next row of the other class, which costs no row.
        Predictions of the same one of the `units`, which are rows or groups, count as one together.
        """
        sensitive = self.rate == "sensitivity"
        own = np.flatnonzero(is_positive == sensitive)
        own = own[np.argsort(probabilities[own])][:: 1 if sensitive else -1]
        _, codes, sizes = np.unique(units[own], return_inverse=True, return_counts=True)
        allowed = (1 - self.level) * (len(sizes) + 1) + 1e-9
        if allowed < 1:
            warnings.warn(
                f"{len(sizes)} rows or groups of that class are too few to promise a {self.rate} "
                f"of {self.level:g}. The threshold just gets all of them right.",
                stacklevel=2,
            )
        wrong = np.count_nonzero(np.cumsum(1 / sizes[codes]) <= allowed) if allowed >= 1 else 1
        edge = float(probabilities[own[wrong - 1]])
        others = probabilities[is_positive != sensitive]
        if sensitive:
            return (edge + float(max(others[others < edge], default=edge))) / 2
        middle = (edge + float(min(others[others > edge], default=edge))) / 2
        return math.nextafter(middle, math.inf)
