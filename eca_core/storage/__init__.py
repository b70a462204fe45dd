"""The model file: JSON and plain arrays in a zip archive, opened without running code from it."""

from eca_core.storage.archive import read_about, read_model, read_state, write_model, write_state
from eca_core.storage.recipe import RecipeClassifier, RecipeRegressor
from eca_core.storage.training_rows import holds_training_rows

__all__ = [
    "RecipeClassifier",
    "RecipeRegressor",
    "holds_training_rows",
    "read_about",
    "read_model",
    "read_state",
    "write_model",
    "write_state",
]
