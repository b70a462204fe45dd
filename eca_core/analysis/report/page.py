"""From a result, or its file, to the page."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from eca_core.analysis.plots.arguments import check_result
from eca_core.analysis.report.citations import Bibliography
from eca_core.analysis.report.context import estimate_context, model_context, study_context
from eca_core.analysis.report.filters import FILTERS
from eca_core.analysis.report.svg import draw
from eca_core.analysis.results import NestedEstimate, Study
from eca_core.estimator import ECAClassifier, load
from eca_core.registry.hook import KINDS
from eca_core.storage import read_about, replacing

FilePath = str | os.PathLike[str]
Result = ECAClassifier | NestedEstimate | Study

_TEMPLATES = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters.update(FILTERS)
_TEMPLATES.globals.update(draw=draw, kinds=KINDS)


def write_report(
    result: Result | FilePath, path: FilePath = "report.html", *, trusted: Iterable[Any] = ()
) -> Path:
    """Write one HTML file that gives the answer in words, and then the evidence for it.

    The page has no script, and loads nothing.

    Parameters
    ----------
    result : ECAClassifier, NestedEstimate, Study or path
        A fitted model, what `nested_estimate` or `run_study` returned, or a file saved from one.
    path : path, default="report.html"
        It is replaced atomically.
    trusted : iterable of classes, functions or dotted names, optional
        As in `load`, for a model's file.

    Returns
    -------
    Path
        The file that was written.
    """
    if isinstance(result, str | os.PathLike):
        if Path(path).exists() and Path(path).samefile(result):
            raise ValueError(f"The report would replace its own source, {path}. Name another file.")
        result = _open(result, trusted)
    check_result(result, ECAClassifier, NestedEstimate, Study)
    with replacing(path) as file:
        # A name from a badly decoded file may hold half of a surrogate pair.
        file.write(_render(result).encode(errors="replace"))
    return Path(path)


def _open(path: FilePath, trusted: Iterable[Any]) -> Result:
    kind = read_about(path).get("kind")
    if kind == Study.kind:
        return Study.load(path)
    return NestedEstimate.load(path) if kind == NestedEstimate.kind else load(path, trusted)


def _render(result: Result) -> str:
    if isinstance(result, Study):
        template, context = "study.html", study_context(result)
    elif isinstance(result, NestedEstimate):
        template, context = "estimate.html", estimate_context(result)
    else:
        template, context = "model.html", model_context(result)
    return _TEMPLATES.get_template(template).render(context, bibliography=Bibliography())
