"""Warns where a batch, such as a plate or a site, is confounded with the target."""

import re
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import chdtrc
from scipy.stats import chi2_contingency, kruskal

from eca_core.numerics import Indices
from eca_core.tables.cells.values import are_times, as_number, as_seconds
from eca_core.tables.messages import name_some, warn_of_data

_STEP = (
    "study|collection|recruitment|sequencing|seq|library|extraction|processing|preparation|prep"
    "|scan|measurement|acquisition|injection|run|assay|ms"
)
_UNIT = (
    "plate|run|site|center|centre|hospital|lab|laboratory|instrument|spectrometer|scanner"
    "|operator|technician|lot|chip|slide|lane|flow.?cell|cohort|session|date"
)
_BATCH_NAME = re.compile(
    rf"(.*batch|(({_STEP})[\W_]*)?({_UNIT})|({_STEP})[\W_]*(day|order))"
    r"([\W_]*(id|no|nr|number|name|code))?\W*",
    re.IGNORECASE,
)

_FALSE_ALARM_RATE = 0.01
# The share of the target's variation that a batch must explain to matter.
_SMALLEST_EFFECT = 0.1
# A numeric target with more distinct values than this is an amount.
_MOST_CLASSES = 10
_FEWEST_ROWS_OF_A_BATCH = 3
# Groups without a telling name pass for batches only if they are too large for one subject's rows.
_FEWEST_ROWS_OF_A_GROUP = 10


def is_batch_name(name: object) -> bool:
    """Whether a column of this name says where, when or on what a sample was measured."""
    return isinstance(name, str) and bool(_BATCH_NAME.fullmatch(name))


def warn_of_batch_columns(columns: pd.DataFrame, y: Any, groups: Any = None) -> None:
    """Warn of those of the `columns`, which are all batches, that predict the target."""
    rate = _FALSE_ALARM_RATE / max(columns.shape[1], 1)
    if found := [name for name, cells in columns.items() if _predicts(cells, y, groups, rate)]:
        warn_of_data(
            f"These batches predict the target: {name_some(found)}. A model may learn how they "
            "differ instead, and its score would not show that. To score it on batches that it "
            "has not seen, make one the groups (--group). To adjust for one, keep it in every "
            "model (--always-use)."
        )


def warn_of_groups_that_are_batches(groups: Any, codes: Indices, y: np.ndarray) -> None:
    """Warn if the groups predict the target, unless they are subjects, which are bound to."""
    mixed = pd.Series(y).groupby(codes).nunique() > 1
    are_large = len(codes) >= _FEWEST_ROWS_OF_A_GROUP * len(mixed)
    are_batches = is_batch_name(getattr(groups, "name", None)) or (are_large and mixed.mean() > 0.5)
    if are_batches and _predicts(pd.Series(codes, dtype="category"), y, None, _FALSE_ALARM_RATE):
        warn_of_data(
            "The groups predict the target. No fold splits a group but, if they are batches, their "
            "effects cannot be fully told from the target's. Test the model on a new batch."
        )


def _predicts(batch: pd.Series, y: Any, groups: Any, rate: float) -> bool:
    """By Pearson's chi-squared test or, for amounts, by the test of Kruskal and Wallis."""
    rows = pd.DataFrame({"batch": _as_codes(batch), "y": np.asarray(y)}).infer_objects()
    if groups is not None:  # Replicates are no further evidence.
        rows = rows.assign(group=np.asarray(groups)).drop_duplicates()
    rows = rows[(rows["batch"] >= 0) & rows["y"].notna()]
    batches, values = rows["batch"].nunique(), rows["y"].nunique()
    if min(batches, values) < 2 or len(rows) < _FEWEST_ROWS_OF_A_BATCH * batches:
        return False
    if rows["y"].dtype.kind in "iuf" and values > _MOST_CLASSES:
        statistic = kruskal(*(part for _, part in rows.groupby("batch")["y"])).statistic
        freedom, largest = batches - 1, len(rows) - 1
    else:
        counts = pd.crosstab(rows["batch"], pd.factorize(rows["y"])[0])
        statistic, _, freedom, _ = chi2_contingency(counts)
        largest = len(rows) * (min(counts.shape) - 1)
    # Less its mean under chance, this share is the square of Cramér's V, or eta squared.
    return chdtrc(freedom, statistic) < rate and statistic - freedom >= _SMALLEST_EFFECT * largest


def _as_codes(batch: pd.Series) -> Indices:
    """A code for each batch, and -1 for none. Dates and the order of runs are cut into quarters."""
    if batch.dtype != "category" and _FEWEST_ROWS_OF_A_BATCH * batch.nunique() > len(batch):
        order = batch.map(
            as_seconds if are_times(batch.dropna()) else as_number, na_action="ignore"
        )
        batch = (4 * order.astype(float).rank(pct=True)).apply(np.ceil)
    return pd.factorize(batch)[0]
