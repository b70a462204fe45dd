"""How well does a fitted model do on a labelled table that it never saw?"""

from eca_core.analysis.evaluation.evaluating import evaluate
from eca_core.analysis.evaluation.result import Evaluation

__all__ = ["Evaluation", "evaluate"]
