"""Abundances of microbial taxa."""

import re
from dataclasses import replace
from pathlib import Path

import pandas as pd

from eca_core import Measurements, TextReader

_OTU_CORNER = re.compile(
    r"#\s*(OTU|ASV|Feature)[ _.]?ID|X\.OTU\.ID|(OTU|ASV)[ _.]ID", re.IGNORECASE
)
_LINEAGE = re.compile(r"taxonomy|consensus\s?lineage|confidence", re.IGNORECASE)
_MOTHUR = ["label", "Group", "numOtus"]
_SUBJECT = re.compile(r"(subject|sample|patient)([ _]?id)?|id", re.IGNORECASE)
_NUMBER = re.compile(r"[-+]?[\d.,]+(e[-+]?\d+)?|n/?an?|", re.IGNORECASE)
# The class, the subclass and the subject.
_LEFSE_ROWS = 3


class OTU(TextReader):
    """An OTU or ASV table, as BIOM and QIIME write it in text, or a shared file of mothur.

    References
    ----------
    McDonald, D. et al. (2012). The Biological Observation Matrix (BIOM) format. GigaScience 1, 7.
    """

    family = "omics"

    def knows(self, path: Path, head: bytes) -> bool:
        file = self.open(path)
        rows = file.top and [*file.top, file.header[-2:]]  # `top` lacks the end of a long row.
        return any(_is_otu_header(row) or row[:3] == _MOTHUR for row in rows)

    def read(self, path: Path) -> Measurements:
        file = self.open(path)
        if file.top and file.top[0][:3] == _MOTHUR:
            table = file.table(["label", "numOtus"], ids="Group")
            if table.index.has_duplicates:
                raise ValueError("it has its samples at several distances. Keep one label's rows.")
            return Measurements(table, structure="counts")
        matrix = file.matrix(_is_otu_header if any(map(_is_otu_header, file.top)) else None)
        samples = [at for at, name in enumerate(matrix.header) if not _LINEAGE.fullmatch(name)]
        naming = next(
            (at for at, name in enumerate(matrix.header) if _OTU_CORNER.fullmatch(name)), 0
        )
        return matrix.measure(samples, named_by=naming, structure="counts")


class LEfSe(TextReader):
    """The input of LEfSe: rows for the class, any subclass and any subject, above the abundances.

    Those rows are metadata. The subject names the samples, and a subject's samples stay together
    in folds.

    References
    ----------
    Segata, N. et al. (2011). Metagenomic biomarker discovery and explanation. Genome Biology 12,
    R60.
    """

    family = "omics"

    def knows(self, path: Path, head: bytes) -> bool:
        rows = _with_names_first(_widest(self.open(path).top))
        described = _count_described(rows)
        names = [row[0] for row in rows]
        if len(rows) <= described or len(rows[0]) < 5:
            return False
        if not all(map(_holds_numbers, rows[described:])):
            return False
        if not any(names[described:]):  # `read` refuses it, or its taxa would pass for samples.
            return _has_classes(rows[0]) and not _holds_numbers(rows[0])
        # With samples in rows under two rows of headings, the second has words that all differ.
        has_lineages = any("|" in name for name in names[described:])
        starts_with_class = _has_classes(rows[0]) and (
            described == 1 or _find_subject(names[:described]) is not None
        )
        return (
            all(names)
            and 2 * len(set(names)) > len(names)
            and any(map(_has_classes, rows[:described]))
            and (has_lineages or starts_with_class)
        )

    def read(self, path: Path) -> Measurements:
        file = self.open(path)
        rows = _widest(file.top)
        matrix = file.matrix(lambda cells: bool(rows) and cells[: len(rows[0])] == rows[0])
        rows = _with_names_first(rows)
        described = _count_described(rows)
        if not any(row[0] for row in rows[described:]):
            raise ValueError(
                "no column names its taxa. Add one or, for a plain table, pass --reader table."
            )
        naming, header = matrix.find(rows[0][0]) or 0, list(map(str, range(1, len(matrix.header))))
        header.insert(naming, "feature")
        found = matrix.under(header).measure(
            named_by=naming, metadata_rows=described, structure="counts"
        )
        assert found.metadata is not None
        if (subject := _find_subject(found.metadata.columns.tolist())) is None:
            return found
        subjects = found.metadata.iloc[:, subject]
        repeat = (subjects.groupby(subjects).cumcount() + 1).astype(str)
        ids = pd.Index(subjects if subjects.is_unique else subjects + " #" + repeat)
        return replace(found, table=found.table.set_axis(ids), groups=subjects.tolist())


def _is_otu_header(cells: list[str]) -> bool:
    return len(cells) > 1 and any(map(_OTU_CORNER.fullmatch, cells))


def _widest(top: list[list[str]]) -> list[list[str]]:
    """The rows without titles and notes, and without the empty cells after the table."""
    filled = [sum(map(bool, row)) for row in top]
    rows = [row for row, count in zip(top, filled, strict=True) if 2 * count > max(filled)]
    return [row[: max(filled)] for row in rows]


def _with_names_first(rows: list[list[str]]) -> list[list[str]]:
    """The names of the rows are the words beside the last row's numbers, wherever they stand."""
    words = (at for at, cell in enumerate(rows[-1] if rows else ()) if not _NUMBER.fullmatch(cell))
    at = next(words, 0)
    return [[*row[at : at + 1], *row[:at], *row[at + 1 :]] for row in rows]


def _count_described(rows: list[list[str]]) -> int:
    """How many rows describe the samples. Classes and subjects may be numbers."""
    described = [
        count
        for count, row in enumerate(rows[:_LEFSE_ROWS], 1)
        if not _holds_numbers(row) or _SUBJECT.fullmatch(row[0]) or row[0].lower() == "subclass"
    ]
    return max(described, default=1)


def _find_subject(names: list[str]) -> int | None:
    named = (at for at, name in enumerate(names) if _SUBJECT.fullmatch(name))
    return next(named, _LEFSE_ROWS - 1 if len(names) == _LEFSE_ROWS else None)


def _has_classes(row: list[str]) -> bool:
    classes = set(row[1:])
    return "" not in classes and 1 < len(classes) <= len(row[1:]) / 2 and row[0] not in classes


def _holds_numbers(row: list[str]) -> bool:
    return all(map(_NUMBER.fullmatch, row[1:]))
