"""Find the features, preprocessing, manifold learner and classifier for a table, together.

Names are imported on first use, so a worker or a script pays only for the layers that it touches.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from eca_core.adaptation import adapt
    from eca_core.analysis import (
        compare,
        evaluate,
        explain,
        find_panels,
        nested_estimate,
        run_study,
        write_report,
    )
    from eca_core.estimator import ECAClassifier, ECARegressor, load
    from eca_core.evolution import (
        Boolean,
        Categorical,
        EvolutionStrategy,
        Integer,
        Real,
        StrategySettings,
    )
    from eca_core.interfaces import (
        Classifier,
        Cost,
        FeatureTransform,
        Measurements,
        Preprocessor,
        Reader,
        Regressor,
        Shape,
        argument,
    )
    from eca_core.reading import TextReader, read_table
    from eca_core.registry import get_plugin
    from eca_core.search import Switches

__all__ = [
    "Boolean",
    "Categorical",
    "Classifier",
    "Cost",
    "ECAClassifier",
    "ECARegressor",
    "EvolutionStrategy",
    "FeatureTransform",
    "Integer",
    "Measurements",
    "Preprocessor",
    "Reader",
    "Real",
    "Regressor",
    "Shape",
    "StrategySettings",
    "Switches",
    "TextReader",
    "adapt",
    "argument",
    "compare",
    "evaluate",
    "explain",
    "find_panels",
    "get_plugin",
    "load",
    "nested_estimate",
    "read_table",
    "run_study",
    "write_report",
]

_LAYERS = ("evolution", "interfaces", "registry", "search", "estimator", "adaptation", "analysis")
_READING = ("TextReader", "read_table")  # Reading needs no search, and a search no reading.


def __getattr__(name: str) -> Any:
    if name in __all__:
        for layer in ("reading",) if name in _READING else _LAYERS:
            module = import_module(f"{__name__}.{layer}")
            if name in module.__all__:
                globals()[name] = getattr(module, name)
                return globals()[name]
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return list(__all__)
