"""What is each part of the search worth on this table?"""

from eca_core.analysis.study.result import Study
from eca_core.analysis.study.running import run_study

__all__ = ["Study", "run_study"]
