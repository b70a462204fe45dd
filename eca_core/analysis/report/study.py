"""The variables of a study's page."""

from typing import Any

import pandas as pd

from eca_core.analysis.report.citations import Method, documented
from eca_core.analysis.report.context import CORRECTED, winners
from eca_core.analysis.results import kinds
from eca_core.analysis.statistics import holm, welch_test
from eca_core.analysis.study import Study
from eca_core.analysis.study.comparison import ALPHA, CLEAR, TOO_FEW, UNCLEAR
from eca_core.analysis.study.variants import BY_LEARNER, REFERENCE, GridBaseline


def study_context(study: Study) -> dict[str, Any]:
    table, runs, info = study.table, study.runs, study.run_info
    variants = BY_LEARNER[kinds.learner_kind(info)]
    baselines = {
        name: own for name in table.index if isinstance(own := variants[name], GridBaseline)
    }
    others = table.drop(index=REFERENCE, errors="ignore").sort_values("test_score_difference")
    verdicts = study.verdicts.reindex(others.index)
    return {
        "study": study,
        "full": table.loc[REFERENCE] if REFERENCE in table.index else None,
        "full_runs": runs[runs["variant"] == REFERENCE],
        "others": others,
        "clear": others[verdicts == CLEAR],
        "undecided": others[verdicts == TOO_FEW],
        "unclear": others[verdicts == UNCLEAR],
        "alpha": ALPHA,
        "significance": {
            "welch": documented("Welch's test", welch_test),
            "corrected": CORRECTED,
            "holm": documented("Holm's method", holm),
        },
        "used": winners(runs[~runs["variant"].isin(baselines)], info),
        "baselines": [
            (own.description, _baseline_plugins(own, runs[runs["variant"] == name], info))
            for name, own in baselines.items()
        ],
    }


def _baseline_plugins(
    baseline: GridBaseline, runs: pd.DataFrame, info: dict[str, Any]
) -> list[Method]:
    """The plugins that a baseline chose. One that runs scikit-learn's model has none."""
    if baseline.estimator is not None:
        return []
    used = winners(runs, info)
    return [*used[kinds.learner_kind(info)].values(), *used[kinds.PRETREATMENT].values()]
