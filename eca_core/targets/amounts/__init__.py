"""Targets that are amounts."""

from eca_core.targets.amounts.target import Amounts

__all__ = ["Amounts"]
