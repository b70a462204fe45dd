"""What is known of a file before it is read: the user's flags, and what we look for in it."""

import codecs
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from textwrap import shorten
from typing import Any, Self

from eca_core.arguments import check_count, suggest
from eca_core.interfaces import Reader
from eca_core.tables.cells.text import Notation
from eca_core.tables.names import match_names
from eca_core.tables.origin import Origin


@dataclass(frozen=True)
class ReaderRequest:
    """The reader and the settings that the user asks for, and how a folder is to be read."""

    name: str | Reader | None = None
    descriptors: Sequence[str] = ()
    n_jobs: int | None = None
    progress: bool = False

    @property
    def settings(self) -> Mapping[str, Any]:
        """The reader's arguments that have flags of their own."""
        listed = tuple(word.strip() for text in self.descriptors for word in text.split(","))
        return {"descriptors": listed} if listed else {}


@dataclass(frozen=True, kw_only=True)
class Layout(Notation):
    """How a table is written. Whatever is None is found from the file.

    `flags` starts the names of the flags in messages, since a sample sheet has its own.
    `taken_sheet` is the worksheet of the sample sheet, if that is in the table's workbook.
    """

    separator: str | None = None
    encoding: str = "utf-8-sig"
    header_row: int | None = None
    sheet: str | None = None
    feature_names: str | None = None
    flags: str = "--"
    taken_sheet: str | None = None
    reader: ReaderRequest = field(default_factory=ReaderRequest)

    def __post_init__(self) -> None:
        if self.header_row is not None:
            check_count("header_row", self.header_row)
        super().__post_init__()

    def with_workers(self, n_jobs: int | None, progress: bool) -> Self:
        return replace(self, reader=replace(self.reader, n_jobs=n_jobs, progress=progress))


@dataclass(frozen=True)
class Expected:
    """What the caller knows of a table's content.

    Parameters
    ----------
    names : sequence of str
        Columns that it may have. They show which row is the header, and get these spellings.
    is_text : callable
        Tells by its name whether a column is to be left as it is written.
    ignore : collection of str
        Columns to leave out.
    features : sequence of str, optional
        Those of `names` that a model reads. They must be there, and no other column is parsed.
    others : collection of str
        Those of `names` that are kept beside the `features`, if they are there.
    samples : collection of str, optional
        The IDs in a sample sheet. With samples in columns, no other column is parsed.
    usual : dict
        How a model's training file was read, which settles what this file leaves open.
    target : str, optional
        The name of the target.
    not_data : collection of Path
        Files that a folder may hold beside its samples, such as the sample sheet.
    for_model : bool
        Whether it is read for a fitted model.
    counts : collection of str
        The model's columns that are counts, of which a table may leave out those that are zero.
    has_axis : bool
        Whether the model's names that are numbers are points on an axis.
    typical : mapping of float to float
        The mean of the model's training spectra, at some of those points.
    """

    names: Sequence[str] = ()
    is_text: Callable[[str], bool] = lambda name: False
    ignore: Collection[str] = ()
    features: Sequence[str] | None = None
    others: Collection[str] = ()
    samples: Collection[str] | None = None
    usual: Origin = field(default_factory=Origin)
    target: str | None = None
    not_data: Collection[Path] = ()
    for_model: bool = False
    counts: Collection[str] = ()
    has_axis: bool = False
    typical: Mapping[float, float] = field(default_factory=dict)


def as_character(text: str) -> str:
    """The character that a flag's value stands for."""
    character = "\t" if text in ("tab", r"\t") else text
    if len(character) != 1:
        raise ValueError(f"give one character or 'tab', not {text!r}.")
    return character


def as_encoding(text: str) -> str:
    """The codec that a flag's value stands for. That of UTF-8 skips a byte-order mark."""
    try:
        name = codecs.lookup(text).name
        "".encode(name)  # Some codecs, such as base64, are not for text.
    except LookupError:
        raise ValueError(f"{text!r} is no encoding; cp1252 and utf-16 are common ones.") from None
    return "utf-8-sig" if name == "utf-8" else name


def find_column(name: str, names: Collection[str], flag: str, owner: object) -> int:
    """The position of the column that a flag names. If there is none, the error offers one."""
    if matches := match_names([name], list(names)):
        return matches[name]
    hint = shorten(suggest(name, names), 200, placeholder=" and more.")
    raise ValueError(f"{owner} has no column {name!r} for {flag}. {hint}")
