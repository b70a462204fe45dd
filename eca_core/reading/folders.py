"""A folder or a list of files as one table."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from eca_core.interfaces import Measurements
from eca_core.reading.choice import Chosen
from eca_core.reading.layout import Expected, Layout


class Folder(NamedTuple):
    measurements: Measurements
    chosen: Chosen
    keys: Sequence[str] | None = None
    failed: Mapping[str, str] = {}


def read_folder(source: Path | Sequence[Path], layout: Layout, expected: Expected) -> Folder:
    raise ValueError("Give one file.")
