"""The search: its presets, its loop, and the sub-packages that the loop is built from."""

from eca_core.model.switches import Switches

__all__ = ["Switches"]
