"""Presets, the way from genes to pipelines, cross-validation, the loop, ensemble and journal."""

from eca_core.search.settings import Switches

__all__ = ["Switches"]
