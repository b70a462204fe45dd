"""Targets that are classes."""

from eca_core.targets.classes.target import Classes

__all__ = ["Classes"]
