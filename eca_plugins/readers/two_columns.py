"""A spectrum as text, with a position and a value on each line."""

import codecs
import re
from contextlib import suppress
from pathlib import Path
from typing import ClassVar

import numpy as np

from eca_core import Measurements, Reader
from eca_plugins.readers.jcamp import JcampReader
from eca_plugins.readers.spectrum import as_spectra, quantity_in, unit_in

_WIDEST_LINE = 100
_NUMBER = r"[+-]?(?:\d+(?:[.,]\d*)?|\.\d+)(?:e[+-]?\d+)?"
_SPACE = r"[^\S\n]"
_POINT = re.compile(
    rf"^{_SPACE}*{_NUMBER}({_SPACE}*[,;]{_SPACE}*|{_SPACE}+)(?:{_NUMBER}|nan)([,;]|{_SPACE})*$",
    re.IGNORECASE | re.MULTILINE,
)
_STARTS_WITH_NUMBER = re.compile(rf"{_SPACE}*{_NUMBER}(?:[\s,;]|$)", re.IGNORECASE)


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
        text = text.replace('"', "").replace("\ufffd", "µ")
        if "\r" in text:
            text = text.replace("\r\n", "\n").replace("\r", "\n")
        if (first := _POINT.search(text)) is None:
            raise ValueError("it is no spectrum: it lacks two columns of numbers.")
        stop = len(text)
        while not _POINT.match(text, last := text.rfind("\n", 0, stop) + 1, stop):
            stop = last - 1
        if _STARTS_WITH_NUMBER.match(text, stop + 1):
            raise _damaged(text.count("\n", 0, stop) + 2)
        above = text[: first.start()].splitlines()
        axis, values = _columns(text[first.start() : stop], first[0], len(above))
        if (
            len(axis) > 3
            and axis[0] == len(axis) - 1
            and abs(axis[1] - axis[0]) > 2 * abs(axis[2] - axis[1])
        ):
            axis, values = axis[1:], values[1:]  # A first line such as "401 2" counts the points.
        above = list(filter(str.strip, above))
        headings = "\n".join([line for line in above if "unit" in line.lower()] + above[-1:])
        in_percent = "%" in headings or None
        return as_spectra(axis, values, unit_in(headings), quantity_in(headings), in_percent)


class DataPointReader(TwoColumnReader):
    """The data point tables (``.dpt``) that OPUS exports, which are text of two columns."""

    suffixes = (".dpt",)
    tentative = False


def _columns(text: str, first_line: str, skipped: int) -> np.ndarray:
    first = first_line.strip().rstrip(",;")
    has_blanks_between = re.search(r"[\d.]\s+[^,\s]", first)
    separator = ";" if ";" in first else None if has_blanks_between else ","
    if separator != ",":
        text = text.replace(",", ".")
    elif first.count(",") > 1:
        raise ValueError("it is no spectrum: it has more than two columns between its commas.")
    with suppress(ValueError):  # Without odd lines, all are read as one row, which is quicker.
        numbers = np.loadtxt([text.replace("\n", separator or " ")], delimiter=separator)
        return numbers.reshape(text.count("\n") + 1, 2).T.copy()
    lines = text.split("\n")
    try:
        trailing = (0, 1) if first_line.rstrip().endswith((",", ";")) else None
        return np.loadtxt(lines, delimiter=separator, usecols=trailing, ndmin=2, unpack=True)
    except ValueError:
        wrong = (at for at, line in enumerate(lines) if line and not _POINT.match(line))
        raise _damaged(skipped + next(wrong, 0) + 1) from None


def _damaged(line: int) -> ValueError:
    return ValueError(f"it is damaged: line {line} is not two numbers.")
