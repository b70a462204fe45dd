"""From a study's runs to its table: each variant against the full search."""

from typing import Any

import pandas as pd

from eca_core.analysis.statistics import corrected_paired_test, holm, welch_test
from eca_core.analysis.variants import REFERENCE

MEASURES = ("cv_score", "test_score", "seconds")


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


def _figures(measure: str, own: pd.DataFrame, reference: pd.DataFrame) -> dict[str, Any]:
    shared = own.index.intersection(reference.index)
    pairs = own.loc[shared, measure], reference.loc[shared, measure]
    test_to_train = own["test_rows"].sum() / own["train_rows"].sum()
    return {
        measure: own[measure].mean(),
        f"{measure}_sd": own[measure].std(),
        f"{measure}_difference": (pairs[0] - pairs[1]).mean(),
        f"{measure}_welch_p": welch_test(own[measure], reference[measure]),
        f"{measure}_corrected_p": corrected_paired_test(*pairs, test_to_train),
    }
