"""Which features a model relies on, in which direction, and why a row got its prediction."""

from eca_core.analysis.explanation.attribution import explain
from eca_core.analysis.explanation.result import Explanation

__all__ = ["Explanation", "explain"]
