"""A folder for each question that a user asks, over `runs` and `results`, and their report.

Names are imported on first use, so only what draws pays for matplotlib.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from eca_core.analysis.comparison import Comparison, compare
    from eca_core.analysis.estimate import NestedEstimate, nested_estimate
    from eca_core.analysis.evaluation import Evaluation, evaluate
    from eca_core.analysis.explanation import Explanation, explain
    from eca_core.analysis.panels import Panels, find_panels
    from eca_core.analysis.report import write_report
    from eca_core.analysis.study import Study, run_study

__all__ = [
    "Comparison",
    "Evaluation",
    "Explanation",
    "NestedEstimate",
    "Panels",
    "Study",
    "compare",
    "evaluate",
    "explain",
    "find_panels",
    "nested_estimate",
    "run_study",
    "write_report",
]

_MODULES = {
    "Comparison": "comparison",
    "Evaluation": "evaluation",
    "Explanation": "explanation",
    "NestedEstimate": "estimate",
    "Panels": "panels",
    "Study": "study",
    "compare": "comparison",
    "evaluate": "evaluation",
    "explain": "explanation",
    "find_panels": "panels",
    "nested_estimate": "estimate",
    "run_study": "study",
    "write_report": "report",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
