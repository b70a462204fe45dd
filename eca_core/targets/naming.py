"""The target and its scores, as people read them."""

from typing import Any

import pandas as pd

from eca_core.targets.scorers import shown


def target_name(y: Any) -> str | None:
    """The header of a Series or of a table's one column. A bare number is no name."""
    name = y.columns[0] if isinstance(y, pd.DataFrame) and y.shape[1] else getattr(y, "name", None)
    return name if isinstance(name, str) and name else None


def score_text(scoring: str, score: float) -> str:
    """Three decimals, or three digits for an error in small units. An error is positive."""
    _, value = shown(scoring, score)
    return f"{value:.3g}" if 0 < abs(value) < 0.1 else f"{value:z.3f}"
