"""Everything that depends on the kind of label, with a folder for each kind.

A `Target` holds the labels that a search learns: their checks, folds, scores and fitness. Its
`Output` says what a fitted model's predictions mean: its answers, metrics, export and plots.
"""

from eca_core.targets.amounts import Amounts
from eca_core.targets.base import Target
from eca_core.targets.classes import Classes
from eca_core.targets.decisions import OperatingPoint
from eca_core.targets.folds import Fold, FoldPlan
from eca_core.targets.output import Blend, Output

__all__ = [
    "TARGETS",
    "Amounts",
    "Blend",
    "Classes",
    "Fold",
    "FoldPlan",
    "OperatingPoint",
    "Output",
    "Target",
    "target_type",
]

TARGETS: dict[str, type[Target]] = {kind.name: kind for kind in (Classes, Amounts)}


def target_type(name: str | None) -> type[Target]:
    """The kind of target that a file names as its task. Files of format 1 name none."""
    return TARGETS[name or Classes.name]
