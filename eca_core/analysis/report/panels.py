"""The variables of the page of panels."""

from typing import Any

from eca_core.analysis.panels import Panels
from eca_core.analysis.panels.stand_ins import StandIns
from eca_core.analysis.report.citations import documented
from eca_core.search.ensemble.correction import correct_bias


def panels_context(panels: Panels) -> dict[str, Any]:
    return {
        "stand_ins": panels.stand_ins(),
        "correction": documented("bootstrap bias correction", correct_bias),
        "equivalence": documented("statistically equivalent features", StandIns),
    }
