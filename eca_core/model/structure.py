"""The structure of a table's columns, found from its training rows and its headers."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from eca_core.arguments import suggest
from eca_core.interfaces.plugin import STRUCTURES
from eca_core.model import evidence
from eca_core.model.evidence import SHORTEST_SIGNAL, Sample
from eca_core.model.headers import Series, series_of_most
from eca_core.numerics import Floats, Indices
from eca_core.tables import TypedTable
from eca_core.tables.origin import stated_structure

# A signal may interleave this many channels, such as x, y and z.
CHANNELS = (2, 3, 4)


@dataclass(frozen=True)
class Structure:
    """A block of numeric columns with one structure, and the columns beside it.

    Parameters
    ----------
    kind : {"table", "ordered", "counts", "image"}
    columns : sequence of int
        The positions of the block, in the order of the signal. A table's block is its numeric
        columns.
    others : tuple of int, default=()
        The positions of all other columns, ascending.
    gaps : tuple of int, default=()
        The index in `columns` of each column that follows a gap in the signal.
    width : int, default=1
        The number of pixels in one line of an image.
    """

    kind: str
    columns: Sequence[int]
    others: tuple[int, ...] = ()
    gaps: tuple[int, ...] = ()
    width: int = 1

    @classmethod
    def of(
        cls, kind: str, columns: Indices, total: int, gaps: Iterable[int] = (), width: int = 1
    ) -> Self:
        """The structure of a block among `total` columns."""
        others = np.delete(np.arange(total), columns)
        # A range is far quicker to copy, hash and store than a long tuple.
        is_run = len(columns) > 0 and (np.diff(columns) == 1).all()
        block = range(columns[0], columns[-1] + 1) if is_run else tuple(columns.tolist())
        return cls(kind, block, tuple(others.tolist()), tuple(map(int, gaps)), width)

    def describe(self) -> str:
        """A phrase for a summary, such as "an ordered signal of 700 columns"."""
        size = len(self.columns)
        if self.kind == "table":
            return "a plain table"
        block = {
            "ordered": f"an ordered signal of {size:,} columns",
            "counts": f"counts or compositions in {size:,} columns",
            "image": f"an image {self.width} pixels wide and {size // self.width} high",
        }[self.kind]
        stretches = f" in {len(self.gaps) + 1} stretches" if self.gaps else ""
        plural = "s" if len(self.others) > 1 else ""
        beside = f", beside {len(self.others):,} other column{plural}" if self.others else ""
        return block + stretches + beside

    def arranged(self, positions: Iterable[int]) -> tuple[int, ...]:
        """Where some of the other columns, such as the categorical ones, lie after `Arrange`."""
        wanted = set(positions)
        return tuple(index for index, other in enumerate(self.others) if other in wanted)


def check_structure(kind: object) -> None:
    """Raise ValueError unless `kind` is "auto" or the name of a structure."""
    if not isinstance(kind, str) or kind not in ("auto", *STRUCTURES):
        raise ValueError(f"There is no structure {kind!r}. {suggest(kind, ('auto', *STRUCTURES))}")


def find_structure(
    matrix: Floats, names: Sequence[str], categorical: Iterable[int] = (), kind: str = "auto"
) -> Structure:
    """Find the structure of the columns or, if `kind` is given, only the block that has it.

    Parameters
    ----------
    matrix : ndarray of shape (rows, columns)
        The typed training rows, in which NaN is missing.
    names : sequence of str
        The name of each column.
    categorical : iterable of int, default=()
        The positions that hold codes of categories. They are never part of the block.
    kind : {"auto", "table", "ordered", "counts", "image"}, default="auto"

    Raises
    ------
    ValueError
        If `kind` is unknown, or the columns cannot have that structure.
    """
    check_structure(kind)
    finder = _Finder(matrix, names, categorical)
    with np.errstate(all="ignore"):
        if kind == "auto":
            return finder.detect()
        if kind != "table" and len(finder.numeric) < 2:
            raise ValueError(
                f"The structure {kind!r} needs at least 2 numeric columns, and the table has "
                f"{len(finder.numeric)}. Use the structure 'auto' or 'table'."
            )
        return getattr(finder, f"as_{kind}")()


def structure_of(typed: TypedTable, kind: str) -> Structure:
    """`find_structure`, with what the table's file states."""
    types, matrix = typed.columns, typed.matrix
    stated = stated_structure(types.origin_, types.names_, matrix, types.categorical_, kind)
    return find_structure(matrix, types.names_, *stated)


def signal_of(typed: TypedTable, kind: str) -> Sequence[int]:
    """The columns of the table's ordered signal, if it has one."""
    structure = structure_of(typed, kind)
    return structure.columns if structure.kind == "ordered" else ()


class _Finder:
    """Examines one table, and computes each statistic when it is first needed."""

    def __init__(self, matrix: Floats, names: Sequence[str], categorical: Iterable[int]) -> None:
        self.matrix, self.names = matrix, names
        self.numeric = np.delete(np.arange(matrix.shape[1]), list(categorical))

    def detect(self) -> Structure:
        if len(self.numeric) >= SHORTEST_SIGNAL and (found := self._detect_order()):
            return found
        if len(self.numeric) > 1 and (found := self._detect_counts()):
            return found
        return self.as_table()

    def as_table(self) -> Structure:
        return self._structure("table", self.numeric)

    def as_ordered(self) -> Structure:
        if len(self.numeric) >= SHORTEST_SIGNAL and (found := self._detect_signal()):
            return found
        if self.series is None:
            return self._structure("ordered", self.numeric)
        # The values show no order as they stand, so the numbers in the headers give it.
        series = self.series.take(np.argsort(self.series.numbers, kind="stable"))
        return self._structure("ordered", series.columns, series.gaps() if series.is_axis() else ())

    def as_counts(self) -> Structure:
        if len(negative := self._negative(self.named)):
            raise ValueError(
                f"The structure 'counts' allows no negative values, but column "
                f"{self.names[negative[0]]!r} holds {np.nanmin(self.matrix[:, negative[0]]):g}. "
                "Give the counts before any logarithm or scaling, or use the structure 'auto'."
            )
        return self._structure("counts", self.named)

    def as_image(self) -> Structure:
        if found := self._detect_image():
            return found
        if not (widths := self._widths(self.named)):
            raise ValueError(
                f"The structure 'image' needs a grid at least {evidence.NARROWEST_IMAGE} pixels "
                f"wide and {evidence.LOWEST_IMAGE} high, and {len(self.named)} columns form none. "
                "Give the pixels numbered names that the other columns do not share, or use the "
                "structure 'auto'."
            )
        return self._structure("image", self.named, width=widths[0])

    @cached_property
    def sample(self) -> Sample:
        return Sample.of(self.matrix)

    @cached_property
    def series(self) -> Series | None:
        return series_of_most(self.names, self.numeric)

    @cached_property
    def named(self) -> Indices:
        """The columns that the headers suggest as the block: the numbered ones, or all numeric."""
        return self.numeric if self.series is None else self.series.columns

    def _detect_order(self) -> Structure | None:
        # Most wide tables are ruled out here, before their many headers are read.
        sample = self.sample.take(self.numeric)
        if not (
            evidence.has_alike_neighbours(sample)
            or any(evidence.is_correlated(sample, channels) for channels in CHANNELS)
            or evidence.has_smooth_peaks(self.sample.take(self._continuous(self.numeric)))
        ):
            return None
        return self._detect_image() or self._detect_signal()

    def _detect_image(self) -> Structure | None:
        sample = self.sample.take(self.named)
        for width in self._widths(self.named)[:1]:
            if evidence.is_image(sample, width):
                return self._structure("image", self.named, width=width)
        return None

    def _detect_signal(self) -> Structure | None:
        return self._detect_axis() or self._detect_channels() or self._detect_curve()

    def _detect_axis(self) -> Structure | None:
        """A signal whose headers are wavelengths, which needs less evidence from the values."""
        if self.series is None:
            return None
        series = self.series.take(self._filled(self.series.columns))
        if len(series.columns) < SHORTEST_SIGNAL or not series.is_axis():
            return None
        if np.median(np.diff(series.numbers)) < 0:
            series = series.take(slice(None, None, -1))
        sample = self.sample.take(series.columns)
        if evidence.has_alike_neighbours(sample) or evidence.has_smooth_peaks(sample):
            return self._structure("ordered", series.columns, series.gaps())
        return None

    def _detect_channels(self) -> Structure | None:
        """Interleaved signals, which are put one after another."""
        interleaved = self.sample.take(self.named)
        for channels in CHANNELS:
            length, spare = divmod(len(self.named), channels)
            if spare or length < SHORTEST_SIGNAL:
                continue
            columns = self.named.reshape(length, channels).T.ravel()
            is_closer = interleaved.quartiles(channels).median < interleaved.quartiles(1).median / 2
            if is_closer and evidence.is_signal(self.sample.take(columns)):
                return self._structure("ordered", columns, range(length, len(columns), length))
        return None

    def _detect_curve(self) -> Structure | None:
        """A signal that is recognised by its values alone."""
        filled = self.named[self._filled(self.named)]
        if len(filled) < SHORTEST_SIGNAL:
            return None
        columns = self._continuous(filled)
        sample = self.sample.take(columns)
        if evidence.is_signal(sample) or evidence.has_smooth_peaks(sample):
            return self._structure("ordered", columns, evidence.find_gaps(sample))
        return None

    def _detect_counts(self) -> Structure | None:
        sample = self.sample.take(self.numeric)
        # Most tables are ruled out here, before their headers are read.
        if (sample.varying < 0).any(axis=1).sum() >= len(sample.varying) / 10:
            return None
        if evidence.are_shares(sample) and not len(self._negative(self.numeric)):
            return self._structure("counts", self.numeric)
        # Identifiers come in several patterns, so only a few odd names mark other columns.
        few_others = len(self.numeric) - len(self.named) <= min(len(self.numeric) / 4, 20)
        columns = self.named if few_others else self.numeric
        sample = self.sample.take(columns)
        is_counted = evidence.are_shares(sample) or evidence.are_abundances(sample)
        if is_counted and not len(self._negative(columns)):
            return self._structure("counts", columns)
        return None

    def _continuous(self, columns: Indices) -> Indices:
        return np.delete(columns, evidence.find_other_columns(self.sample.take(columns)))

    def _widths(self, columns: Indices) -> list[int]:
        """The widths that these columns can have as an image, the most plausible first."""
        sample = self.sample.take(columns)
        widths = evidence.image_widths(len(columns))
        return sorted(widths, key=lambda width: -evidence.line_likeness(sample, width))

    def _filled(self, columns: Indices) -> Indices:
        """The indices of those columns that hold any value."""
        empty = np.isnan(self.matrix[0, columns])
        empty[empty] = np.isnan(self.matrix[:, columns[empty]]).all(axis=0)
        return np.flatnonzero(~empty)

    def _negative(self, columns: Indices) -> Indices:
        return columns[np.fmin.reduce(self.matrix, axis=0)[columns] < 0]

    def _structure(
        self, kind: str, columns: Indices, gaps: Iterable[int] = (), width: int = 1
    ) -> Structure:
        return Structure.of(kind, columns, self.matrix.shape[1], gaps, width)
