"""The base class of readers, and the record that they give."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from pathlib import Path
from typing import Any, ClassVar

import pandas as pd

from eca_core.interfaces.arguments import Configurable
from eca_core.interfaces.plugin import STRUCTURES
from eca_core.numerics import Floats


@dataclass(frozen=True, eq=False)
class Measurements:
    """What a reader found in a file.

    Parameters
    ----------
    table : DataFrame
        A row for each sample, with its ID as the index, and a column for each feature. A single
        scan or image is a table of one row. With a `RangeIndex`, the file's name gives the IDs.
    axis : ndarray, optional
        The position of each column in a signal, such as its wavenumber. It then names the columns.
    unit : str, optional
        The unit of `axis`, such as "1/cm" or "nm".
    quantity : str, optional
        What the cells measure, such as "absorbance".
    structure : {"table", "ordered", "counts", "image"}, optional
        The structure of the columns, if the format tells it. In "counts", a feature that a new
        file does not list is zero.
    metadata : DataFrame, optional
        Columns that describe the same rows, and are no measurements. One is used only if the user
        names it as the target, the group or a covariate.
    groups : sequence of str, optional
        The specimen of each row. Rows that agree in it stay together in folds.
    left_out : mapping of str to sequence of str, optional
        The names of what is no measurement, under a plural noun for each kind: ``{"decoys":
        ["REV__P1"]}``.
    notes : sequence of str, optional
        Phrases for the line that says how the file was read, such as "zeros as missing".
    settings : mapping, optional
        Arguments of the reader that this file decided. A model remembers them with the others.
    """

    table: pd.DataFrame
    _: KW_ONLY
    axis: Floats | None = None
    unit: str | None = None
    quantity: str | None = None
    structure: str | None = None
    metadata: pd.DataFrame | None = None
    groups: Sequence[str] | None = None
    left_out: Mapping[str, Sequence[str]] = field(default_factory=dict)
    notes: Sequence[str] = ()
    settings: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not isinstance(self.table, pd.DataFrame):
            raise TypeError(f"The table must be a DataFrame, not {type(self.table).__name__}.")
        if self.structure not in (None, *STRUCTURES):
            raise ValueError(f"The structure must be one of {STRUCTURES}, not {self.structure!r}.")
        rows, columns = self.table.shape
        for name, size in ("axis", columns), ("metadata", rows), ("groups", rows):
            if (part := getattr(self, name)) is not None and len(part) != size:
                raise ValueError(
                    f"The length of {name} is {len(part)}, but the table is {rows} × {columns}."
                )


class Reader(Configurable, ABC):
    """Turns the files of one format into tables.

    Its settings are its `argument` fields. Each is plain data, since a model remembers it. Every
    reader is asked about every file, so import a heavy library in `read`.

    Attributes
    ----------
    suffixes : tuple of str
        How the names of its files end, in lower case, such as ``(".jdx", ".dx")``.
    signatures : tuple of bytes
        How its files start.
    tentative : bool
        Declares that its files may as well be ordinary tables. It then reads a lone file only if
        the user names it or it is for a model of signals, and it is the last to be asked.
    family : str
        A word for its field, which `eca plugins` shows.
    """

    suffixes: ClassVar[tuple[str, ...]] = ()
    signatures: ClassVar[tuple[bytes, ...]] = ()
    tentative: ClassVar[bool] = False
    family: ClassVar[str] = "other"

    def knows(self, path: Path, head: bytes) -> bool:
        """Whether it reads this file, whose first 4,096 bytes are `head`."""
        return path.name.lower().endswith(self.suffixes) or head.startswith(self.signatures)

    @abstractmethod
    def read(self, path: Path) -> Measurements:
        """What the file holds. If it is damaged, raise a ValueError that says how."""
