"""The model file: JSON and plain arrays in a zip archive, opened without running code from it."""

from eca_core.atomic import replacing
from eca_core.storage.archive import read_about, read_model, read_state, write_model, write_state
from eca_core.storage.recipe import RecipeClassifier

__all__ = [
    "RecipeClassifier",
    "read_about",
    "read_model",
    "read_state",
    "replacing",
    "write_model",
    "write_state",
]
