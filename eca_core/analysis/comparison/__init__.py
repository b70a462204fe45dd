"""Is this method better than those, on these tables?"""

from eca_core.analysis.comparison.comparing import compare
from eca_core.analysis.comparison.result import Comparison

__all__ = ["Comparison", "compare"]
