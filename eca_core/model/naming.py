"""The names of the columns that the core's own steps give."""

from collections import Counter
from collections.abc import Sequence
from itertools import count
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin

from eca_core.numerics import Indices
from eca_core.tables import Encoding


class Step(TransformerMixin, BaseEstimator):
    """A step between matrices. It gives one even where scikit-learn is set to give DataFrames."""

    def __init_subclass__(cls) -> None:
        super().__init_subclass__(auto_wrap_output_keys=None)


def names_at(positions: Sequence[int] | Indices, names: Any) -> np.ndarray:
    """Those of the input's `names`, which are "x0" and so on if there are none."""
    return np.array([f"x{at}" if names is None else names[at] for at in positions], dtype=object)


def encoded_names(encoding: Encoding, names: np.ndarray) -> np.ndarray:
    """Such as "age", "age_missing", "colour_red" and "postcode_effect"."""
    effects, encoded = len(encoding.source) - encoding.effects.shape[1], []
    for at, (name, value) in enumerate(zip(names[encoding.source], encoding.value, strict=True)):
        if at >= effects:
            encoded.append(f"{name}_effect")
        elif not encoding.indicator[at]:
            encoded.append(str(name))
        elif np.isnan(value):
            encoded.append(f"{name}_missing")
        else:
            categories = dict(enumerate(getattr(name, "categories", ())))
            encoded.append(f"{name}_{categories.get(value, int(value))}")
    return distinct(encoded)


def distinct(*parts: Any) -> np.ndarray:
    """All the names in order. One that has come before gets a number, as in "binning0_2"."""
    names = [name for part in parts for name in part]
    taken, seen = set(names), Counter[str]()
    for at, name in enumerate(names):
        seen[name] += 1
        if seen[name] > 1:
            names[at] = next(own for n in count(seen[name]) if (own := f"{name}_{n}") not in taken)
            taken.add(names[at])
    return np.array(names, dtype=object)
