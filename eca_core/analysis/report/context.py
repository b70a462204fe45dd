"""The variables that several pages' templates are rendered with."""

from typing import Any

import pandas as pd

from eca_core.analysis import kinds
from eca_core.analysis.plots.counts import amount_metrics, confusion_counts, one_per_row
from eca_core.analysis.plots.text import shorten
from eca_core.analysis.report.citations import Method, documented, installed_plugin
from eca_core.analysis.scores import ScoreFormat
from eca_core.analysis.statistics import corrected_paired_test
from eca_core.estimator import ECAClassifier
from eca_core.search.presets import PRESETS

MOST_MISTAKES, MOST_ROWS = 8, 200

ECA = documented("ECA", ECAClassifier)
CORRECTED = documented("a corrected paired test", corrected_paired_test)


def common_context(info: dict[str, Any]) -> dict[str, Any]:
    """What every template has."""
    score_format = ScoreFormat.of(info)
    return {
        "info": info,
        "versions": info["versions"],
        "eca": ECA,
        "score_format": score_format,
        "score_name": shorten(score_format.name, 60).replace("_", " "),
        "is_regression": kinds.is_regression(info),
        "learner": kinds.learner_kind(info),
        "kinds": kinds.required_kinds(info),
        "target": info.get("target"),
        "structure": info.get("structure"),
        "preset": PRESETS[info["preset"]],
        # Its files name no task. Its search differed, and so does what the methods say.
        "is_first_release": "task" not in info,
    }


def winners(searches: pd.DataFrame, info: dict[str, Any]) -> dict[str, dict[str, Method]]:
    """By kind, the plugins that won any of the searches, the commonest first."""
    chosen = kinds.by_pretreatment(searches)[kinds.PRETREATMENT].value_counts().index
    pretreatments = chosen.drop(kinds.NO_PRETREATMENT, errors="ignore")
    return {kinds.PRETREATMENT: {n: installed_plugin("preprocessor", n) for n in pretreatments}} | {
        kind: {name: installed_plugin(kind, name) for name in searches[kind].value_counts().index}
        for kind in kinds.required_kinds(info)
    }


def errors_in(out_of_fold: pd.DataFrame, info: dict[str, Any]) -> dict[str, Any]:
    """What the macro `errors` shows, as the variable `predictions`."""
    rows = one_per_row(out_of_fold)
    sizes = {"rows": len(rows), "is_repeated": len(out_of_fold) > len(rows)}
    if kinds.is_regression(info):
        worst = (rows["prediction"] - rows["label"]).abs().nlargest(MOST_MISTAKES).index
        return sizes | {
            "metrics": amount_metrics(out_of_fold),
            "deviation": rows["label"].std(ddof=0),
            "worst": rows.loc[worst].to_dict("records"),
        }
    totals = confusion_counts(rows).sum(axis="columns")
    wrong = rows[rows["label"] != rows["prediction"]]
    pairs = wrong.groupby(["label", "prediction"]).size().nlargest(MOST_MISTAKES)
    return sizes | {
        "classes": len(totals),
        "wrong": len(wrong),
        "wrong_rows": wrong.head(MOST_ROWS).to_dict("records"),
        "sizes": totals[totals > 0].to_dict(),
        "commonest_share": totals.max() / totals.sum(),
        "mistakes": [
            (label, prediction, count, count / totals.loc[label])
            for label, prediction, count in pairs.reset_index().itertuples(index=False)
        ],
    }
