"""Writes the report of a result, or of the file that holds one."""

import os
import re
from collections.abc import Callable, Iterable
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from eca_core.analysis.comparison import Comparison
from eca_core.analysis.estimate import NestedEstimate
from eca_core.analysis.evaluation import Evaluation
from eca_core.analysis.explanation import Explanation
from eca_core.analysis.panels import Panels
from eca_core.analysis.plots.arguments import check_result
from eca_core.analysis.report.answer import answer_context
from eca_core.analysis.report.checklist import CHECKLISTS, checklist
from eca_core.analysis.report.citations import Bibliography
from eca_core.analysis.report.comparison import comparison_context
from eca_core.analysis.report.context import Context, common_context
from eca_core.analysis.report.explanation import explanation_context
from eca_core.analysis.report.filters import FILTERS
from eca_core.analysis.report.model import model_context
from eca_core.analysis.report.panels import panels_context
from eca_core.analysis.report.study import study_context
from eca_core.analysis.report.svg import draw
from eca_core.analysis.report.validation import estimate_context, validation_context
from eca_core.analysis.results.stored import FilePath, SavedResult
from eca_core.analysis.study import Study
from eca_core.atomic import replacing
from eca_core.estimator import SearchEstimator, load
from eca_core.storage import read_about


class Page(NamedTuple):
    """The class of a result, and what gives the variables of its template."""

    result: Any
    context: Callable[[Any], Context]


# By the kind of result, which also names its template. A template extends `layout`, and fills the
# blocks subject, headline, answer, evidence and methods, so it can be a page or a part of one.
PAGES = {
    "model": Page(SearchEstimator, model_context),
    "estimate": Page(NestedEstimate, estimate_context),
    "evaluation": Page(Evaluation, validation_context),
    "explanation": Page(Explanation, explanation_context),
    "panels": Page(Panels, panels_context),
    "study": Page(Study, study_context),
    "comparison": Page(Comparison, comparison_context),
}

_TEMPLATES = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters.update(FILTERS)
_TEMPLATES.globals.update(draw=draw)


def write_report(
    result: SearchEstimator | SavedResult | FilePath,
    path: FilePath = "report.html",
    *,
    include: Iterable[SearchEstimator | SavedResult | FilePath] = (),
    trusted: Iterable[Any] = (),
) -> Path:
    """Write one HTML file that gives the answer in words, and then the evidence for it.

    The page has no script, and loads nothing.

    Parameters
    ----------
    result : model, result or path
        A fitted model, what a function such as `evaluate`, `nested_estimate` or `run_study`
        returned, or a file saved from one.
    path : path, default="report.html"
        It is replaced atomically.
    include : list of results or paths, optional
        Each becomes a folded part of the page, and adds to its methods. A model's page takes its
        score and its plots from the most trustworthy of those that are about it.
    trusted : iterable of classes, functions or dotted names, optional
        As in `load`, for a model's file.

    Returns
    -------
    Path
        The file that was written.
    """
    is_one = isinstance(include, str) or not isinstance(include, Iterable)
    sources, trusted = [result, *([include] if is_one else include)], list(trusted)
    results = [_open(source, path, trusted) for source in sources]
    text = _render(results)
    with replacing(path) as file:
        # A name from a badly decoded file may hold half of a surrogate pair.
        file.write(text.encode(errors="replace"))
    return Path(path)


def _open(source: Any, report: FilePath, trusted: Iterable[Any]) -> Any:
    if not isinstance(source, str | os.PathLike):
        check_result(source, SearchEstimator, *(page.result for page in list(PAGES.values())[1:]))
        return source
    if Path(report).exists() and Path(report).samefile(source):
        raise ValueError(f"The report would replace its own source, {report}. Name another file.")
    kind = read_about(source).get("kind", "model")
    if kind == "model" or kind not in PAGES:
        return load(source, trusted)
    return PAGES[kind].result.load(source)


def _render(results: list[Any]) -> str:
    bibliography = Bibliography()
    subjects, *others = [
        [*own.targets_.values()] if isinstance(own, SearchEstimator) else [own] for own in results
    ]

    def context_of(result: Any, prefix: str, beside: list[Context]) -> Context:
        kind = next(name for name, page in PAGES.items() if isinstance(result, page.result))
        info = result.run_info_ if kind == "model" else result.run_info
        own = {"result": result, "kind": kind, "prefix": prefix, "shown": set()}
        if kind == "model":
            own |= answer_context(result, beside, lambda more: context_of(more, prefix, []))
        shared = {"bibliography": bibliography, "render": _part}
        return common_context(info) | own | shared | PAGES[kind].context(result)

    included = [context_of(own, f"part-{n}-", []) for n, own in enumerate(chain(*others), 1)]
    if len(subjects) == 1:
        targets = [context_of(subjects[0], "", included)]
    else:
        targets = [
            context_of(own, f"target-{n}-", [part for part in included if part["target"] == name])
            for n, (name, own) in enumerate(results[0].targets_.items(), 1)
        ]
    every = [*targets, *included]
    page = next((own for own in targets if own.get("adaptation")), targets[0]) | {
        "included": included,
        "targets": targets,
        "checklist": checklist([own["kind"] for own in every], [own["result"] for own in every]),
        "guidelines": CHECKLISTS,
    }
    name = page["kind"] if len(targets) == 1 else "several"
    return _TEMPLATES.get_template(f"{name}.html").render(page, layout="base.html")


def _part(context: Context, block: str | None = None) -> Markup:
    """A result as a part of a page, or one `block` of it, which its part then leaves out.

    The page calls this where it needs a part, so that papers are numbered as they are read.
    """
    context["shown"].add(block)
    layout = "block.html" if block else "part.html"
    text = _TEMPLATES.get_template(f"{context['kind']}.html").render(
        context, layout=layout, block=block
    )
    return Markup(re.sub('(?<=<section id=")(?!part-)', context["prefix"], text))
