"""From a fitted model and a few new rows to a model for a new instrument, season or cohort."""

from eca_core.adaptation.adapting import adapt

__all__ = ["adapt"]
