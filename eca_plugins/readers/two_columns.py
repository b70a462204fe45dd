"""A spectrum as text, with a position and a value on each line."""

import codecs
import re
from pathlib import Path
from typing import ClassVar

import numpy as np

from eca_core import Measurements, Reader
from eca_plugins.readers.jcamp import JcampReader
from eca_plugins.readers.spectrum import as_spectra, quantity_in, unit_in

_WIDEST_LINE = 100
_NUMBER = r"[+-]?(?:\d+(?:[.,]\d*)?|\.\d+)(?:e[+-]?\d+)?"
_POINT = re.compile(rf"\s*{_NUMBER}(\s*[,;]\s*|\s+)(?:{_NUMBER}|nan)[\s,;]*", re.IGNORECASE)
_STARTS_WITH_NUMBER = re.compile(rf"\s*{_NUMBER}(?:[\s,;]|$)", re.IGNORECASE)


class TwoColumnReader(Reader):
    """A spectrum as text of two columns, with any lines of words above and below.

    The columns' headings, or lines that speak of units, may name the unit and the quantity.
    """

    suffixes: ClassVar[tuple[str, ...]] = ".csv", ".txt", ".tsv", ".dat", ".asc", ".xy", ".prn"
    tentative = True
    family = "spectra"

    def knows(self, path: Path, head: bytes) -> bool:
        is_narrow = max(head.count(b"\n"), head.count(b"\r")) >= len(head) // _WIDEST_LINE
        return (
            is_narrow and super().knows(path, head) and not head.startswith(JcampReader.signatures)
        )

    def read(self, path: Path) -> Measurements:
        content = path.read_bytes()
        is_wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        text = content.decode("utf-16" if is_wide else "utf-8-sig", "replace")
        lines = text.replace('"', "").replace("\ufffd", "µ").splitlines()
        start = next((at for at, line in enumerate(lines) if _POINT.fullmatch(line)), None)
        if start is None:
            raise ValueError("it is no spectrum: it lacks two columns of numbers.")
        stop = next(at for at in range(len(lines), 0, -1) if _POINT.fullmatch(lines[at - 1]))
        if stop < len(lines) and _STARTS_WITH_NUMBER.match(lines[stop]):
            raise ValueError(f"it is damaged: line {stop + 1} is not two numbers.")
        above = list(filter(str.strip, lines[:start]))
        headings = "\n".join([line for line in above if "unit" in line.lower()] + above[-1:])
        axis, values = _columns(lines[start:stop], start)
        in_percent = "%" in headings or None
        return as_spectra(axis, values, unit_in(headings), quantity_in(headings), in_percent)


class DataPointReader(TwoColumnReader):
    """The data point tables (``.dpt``) that OPUS exports, which are text of two columns."""

    suffixes = (".dpt",)
    tentative = False


def _columns(lines: list[str], skipped: int) -> np.ndarray:
    first = lines[0].strip().rstrip(",;")
    has_blanks_between = re.search(r"[\d.]\s+[^,\s]", first)
    separator = ";" if ";" in first else None if has_blanks_between else ","
    if separator != "," and "," in (text := "\n".join(lines)):
        lines = text.replace(",", ".").splitlines()
    elif separator == "," and first.count(",") > 1:
        raise ValueError("it is no spectrum: it has more than two columns between its commas.")
    try:
        trailing = (0, 1) if lines[0].rstrip().endswith((",", ";")) else None
        return np.loadtxt(lines, delimiter=separator, usecols=trailing, ndmin=2, unpack=True)
    except ValueError:
        wrong = (at for at, line in enumerate(lines) if line and not _POINT.fullmatch(line))
        number = skipped + next(wrong, 0) + 1
        raise ValueError(f"it is damaged: line {number} is not two numbers.") from None
