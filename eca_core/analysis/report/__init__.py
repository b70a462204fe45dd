"""One self-contained HTML page for a model, a nested estimate or a study."""

from eca_core.analysis.report.page import write_report

__all__ = ["write_report"]
