"""The variables that several pages' templates are rendered with."""

from typing import Any

import pandas as pd

from eca_core.analysis.plots.text import shorten
from eca_core.analysis.report.citations import Method, documented, installed_plugin
from eca_core.analysis.results import kinds
from eca_core.analysis.results.scores import ScoreFormat
from eca_core.analysis.statistics import corrected_paired_test
from eca_core.estimator import ECAClassifier
from eca_core.search.presets import PRESETS
from eca_core.targets import Output
from eca_core.targets.scorers import shown

Context = dict[str, Any]

ECA = documented("ECA", ECAClassifier)
CORRECTED = documented("a corrected paired test", corrected_paired_test)


def common_context(info: dict[str, Any]) -> dict[str, Any]:
    """What every template has."""
    score_format, output = ScoreFormat.of(info), kinds.kind_of_target(info).output_type()
    return {
        "info": info,
        "versions": info["versions"],
        "eca": ECA,
        "score_format": score_format,
        "score_name": score_name(info),
        "output": output,
        "view_file": f"targets/{output.view}.html",
        "learner": kinds.learner_kind(info),
        "kinds": kinds.required_kinds(info),
        "target": info.get("target"),
        "structure": info.get("structure"),
        "preset": PRESETS[info["preset"]],
        # Its files name no structure. Its search differed, and so does what the methods say.
        "is_first_release": not info.get("structure"),
    }


def score_name(info: dict[str, Any]) -> str:
    plain = shorten(shown(info["scoring"], 1.0)[0], 60).replace("_", " ")
    name = kinds.kind_of_target(info).output_type.metric_names.get(info["scoring"], plain)
    return f"weighted {name}" if info.get("weighted") else name


def winners(searches: pd.DataFrame, info: dict[str, Any]) -> dict[str, dict[str, Method]]:
    """By kind, the plugins that won any of the searches, the commonest first."""
    chosen = kinds.by_pretreatment(searches)[kinds.PRETREATMENT].value_counts().index
    pretreatments = chosen.drop(kinds.NO_PRETREATMENT, errors="ignore")
    return {kinds.PRETREATMENT: {n: installed_plugin("preprocessor", n) for n in pretreatments}} | {
        kind: {name: installed_plugin(kind, name) for name in searches[kind].value_counts().index}
        for kind in kinds.required_kinds(info)
    }


def errors_in(out_of_fold: pd.DataFrame, output: Output) -> dict[str, Any]:
    """What a view's macros `plots` and `worst` show, as the variable `predictions`."""
    return {"rows": out_of_fold["row"].nunique()} | output.errors(out_of_fold)
