"""Brings signals onto the axis that a model knows."""

from eca_core.interfaces import Measurements
from eca_core.reading.layout import Expected


def onto_model_axis(found: Measurements, expected: Expected) -> Measurements:
    return found
