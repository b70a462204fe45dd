"""Everything that depends on the kind of label: codes, folds, scores, fitness and blending."""

from eca_core.targets.base import Blend, Target
from eca_core.targets.classes import Classes
from eca_core.targets.folds import Fold, FoldPlan

__all__ = ["Blend", "Classes", "Fold", "FoldPlan", "Target"]
