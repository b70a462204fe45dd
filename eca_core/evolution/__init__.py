"""Typed variables and an ask/tell evolution strategy for any objective."""

from eca_core.evolution.strategy import EvolutionStrategy, Individual, StrategySettings
from eca_core.evolution.variables import Boolean, Categorical, Integer, Real, Variable

__all__ = [
    "Boolean",
    "Categorical",
    "EvolutionStrategy",
    "Individual",
    "Integer",
    "Real",
    "StrategySettings",
    "Variable",
]
