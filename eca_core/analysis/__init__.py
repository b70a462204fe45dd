"""What can be learned from searches: estimates, explanations, the study, plots and the report.

Names are imported on first use, so only what draws pays for matplotlib.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from eca_core.analysis.evaluation import Evaluation, evaluate
    from eca_core.analysis.explanation import Explanation, explain
    from eca_core.analysis.nested import nested_estimate
    from eca_core.analysis.panels import Panels, find_panels
    from eca_core.analysis.report import write_report
    from eca_core.analysis.results import NestedEstimate, Study
    from eca_core.analysis.study import run_study

__all__ = [
    "Evaluation",
    "Explanation",
    "NestedEstimate",
    "Panels",
    "Study",
    "evaluate",
    "explain",
    "find_panels",
    "nested_estimate",
    "run_study",
    "write_report",
]

_MODULES = {
    "Evaluation": "evaluation",
    "Explanation": "explanation",
    "NestedEstimate": "results",
    "Panels": "panels",
    "Study": "results",
    "evaluate": "evaluation",
    "explain": "explanation",
    "find_panels": "panels",
    "nested_estimate": "nested",
    "run_study": "study",
    "write_report": "report",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
