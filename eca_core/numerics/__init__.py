"""Distances, neighbours, kernels and eigensolvers, for any plugin to build on.

Functions marked `shared` may return an array that other candidates use too: never write into one.
"""

from eca_core.numerics.affinities import conditional_affinities
from eca_core.numerics.arrays import Floats, Indices
from eca_core.numerics.blocks import BLOCK_CELLS, in_blocks
from eca_core.numerics.distances import nearest_neighbors, smallest, squared_distances
from eca_core.numerics.eigen import (
    fix_signs,
    largest_eigenpairs,
    principal_axes,
    scatter_matrix,
    smallest_eigenpairs,
)
from eca_core.numerics.graphs import geodesic_distances, neighbor_graph
from eca_core.numerics.kernels import (
    center_kernel,
    inner_products,
    kernel_axes,
    mean_squared_distance,
)
from eca_core.numerics.patches import local_grams, reconstruction_weights
from eca_core.numerics.probabilities import softmax
from eca_core.numerics.products import centered_inner_products
from eca_core.numerics.sharing import shared

__all__ = [
    "BLOCK_CELLS",
    "Floats",
    "Indices",
    "center_kernel",
    "centered_inner_products",
    "conditional_affinities",
    "fix_signs",
    "geodesic_distances",
    "in_blocks",
    "inner_products",
    "kernel_axes",
    "largest_eigenpairs",
    "local_grams",
    "mean_squared_distance",
    "nearest_neighbors",
    "neighbor_graph",
    "principal_axes",
    "reconstruction_weights",
    "scatter_matrix",
    "shared",
    "smallest",
    "smallest_eigenpairs",
    "softmax",
    "squared_distances",
]
