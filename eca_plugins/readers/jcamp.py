"""JCAMP-DX, a text format for spectra."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from eca_core import Measurements, Reader
from eca_plugins.readers.spectrum import as_spectra, quantity_in, unit_in

Block = dict[str, str]

# A letter stands for a number's sign and first digit, and tells what kind of number it is.
_SQUEEZED = dict(zip("ihgfedcba@ABCDEFGHI", map(str, range(-9, 10)), strict=True))
_DIFFERENCE = dict(zip("rqponmlkj%JKLMNOPQR", map(str, range(-9, 10)), strict=True))
_REPEAT = dict(zip("STUVWXYZs", map(str, range(1, 10)), strict=True))

_PLAIN = re.compile(r"[+-]?[\d.]+(?:[Ee][+-]?\d+)?|[^\s,;]")
_COMPRESSED = re.compile(r"[+-]?[\d.]+(?:[Ee][+-]\d+)?|[^\s,;][\d.]*")
_HAS_COMPRESSION = re.compile(r"[@%A-DF-Za-df-s]|^\s*[\d.]+[Ee][\d.Ee]*\s*$", re.MULTILINE)


class JcampReader(Reader):
    """JCAMP-DX spectra, as ``XYDATA`` in any of its compressions or as ``XYPOINTS``.

    The count of points and the check values at the ends of lines must agree with the data.

    References
    ----------
    McDonald and Wilks (1988), "JCAMP-DX: A standard form for exchange of infrared spectra in
    computer readable form".
    """

    suffixes = ".jdx", ".dx", ".jcm", ".jcamp"
    signatures = b"##TITLE=", b"##JCAMP"
    family = "spectra"

    def read(self, path: Path) -> Measurements:
        text = path.read_text("latin-1")
        blocks = [block for block in _blocks(text) if block.keys() & {"XYDATA", "XYPOINTS"}]
        if not blocks:
            raise ValueError("it has no spectrum under ##XYDATA or ##XYPOINTS.")
        axes, rows = zip(*map(_points, blocks), strict=True)
        units = {(block.get("XUNITS", ""), block.get("YUNITS", "")) for block in blocks}
        if len(units) > 1 or not all(np.array_equal(axis, axes[0]) for axis in axes):
            raise ValueError("its spectra differ in their axes or units. Save each in a file.")
        x, y = units.pop()
        return as_spectra(axes[0], rows, unit_in(x) or _named(x), quantity_in(y) or _named(y))


def _blocks(text: str) -> Iterator[Block]:
    """The labelled records of each block. A block that links others encloses them."""
    unfinished: list[Block] = []
    for record in re.sub(r"\$\$.*", "", text).split("##")[1:]:
        label, _, value = record.partition("=")
        label = re.sub(r"[\s/_-]", "", label).upper()
        if not unfinished or (label == "TITLE" and label in unfinished[-1]):
            unfinished.append({})
        unfinished[-1][label] = value.strip()
        if label == "END":
            yield unfinished.pop()
    if any("NPOINTS" in block for block in unfinished):
        raise ValueError("it is damaged: it stops before ##END.")


def _points(block: Block) -> tuple[np.ndarray, np.ndarray]:
    form, _, data = (block.get("XYDATA") or block["XYPOINTS"]).partition("\n")
    count = int(_number(block, "NPOINTS"))
    if "++" in form:
        y = np.array(_ordinates(data, count))
        x = np.linspace(_number(block, "FIRSTX"), _number(block, "LASTX"), len(y))
    else:
        numbers = np.array([_plain(token) for token in _PLAIN.findall(data)])
        x, y = numbers[::2] * _number(block, "XFACTOR", "1"), numbers[1::2]
    if len(y) != count:
        raise ValueError(f"it is damaged: it declares {count:,} points, and has {len(y):,}.")
    return x, y * _number(block, "YFACTOR", "1")


def _ordinates(data: str, count: int) -> list[float]:
    """The values of lines that each start with a position."""
    lines, values = data.splitlines(), list[float]()
    if not _HAS_COMPRESSION.search(data):
        return [_plain(token) for line in lines for token in _PLAIN.findall(line)[1:]]
    is_checked = False
    for line in filter(str.strip, lines):
        decoded, ends_in_difference = _decompress(line, count)
        if is_checked and decoded:
            # After a difference, the next line repeats the value. Some programs end with a zero.
            check = decoded.pop(0)
            if abs(check - values[-1]) > 1e-6 and (check or len(values) < count):
                raise ValueError(f"it is damaged: the line {line[:20]!r} fails its check.")
        values += decoded
        is_checked = ends_in_difference
    return values


def _decompress(line: str, count: int) -> tuple[list[float], bool]:
    """The values of one line, and whether the last was given as a difference."""
    values: list[float] = []
    step = None
    for token in _COMPRESSED.findall(line)[1:]:
        letter, digits = token[0], token[1:]
        if letter in _DIFFERENCE and values:
            step = float(_DIFFERENCE[letter] + digits)
            values.append(values[-1] + step)
        elif letter in _REPEAT and values:
            for _ in range(min(int(_REPEAT[letter] + digits), count + 2) - 1):
                values.append(values[-1] + (step or 0))
        else:
            step = None
            values.append(_plain(_SQUEEZED.get(letter, letter) + digits))
    return values, step is not None


def _plain(token: str) -> float:
    try:
        return np.nan if token == "?" else float(token)
    except ValueError:
        raise ValueError(f"it is damaged: {token!r} stands among its numbers.") from None


def _number(block: Block, label: str, default: str = "") -> float:
    try:
        return float(block.get(label, default).replace(",", "."))
    except ValueError:
        raise ValueError(f"it has no number under ##{label}.") from None


def _named(unit: str) -> str | None:
    return None if not unit or unit.lower().startswith("arbitrary") else unit.lower()
