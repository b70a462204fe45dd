"""Targets that are amounts."""

from eca_core.targets.amounts.target import RMSE, Amounts

__all__ = ["RMSE", "Amounts"]
