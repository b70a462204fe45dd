"""From a fitted model and a few new rows to a model for a new instrument, season or cohort."""

from eca_core.adaptation.adapting import adapt, reading_whole_signal

__all__ = ["adapt", "reading_whole_signal"]
