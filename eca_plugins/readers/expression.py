"""Tables of gene expression that carry their samples' metadata."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import pandas as pd

from eca_core import Measurements, TextReader

_GEO_SAMPLE = "!Sample_"
_GCT_VERSIONS = ("#1.2", "#1.3")


class GEO(TextReader):
    """A series matrix of the Gene Expression Omnibus.

    The samples' attributes are metadata, such as "title" and "source_name_ch1", and so is each tag
    of their characteristics. A sample sheet may list accessions or titles.

    References
    ----------
    Barrett, T. et al. (2013). NCBI GEO: archive for functional genomics data sets, update. Nucleic
    Acids Research 41, D991-D995.
    """

    family = "omics"

    def knows(self, path: Path, head: bytes) -> bool:
        return any(
            row[0].lower().startswith(("!series_", "!sample_")) for row in self.open(path).top
        )

    def read(self, path: Path) -> Measurements:
        matrix = self.open(path).matrix(
            lambda cells: cells[0].upper() == "ID_REF", end="!series_matrix_table_end"
        )
        ids = matrix.header[1:]
        attributes = _attributes(matrix.above, len(ids))
        titles = ["", *attributes.get("title", ids)]
        found = matrix.measure(range(1, len(ids) + 1), aliases=[titles])
        names = ids if found.table.index.isin(ids).all() else titles[1:]
        metadata = pd.DataFrame(attributes, names)
        return replace(
            found, metadata=metadata[~metadata.index.duplicated()].loc[found.table.index]
        )


class GCT(TextReader):
    """A GCT file of GenePattern or the Connectivity Map, in version 1.2 or 1.3.

    Its second line declares which rows and columns are measurements. The other rows are metadata.

    References
    ----------
    Reich, M. et al. (2006). GenePattern 2.0. Nature Genetics 38, 500-501.
    """

    family = "omics"

    def knows(self, path: Path, head: bytes) -> bool:
        return _find_sizes(self.open(path).top) is not None

    def read(self, path: Path) -> Measurements:
        file = self.open(path)
        if (line := _find_sizes(file.top)) is None:
            raise ValueError("it does not start with #1.2 or #1.3, and a line of sizes.")
        # Version 1.2 has one column of descriptions, and no rows of metadata.
        features, samples, annotations, described = [*_numbers(file.top[line]), 1, 0][:4]
        matrix = file.matrix(lambda cells: cells not in file.top[: line + 1])
        found = len(matrix) - described, len(matrix.header) - 1 - annotations
        if found != (features, samples):
            raise ValueError(
                f"it declares {features:,} features and {samples:,} samples, but holds "
                f"{found[0]:,} and {found[1]:,}. If it is complete, correct its line of sizes."
            )
        if matrix.count_listed(matrix.header[: 1 + annotations]):
            raise ValueError("it has samples in the columns that it declares as annotations.")
        return matrix.measure(
            range(1 + annotations, len(matrix.header)),
            metadata_rows=described,
            missing=("na", "-666"),
        )


def _attributes(rows: list[list[str]], samples: int) -> dict[str, list[str]]:
    """A cell for each sample under each name. The tags in one row may differ between samples."""
    columns: dict[str, list[str]] = defaultdict(lambda: [""] * samples)
    for name, *cells in rows:
        if name.startswith(_GEO_SAMPLE) and len(cells) >= samples:
            name = name.removeprefix(_GEO_SAMPLE)
            for sample, cell in enumerate(cells[:samples]):
                tag, colon, value = cell.partition(":")
                is_tagged = colon and name.startswith("characteristics")
                key, text = (tag.strip(), value.strip()) if is_tagged else (name, cell)
                columns[key][sample] = "; ".join(filter(None, [columns[key][sample], text]))
    return dict(columns)


def _find_sizes(top: list[list[str]]) -> int | None:
    for line, row in enumerate(top[:-1], 1):
        if row[0].replace(",", ".") in _GCT_VERSIONS and len(_numbers(top[line])) in (2, 4):
            return line
    return None


def _numbers(cells: list[str]) -> list[int]:
    words = " ".join(cells).split()
    return list(map(int, words)) if all(map(str.isdecimal, words)) else []
