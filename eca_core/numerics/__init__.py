"""Distances, neighbours, kernels and eigensolvers, for any plugin to build on.

Functions marked `shared` may return an array that other candidates use too: never write into one.
"""

from eca_core.numerics.affinities import conditional_affinities
from eca_core.numerics.arrays import Floats, Indices
from eca_core.numerics.distances import nearest_neighbors, squared_distances
from eca_core.numerics.eigen import fix_signs, largest_eigenpairs, principal_axes
from eca_core.numerics.kernels import inner_products, mean_squared_distance
from eca_core.numerics.sharing import shared

__all__ = [
    "Floats",
    "Indices",
    "conditional_affinities",
    "fix_signs",
    "inner_products",
    "largest_eigenpairs",
    "mean_squared_distance",
    "nearest_neighbors",
    "principal_axes",
    "shared",
    "squared_distances",
]
