"""How well does a search's model do on new rows, if there are no other rows to test it on?"""

from eca_core.analysis.estimate.nested import nested_estimate
from eca_core.analysis.estimate.result import NestedEstimate

__all__ = ["NestedEstimate", "nested_estimate"]
