"""The user's `sample_weight`, and the rows that it leaves out."""

from typing import Any

import numpy as np
import pandas as pd

from eca_core.interfaces.weighted import check_weights
from eca_core.numerics import Floats
from eca_core.review.samples import KeptRows
from eca_core.tables import Table, aligned

NO_WEIGHT = "its sample_weight is 0"


def given_weights(params: dict[str, Any]) -> Any:
    """The `sample_weight` among the keywords of `fit`, which takes no other."""
    if others := [name for name in params if name != "sample_weight"]:
        raise TypeError(f"fit takes groups and sample_weight, but not {', '.join(others)}.")
    return params.get("sample_weight")


def weights_for(table: Table, sample_weight: Any) -> Floats | None:
    """The checked weights, in the order of the table's rows."""
    (weights,) = aligned(table, sample_weight=sample_weight)
    return None if weights is None else check_weights(weights, len(table))


def counted_rows(table: Table, y: Any, weights: Floats | None) -> KeptRows:
    """The rows of a weight above 0. The others need no label and no group."""
    if weights is None:
        return KeptRows(table)
    counted = KeptRows(table, tuple(np.flatnonzero(weights == 0).tolist()), NO_WEIGHT)
    if counted.totals and len(pd.unique(np.asarray(counted.take(y)[0], object).ravel())) == 1:
        raise ValueError("The rows whose sample_weight is above 0 have only one class or amount.")
    return counted
