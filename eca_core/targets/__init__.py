"""Everything that depends on the kind of label: codes, folds, scores, fitness and blending."""

from eca_core.targets.amounts import Amounts
from eca_core.targets.base import Blend, Target
from eca_core.targets.classes import Classes
from eca_core.targets.folds import Fold, FoldPlan

__all__ = ["Amounts", "Blend", "Classes", "Fold", "FoldPlan", "Target"]
