"""A text file or a workbook, read once for all the readers that look at its cells."""

from dataclasses import dataclass

from eca_core.interfaces import Reader
from eca_core.reading.layout import Expected, Layout


@dataclass
class TextFiles:
    layout: Layout
    expected: Expected


class TextReader(Reader):
    files: TextFiles
