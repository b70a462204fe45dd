"""Compares each variant of a study with the full search."""

from typing import Any

import numpy as np
import pandas as pd

from eca_core.analysis.statistics import (
    ALPHA,
    FEWEST_REPEATS,
    corrected_paired_test,
    holm,
    limiting_p_value,
    welch_test,
)
from eca_core.analysis.study.variants import REFERENCE

MEASURES = ("cv_score", "test_score", "seconds")

CLEAR, UNCLEAR, TOO_FEW = "clearly different", "not clearly different", "too few repeats"


def compare(runs: pd.DataFrame) -> pd.DataFrame:
    """See `Study.table`."""
    reference = runs[runs["variant"] == REFERENCE].set_index("repeat")
    rows = {}
    for name, own in runs.groupby("variant", sort=False):
        others = reference.iloc[:0] if name == REFERENCE else reference
        rows[name] = {"repeats": len(own)}
        for measure in MEASURES:
            rows[name] |= _figures(measure, own.set_index("repeat"), others)
    table = pd.DataFrame.from_dict(rows, orient="index").rename_axis("variant")
    for measure in MEASURES:
        table[f"{measure}_corrected_p"] = holm(table[f"{measure}_corrected_p"])
    return table


def verdicts(runs: pd.DataFrame, table: pd.DataFrame) -> pd.Series:
    """See `Study.verdicts`."""
    by_variant = {name: own.set_index("repeat") for name, own in runs.groupby("variant")}
    names = table.index.drop(REFERENCE) if REFERENCE in by_variant else table.index[:0]
    pairs = [_paired("test_score", by_variant[name], by_variant[REFERENCE]) for name in names]
    is_short = np.array([len(own) < FEWEST_REPEATS for own, _, _ in pairs], bool)
    more_would_tell = holm([limiting_p_value(*pair) for pair in pairs]) < ALPHA
    is_clear = table.loc[names, "test_score_corrected_p"] < ALPHA
    words = np.select([is_clear, is_short | more_would_tell], [CLEAR, TOO_FEW], UNCLEAR)
    return pd.Series(words, names, name="verdict")


def _figures(measure: str, own: pd.DataFrame, reference: pd.DataFrame) -> dict[str, Any]:
    first, second, test_to_train = _paired(measure, own, reference)
    return {
        measure: own[measure].mean(),
        f"{measure}_sd": own[measure].std(),
        f"{measure}_difference": (first - second).mean(),
        f"{measure}_welch_p": welch_test(own[measure], reference[measure]),
        f"{measure}_corrected_p": corrected_paired_test(first, second, test_to_train),
    }


def _paired(
    measure: str, own: pd.DataFrame, reference: pd.DataFrame
) -> tuple[pd.Series, pd.Series, float]:
    """Both variants' values on the splits that they share, and test rows per training row."""
    shared = own.index.intersection(reference.index)
    test_to_train = own["test_rows"].sum() / own["train_rows"].sum()
    return own.loc[shared, measure], reference.loc[shared, measure], test_to_train
