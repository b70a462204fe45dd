"""Targets that are classes."""

from eca_core.targets.classes.target import FLOOR, Classes

__all__ = ["FLOOR", "Classes"]
