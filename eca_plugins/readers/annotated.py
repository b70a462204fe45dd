"""Annotated matrices, as scanpy and its relatives store them."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.sparse import issparse

from eca_core import Measurements, Reader

# A sparse matrix of this size takes 4 GB when it is made dense.
_MOST_CELLS = 500_000_000


class AnnData(Reader):
    """An AnnData file. The columns of `obs` are metadata, so they can be the target or the groups.

    Parameters
    ----------
    layer : str, optional
        The layer to read, such as "counts", in place of `X`.

    References
    ----------
    Virshup, I. et al. (2024). anndata: access and store annotated data matrices. Journal of Open
    Source Software 9, 4371.
    """

    suffixes = (".h5ad",)
    family = "omics"

    def __init__(self, layer: str | None = None) -> None:
        self.layer = layer

    def read(self, path: Path) -> Measurements:
        from anndata import read_h5ad

        data = read_h5ad(path)
        if data.n_obs * data.n_vars > _MOST_CELLS:
            raise ValueError(
                f"it has {data.n_obs:,} × {data.n_vars:,} cells, and the limit is {_MOST_CELLS:,}. "
                "Save fewer genes, or sum the cells of each sample."
            )
        matrix = data.X if self.layer is None else data.layers.get(self.layer)
        if matrix is None:
            layers = ", ".join(filter(None, data.layers)) or "none"
            raise ValueError(
                f"it has no matrix {self.layer or 'X'!r}. Choose a layer with --reader "
                f"'anndata(layer=NAME)'; it has {layers}."
            )
        values = np.asarray(matrix.astype(float).toarray() if issparse(matrix) else matrix, float)
        are_counts = values.size and values.min() >= 0 and (values == np.rint(values)).all()
        return Measurements(
            pd.DataFrame(values, data.obs_names, data.var_names, copy=False),
            structure="counts" if are_counts else None,
            metadata=data.obs,
        )
