"""Counts of sequencing reads for each gene."""

import re
from dataclasses import replace
from pathlib import Path, PureWindowsPath
from typing import ClassVar

import pandas as pd

from eca_core import Measurements, TextReader

_POSITIONS = ("chr", "start", "end", "strand", "length")
_STRANDS = ("unstranded", "forward", "reverse")
# The Genomic Data Commons gives STAR's three columns a header.
_GDC_STRANDS = ("unstranded", "stranded_first", "stranded_second")
_ALIGNERS_ENDING = re.compile(r"[._-]?(Aligned\..*|(sorted|dedup|markdup)\..*|\.(bam|sam|cram))$")


class FeatureCounts(TextReader):
    """The table of featureCounts.

    The genes' positions and lengths are left out. A sample sheet may list "S1" for the column
    "aligned/S1.sorted.bam".

    References
    ----------
    Liao, Y., Smyth, G. K. and Shi, W. (2014). featureCounts: an efficient general purpose program
    for assigning sequence reads to genomic features. Bioinformatics 30, 923-930.
    """

    family = "omics"

    def knows(self, path: Path, head: bytes) -> bool:
        return any(map(_has_positions, self.open(path).top))

    def read(self, path: Path) -> Measurements:
        matrix = self.open(path).matrix(_has_positions)
        samples = [at for at, name in enumerate(matrix.header) if name.lower() not in _POSITIONS]
        return matrix.measure(
            samples,
            named_by=matrix.find("Geneid") or 0,
            aliases=_bare_names(matrix.header),
            structure="counts",
        )


class _WithCounters(TextReader):
    """Counts among which stand the numbers of reads that were given to no gene.

    A file is one sample's, or several of those side by side, or that table turned.
    """

    family = "omics"
    counter: ClassVar[re.Pattern[str]]

    def knows(self, path: Path, head: bytes) -> bool:
        file = self.open(path)
        return any(map(self.counter.fullmatch, [*file.names, *file.header]))

    def read(self, path: Path) -> Measurements:
        file = self.open(path)
        if counters := list(filter(self.counter.fullmatch, file.header[1:])):
            return Measurements(file.table(counters), left_out={"counters": counters})
        matrix = file.matrix()
        is_bare = matrix.lacks_header or _is_row_of_counts(matrix.header, self.counter)
        if is_bare:
            matrix = matrix.under(["gene", *map(str, range(1, len(matrix.header)))])
        own_column = self._own_column(matrix.header, is_bare)
        found = matrix.measure(
            None if own_column is None else [own_column],
            aliases=_bare_names(matrix.header),
            left_out={
                "counters": [
                    bool(self.counter.fullmatch(name)) for name in file.names[-len(matrix) :]
                ]
            },
            structure="counts",
        )
        if own_column is None and not (is_bare and len(found.table) == 1):
            return found
        table = found.table.set_axis(pd.RangeIndex(1))
        return replace(found, table=table, left_out={"counters": found.left_out["counters"]})

    def _own_column(self, header: list[str], is_bare: bool) -> int | None:
        """The column to read, if the file has several for one sample."""
        return None


class HTSeq(_WithCounters):
    """The counts of htseq-count, without the five counters such as "__no_feature".

    References
    ----------
    Anders, S., Pyl, P. T. and Huber, W. (2015). HTSeq: a Python framework to work with
    high-throughput sequencing data. Bioinformatics 31, 166-169.
    """

    # Early versions wrote no underscores, and R puts an X before them.
    counter = re.compile(
        r"(X?__)?(no_feature|too_low_aQual|not_aligned|alignment_not_unique)|X?__ambiguous|ambiguous"
    )

    def knows(self, path: Path, head: bytes) -> bool:
        file = self.open(path)
        found = set(filter(self.counter.fullmatch, [*file.names, *file.header]))
        return len(found) > 1 or any("__" in name for name in found)


class STAR(_WithCounters):
    """STAR's ReadsPerGene.out.tab, without the four counters such as "N_unmapped".

    Parameters
    ----------
    strand : {"unstranded", "forward", "reverse"}, default="unstranded"
        Which of a sample's three columns to read. The first is valid for any library, and the one
        that fits a stranded library also tells overlapping genes apart.

    References
    ----------
    Dobin, A. et al. (2013). STAR: ultrafast universal RNA-seq aligner. Bioinformatics 29, 15-21.
    """

    counter = re.compile("N_(unmapped|multimapping|noFeature|ambiguous)")

    def __init__(self, strand: str = "unstranded") -> None:
        self.strand = strand

    def _own_column(self, header: list[str], is_bare: bool) -> int | None:
        if self.strand not in _STRANDS:
            raise ValueError(f"strand must be one of {', '.join(_STRANDS)}, not {self.strand!r}.")
        strand = _STRANDS.index(self.strand)
        if set(_GDC_STRANDS) <= set(header):
            return header.index(_GDC_STRANDS[strand])
        return 1 + strand if is_bare and len(header) == 1 + len(_STRANDS) else None


def _has_positions(cells: list[str]) -> bool:
    names = [cell.lower() for cell in cells]
    return "geneid" in names and len(set(_POSITIONS).intersection(names)) > 2


def _is_row_of_counts(cells: list[str], counter: re.Pattern[str]) -> bool:
    return bool(counter.fullmatch(cells[0])) or (len(cells) == 2 and cells[1].isdecimal())


def _bare_names(header: list[str]) -> list[list[str]]:
    """Ways in which a sample sheet may shorten the paths of files of alignments."""
    paths = list(map(PureWindowsPath, header))  # It takes slashes of both kinds.
    return [
        [path.name for path in paths],
        [path.stem for path in paths],
        [_ALIGNERS_ENDING.sub("", path.name) for path in paths],
        [path.name.partition(".")[0] for path in paths],
        [path.parent.name for path in paths],
    ]
