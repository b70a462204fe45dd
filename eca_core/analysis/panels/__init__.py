"""The best model at each number of features, from one search."""

from eca_core.analysis.panels.finding import find_panels
from eca_core.analysis.panels.result import Panels

__all__ = ["Panels", "find_panels"]
